"""What was chosen from the data widens the intervals that depend on it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter

import knotlab
from knotlab.models.fits.intervals import Interval, averaged
from tests.models.tables import fitted, table

X = np.linspace(0, 10, 60)


def draws(mean, count):
    return ({"x": X, "y": mean + np.random.default_rng(seed).normal(size=len(X))} for seed in range(count))


def width(table):
    return (table["upper"] - table["lower"]).to_numpy()


@pytest.mark.parametrize("options", [{"model": "step"}, {"model": "piecewise", "jump": True}])
def test_a_searched_jump_that_is_not_there_has_zero_in_its_interval(options):
    jumps = pd.DataFrame(
        fitted(d, find_knots=1, errors="independent", **options).terms().iloc[-1] for d in draws(0, 60)
    )
    assert (jumps.estimate.abs() > 2 * jumps.se).mean() > 0.3
    assert ((jumps.lower > 0) | (jumps.upper < 0)).mean() < 0.1


def test_the_slope_beside_a_searched_bend_is_covered():
    slopes = pd.concat(
        knotlab.fit(d, "x", "y", "piecewise", find_knots=1).slope(6.2)
        for d in draws(np.maximum(X - 6, 0), 60)
    )
    assert (np.abs(slopes.slope - 1) < 2 * slopes.se).mean() < 0.8
    assert ((slopes.lower < 1) & (slopes.upper > 1)).mean() > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"estimator": "bayes"},
        {"errors": "ar1", "x": "time", "knots": [40, 130]},
        {"y": "count", "family": "poisson"},
        {"log_x": True, "jump": True},
        {"group": "g", "separate": True},
        {"model": "natural"},
    ],
)
def test_dragged_knots_widen_the_band_and_p_values_agree_with_intervals(options):
    usual = {"model": "piecewise", "knots": [1.5, 4.5], "covariates": ["z"], "errors": "independent"}
    frame, options = table(), usual | options
    given, dragged = (fitted(frame, knots_from=origin, **options) for origin in ("given", "dragged"))
    ratio = width(dragged.predict(frame)) / width(given.predict(frame))
    assert np.median(ratio) > 1.03
    terms = dragged.terms().dropna()
    assert ((terms.p_value < 0.05) == (terms.lower * terms.upper > 0)).all()


def test_what_does_not_depend_on_a_clear_knot_keeps_its_interval():
    frame = table(400).assign(y=lambda d: 8.0 * (d.time > 200) + d.z + d.noise1)
    options = {"model": "step", "x": "time", "covariates": ["z"], "errors": "independent"}
    searched = fitted(frame, find_knots=1, **options)
    terms = searched.terms()
    assert_allclose(width(terms), 2 * terms["se"] * stats.t.ppf(0.975, 396))
    inside_the_gap = searched.predict(pd.DataFrame({"time": [200.5], "z": [0]})).iloc[0]
    assert inside_the_gap.lower < 0.5 and inside_the_gap.upper > 7.5


def test_a_searched_step_does_not_make_groups_differ():
    frames = (pd.DataFrame(d).assign(g=np.arange(60) % 2) for d in draws(0, 80))
    tests = [
        knotlab.fit(f, "x", "y", "step", find_knots=1, group="g", separate=True).group_test() for f in frames
    ]
    assert np.mean([test["p_value"] < 0.05 for test in tests]) < 0.12


def test_a_mixture_has_the_quantiles_of_its_draws():
    centres, ses, weights = (
        np.array([[1.0], [2.0], [4.0]]),
        np.array([[0.5], [1.0], [2.0]]),
        np.array([5, 3, 2.0]),
    )
    found = averaged(Interval.student(centres[0], ses[0], 20, 0.9), weights, centres, ses, 0.9)
    below = [weights @ stats.t.cdf(at, 20, centres, ses)[:, 0] / 10 for at in (found.lower, found.upper, 0)]
    assert_allclose(below, [0.05, 0.95, found.p_value[0] / 2], rtol=0.01)


def test_a_chosen_penalty_widens_the_slope_of_a_weak_bend():
    at, hits = np.array([0.5, 2, 8, 9.5]), []
    for data in draws(0.03 * (X - 5) ** 2, 50):
        slopes = knotlab.fit(data, "x", "y", "gam", errors="independent").slope(at)
        truth = 0.06 * (at - 5)
        hits.append(
            [np.abs(slopes.slope - truth) < 2 * slopes.se, (slopes.lower < truth) & (truth < slopes.upper)]
        )
    given, ours = np.mean(hits, axis=(0, 2))
    assert given < 0.75 and ours > 0.9


def test_loess_chooses_a_span_that_follows_a_wave():
    truth, at = 3 * np.sin(2 * X), pd.DataFrame({"x": X})

    def coverage(span):
        bands = [fitted(d, "loess", span=span, errors="independent").predict(at) for d in draws(truth, 20)]
        return np.mean([(band.lower < truth) & (truth < band.upper) for band in bands])

    assert coverage(None) > 0.9 and coverage(0.75) < 0.6


@pytest.mark.parametrize("options", [{"errors": "ar1"}, {"lags": 1}])
def test_a_short_series_is_forecast_twelve_steps_ahead(options):
    hits = []
    for y in lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(150, 72)))[:, 30:]:
        last = knotlab.fit({"x": np.arange(30), "y": y[:30]}, "x", "y", **options).forecast(12).iloc[-1]
        hits.append(last.prediction_lower < y[-1] < last.prediction_upper)
    assert 0.87 < np.mean(hits) < 0.99


def test_the_default_prior_adds_nothing_to_the_errors_of_nearly_exact_data():
    data = {"x": X, "y": 3 * X + 1e-6 * np.random.default_rng(0).normal(size=60)}
    bayes, least = (fitted(data, estimator=name, errors="independent").terms() for name in ("bayes", None))
    assert_allclose(bayes["se"], least["se"], rtol=0.02)
    assert (np.abs(bayes["estimate"] - least["estimate"]) < 0.01 * least["se"]).all()


def test_vcov_has_the_terms_standard_errors():
    fit = fitted(table(), "piecewise", find_knots=1, covariates=["g"])
    assert_allclose(np.sqrt(np.diag(fit.vcov())), fit.terms()["se"])
