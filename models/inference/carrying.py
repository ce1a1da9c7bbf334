"""Carrying lagged y and AR(1) errors forward: y(h) = x(h)'b + Σ aⱼ y(h − j) + φʰ e(0).

A forecast depends on powers of φ and of the lags' coefficients, whose estimates are biased towards zero. So
its intervals are averaged over their likely values, and allow for the other coefficients to first order.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Array
from ..fits import BasisFit
from ..fits.covariance import lengths
from ..fits.intervals import Interval, averaged, t_critical
from ..observations.axis import as_numbers
from ..observations.series import lag_names
from ..observations.weights import row_weights

SCORES = np.linspace(-3, 3, 13)  # normal scores of the lags' total


@dataclass(frozen=True)
class Scenario:
    weight: float
    coef: Array
    cov_factor: Array
    phi: float
    variance: float  # of the errors


def _over_phi(fit: BasisFit, own: Scenario) -> list[Scenario]:
    """The covariance is the textbook's for each φ, with the own one's share from any chosen knots added."""
    knots = own.cov_factor[:, fit.solution.cov_factor.shape[1] :]
    found = []
    for weight, solution in fit.uncertainty.alternatives:
        variance = solution.rss / fit.df_residual
        factor = np.pad(
            solution.cov_factor * np.sqrt(variance), [(0, len(knots) - len(solution.coef)), (0, 0)]
        )
        found.append(
            Scenario(weight, solution.coef, np.hstack([factor, knots]), solution.chosen["phi"], variance)
        )
    return found


def _over_lags(fit: BasisFit, own: Scenario, columns: Array) -> list[Scenario]:
    """Their total ρ is low by about (k (1 + ρ) + 2ρ) / n, with k other parameters (Kendall, 1954)."""
    spread, total = own.cov_factor[columns].sum(axis=0), own.coef[columns].sum()
    if not (sd := np.linalg.norm(spread)) > 0:
        return []
    direction = own.cov_factor @ spread / sd**2
    bias = (min(fit.edf - len(columns), fit.design.curve_width) * (1 + total) + 2 * total) / fit.n
    most = 1 if abs(total) < 1 else abs(total) + min(sd, 0.1)  # it explodes only if it seems to
    given_total = replace(own, cov_factor=own.cov_factor - np.outer(direction, spread))
    return [
        replace(given_total, weight=np.exp(-z * z / 2), coef=own.coef + shift * direction[: len(own.coef)])
        for z, shift in zip(SCORES, (total + bias + sd * SCORES).clip(-most, most) - total, strict=True)
    ]


@np.errstate(over="ignore", invalid="ignore")  # a series that explodes has no finite forecast
def carried_forward(fit: BasisFit, last: pd.DataFrame, future: pd.DataFrame, level: float) -> pd.DataFrame:
    """The columns of `prediction_table` for the `future` rows, which follow the one row `last`."""
    from scipy.signal import lfilter

    obs, steps, lags, width = fit.observations, len(future), fit.spec.lags, fit.design.width
    names = lag_names(obs.y_name, lags)
    terms = [at.start for term, at in zip(obs.terms, obs.slices, strict=True) if term.column in names]
    columns, centres = fit.design.curve_width + np.array(terms, dtype=int), obs.centre[terms]
    points, origin = obs.encode(future), obs.encode(last)
    ahead, at_origin = fit.covariance.jacobian(points), fit.covariance.jacobian(origin)
    ahead[:, columns] = -centres
    y = np.log(as_numbers(last[obs.y_name])) if fit.spec.log_y else as_numbers(last[obs.y_name])
    earlier = np.append(y, origin.z[0, terms] + centres)[:lags][::-1]  # the oldest first
    weights, mean_weight = row_weights(last, fit.spec, obs.y_name), obs.total_weight / obs.n
    relative_weight = 1.0 if weights is None else weights[0] / mean_weight
    local = np.ones(steps)
    if not (fit.autoregression or fit.exact):  # the errors beside lags may be uneven, as any other model's
        half_width = fit.new_row_reach(points, np.full(steps, mean_weight), level).mean(axis=0)
        local = np.square(half_width / t_critical(fit.interval_df, level) / fit.sigma)

    def path(case: Scenario) -> tuple[Array, Array, Array]:
        """The mean of each step, its standard error, and that of a new row."""
        decay = case.phi ** np.arange(1, steps + 1) * np.sqrt(relative_weight)
        residual = y - at_origin[:, :width] @ case.coef - origin.offset
        drive = ahead[:, :width] @ case.coef + points.offset + decay * residual
        feedback = np.append(1, -case.coef[columns])
        start = np.convolve(earlier, feedback)[:lags] if lags else earlier  # which gives `earlier` back
        values = lfilter([1], feedback, np.append(start, drive))
        jacobian = ahead - decay[:, None] * at_origin
        for lag, column in enumerate(columns, 1):
            jacobian[:, column] += values[lags - lag : -lag]
        se = lengths(lfilter([1], feedback, jacobian, axis=0), case.cov_factor)
        impulse = lfilter([1], feedback, case.phi ** np.arange(steps))
        noise = case.variance * local * (1 - case.phi**2) * np.cumsum(impulse**2)
        return values[lags:], se, np.sqrt(se**2 + noise)

    own = Scenario(1, fit.solution.coef, fit.covariance.cov_factor, np.nan_to_num(fit.phi), fit.sigma**2)
    others = _over_phi(fit, own) if fit.autoregression else _over_lags(fit, own, columns)
    mean, *ses = path(own)
    table: dict[str, Array] = {}
    paths = np.array([path(case) for case in others])
    for kind, (prefix, se) in enumerate(zip(("", "prediction_"), ses, strict=True), 1):
        found = Interval.student(mean, se, fit.interval_df, level)
        if others:
            found = averaged(
                found, np.array([case.weight for case in others]), paths[:, 0], paths[:, kind], level
            )
        table |= {f"{prefix}lower": fit.response(found.lower), f"{prefix}upper": fit.response(found.upper)}
    return pd.DataFrame(table).assign(
        fit=fit.response(mean), se=ses[0] * (np.exp(mean) if fit.spec.log_y else 1)
    )
