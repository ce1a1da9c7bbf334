"""The default errors: the textbook's on well-behaved rows, and wider where the residuals ask for it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import linalg, stats
from scipy.signal import lfilter

import knotlab
from knotlab.models.errors import serial
from tests.models.tables import fitted


def series(n, phi, seed=0):
    """A slope of 0.5, with AR(1) noise whose shocks have unit variance."""
    x = np.linspace(0, 10, n)
    return pd.DataFrame(
        {"x": x, "y": 0.5 * x + lfilter([1], [1, -phi], np.random.default_rng(seed).normal(size=n))}
    )


def growing(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 0.8, n)
    return pd.DataFrame({"x": x, "y": 0.5 * x + x * rng.normal(size=n)})


def true_se(frame, sd, phi):
    loadings = (frame.x - frame.x.mean()).to_numpy() * sd / (len(frame) * frame.x.var(ddof=0))
    return np.sqrt(2 * loadings @ lfilter([1], [1, -phi], loadings) - loadings @ loadings)


def covered(table, truth):
    return ((table["lower"] <= truth) & (truth <= table["upper"])).to_numpy()


def test_most_clean_samples_get_exactly_the_textbooks_table_and_no_sentence():
    same = []
    for seed in range(100):
        frame = series(60, 0, seed)
        fit, theirs = knotlab.fit(frame, "x", "y"), smf.ols("y ~ x", frame).fit()
        same.append(np.allclose(fit.terms()[["lower", "upper"]], theirs.conf_int(), rtol=1e-9))
        assert bool(fit.notes) != same[-1]
    assert 0.83 <= np.mean(same) < 1


@pytest.mark.parametrize("draw", [lambda seed: series(100, 0.7, seed), lambda seed: growing(100, seed)])
def test_the_slope_is_covered_where_the_textbook_fails(draw):
    ours, textbook = (
        np.mean([covered(fitted(draw(seed), errors=errors).terms(), 0.5)[1] for seed in range(80)])
        for errors in ("auto", "independent")
    )
    assert textbook < 0.75 and ours >= 0.9


@pytest.mark.parametrize("n", [900, 5000, 200_000])
@pytest.mark.parametrize("phi", [0.3, 0.9])
def test_a_long_series_gets_its_true_standard_error(n, phi):
    frame = series(n, phi)
    fit = fitted(frame)
    assert fit.terms()["se"][1] == pytest.approx(true_se(frame, 1 / np.sqrt(1 - phi**2), phi), rel=0.25)
    assert "close in x have similar residuals" in fit.errors_sentence


def test_many_uneven_rows_get_hc3():
    frame = growing(30_000)
    assert_allclose(fitted(frame).terms()["se"], smf.ols("y ~ x", frame).fit(cov_type="HC3").bse)


def test_estimates_and_row_order_change_nothing():
    frame = series(80, 0.7).round({"x": 1})
    ours, shuffled = fitted(frame).terms(), fitted(frame.sample(frac=1, random_state=1)).terms()
    assert_allclose(ours["estimate"], fitted(frame, errors="independent").terms()["estimate"])
    assert_allclose(ours[["se", "lower", "p_value"]], shuffled[["se", "lower", "p_value"]])


def test_the_checks_wait_until_an_interval_is_asked_for():
    fit = fitted(series(200, 0.7), "piecewise", knots=[4])
    assert dict(fit.summary())["r2"] and fit.rows().size
    assert "uncertainty" not in vars(fit)


def test_spread_that_follows_a_covariate_widens_its_coefficient():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 9, 400), "z": rng.normal(size=400)})
    frame["y"] = np.exp(0.7 * frame.z) * rng.normal(size=400)
    fit, centred = fitted(frame, covariates=["z"]), frame.z - frame.z.mean()
    truth = np.sqrt((centred**2 * np.exp(1.4 * frame.z)).sum()) / (centred**2).sum()
    assert fit.terms()["se"][2] == pytest.approx(truth, rel=0.2) and "with z" in fit.errors_sentence


def test_a_missed_bend_and_a_random_walk_are_named():
    frame = series(200, 0)
    assert (
        "bend that this curve misses" in fitted(frame.assign(y=frame.y + (frame.x - 5) ** 2)).errors_sentence
    )
    assert "wander" in fitted(series(400, 1.0)).errors_sentence


def test_durbin_watson_has_the_p_value_that_a_simulation_gives():
    rng, linked = np.random.default_rng(0), np.arange(39) != 19
    span = np.linalg.qr(np.vander(np.tile(np.arange(20.0), 2), 3))[0]
    draws = rng.normal(size=(40_000, 40))
    draws -= draws @ span @ span.T
    statistics = np.diff(draws) ** 2 @ linked / (draws**2).sum(axis=1)
    fifth = draws[np.argsort(statistics)[2000]]
    assert serial.durbin_watson(span, fifth, linked) == pytest.approx(0.05, abs=0.005)


def test_a_process_has_the_covariance_of_its_dense_matrix():
    times, columns = np.array([0, 1, 2, 5, 6]), np.random.default_rng(0).normal(size=(7, 2))
    blocks = [0.6 ** np.abs(np.subtract.outer(t, t)) for t in (times, times[:2])]
    dense = 3 * (0.2 * np.eye(7) + 0.8 * linalg.block_diag(*blocks))
    ours = serial.Process(0.6, 0.2, 3).covariance(columns, np.array([1, 1, 3, 1, np.inf, 1]))
    assert_allclose(ours, columns.T @ dense @ columns)


@pytest.mark.parametrize("errors", ["auto", "robust"])
def test_a_new_rows_interval_follows_the_local_spread_and_its_skew(errors):
    rng, at = np.random.default_rng(0), np.array([2.0, 9.0])
    x = rng.uniform(1, 10, 50_000)
    table = fitted({"x": x, "y": x * rng.gamma(2, 0.5, len(x))}, errors=errors).predict(
        pd.DataFrame({"x": at}), "prediction"
    )
    below, within = stats.gamma.cdf(table[["lower", "upper"]].T / at, 2, scale=0.5)
    assert (table["lower"] > 0).all() and (below < 0.05).all()
    assert_allclose(within, 0.975, atol=0.012)


def test_compare_is_walds_test_under_the_larger_models_errors():
    frame = growing(300)
    line, parabola = (knotlab.fit(frame, "x", "y", model) for model in ("linear", "quadratic"))
    assert line.compare(parabola)["p_value"] == pytest.approx(parabola.terms()["p_value"][2])
    line, cubic = (knotlab.fit(frame, "x", "y", model, errors="robust") for model in ("linear", "polynomial"))
    theirs = smf.ols("y ~ x + I(x**2) + I(x**3)", frame).fit(cov_type="HC3").f_test(np.eye(4)[2:])
    assert line.compare(cubic)["p_value"] == pytest.approx(theirs.pvalue)


def test_a_frame_of_a_gesture_keeps_the_allowance_without_reading_the_rows():
    before, after = (fitted(growing(2000), "piecewise", knots=[knot]) for knot in (2, 2.05))
    points, after.held = before.observations.along(np.array([0.5, 6])), before
    held, exact = after.band(points), before.band(points)
    assert_allclose(after.terms()["se"], before.terms()["se"], rtol=0.15)
    assert "eta" not in vars(after)
    assert_allclose(held.upper - held.lower, exact.upper - exact.lower, rtol=0.15)


def test_a_missed_bend_in_a_few_rows_that_are_no_series_is_not_taken_for_correlation():
    x = np.array([25, 39, 45, 57, 70, 85, 89, 100, 110, 124, 137, 150, 177.0])
    y = np.sin(x) - np.abs(x - 89)
    residuals = y - np.polyval(np.polyfit(x, y, 1), x)
    se = np.sqrt(residuals @ residuals / 11 / (13 * x.var()))
    assert knotlab.fit({"x": x, "y": y}, "x", "y").terms()["se"][1] == pytest.approx(se)
