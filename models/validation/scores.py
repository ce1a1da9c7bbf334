"""How well a fit predicts rows whose y is known."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..diagnostics.partial import other_terms, quantile_bins
from ..fits import Fit
from ..observations.axis import as_numbers, is_dated
from ..observations.terms import Factor
from ..observations.weights import row_weights

TINY = 1e-12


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
    if (event := fit.observations.event) is None:
        return as_numbers(
            frame[name] if is_dated(frame[name]) else pd.to_numeric(frame[name], errors="coerce")
        )
    codes = Factor(fit.observations.frame[name], baseline=event).codes(frame[name])
    return np.where(codes < 0, np.nan, codes == 0)


def held_out_scores(fit: Fit, frame: pd.DataFrame, weighted: bool = True) -> Scores:
    observed, points = _outcomes(fit, frame), fit.observations.encode(frame)
    predicted = np.where(np.isfinite(points.t), fit.response(fit.linear_mean(points)), np.nan)
    weights = row_weights(frame, fit.spec, fit.observations.y_name)
    weights = np.ones(len(frame)) if weights is None or not weighted else weights
    usable = np.isfinite(observed) & ~np.isnan(predicted) & (weights > 0)
    if not usable.any():
        return Scores(0, math.nan, math.nan, math.nan, math.nan, math.nan, math.nan, observed, predicted)
    y, mu, w = observed[usable], predicted[usable], weights[usable] / weights[usable].sum()
    mse, variance = float(w @ (y - mu) ** 2), float(w @ (y - w @ y) ** 2)
    r2 = 1 - mse / variance if np.ptp(y) else math.nan
    loss, auc = _binomial_scores(y, mu, w) if fit.family.has_event else (math.nan, math.nan)
    return Scores(len(y), mse, math.sqrt(mse), float(w @ np.abs(y - mu)), r2, loss, auc, observed, predicted)


def _binomial_scores(y: Array, mu: Array, w: Array) -> tuple[float, float]:
    """Log loss and AUC, for weights that sum to 1. A proportion counts as its successes and its failures."""
    if y.min() < 0 or y.max() > 1:
        return math.nan, math.nan
    successes, failures = w * y, w * (1 - y)
    chance = np.clip(mu, np.finfo(float).eps, 1 - np.finfo(float).eps)
    loss = -float(successes @ np.log(chance) + failures @ np.log1p(-chance))
    if not (successes.any() and failures.any()):
        return loss, math.nan
    # Mann and Whitney's count of the pairs in which the success has the higher probability; ties count half.
    rank = np.unique(mu, return_inverse=True)[1]
    successes, failures = np.bincount(rank, successes), np.bincount(rank, failures)
    return loss, float(successes @ (failures.cumsum() - failures / 2) / (successes.sum() * failures.sum()))


def binned_proportions(fit: Fit, bins: int = 12, level: int | None = None) -> pd.DataFrame:
    """x, proportion, lower, upper (Wilson's 95%), trials and the mean fitted value, in quantile bins of x.

    They are of one `level` of the group, or of all rows. With other terms, a bin's log odds move as far as
    holding those terms at their means moves its fitted value, so that it can be set beside the curve.
    """
    from scipy.special import expit, logit
    from statsmodels.stats.proportion import proportion_confint

    obs = fit.observations
    if not fit.family.has_event:
        raise KnotlabError("Only a binomial outcome has proportions. Choose that outcome.")
    rows: Any = slice(None)
    if obs.group and level is not None:
        rows = obs.group.codes(obs.frame[obs.group.column])[obs.order] == level
    starts, weights = quantile_bins(obs.t[rows], bins), obs.prior_weights[rows]
    trials = np.add.reduceat(weights, starts)
    held = fit.family.mean(fit.eta - other_terms(fit, obs.points(), with_group=False))
    x, share, fitted, curve = (
        np.add.reduceat(weights * v[rows], starts) / trials for v in (obs.x, obs.y, fit.fitted, held)
    )
    shift = logit(curve.clip(TINY, 1 - TINY)) - logit(fitted.clip(TINY, 1 - TINY))
    ends = proportion_confint(share * trials, trials, method="wilson")
    share, lower, upper = (
        np.where(shift == 0, p, expit(logit(np.clip(p, 0, 1)) + shift)) for p in (share, *ends)
    )
    return pd.DataFrame(
        {"x": x, "proportion": share, "lower": lower, "upper": upper, "trials": trials, "fitted": curve}
    )
