"""The search against brute force, R and the best known answers."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import knotlab
from knotlab.models import progress
from knotlab.models.breaks import breakpoints
from knotlab.models.breaks.counts import knot_counts
from knotlab.models.search import partition
from knotlab.models.search.profile import best_place, landscape, on_limit
from knotlab.models.search.segments import default_min_points
from tests.reference import expected, reference_fit
from tests.shared import SHARED, needs_shared, shared_cases

SEGMENTED = {
    "quantity_segmented": {},
    "stagnant_segmented": {},
    "down_segmented_binomial": {"family": "binomial", "weights": "births"},
    "down_segmented_poisson": {"y": "cases", "family": "poisson", "offset": "log_births"},
}


def table(n=60, seed=0, noise=0.5):
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(1, 10, n))
    mean = 1.5 * np.maximum(x - 4, 0) - 2.5 * np.maximum(x - 7, 0)
    columns = {"x": x, "z": random.normal(size=n), "w": random.uniform(0.5, 2, n), "g": np.arange(n) % 2 > 0}
    columns |= {"y": mean + noise * random.normal(size=n), "count": random.poisson(np.exp(1 + mean / 2))}
    return pd.DataFrame(columns | {"yes": random.random(n) < 1 / (1 + np.exp(1.5 - mean))})


def fit(frame, model="piecewise", y="y", **options):
    return knotlab.fit(frame, "x", y, model, **options)._model


def error(model):
    return -model.loglik if model.autoregression else model.deviance


@needs_shared
@pytest.mark.parametrize("case", shared_cases("breakpoints/cases.json"))
def test_search_reaches_the_best_known_rss(case):
    frame = pd.read_csv(SHARED / "breakpoints" / case["file"])
    options = {name: case[name] for name in ("x", "y", "find_knots", "min_points")}
    summary = knotlab.fit(frame, model="piecewise", **options).summary()
    assert summary["rss"] <= case["rss"] * (1 + 1e-8)
    values = np.unique(frame[case["x"]])
    for low, high in pairwise([values[0], *summary["knots"], values[-1]]):
        assert ((values >= low) & (values <= high)).sum() >= case["min_points"]


@needs_shared
@pytest.mark.parametrize("name", SEGMENTED)
def test_search_matches_segmented(name):
    case, (found, _) = expected(name), reference_fit(name, model="piecewise", find_knots=1, **SEGMENTED[name])
    assert found.summary()["knots"] == pytest.approx([case["optimum"]["breakpoint"]], rel=1e-6)
    assert found.summary()["deviance"] == pytest.approx(case["optimum"]["deviance"], rel=1e-9)
    assert_allclose(found.terms()["se"], [term["se"] for term in case["coefficients"]], rtol=1e-4)
    assert breakpoints(found._model)[0].se == pytest.approx(case["breakpoints"][0]["se"], rel=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"flat": "first"},
        {"flat": "last", "weights": "w"},
        {"jump": True, "covariates": ["z"]},
        {"model": "step", "group": "g"},
        {"model": "bspline", "log_x": True},
        {"model": "natural", "covariates": ["z"]},
        {"group": "g", "separate": True},
        {"errors": "ar1"},
        {"y": "count", "family": "poisson"},
        {"y": "count", "family": "poisson", "model": "step"},
        {"y": "yes", "family": "binomial"},
    ],
    ids=str,
)
def test_one_knot_is_no_worse_than_any_on_a_grid(options):
    frame = table()
    found = fit(frame, find_knots=1, min_points=8, **options)
    places = np.linspace(frame.x.iloc[7], frame.x.iloc[-8], 60, endpoint=False)
    assert error(found) <= min(error(fit(frame, knots=[place], **options)) for place in places) + 1e-9


@pytest.mark.parametrize(
    "options", [{"model": "step"}, {"model": "step", "covariates": ["z"]}, {"jump": True}], ids=str
)
def test_jumps_match_every_way_of_cutting_the_rows(options):
    frame = table(18, noise=2)
    middles = frame.x.rolling(2).mean().to_numpy()
    cuts = [cut for cut in combinations(range(18), 3) if np.diff([0, *cut, 18]).min() >= 3]
    least = min(fit(frame, knots=middles[list(cut)], weights="w", **options).rss for cut in cuts)
    assert fit(frame, find_knots=3, weights="w", **options).rss == pytest.approx(least, rel=1e-10)


def test_steps_among_too_many_cuts_still_reach_the_optimum(monkeypatch):
    frame = table(1500, noise=3)
    exact = fit(frame, "step", find_knots=4)
    monkeypatch.setattr(partition, "MOST_CUTS", 200)
    assert fit(frame, "step", find_knots=4).spec.knots == exact.spec.knots


@pytest.mark.parametrize("model", ["piecewise", "bspline", "natural"])
def test_a_noise_free_curve_gives_back_its_knots(model):
    frame = table(120)
    frame["y"] = fit(frame, model, knots=[3.3, 5.1, 7.9]).fitted
    assert fit(frame, model, find_knots=3).spec.knots == pytest.approx([3.3, 5.1, 7.9], abs=1e-4)


def test_held_knots_stay_and_are_not_parameters():
    spec = fit(table(200, noise=0.1), knots=[4], find_knots=1).spec
    assert spec.knots == pytest.approx([4, 7], abs=0.1)
    assert (spec.fixed, spec.estimated) == ((4,), (1,))


def test_a_knot_on_a_value_comes_back_exactly_on_a_log_axis():
    x = np.arange(1.0, 30) * 1.1
    y = np.abs(np.log(x / x[11])) - 0.05 * (x == x[11])
    assert fit({"x": x, "y": y}, find_knots=1, log_x=True).spec.knots == (x[11],)


def test_dates_give_a_date():
    days = pd.date_range("2020-01-01", periods=50)
    found = fit({"x": days, "y": np.abs(np.arange(50) - 20.0)}, find_knots=1)
    assert found.summary().knots == [days[20]]


def test_the_order_of_tied_rows_does_not_matter():
    frame = table(300).assign(x=lambda rows: rows.x.round(1))
    assert fit(frame, find_knots=3).spec.knots == fit(frame[::-1], find_knots=3).spec.knots


def test_the_default_segment_shrinks_until_the_knots_fit():
    rows = fit(table(200), knots=[5]).observations
    assert [default_min_points(rows, count) for count in (1, 20, 30)] == [10, 10, 7]
    assert len(fit(table(12), find_knots=6).spec.knots) == 6


def test_too_many_knots_for_the_rule_are_refused():
    with pytest.raises(knotlab.KnotlabError, match="too few to add 3 knots with 20 in each"):
        fit(table(), find_knots=3, min_points=20)


@pytest.mark.parametrize("model", ["piecewise", "step"])
def test_a_knot_says_when_it_rests_on_the_limit(model):
    x = np.arange(40.0)
    frame = {"x": x, "y": 50.0 * (x == 39)}
    assert on_limit(fit(frame, model, find_knots=1), 0)
    assert not on_limit(fit(table(), model, find_knots=1), 0)


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({}, 1e-9),
        ({"model": "step"}, 1e-9),
        ({"model": "natural"}, 1e-8),
        ({"y": "count", "family": "poisson"}, 1e-2),
    ],
    ids=str,
)
def test_the_landscape_is_the_error_of_refits(options, tolerance):
    frame = table(200)
    view = landscape(fit(frame, knots=[3, 7], **options), 0)
    shown = np.flatnonzero(view.allowed)[::12]
    refits = [fit(frame, knots=[x, 7], **options).deviance for x in view.x[shown]]
    assert_allclose(view.error[shown], refits, rtol=tolerance)


def test_a_thinned_landscape_keeps_the_minimum():
    frame = table(5000)
    view = landscape(fit(frame, knots=[2]), 0, points=40)
    assert len(view.x) <= 41
    assert np.nanmin(view.error) == pytest.approx(fit(frame, find_knots=1).rss, rel=1e-10)


@pytest.mark.parametrize("start", [1, 5, 9])
def test_a_knot_snaps_to_the_best_place_from_anywhere(start):
    x = np.arange(101) / 10
    frame = {"x": x, "y": 3.0 * (x > 2) + (x > 8.5)}
    assert best_place(fit(frame, "step", knots=[start]), 0) == pytest.approx(2.05)


@pytest.mark.parametrize("model", ["step", "piecewise"])
def test_a_short_segment_wins_on_strong_evidence_and_not_on_one_wild_row(model):
    x, noise = np.arange(400.0), np.random.default_rng(0).normal(size=400)
    late = 6.0 * (x > 391) if model == "step" else 3 * np.maximum(x - 391.5, 0)
    assert fit({"x": x, "y": late + noise}, model, find_knots=1).spec.knots == pytest.approx([391.5], abs=1)
    assert fit({"x": x, "y": late + noise}, model, find_knots=1, min_points=20).spec.knots[0] <= 380
    for size in (8, 30, 1000):
        assert fit({"x": x, "y": size * (x == 399) + noise}, model, find_knots=1).spec.knots[0] <= 380


def test_two_replicated_doses_can_fix_a_segment():
    dose = np.repeat([0.0, 30, 60, 90, 120, 150], 4)
    frame = {"x": dose, "y": np.minimum(dose, 41) + np.tile([-0.2, 0.2], 12)}
    assert fit(frame, find_knots=1, flat="last").spec.knots == pytest.approx([41])


@pytest.mark.parametrize(
    ("model", "shape"), [("piecewise", lambda x: np.abs(x % 4 - 2)), ("step", lambda x: x // 2 % 2)]
)
def test_auto_finds_breaks_that_hide_each_other(model, shape):
    x = np.linspace(0, 9.99, 150)
    found = fit(
        {"x": x, "y": shape(x) + np.random.default_rng(0).normal(0, 0.1, 150)}, model, find_knots="auto"
    )
    assert found.spec.knots == pytest.approx([2, 4, 6, 8], abs=0.15)


def test_auto_leaves_straight_lines_alone():
    random, x = np.random.default_rng(0), np.arange(30.0)
    counts = [
        len(fit({"x": x, "y": x + random.normal(size=30)}, find_knots="auto").spec.knots) for _ in range(60)
    ]
    assert np.count_nonzero(counts) <= 3


def test_each_count_reports_its_own_fit():
    frame = table()
    line = fit(frame, find_knots=0)
    tried = knot_counts(line.observations, line.spec)
    assert [row.count for row in tried if row.chosen] == [2]
    for row in tried:
        own = fit(frame, find_knots=row.count)
        assert (*row.knots, row.error, row.bic) == pytest.approx(
            (*own.spec.knots, own.rss, own.summary().bic)
        )


def test_a_search_can_be_cancelled():
    def cancel(done):
        raise InterruptedError

    token = progress.listener.set(cancel)
    with pytest.raises(InterruptedError):
        fit(table(), find_knots=3)
    progress.listener.reset(token)
