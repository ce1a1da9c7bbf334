"""The Bayesian fit against its closed form, and by coverage."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from knotlab.models.inference.posterior import breakpoint_posterior, posterior_curves
from tests.models.tables import fitted, table

FRAME = table(40)


def test_posterior_is_the_normal_inverse_gamma_update():
    terms, y = (frame - frame.mean() for frame in (FRAME[["x", "z"]], FRAME.y))
    precision = terms.T @ terms * (1 + 5 / 40)
    mean = np.linalg.solve(precision, terms.T @ y)
    spread = np.sqrt(np.diag(np.linalg.inv(precision)) * (y @ y - mean @ precision @ mean) / 39)
    ours = fitted(FRAME, covariates=["z"], estimator="bayes", prior=5).terms()
    assert_allclose(ours["estimate"], [FRAME.y.mean() - FRAME[["x", "z"]].mean() @ mean, *mean])
    assert_allclose(ours[["lower", "upper"]][1:].T, stats.t.interval(0.95, 39, mean, spread))
    assert ours["p_value"].isna().all()


def test_credible_band_covers_curves_drawn_from_the_prior():
    rng, x, covered = np.random.default_rng(1), np.linspace(-1, 1, 15), []
    for _ in range(400):
        slope = rng.normal(0, np.sqrt(15 / 10 / (x @ x)))
        fit = fitted({"x": x, "y": 2 + slope * x + rng.normal(size=15)}, estimator="bayes", prior=10)
        band = fit.band(fit.observations.along(np.ones(1)))
        covered.append(band.lower[0] < 2 + slope < band.upper[0])
    assert 0.92 < np.mean(covered) < 0.98


def test_drawn_curves_fill_the_band():
    fit = fitted(FRAME, "natural", estimator="bayes")
    points = fit.observations.along(np.array([1.0, 5, 9]))
    band, draws = fit.band(points), posterior_curves(fit, points, 20_000)
    assert_allclose(((draws > band.lower) & (draws < band.upper)).mean(axis=0), 0.95, atol=0.005)


def test_knot_posterior_is_the_marginal_likelihood():
    frame = FRAME.assign(y=np.maximum(FRAME.x - 6, 0) + 0.4 * FRAME.noise1)
    posterior = breakpoint_posterior(fitted(frame, "piecewise", knots=[3], estimator="bayes", prior=1))
    r2 = np.array([fitted(frame, "piecewise", knots=[knot]).summary().r2 for knot in posterior.x[::10]])
    likelihood = (1 + 40 * (1 - r2)) ** (-39 / 2)  # Liang et al. (2008), with g = 40
    assert_allclose(posterior.density[::10] / posterior.density[::10].sum(), likelihood / likelihood.sum())
    assert np.trapezoid(posterior.density, posterior.x) == pytest.approx(1)
    assert posterior.lower < 6 < posterior.upper


def test_a_sharp_knot_posterior_is_resolved():
    x = np.linspace(0, 10, 5000)
    frame = pd.DataFrame({"x": x, "y": abs(x - 4) + np.random.default_rng(2).normal(0, 0.02, 5000)})
    fit = fitted(frame, "piecewise", knots=[7], estimator="bayes")
    posterior = breakpoint_posterior(fit)
    least = type(fit)(fit.observations, replace(fit.spec, estimator=None, knots=(4,), knots_from="dragged"))
    se = np.linalg.norm(least.covariance.cov_factor[-1])
    assert posterior.upper - posterior.lower == pytest.approx(2 * 1.96 * se, rel=0.05)
