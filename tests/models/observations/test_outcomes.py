"""Which label is the event, which level the baseline, and rows that a model cannot use."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import knotlab

RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=150)
HAPPENED = RANDOM.random(150) < 1 / (1 + np.exp(-2 * X))
SLOPE = sm.Logit(HAPPENED.astype(float), sm.add_constant(X)).fit(disp=0).params[1]


def logistic(y, **options):
    return knotlab.fit(pd.DataFrame({"x": X, "y": y}), "x", "y", family="binomial", **options)


def slope(fit):
    return fit.terms()["estimate"][1]


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("case", "control"),
        ("Ja", "Nein"),
        ("yes", "no"),
        ("died", "survived"),
        ("happy", "unhappy"),
        ("b", "a"),
    ],
)
def test_the_obvious_label_is_the_event_and_is_named(yes, no):
    fit = logistic(np.where(HAPPENED, yes, no))
    assert slope(fit) == pytest.approx(SLOPE)
    assert f"P(y = {yes})" in fit.equation()
    assert any(yes in note for note in fit.notes)
    assert fit.score({"x": [-3, 3], "y": [no, yes]})["auc"] == 1


@pytest.mark.parametrize(
    ("order", "yes"),
    [
        (["survived", "died"], "died"),
        (["died", "survived"], "survived"),
        (["Yes", "No"], "Yes"),
        (["z", "a"], "a"),
    ],
)
def test_a_declared_order_decides_the_event_unless_a_label_says_yes(order, yes):
    (no,) = set(order) - {yes}
    y = pd.Categorical(np.where(HAPPENED, yes, no), order, ordered=True)
    assert slope(logistic(y)) == pytest.approx(SLOPE)


def test_the_event_can_be_chosen_among_labels_or_codes():
    assert slope(logistic(np.where(HAPPENED, "yes", "no"), event="No")) == pytest.approx(-SLOPE)
    assert slope(logistic(np.where(HAPPENED, 1, 2), event=1)) == pytest.approx(SLOPE)
    with pytest.raises(knotlab.KnotlabError, match="Choose no or yes as the event"):
        logistic(np.where(HAPPENED, "yes", "no"), event="maybe")


def test_spellings_of_one_label_are_merged_and_unknowns_are_counted():
    y = np.where(HAPPENED, "yes", "no").astype(object)
    y[HAPPENED.argmax()] = "Yes "
    frame = pd.DataFrame({"x": [*X, 0], "y": [*y, "unknown"]})
    fit = knotlab.fit(frame, "x", "y", family="binomial")
    assert slope(fit) == pytest.approx(SLOPE)
    assert "Left out 1 row: y is not known." in fit.notes


def test_a_third_real_label_is_refused_by_name():
    with pytest.raises(knotlab.KnotlabError, match="maybe, no and yes"):
        logistic(["maybe", *np.where(HAPPENED, "yes", "no")[1:]])


@pytest.mark.parametrize(
    ("order", "options", "level"),
    [(None, {}, 30), (["low", "mid", "high"], {}, 10), (None, {"baseline": {"g": "mid"}}, 20)],
)
def test_the_baseline_is_the_first_declared_level_or_the_chosen_one(order, options, level):
    g = pd.Series(np.tile(["low", "mid", "high"], 50))
    frame = pd.DataFrame({"x": X, "y": X + np.tile([10, 20, 30], 50), "g": pd.Categorical(g, order)})
    fit = knotlab.fit(frame, "x", "y", covariates=["g"], **options)
    assert fit.terms()["estimate"][0] == pytest.approx(level)


def test_a_level_with_no_events_is_named_and_leaves_the_slope_that_r_approaches():
    g = np.tile(["a", "b"], 75).astype(object)
    g[np.flatnonzero(~HAPPENED)[:3]] = "island"
    frame = pd.DataFrame({"x": X, "y": HAPPENED, "g": g})
    design = sm.add_constant(np.column_stack([X, g == "b", g == "island"]))
    limit = sm.GLM(HAPPENED.astype(float), design, sm.families.Binomial()).fit()
    fit = knotlab.fit(frame, "x", "y", family="binomial", covariates=["g"])
    assert_allclose([slope(fit), fit.summary()["deviance"]], [limit.params[1], limit.deviance], rtol=1e-6)
    assert any("3 rows" in note and "island" in note for note in fit.notes)
    with pytest.raises(knotlab.KnotlabError, match="where g is island"):
        knotlab.fit(frame[g != "a"], "x", "y", family="binomial", covariates=["g"])


def test_a_zero_dose_lies_on_a_level_first_segment():
    dose = np.repeat([0, 0.1, 1, 10, 100], 3)
    frame = pd.DataFrame({"x": dose, "y": 5 + 2 * np.log(np.maximum(dose, 2) / 2)})
    fit = knotlab.fit(frame, "x", "y", "piecewise", find_knots=1, flat="first", log_x=True)
    assert (fit.summary()["n"], fit.summary()["knots"]) == (15, pytest.approx([2]))
    assert_allclose(fit.predict({"x": [0, 0.001]})["fit"], 5)
    with pytest.raises(knotlab.KnotlabError, match="no logarithm"):
        knotlab.fit(frame, "x", "y", "piecewise", knots=[2], log_x=True)


@pytest.mark.parametrize("log_y", [False, True])
def test_standard_errors_weigh_the_rows(log_y):
    frame = pd.DataFrame({"x": X, "y": np.exp(X / 3 + HAPPENED), "s": 0.1 + X**2})
    y, weights = (np.log(frame.y), (frame.y / frame.s) ** 2) if log_y else (frame.y, frame.s**-2)
    theirs = sm.WLS(y, sm.add_constant(X), weights).fit()
    fit = knotlab.fit(frame, "x", "y", se="s", log_y=log_y, errors="independent")
    assert_allclose(fit.terms()[["estimate", "se"]].T, [theirs.params, theirs.bse])
