"""What the page claims: which model is best, what its intervals allow for, and when it asks first."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from knotlab.analysis import comparison as comparisons
from knotlab.models.fits import uncertainty
from tests.components.client import Client, table, text_of
from tests.models.errors.test_subjects_and_time import panel


def page_on(**columns):
    return Client().upload(pd.DataFrame(columns).to_csv(index=False))


def comparison(page):
    page.views()  # which waits for the slow figures
    return comparisons.compare(page.lab)


def aicc_lead(found):
    """Of the model with the lowest AICc over the first, which is the line."""
    return found.entries[0].statistics["aicc"] - min(entry.statistics["aicc"] for entry in found.entries)


@pytest.mark.parametrize("guarded", [True, False])
def test_knots_searched_for_in_noise_are_marked_best_only_without_the_guard(monkeypatch, guarded):
    if not guarded:
        monkeypatch.setattr(comparisons, "knots_supported", lambda fit: True)
    marked = 0
    for noise in np.random.default_rng(0).normal(size=(12, 100)):
        page = page_on(x=np.arange(100) + 5 + guarded, y=noise).do("add_model", value="step")
        found = comparison(page.do("find_knots", card=5))
        marked += bool(found.best and found.best.fit.spec.estimated)
    assert marked <= 1 if guarded else marked >= 4


def test_correlated_noise_does_not_make_a_curve_best():
    noise = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(12, 120)))
    results = [comparison(page_on(t=np.arange(120) + 5, y=0.1 * np.arange(120) + each)) for each in noise]
    assert sum(aicc_lead(found) > 10 for found in results) >= 6
    assert sum(bool(found.best) and found.best.fit.edf > 2 for found in results) <= 1


def test_a_clear_curve_is_best_and_close_models_are_not():
    x, noise = np.linspace(1, 10, 120), np.random.default_rng(1).normal(size=120)
    page = page_on(x=x, y=(x - 3) ** 2 + noise)
    assert comparison(page).best.fit.spec.model == "quadratic"
    found = comparison(page.do("duplicate_model", card=2))
    assert found.best is None and "fit equally well" in found.sentence


@pytest.mark.parametrize("last", [10.1, 25])
def test_the_page_says_when_prediction_error_disagrees(last):
    x = np.append(np.linspace(1, 10, 119), last)
    page = page_on(x=x, y=3 * np.sin(1.2 * x) + np.random.default_rng(1).normal(size=120))
    found = comparison(
        page.do("add_model", value="polynomial").do("set_option", card=5, name="degree", value=7)
    )
    assert found.best.fit.spec.model == "polynomial"
    assert ("Prediction error disagrees" in found.sentence) == (last > 20)


def test_one_sentence_says_what_the_intervals_allow_for():
    page = Client().do("open_sample", value="king_county")
    assert "Intervals and tests allow for what the data show: the spread" in text_of(
        list(page.views().values())
    )
    page.do("set_for_all", name="errors", value="independent")
    assert "Intervals and tests allow" not in text_of(list(page.views().values()))


def test_subjects_are_proposed_before_any_p_value_and_are_no_slope():
    frame = panel().rename(columns={"who": "Subject"})[["Subject", "x", "y", "z", "diet"]]
    for action, arguments in (("set_for_all", {"name": "cluster"}), ("show", {"name": "not_subjects"})):
        page = page_on(**frame)
        assert (page.lab.analysis.x, page.lab.analysis.y) == ("x", "y")
        assert "Yes, of each Subject" in text_of(list(page.views().values()))
        assert "p" not in table(page.views(), "Coefficients")["x"]
        assert "p" in table(page.do(action, value="Subject", **arguments).views(), "Coefficients")["x"]


def test_the_page_asks_what_a_column_of_weights_holds():
    page = page_on(x=np.arange(20) + 5, y=np.sin(np.arange(20)), n=np.arange(20) % 4 + 1)
    assert page.choose("Weights", "n") is None and page.lab.selected[1].summary()["n"] == 20
    assert page.choose("What does n hold?", "Counts of identical cases") is None
    assert page.lab.selected[1].summary()["n"] == 50
    assert page.choose("Weights", "None") is None and page.lab.selected[0].spec.columns == ()


@pytest.mark.parametrize("adjusted", [True, False])
def test_a_drag_checks_no_noise_and_scans_no_knot(monkeypatch, adjusted):
    x, (z, noise) = np.linspace(1, 10, 200), np.random.default_rng(0).normal(size=(2, 200))
    page = page_on(x=x, y=x * noise, z=z).do("set_for_all", name="covariates", value=["z"])
    page.do("show", name="adjusted", value=adjusted).views()

    def frame(knot):
        event = {"action": "move_knot", **page.knot(3), "value": knot}
        return page.post("frame", event, details=True).json

    frame(4)
    for name in ("meat_of", "scan"):
        monkeypatch.setattr(uncertainty, name, lambda *_: 1 / 0)
    drawn = frame(4.5)
    assert "Coefficients" in drawn["live"]["details"] and drawn["drawing"]["curves"][0]["lower"]


def test_a_line_is_not_marked_best_beside_a_curve_that_follows_a_plain_cycle():
    client = Client().do("open_sample", value="sunspots").do("add_model", value="smoothing")
    assert "No model is marked best. Smoothing spline fits far more closely" in str(client.views())
