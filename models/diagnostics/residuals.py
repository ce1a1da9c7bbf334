"""The arrays behind the diagnostic plots, and the classic text summary. Rows are in sorted order."""

import math
from dataclasses import dataclass

import numpy as np

from knotlab import formats

from ..arrays import Array
from ..errors import ERRORS, is_series
from ..errors.sandwich import time_steps
from ..fits import Fit, fit_basis, has_basis
from ..shapes import SHAPES
from ..solvers.least_squares import r_factor

MOST_CLASSIC_CELLS = 5_000_000  # statsmodels keeps several copies of the design matrix


@dataclass(frozen=True)
class Scatter:
    x: Array
    y: Array
    rows: Array  # which sorted row each point is


@dataclass(frozen=True)
class Autocorrelation:
    lags: Array
    values: Array
    bound: float  # independent errors stay within ± this at 95% of lags


def _scatter(x: Array, y: Array) -> Scatter:
    rows = np.flatnonzero(np.isfinite(y))
    return Scatter(x[rows], y[rows], rows)


def quantile_quantile(fit: Fit) -> Scatter:
    """Normal quantiles, as R's qqnorm has them, against the sorted standardised residuals."""
    from scipy.special import ndtri

    rows = np.flatnonzero(np.isfinite(fit.influence.standardized))
    rows = rows[np.argsort(fit.influence.standardized[rows], kind="stable")]
    margin = 3 / 8 if len(rows) <= 10 else 1 / 2
    shares = (np.arange(1, len(rows) + 1) - margin) / (len(rows) + 1 - 2 * margin)
    return Scatter(ndtri(shares), fit.influence.standardized[rows], rows)


def scale_location(fit: Fit) -> Scatter:
    """The fitted values against √|standardised residual|."""
    return _scatter(fit.fitted, np.sqrt(np.abs(fit.influence.standardized)))


def autocorrelation(fit: Fit, most: int | None = None) -> Autocorrelation:
    """Of the residuals in the order of time, as R's acf. Under AR(1) errors, of what those leave over.

    With one row for each time, a lag is a number of time steps, so a gap separates its neighbours. Rows with
    the same x are shuffled, or a table that is sorted by y would seem correlated.
    """
    rows = fit.observations
    most = min(rows.n - 1, int(10 * math.log10(rows.n)) if most is None else most)
    residuals = fit.innovations - fit.innovations.mean()
    place = np.arange(rows.n)
    if (is_series(fit.spec) or rows.timeline.order is not None) and not rows.timeline.tied:
        place = time_steps(rows.timeline, most)
    elif rows.timeline.order is None and rows.cluster is None and len(rows.distinct) < rows.n:
        place = rows.cached("shuffled ties", lambda: _shuffled_ties(rows.t))
    series = np.zeros(place.max() + 1)
    series[place] = residuals
    products = np.array([series[lag:] @ series[:-lag] for lag in range(1, most + 1)])
    total = math.nan if fit.exact or not series.any() else series @ series
    return Autocorrelation(np.arange(1, most + 1), products / total, 1.96 / math.sqrt(rows.n))


def _shuffled_ties(t: Array) -> Array:
    """A permutation of sorted `t` that moves each value only among its equals."""
    rank = np.append(0, np.cumsum(t[1:] > t[:-1]))
    return np.argsort(rank + np.random.default_rng(0).random(len(t)) / 2)


def inflation_factors(fit: Fit) -> dict[str, float]:
    """Each predictor's generalised VIF (Fox and Monette, 1992), to the power 1/df so that they compare."""
    if not has_basis(fit) or fit.estimator.penalised:
        return {}
    kept = np.delete(np.arange(fit.design.width), [0, *fit.solution.aliased])
    centred = fit.design.reduced[1:, kept]
    centred = centred / np.linalg.norm(centred, axis=0)

    def log_volume(columns: Array) -> float:
        return 2 * np.log(np.abs(r_factor(centred[:, columns]).diagonal())).sum()

    factors, whole = {}, log_volume(kept > 0)
    for part in fit.design.parts:
        own = (kept >= part.columns.start) & (kept < part.columns.stop)
        if own.any() and not own.all():
            factors[part.label] = math.exp((log_volume(own) + log_volume(~own) - whole) / own.sum())
    return factors


def classic_summary(fit: Fit) -> str:
    """The textbook's figures, as R prints them, whatever the errors. Only AR(1) errors keep their own."""
    own = fit
    if has_basis(fit) and not fit.autoregression and fit.covariance.meat:
        fit = fit_basis(fit.observations, fit.spec.updated(errors="independent", lag=None), fit)
    lines = [_library_summary(fit), "", *_residuals_and_f(fit)]
    if fit is not own:
        lines += ["", "These errors assume independent noise of one size. The coefficient table's do not."]
    return "\n".join(lines).rstrip()


def _residuals_and_f(fit: Fit) -> list[str]:
    """The lines of R's summary.lm that statsmodels leaves out or words otherwise."""
    from scipy.special import fdtrc

    obs = fit.observations
    if not fit.family.least_squares:
        return []
    cases = obs.case_rows(1_000_000 if obs.counts is not None else obs.n)
    quartiles = np.quantile(
        (fit.residuals if obs.counts is not None else fit.pearson)[cases], np.linspace(0, 1, 5)
    )
    lines = ["Residuals:" if obs.w is obs.counts else "Weighted residuals:"]
    lines.append("".join(f"{name:>12}" for name in ("Min", "1Q", "Median", "3Q", "Max")))
    lines.append("".join(f"{formats.number(value, 5):>12}" for value in quartiles))
    plain = has_basis(fit) and not (fit.estimator.penalised or fit.estimator.reads_rows or fit.autoregression)
    if plain and not (fit.spec.estimated or fit.exact) and fit.edf > 1 and fit.df_residual > 0:
        df, df_resid = fit.edf - 1, fit.df_residual
        statistic = max(obs.tss - fit.rss, 0) / df / fit.dispersion
        p_value = formats.p_value(fdtrc(df, df_resid, statistic))
        lines += [
            "",
            f"F-statistic: {formats.number(statistic)} on {df:.0f} and {df_resid:.0f} DF, p-value: {p_value}",
        ]
    return lines


def _library_summary(fit: Fit) -> str:
    """statsmodels' summary where its figures hold for this fit, and otherwise the fit's own as text."""
    if (
        not has_basis(fit)
        or fit.estimator.penalised
        or fit.autoregression
        or fit.observations.counts is not None
        or fit.estimator.reads_rows
        or fit.spec.estimated
        or fit.solution.aliased
        or fit.exact
        or fit.df_residual < 1
        or fit.n < 8  # which its test of normality needs
        or fit.n * fit.design.width > MOST_CLASSIC_CELLS
    ):
        return _plain_summary(fit)
    from scipy.linalg import solve_triangular
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS

    rows, design = fit.observations, fit.design
    matrix = solve_triangular(design.reported, design.matrix(rows.points()).T, trans="T").T
    if np.linalg.cond(matrix) > 1e10:  # statsmodels would lose the digits that it prints
        return _plain_summary(fit)
    matrix[:, 0] = 1
    if fit.family.least_squares:
        target, matrix = rows.in_frame_order(rows.target), rows.in_frame_order(matrix)
        result = (
            OLS(target, matrix) if rows.w is None else WLS(target, matrix, rows.in_frame_order(rows.w))
        ).fit()
    else:
        model = GLM(rows.y, matrix, fit.family.glm, rows.offset, var_weights=rows.w)
        start = design.reported @ fit.solution.coef
        result = model.fit(start, scale="X2" if fit.overdispersed else None, use_t=fit.overdispersed)
    text = str(result.summary(yname=rows.y_label, xname=design.names))
    note = "\n\nstatsmodels' AIC and BIC do not count the error variance, so they differ from the lab's."
    return text + note * fit.family.least_squares


def _plain_summary(fit: Fit) -> str:
    rows, terms = fit.observations, fit.terms()
    lines = [f"{SHAPES[fit.spec.model].label}: {rows.y_label} on {rows.axis.label}"]
    lines.append(f"Outcome: {fit.family.label}. Errors: {ERRORS[fit.spec.errors].label}.")
    if has_basis(fit):
        lines.append(f"Estimator: {fit.estimator.label}.")
    if fit.spec.knots:
        lines.append(f"Knots: {', '.join(map(rows.axis.show, fit.spec.knots))}")
    lines.append("")
    for name in ("n", "edf", "r2", "adj_r2", "sigma", "deviance", "loglik", "aic", "bic", "phi", "alpha"):
        if (value := fit.summary()[name]) is not None:
            lines.append(f"{name:<10}{formats.number(value, 6):>20}")
    if len(terms):
        shown = terms.dropna(axis="columns", how="all")
        lines += ["", shown.to_string(index=False, float_format=formats.number, na_rep=formats.MISSING)]
    return "\n".join([*lines, "", *fit.notes]).rstrip()
