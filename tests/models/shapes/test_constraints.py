"""Pieces of higher degree, and curves that are monotone or pass through a point."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import interpolate, optimize

import knotlab
from tests.models.tables import table

FRAME = table(150)
GRID = {"x": np.linspace(FRAME.x.min(), FRAME.x.max(), 500)}


def fit(model="piecewise", y="y", frame=FRAME, **options):
    return knotlab.fit(frame, "x", y, model, **options)


@pytest.mark.parametrize(("degree", "continuity"), [(2, 1), (2, 0), (2, -1), (3, 2), (3, 1), (3, 0)])
def test_pieces_are_the_spline_with_repeated_knots(degree, continuity):
    rows = FRAME.sort_values("x").assign(x=lambda rows: rows.x + 2000)
    ends, knots = rows.x.iloc[[0, -1]].tolist(), [2003, 2007]
    spline = interpolate.make_lsq_spline(
        rows.x, rows.y, sorted(ends * (degree + 1) + knots * (degree - continuity)), degree
    )
    join = {"jump": True} if continuity < 0 else {"continuity": continuity}
    found = fit(frame=rows, knots=knots, degree=degree, **join)
    assert_allclose(found.rows()["fitted"], spline(rows.x), atol=1e-8)
    searched = fit(frame=rows, find_knots=1, degree=degree, **join).summary()["rss"]
    others = (
        fit(frame=rows, knots=[k], degree=degree, **join).summary()["rss"]
        for k in np.arange(2001, 2009, 0.11)
    )
    assert searched <= min(others) + 1e-9


def test_a_quadratic_plateau_gives_back_its_join_and_height():
    frame = FRAME.assign(y=8 - 0.2 * np.minimum(FRAME.x - 6.4, 0) ** 2)
    found = fit(frame=frame, degree=2, flat="last", find_knots=1)
    assert found.summary()["knots"] == pytest.approx([6.4])
    assert_allclose(found.terms()["estimate"], [8, -0.2], rtol=1e-6)


def test_monotone_steps_are_the_isotonic_fit_of_their_means():
    knots = np.arange(1, 10)
    segments = FRAME.y.groupby(knots.searchsorted(FRAME.x))
    levels = optimize.isotonic_regression(segments.mean(), weights=segments.size(), increasing=False).x
    fitted = fit("step", knots=knots, monotone="decreasing").rows()["fitted"]
    assert_allclose(fitted, levels[knots.searchsorted(FRAME.x)], atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "bspline"},
        {"model": "gam"},
        {"find_knots": 2},
        {"model": "natural", "y": "count", "family": "poisson"},
    ],
    ids=str,
)
def test_a_monotone_curve_never_falls_and_keeps_a_band(options):
    assert np.diff(fit(**options).predict(GRID)["fit"]).min() < -0.005
    predicted = fit(monotone="increasing", **options).predict(GRID)
    assert np.diff(predicted["fit"]).min() > -1e-4
    assert (predicted["upper"] - predicted["lower"]).min() > 0.1


def test_a_line_through_the_origin_is_the_fit_without_an_intercept():
    slope = (FRAME.x @ FRAME.y) / (FRAME.x @ FRAME.x)
    se = np.sqrt(np.square(FRAME.y - slope * FRAME.x).sum() / 149 / (FRAME.x @ FRAME.x))
    terms = fit("linear", through=(0, 0), errors="independent").terms()
    assert_allclose(terms[["estimate", "se"]], [[0, 0], [slope, se]], atol=1e-12)


@pytest.mark.parametrize(
    "options", [{"model": "gam"}, {"find_knots": 1}, {"y": "yes", "family": "binomial"}], ids=str
)
def test_any_curve_passes_through_its_point(options):
    assert fit(through=(2, 0.25), **options).predict({"x": [2]})["fit"][0] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"through": (0, 0), "covariates": ["z"]}, "With other terms"),
        ({"through": (0, 0), "y": "count", "family": "poisson"}, "No curve on this model's scales"),
        ({"through": 3}, "one point"),
        ({"monotone": "increasing", "model": "loess"}, "cannot be constrained"),
        ({"degree": 2, "continuity": 2}, "one curve"),
    ],
)
def test_what_cannot_be_met_is_refused(options, cause):
    with pytest.raises(knotlab.KnotlabError, match=cause):
        fit(**options)
