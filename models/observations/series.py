"""Rows as a time series: the steps between them, and earlier values of y."""

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array
from .axis import as_numbers

# Months and years differ in length; a gap this close to a whole number of steps is that number.
CALENDAR_SLACK = 0.12


def gaps(x: Array) -> Array:
    """The distances between sorted x, in steps of the usual distance."""
    distances = np.diff(x)
    positive = distances[distances > 0]
    steps = distances / np.quantile(positive, 0.5, method="lower")
    whole = np.round(steps)
    return whole if (np.abs(steps - whole) <= CALENDAR_SLACK * whole).all() else steps


def periods(x: Array) -> Array:
    """The number of the time step in which each sorted x falls. A missing step leaves its number unused."""
    steps = gaps(x)
    whole = np.where(steps > 0, np.maximum(np.round(steps), 1), 0)
    return np.concatenate([[0], np.cumsum(whole)]).astype(np.int64)


def require_one_row_each(x: Array, name: str, what: str) -> None:
    if len(x) < 2 or (np.diff(x) == 0).any():
        raise KnotlabError(
            f"{what} need one row for each {name}, and some values of {name} repeat. "
            "Filter the rows to one series."
        )


def lag_names(y: str, lags: int) -> list[str]:
    return [f"{y} (lag {j})" for j in range(1, lags + 1)]


def lagged(frame: pd.DataFrame, x: str, y: str, lags: int) -> pd.DataFrame:
    """y at 1 to `lags` time steps before each row; NaN where the series has no such row."""
    times = as_numbers(frame[x])
    order = np.flatnonzero(np.isfinite(times))
    order = order[np.argsort(times[order], kind="stable")]
    require_one_row_each(times[order], x, f"Lags of {y}")
    period = periods(times[order])
    by_period = pd.Series(as_numbers(frame[y])[order], index=period)
    earlier = np.full((len(frame), lags), np.nan)
    for j in range(lags):
        earlier[order, j] = by_period.reindex(period - j - 1)
    return pd.DataFrame(earlier, index=frame.index, columns=lag_names(y, lags))
