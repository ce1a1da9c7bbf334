"""Predictions for new rows and for future steps, with both intervals and a note on each row."""

from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError

from ..arrays import Array
from ..fits import BasisFit, Fit, has_basis
from ..observations import Observations
from ..observations.axis import as_numbers, is_quantity
from ..observations.series import lag_names
from ..observations.terms import Factor
from ..spec.parameters import Parameter

STEPS = Parameter("steps", "Steps ahead", "whole", 1, 1000, default=12)


def prediction_table(fit: Fit, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
    """fit, se, lower and upper for the mean; prediction_lower and prediction_upper for a new row; a note."""
    table, single = fit.predict(frame, "confidence", level), fit.predict(frame, "prediction", level)
    table["prediction_lower"], table["prediction_upper"] = single["lower"].array, single["upper"].array
    table["note"] = _notes(fit.observations, frame)
    return table


def _notes(obs: Observations, frame: pd.DataFrame) -> Array:
    notes, offset = np.full(len(frame), "", dtype=object), obs.spec.offset
    factors = {term.column: term for term in [*obs.terms, obs.group] if isinstance(term, Factor)}
    for name in dict.fromkeys([obs.axis.name, *(term.column for term in obs.terms), *factors]):
        blank = frame[name].isna().to_numpy()
        notes[blank] += f"No value for {name}. "
        if name in factors:
            notes[(factors[name].codes(frame[name]) < 0) & ~blank] += f"This {name} is not in the data. "
            continue
        values, known = as_numbers(obs.like(frame, name)), as_numbers(obs.frame[name])
        notes[np.isnan(values) & ~blank] += f"This {name} cannot be read. "
        no_log = (values <= 0) & (name == obs.axis.name and obs.axis.log)
        notes[no_log] += f"This {name} has no logarithm. "
        notes[((values < known.min()) | (values > known.max())) & ~no_log] += f"Extrapolated in {name}. "
    if offset in frame.columns:
        notes[np.isnan(as_numbers(obs.like(frame, str(offset))))] += f"No value for {offset}. "
    elif offset:
        notes += f"{offset} is taken as 0. "
    return pd.Series(notes, dtype="str").str.rstrip().to_numpy()


def future_x(obs: Observations, steps: int) -> Any:
    """The next values of x at its usual step: in calendar months or weekdays, where the dates are."""
    distinct, ahead = np.unique(obs.x), np.arange(1, steps + 1)
    step = float(np.quantile(np.diff(distinct), 0.5, method="lower"))
    if not obs.axis.dated:
        return distinct[-1] + step * ahead
    dates = pd.DatetimeIndex(obs.frame[obs.axis.name]).unique().sort_values()
    months, last = round(step / 30.44), dates[-1]
    if step >= 28 and dates.is_month_end.all():
        unit = pd.offsets.MonthEnd(months)
    elif step >= 28 and abs(step / months - 30.44) < 2.5 and dates.day.nunique() <= 2:
        unit = pd.DateOffset(months=months)
    elif step == 1 and np.ptp(distinct) > 7 and (dates.day_of_week < 5).all():
        unit = pd.offsets.BusinessDay()
    elif step.is_integer():
        unit = pd.DateOffset(days=int(step))
    else:
        unit = pd.Timedelta(days=step).round("ms")
    try:
        return pd.DatetimeIndex([last + unit * int(j) for j in ahead])
    except (OverflowError, ValueError):
        raise KnotlabError(f"{steps} steps run beyond the last date there is. Forecast fewer.") from None


def forecast(fit: Fit, steps: int = 12, level: float = 0.95) -> pd.DataFrame:
    """x and the columns of `prediction_table` for the steps after the last row.

    Lagged y and AR(1) errors carry forward. Covariates keep their typical values, and the offset its last.
    """
    obs, spec = fit.observations, fit.spec
    future = pd.DataFrame({obs.axis.name: future_x(obs, STEPS.checked(steps))})
    lags = lag_names(obs.y_name, spec.lags)
    held = {term.column: term.typical for term in [*obs.terms, obs.group] if term}
    held.pop(obs.axis.name, None)
    if spec.offset and obs.offset is not None:
        held[spec.offset] = obs.offset[-1]
    for name, value in held.items():
        future[name] = value
    table = prediction_table(fit, future, level)
    if has_basis(fit) and (spec.lags or fit.autoregression):
        table.update(_carried_forward(fit, future, level))
    shown = [f"{name} at {_shown(obs, name, value)}" for name, value in held.items() if name not in lags]
    table["note"] = f"With {formats.listing(shown)}." if shown else ""
    table.insert(0, obs.axis.name, future[obs.axis.name], allow_duplicates=True)
    return table


def _shown(obs: Observations, name: str, value: Any) -> str:
    numeric = is_quantity(obs.frame[name]) and not isinstance(value, str | pd.Timestamp)
    return formats.number(value) if numeric else str(value)


def _carried_forward(fit: BasisFit, future: pd.DataFrame, level: float) -> pd.DataFrame:
    """y(h) = x(h)'b + Σ aⱼ y(h − j) + φʰ e(0), with the variance of new errors and, to first order, b."""
    from scipy.signal import lfilter

    obs, coef, steps, lags = fit.observations, fit.solution.coef, len(future), fit.spec.lags
    width, start = fit.design.width, fit.design.curve_width
    names = lag_names(obs.y_name, lags)
    own = [at.start for term, at in zip(obs.terms, obs.slices, strict=True) if term.column in names]
    columns, centres = start + np.array(own, dtype=int), obs.centre[own]
    points = obs.encode(future)
    jacobian = fit.covariance.jacobian(points)
    phi = fit.phi if fit.autoregression else 0.0
    decay = phi ** np.arange(1, steps + 1) * np.sqrt(fit.working_weights[-1] * obs.n / obs.total_weight)
    outside = points.offset + decay * fit.residuals[-1]
    earlier, means = [obs.y[-1], *(obs.z[-1, own] + centres)], np.empty(steps)
    for h in range(steps):
        jacobian[h, columns] = earlier[:lags] - centres
        means[h] = jacobian[h, :width] @ coef + outside[h]
        earlier.insert(0, means[h])
    feedback = np.append(1, -coef[columns])
    jacobian -= decay[:, None] * fit.covariance.jacobian(obs.points(slice(-1, None)))
    se = fit.covariance.se(lfilter([1], feedback, jacobian, axis=0))
    impulse = lfilter([1], feedback, phi ** np.arange(steps))
    noise = fit.sigma**2 * (1 - phi**2) * np.cumsum(impulse**2) * obs.n / obs.total_weight
    near, far = fit.t_critical(level) * se, fit.t_critical(level) * np.sqrt(se**2 + noise)
    ends = {"fit": 0, "lower": -near, "upper": near, "prediction_lower": -far, "prediction_upper": far}
    table = pd.DataFrame({name: fit.response(means + reach) for name, reach in ends.items()})
    return table.assign(se=se * table["fit"] if fit.spec.log_y else se)
