"""The answers of `knotlab.Fit`, against their textbook definitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import knotlab

RNG = np.random.default_rng(3)
N = 40
X, Z = RNG.uniform(0, 10, N), RNG.normal(size=N)
Y = np.abs(X - 6) + Z / 2 + RNG.normal(size=N)
FRAME = pd.DataFrame({"x": X, "y": Y, "z": Z}, index=np.arange(N)[::-1])


def least_squares(*columns):
    """The coefficients and the residuals."""
    design = np.column_stack([np.ones(N), *columns])
    coef = np.linalg.lstsq(design, Y)[0]
    return coef, Y - design @ coef


def rss(*columns):
    return np.square(least_squares(*columns)[1]).sum()


def hinge(knot):
    return np.maximum(X - knot, 0)


def test_complexity_on_ten_rows_gives_each_degrees_leave_one_out_error():
    x, y = X[:10], Y[:10]
    table = knotlab.fit(FRAME[:10], "x", "y").complexity().set_index("value")
    for degree in (1, 2, 3, 4):
        q = np.linalg.qr(np.vander(x, degree + 1))[0]
        residuals = y - q @ (q.T @ y)
        left_out = np.square(residuals / (1 - np.square(q).sum(axis=1)))
        expected = [np.mean(residuals**2), left_out.mean(), stats.sem(left_out)]
        assert_allclose(table.loc[degree, ["training", "held_out", "se"]].astype(float), expected)
    assert table.index[table["best"]].tolist() == [table["held_out"].idxmin()]


def test_the_landscape_is_the_rss_of_a_refit_at_each_place():
    table = knotlab.fit(FRAME, "x", "y", "piecewise", knots=[3, 6], covariates=["z"]).landscape(1)
    table = table[table["allowed"]]
    assert len(table) > 100
    assert_allclose(table["error"], [rss(X, Z, hinge(3), hinge(knot)) for knot in table["x"]])


def test_compare_is_the_f_test_of_nested_models():
    line = knotlab.fit(FRAME, "x", "y", errors="independent")
    larger = knotlab.fit(FRAME, "x", "y", "piecewise", knots=[6], covariates=["z"], errors="independent")
    f = (rss(X) / rss(X, hinge(6), Z) - 1) * 36 / 2
    for found in (line.compare(larger), larger.compare(line)):
        assert (found["method"], found["df"], found["df_residual"]) == ("F test", 2, 36)
        assert_allclose([found["statistic"], found["p_value"]], [f, stats.f.sf(f, 2, 36)])
    assert larger.compare(knotlab.fit(FRAME, "x", "y", "quadratic", errors="independent"))["method"] is None


def test_partial_residuals_are_the_residuals_plus_each_centred_term():
    table = knotlab.fit(FRAME, "x", "y", "quadratic", covariates=["z"]).partial_residuals()
    coef, residuals = least_squares(X, X**2, Z)
    terms = np.column_stack([coef[1] * X + coef[2] * X**2, coef[3] * Z])
    assert table.index.equals(FRAME.index)
    assert_allclose(table[["x", "z"]], residuals[:, None] + terms - terms.mean(axis=0))


def test_the_ridge_path_solves_the_penalised_normal_equations():
    path = knotlab.fit(FRAME, "x", "y", covariates=["z"], estimator="ridge").coefficient_path()
    columns = np.column_stack([X, Z])
    scaled = stats.zscore(columns)
    expected = [np.linalg.solve(scaled.T @ scaled + alpha * np.eye(2), scaled.T @ Y) for alpha in path.index]
    assert (path.index.name, len(path) > 20) == ("alpha", True)
    assert_allclose(path[["x", "z"]], expected / columns.std(axis=0))


def test_the_lasso_path_of_one_term_is_its_soft_threshold():
    path = knotlab.fit(FRAME, "z", "y", estimator="lasso").coefficient_path()
    slope = stats.zscore(Z) @ Y / N
    expected = np.sign(slope) * np.maximum(abs(slope) - path.index, 0) / Z.std()
    assert_allclose(path["z"], expected, atol=1e-9)


def test_a_knots_posterior_is_the_g_priors_marginal_likelihood():
    """p(y | knot) ∝ (1 + g (1 − R²))^(−(n − 1) / 2), with g = n / prior."""
    fit = knotlab.fit(FRAME, "x", "y", "piecewise", knots=[5], estimator="bayes", prior=2)
    table = fit.breakpoint_posterior()
    unexplained = np.array([rss(X, hinge(knot)) for knot in table["x"]]) / rss()
    likelihood = (1 + N / 2 * unexplained) ** (-(N - 1) / 2)
    assert_allclose(table["density"], likelihood / np.trapezoid(likelihood, table["x"]))
    assert table["x"].iloc[[0, -1]].tolist() == pytest.approx(np.sort(X)[[1, -2]])


@pytest.mark.parametrize("level", [95, [0.9, 0.95]])
def test_a_peak_and_an_inverse_refuse_a_bad_level(level):
    fit = knotlab.fit(FRAME, "x", "y", "quadratic")
    with pytest.raises(knotlab.KnotlabError, match="level is"):
        fit.peak("min", level)
    with pytest.raises(knotlab.KnotlabError, match="level is"):
        fit.inverse(2, level)
