"""How well a fit predicts rows whose y is known."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from .arrays import Array
from .axis import as_numbers, is_dated, is_quantity
from .fit import Fit
from .terms import Factor


@dataclass(frozen=True)
class Scores:
    """Weighted by the model's weights, where the rows have them. Rows that cannot be scored are skipped."""

    n: int
    mse: float
    rmse: float
    mae: float
    r2: float  # about these rows' own mean
    log_loss: float  # NaN, like auc, unless the outcome is binomial
    auc: float
    observed: Array  # of every row given
    predicted: Array


def _outcomes(fit: Fit, frame: pd.DataFrame) -> Array:
    name = fit.observations.y_name
    if name not in frame.columns:
        raise KnotlabError(f"The rows to score need a column for {name}. Add it.")
    if is_quantity(known := fit.observations.frame[name]):
        return as_numbers(
            frame[name] if is_dated(frame[name]) else pd.to_numeric(frame[name], errors="coerce")
        )
    codes = Factor(known).codes(frame[name])
    return np.where(codes < 0, np.nan, codes)


def held_out_scores(fit: Fit, frame: pd.DataFrame) -> Scores:
    observed, points = _outcomes(fit, frame), fit.observations.encode(frame)
    predicted = np.where(np.isfinite(points.t), fit.response(fit.linear_mean(points)), np.nan)
    weights = np.ones(len(frame))
    if fit.spec.weights in frame.columns:
        weights = as_numbers(pd.to_numeric(frame[fit.spec.weights], errors="coerce"))
    usable = np.isfinite(observed) & ~np.isnan(predicted) & (weights > 0)
    if not usable.any():
        return Scores(0, math.nan, math.nan, math.nan, math.nan, math.nan, math.nan, observed, predicted)
    y, mu, w = observed[usable], predicted[usable], weights[usable] / weights[usable].sum()
    mse, variance = float(w @ (y - mu) ** 2), float(w @ (y - w @ y) ** 2)
    r2 = 1 - mse / variance if np.ptp(y) else math.nan
    loss, auc = _binomial_scores(y, mu, w) if fit.spec.family == "binomial" else (math.nan, math.nan)
    return Scores(len(y), mse, math.sqrt(mse), float(w @ np.abs(y - mu)), r2, loss, auc, observed, predicted)


def _binomial_scores(y: Array, mu: Array, w: Array) -> tuple[float, float]:
    """A proportion counts as its successes and its failures."""
    from sklearn.metrics import log_loss, roc_auc_score

    outcome, chance, weight = np.repeat([1, 0], len(y)), np.tile(mu, 2), np.append(w * y, w * (1 - y))
    if (weight < 0).any():
        return math.nan, math.nan
    auc = roc_auc_score(outcome, chance, sample_weight=weight) if y.max() > 0 and y.min() < 1 else math.nan
    return float(log_loss(outcome, chance, sample_weight=weight)), float(auc)


def binned_proportions(fit: Fit, bins: int = 12) -> pd.DataFrame:
    """x, proportion, lower, upper (Wilson's 95%), trials and the mean fitted value, in quantile bins of x."""
    from statsmodels.stats.proportion import proportion_confint

    rows = fit.observations
    if fit.spec.family != "binomial":
        raise KnotlabError("Only a binomial outcome has proportions. Choose that outcome.")
    few = len(rows.distinct) <= bins
    starts = np.unique(
        rows.t.searchsorted(rows.distinct if few else rows.t[np.arange(bins) * rows.n // bins])
    )
    weights = np.ones(rows.n) if rows.w is None else rows.w
    trials = np.add.reduceat(weights, starts)
    x, share, fitted = (np.add.reduceat(weights * v, starts) / trials for v in (rows.x, rows.y, fit.fitted))
    lower, upper = proportion_confint(share * trials, trials, method="wilson")
    return pd.DataFrame(
        {"x": x, "proportion": share, "lower": lower, "upper": upper, "trials": trials, "fitted": fitted}
    )
