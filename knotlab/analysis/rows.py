"""Which rows of a table a set of models uses. Every model of a comparison uses the same ones."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.errors import is_series
from knotlab.models.inference.forecast import History
from knotlab.models.observations.axis import Axis, as_numbers, is_dated, is_quantity, zone_of
from knotlab.models.observations.events import two_labels
from knotlab.models.observations.families import FAMILIES
from knotlab.models.observations.series import lag_names, lagged
from knotlab.models.observations.terms import labels
from knotlab.models.observations.weights import row_weights
from knotlab.models.spec import Spec
from knotlab.models.spec.roles import ROLES

from .frames import typed_column
from .holdout import Split


@dataclass(frozen=True)
class Filter:
    """Keeps the rows whose `column` is one of `values`, or lies from `low` to `high`, both included."""

    column: str
    values: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None

    @staticmethod
    def by_label(column: pd.Series) -> bool:
        return not is_quantity(column) or column.dtype.kind == "b"

    def keeps(self, column: pd.Series) -> Array:
        if not self.values and self.low is None and self.high is None:
            return np.ones(len(column), dtype=bool)
        if self.by_label(column):
            return labels(column).isin(self.values).to_numpy()
        numbers = as_numbers(column)
        if self.values:
            return np.isin(numbers, [axis_of(column).position(value) for value in self.values])
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return (numbers >= low) & (numbers <= high)


@dataclass(frozen=True)
class Selection:
    """Positions are those of the whole table."""

    frame: pd.DataFrame  # every row, with only the columns in use, of which x is the first
    used: Array
    held_out: Array
    excluded: Array  # by hand, and usable otherwise
    left_out: dict[str, int]  # how many rows, for each reason
    series: Array  # true for the rows that pass the filters and have an x and a y

    @property
    def history(self) -> History:
        return History(self.frame.iloc[self.series, 0], self.test)

    @property
    def test(self) -> pd.DataFrame:
        return self.frame.iloc[self.held_out]

    @property
    def training(self) -> pd.DataFrame:
        return self.frame if len(self.used) == len(self.frame) else self.frame.iloc[self.used]


def axis_of(column: pd.Series) -> Axis:
    """The column as an axis, to read and show its values."""
    numbers = as_numbers(column)
    finite = numbers[np.isfinite(numbers)]
    span = float(np.ptp(finite)) if len(finite) else 0.0
    return Axis(str(column.name), is_dated(column), span=span or 1.0, zone=zone_of(column))


def select(
    table: pd.DataFrame,
    x: str,
    y: str,
    specs: Sequence[Spec],
    filters: Iterable[Filter] = (),
    excluded: Sequence[int] = (),
    split: Split = Split(),  # noqa: B008 (frozen)
) -> Selection:
    """Apply filters, drop rows that any model cannot use, then exclusions, then the test rows."""
    if x == y:
        raise KnotlabError(f"x and y are both {x}. Choose two different columns.")
    names = dict.fromkeys([x, y, *(name for spec in specs for name in spec.columns)])
    frame = pd.DataFrame({name: typed_column(table, name) for name in names}, copy=False)
    keep, left_out = np.ones(len(frame), dtype=bool), {}

    def drop(rows: Array, reason: str) -> Array:
        rows = rows & keep
        if rows.any():
            left_out[reason] = int(rows.sum())
            keep[rows] = False
        return rows

    for rule in filters:
        drop(~rule.keeps(typed_column(table, rule.column)), f"filtered out by {rule.column}")
    filtered = keep.copy()
    series = filtered & _has_value(frame[x]) & _has_value(frame[y])
    for name in names:
        drop(frame[name].isna().to_numpy(), f"no value for {name}")
        drop(~_has_value(frame[name]), f"infinite {name}")
    positive = (spec.get(role.name) for spec in specs for role in ROLES.values() if role.positive)
    for name in dict.fromkeys(name for name in positive if name and is_quantity(frame[name])):
        values = as_numbers(frame[name])
        if (negative := values[keep & (values < 0)]).size:
            raise KnotlabError(
                f"{name} has a negative weight, {formats.number(negative[0])}. Correct it, or filter it out."
            )
        drop(values == 0, f"{name} is zero")
    if not is_quantity(frame[y]) and any(FAMILIES[spec.family].has_event for spec in specs):
        merged = two_labels(frame[y].where(keep))
        if merged is not None:
            frame[y] = merged
            drop(merged.isna().to_numpy(), f"{y} is not known")
    by_hand = np.zeros(len(frame), dtype=bool)
    by_hand[[row for row in excluded if 0 <= row < len(frame)]] = True
    lags = max((spec.lags for spec in specs), default=0)
    if lags and is_quantity(frame[x]) and is_quantity(frame[y]):
        earlier = np.full((len(frame), lags), np.nan)
        earlier[filtered & ~by_hand] = lagged(frame[filtered & ~by_hand], x, y, lags)
        frame[lag_names(y, lags)] = earlier
        drop(~np.isfinite(earlier).all(axis=1) & ~by_hand, f"no earlier value of {y}")
    by_hand = drop(by_hand, "excluded by hand")

    usable = np.flatnonzero(keep)
    if len(usable) < 2:
        reasons = "; ".join(f"{rows:,} {reason}" for reason, rows in left_out.items())
        raise KnotlabError(
            f"{formats.count(len(usable), 'row')} can be used{f' ({reasons})' if reasons else ''}, "
            "and a fit needs at least 2. Add rows, loosen the filter or choose other columns."
        )
    keep &= ~_test_rows(frame, x, specs, split, series)
    if (left := int(keep.sum())) < 2:
        raise KnotlabError(
            f"Holding out {split.share:.0%} leaves {formats.count(left, 'row')} to fit, and a fit needs at "
            "least 2. Hold out fewer, or loosen the filter."
        )
    held_out = usable[~keep[usable]]
    for spec in specs:
        for rows, reason in _levels_with_one_outcome(frame, keep, y, spec):
            drop(rows, reason)
    used = np.flatnonzero(keep)
    return Selection(frame, used, held_out, np.flatnonzero(by_hand), left_out, series)


def _test_rows(frame: pd.DataFrame, x: str, specs: Sequence[Spec], split: Split, series: Array) -> Array:
    """The last in time for a series, whole subjects where they are named, and otherwise any."""
    if timed := [spec.time or x for spec in specs if is_series(spec) and is_quantity(frame[spec.time or x])]:
        return split.test_rows(len(frame), np.where(series, as_numbers(frame[timed[0]]), np.nan))
    if subjects := [spec.cluster for spec in specs if spec.cluster]:
        return split.test_subjects(frame[subjects[0]], series)
    return split.test_rows(len(frame))


def _has_value(column: pd.Series) -> Array:
    return np.isfinite(as_numbers(column)) if column.dtype.kind == "f" else column.notna().to_numpy()


def row_needs(spec: Spec) -> Hashable:
    """Models that agree on this use the same rows."""
    glm = None if FAMILIES[spec.family].least_squares else (spec.family, spec.estimator is None)
    return tuple(spec.columns_in(role) for role in ROLES), spec.lags, is_series(spec), glm


def _levels_with_one_outcome(
    frame: pd.DataFrame, keep: Array, y: str, spec: Spec
) -> Iterator[tuple[Array, str]]:
    """The rows of each level in which a GLM's event never happens, or always does, with the reason.

    Such a level's coefficient is infinite, and its rows then say nothing about the others. So leaving them
    out gives the limit that R's estimates approach. An estimator that the user chose shrinks it instead.
    """
    family = FAMILIES[spec.family]
    factors = [name for name in spec.covariates if not is_quantity(frame[name])] + [*spec.columns_in("group")]
    if family.least_squares or spec.estimator or not factors:
        return
    kept = frame[keep]
    event = family.event(kept[y], spec.event)
    outcomes = pd.Series(family.numbers(kept[y], row_weights(kept, spec, y), event))
    if family.on_boundary(outcomes.to_numpy()):
        return
    for name in factors:
        by_level = outcomes.groupby(labels(kept[name]).to_numpy())
        uniform = [level for level, values in by_level if family.on_boundary(values.to_numpy())]
        if uniform and by_level.ngroups - len(uniform) < 2:
            raise KnotlabError(
                f"{y} is the same in every row where {name} is {formats.listing(uniform, 'or')}, so the "
                f"effect of {name} is infinite (separated). Leave it out, or use the ridge estimator."
            )
        for level in uniform:
            reason = f"{y} never varies where {name} is {level}, so that level has no finite estimate"
            yield (labels(frame[name]) == level).to_numpy(), reason
