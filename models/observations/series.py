"""Rows as a time series: the steps between them, and earlier values of y."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array
from .axis import as_numbers

# Months and years differ in length; a gap this close to a whole number of steps is that number.
CALENDAR_SLACK = 0.12
MOSTLY = 0.9  # of the rows: with this many different times, ties are an accident of rounding


@dataclass(frozen=True)
class Timeline:
    """The rows as one series or several. A moment is the rows of one series at one time."""

    order: Array | None  # the sorted rows, by series and then time; None where they are in that order
    times: Array  # in that order, as is the next
    new_series: Array  # whether each row but the first starts a series

    @classmethod
    def of(
        cls, times: Array, subjects: Array | None, groups: Array | None, in_order: bool = False
    ) -> "Timeline":
        """Each subject is a series. So is each group, if the groups share their times."""

        def split_by(series: Array) -> "Timeline":
            order = np.lexsort([times, series])
            return cls(order, times[order], np.diff(series[order]) != 0)

        if subjects is not None:
            return split_by(subjects)
        order = None if in_order or (np.diff(times) >= 0).all() else np.argsort(times, kind="stable")
        one = cls(order, times if order is None else times[order], np.zeros(len(times) - 1, bool))
        if groups is None or not one.tied:
            return one
        several = split_by(groups)
        return one if several.tied and one.mostly_untied else several

    @cached_property
    def new_moment(self) -> Array:
        """Whether each row but the first starts a moment."""
        return (self.times[1:] != self.times[:-1]) | self.new_series

    @property
    def tied(self) -> bool:
        return not self.new_moment.all()

    @property
    def mostly_untied(self) -> bool:
        return int(np.count_nonzero(self.new_moment)) + 1 >= MOSTLY * len(self.times)

    @cached_property
    def gaps(self) -> Array:
        """From each row to the next, in steps of the usual distance; infinite to a new series."""
        steps = np.full(len(self.new_series), np.inf)
        steps[~self.new_series] = _in_steps(np.diff(self.times)[~self.new_series])
        return steps

    @cached_property
    def gap_counts(self) -> tuple[Array, Array]:
        """The different gaps, and how often each occurs."""
        return np.unique(self.gaps, return_counts=True)

    @cached_property
    def rows_by_gap(self) -> dict[float, Array]:
        """The rows, in the order of time, that follow another by each gap. Ask only where gaps are few."""
        return {gap: 1 + np.flatnonzero(self.gaps == gap) for gap in self.gap_counts[0].tolist()}

    def arranged(self, values: Array) -> Array:
        """From the order of x to that of time."""
        return values if self.order is None else values[self.order]

    def restored(self, values: Array) -> Array:
        """From the order of time to that of x."""
        if self.order is None:
            return values
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored


def gaps(x: Array) -> Array:
    """The distances between sorted x, in steps of the usual distance."""
    return _in_steps(np.diff(x))


def _in_steps(distances: Array) -> Array:
    if not (positive := distances[distances > 0]).size:
        return distances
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
