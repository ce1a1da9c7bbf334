"""Predictions for new rows and for future steps, with both intervals and a note on each row."""

from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError

from .arrays import Array
from .axis import as_numbers, is_quantity
from .basis_fit import BasisFit
from .fit import Fit
from .observations import Observations
from .parameters import Parameter
from .series import lag_names
from .terms import Factor

STEPS = Parameter("steps", "Steps ahead", "whole", 1, 1000, default=12)


def prediction_table(fit: Fit, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
    """fit, se, lower and upper for the mean; prediction_lower and prediction_upper for a new row; a note."""
    table, single = fit.predict(frame, "confidence", level), fit.predict(frame, "prediction", level)
    table["prediction_lower"], table["prediction_upper"] = single["lower"].array, single["upper"].array
    table["note"] = _notes(fit.observations, frame)
    return table


def _notes(rows: Observations, frame: pd.DataFrame) -> Array:
    notes, offset = np.full(len(frame), "", dtype=object), rows.spec.offset
    factors = {term.column: term for term in [*rows.terms, rows.group] if isinstance(term, Factor)}
    for name in dict.fromkeys([rows.axis.name, *(term.column for term in rows.terms), *factors]):
        blank = frame[name].isna().to_numpy()
        notes[blank] += f"No value for {name}. "
        if name in factors:
            notes[(factors[name].codes(frame[name]) < 0) & ~blank] += f"This {name} is not in the data. "
            continue
        values, known = as_numbers(rows.like(frame, name)), as_numbers(rows.frame[name])
        notes[np.isnan(values) & ~blank] += f"This {name} cannot be read. "
        no_log = (values <= 0) & (name == rows.axis.name and rows.axis.log)
        notes[no_log] += f"This {name} has no logarithm. "
        notes[((values < known.min()) | (values > known.max())) & ~no_log] += f"Extrapolated in {name}. "
    if offset in frame.columns:
        notes[np.isnan(as_numbers(rows.like(frame, str(offset))))] += f"No value for {offset}. "
    elif offset:
        notes += f"{offset} is taken as 0. "
    return pd.Series(notes, dtype="str").str.rstrip().to_numpy()


def future_x(rows: Observations, steps: int) -> Any:
    """The next values of x at its usual step: in calendar months or weekdays, where the dates are."""
    distinct, ahead = np.unique(rows.x), np.arange(1, steps + 1)
    step = float(np.quantile(np.diff(distinct), 0.5, method="lower"))
    if not rows.axis.dated:
        return distinct[-1] + step * ahead
    dates = pd.DatetimeIndex(rows.frame[rows.axis.name]).unique().sort_values()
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
    rows, spec = fit.observations, fit.spec
    future = pd.DataFrame({rows.axis.name: future_x(rows, STEPS.checked(steps))})
    lags = lag_names(rows.y_name, spec.lags)
    held = {term.column: term.typical for term in [*rows.terms, rows.group] if term}
    held.pop(rows.axis.name, None)
    if spec.offset and rows.offset is not None:
        held[spec.offset] = rows.offset[-1]
    for name, value in held.items():
        future[name] = value
    table = prediction_table(fit, future, level)
    if isinstance(fit, BasisFit) and (spec.lags or fit.autoregression):
        table.update(_carried_forward(fit, future, level))
    shown = [f"{name} at {_shown(rows, name, value)}" for name, value in held.items() if name not in lags]
    table["note"] = f"With {formats.listing(shown)}." if shown else ""
    table.insert(0, rows.axis.name, future[rows.axis.name], allow_duplicates=True)
    return table


def _shown(rows: Observations, name: str, value: Any) -> str:
    numeric = is_quantity(rows.frame[name]) and not isinstance(value, str | pd.Timestamp)
    return formats.number(value) if numeric else str(value)


def _carried_forward(fit: BasisFit, future: pd.DataFrame, level: float) -> pd.DataFrame:
    """y(h) = x(h)'b + Σ aⱼ y(h − j) + φʰ e(0), with the variance of new errors and, to first order, b."""
    from scipy.signal import lfilter

    rows, coef, steps, lags = fit.observations, fit.solution.coef, len(future), fit.spec.lags
    width, start = fit.design.width, fit.design.curve_width
    names = lag_names(rows.y_name, lags)
    own = [at.start for term, at in zip(rows.terms, rows.slices, strict=True) if term.column in names]
    columns, centres = start + np.array(own, dtype=int), rows.centre[own]
    points = rows.encode(future)
    jacobian = fit.covariance.jacobian(points)
    phi = fit.phi if fit.autoregression else 0.0
    decay = phi ** np.arange(1, steps + 1) * np.sqrt(fit.working_weights[-1] * rows.n / rows.total_weight)
    outside = points.offset + decay * fit.residuals[-1]
    earlier, means = [rows.y[-1], *(rows.z[-1, own] + centres)], np.empty(steps)
    for h in range(steps):
        jacobian[h, columns] = earlier[:lags] - centres
        means[h] = jacobian[h, :width] @ coef + outside[h]
        earlier.insert(0, means[h])
    feedback = np.append(1, -coef[columns])
    jacobian -= decay[:, None] * fit.covariance.jacobian(rows.points(slice(-1, None)))
    se = fit.covariance.se(lfilter([1], feedback, jacobian, axis=0))
    impulse = lfilter([1], feedback, phi ** np.arange(steps))
    noise = fit.sigma**2 * (1 - phi**2) * np.cumsum(impulse**2) * rows.n / rows.total_weight
    near, far = fit.quantile(level) * se, fit.quantile(level) * np.sqrt(se**2 + noise)
    ends = {"fit": 0, "lower": -near, "upper": near, "prediction_lower": -far, "prediction_upper": far}
    table = pd.DataFrame({name: fit.response(means + reach) for name, reach in ends.items()})
    return table.assign(se=se * table["fit"] if fit.spec.log_y else se)
