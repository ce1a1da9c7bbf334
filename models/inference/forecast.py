"""Forecasts: predictions for the steps after the last row of a series."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError

from ..fits import Fit, has_basis
from ..observations import Observations
from ..observations.axis import as_numbers, is_quantity
from ..observations.series import lag_names, periods
from ..spec.parameters import Parameter
from .calendar import following
from .carrying import carried_forward
from .prediction import prediction_table

STEPS = Parameter("steps", "Steps ahead", "whole", 1, 1000, default=12)
LONGEST_GAP = 100_000  # steps that lags and errors are carried across, from the last row that may be used


@dataclass(frozen=True)
class History:
    """What a table holds beyond the rows that were fitted."""

    times: pd.Series  # the x of every row of the series, held out and excluded ones too
    held_out: pd.DataFrame


def forecast(fit: Fit, steps: int = 12, level: float = 0.95, history: History | None = None) -> pd.DataFrame:
    """x, any group, and the columns of `prediction_table`, for each group's steps after the last row.

    Lagged y and AR(1) errors carry forward from the last row that was fitted or held out. Covariates keep
    their typical values, and the offset its last in the group.
    """
    obs, name = fit.observations, fit.observations.axis.name
    times = history.times if history else obs.frame[name]
    known = pd.concat([obs.frame, history.held_out]) if history else obs.frame
    known = known.iloc[np.argsort(as_numbers(known[name]), kind="stable")]
    ahead = following(times, times.max(), STEPS.checked(steps))
    if not obs.group:
        return _one_series(fit, known, times, ahead, level, {})
    codes, column = obs.group.codes(known[obs.group.column]), obs.group.column
    tables = [
        _one_series(fit, known[codes == code], times, ahead, level, {column: label})
        for code, label in enumerate(obs.group.levels)
    ]
    return pd.concat(tables, ignore_index=True)


def _one_series(
    fit: Fit, known: pd.DataFrame, times: pd.Series, ahead: pd.Index, level: float, group: dict[str, str]
) -> pd.DataFrame:
    obs, spec, name = fit.observations, fit.spec, fit.observations.axis.name
    held = {term.column: term.typical for term in obs.terms if term.column not in (name, *group)}
    for column in filter(None, (spec.offset, spec.exposure)):
        held[column] = as_numbers(known[column])[-1]

    def rows_at(x: pd.Index) -> pd.DataFrame:
        return pd.DataFrame({name: x, **held, **group})

    table = prediction_table(fit, rows_at(ahead), level)
    one_series = spec.cluster is None and spec.time in (None, name)  # or no last row is the one to go on from
    if has_basis(fit) and (spec.lags or (fit.autoregression and one_series)):
        last = _last_usable(fit, known)
        between = following(times, last[name].iloc[0], _steps_to_end(times, last[name]))
        carried = carried_forward(fit, last, rows_at(between.append(ahead)), level)
        table.update(carried.tail(len(ahead)).reset_index(drop=True))
    lags = lag_names(obs.y_name, spec.lags)
    shown = [f"{key} at {_shown(obs, key, value)}" for key, value in held.items() if key not in lags]
    table["note"] = f"With {formats.listing(shown)}." if shown else ""
    return pd.concat([pd.DataFrame({name: ahead, **group}), table], axis=1)


def _last_usable(fit: Fit, known: pd.DataFrame) -> pd.DataFrame:
    """A held-out row may have a level that was never fitted, or a y with no logarithm."""
    obs = fit.observations
    usable = np.isfinite(obs.encode(known).z).all(axis=1)
    if fit.spec.log_y:
        usable &= as_numbers(known[obs.y_name]) > 0
    return known[usable].tail(1)


def _steps_to_end(times: pd.Series, start: pd.Series) -> int:
    distinct = np.unique(as_numbers(times))
    period = periods(distinct)
    steps = int(period[-1] - period[distinct.searchsorted(as_numbers(start)[0])])
    if steps > LONGEST_GAP:
        raise KnotlabError(
            f"The table ends {steps:,} steps after the last row in use. Filter out the rows after that one."
        )
    return steps


def _shown(obs: Observations, name: str, value: Any) -> str:
    numeric = is_quantity(obs.frame[name]) and not isinstance(value, str | pd.Timestamp)
    return formats.number(value) if numeric else str(value)
