"""The rows of one regression as numbers, sorted by x. Models with the same variables share them."""

from collections.abc import Callable, Hashable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property
from knotlab.limits import LIMITS

from ..arrays import Array
from ..spec import Spec
from ..spec.roles import ROLES
from .axis import Axis, as_dates, as_numbers, is_dated, is_quantity, zone_of
from .families import FAMILIES
from .series import CALENDAR_SLACK, Timeline, lag_names
from .smooths import BASIS, BASIS_SIZE, Smooth
from .terms import Factor, Lagged, Linear, Season, Term
from .weights import row_weights

T = TypeVar("T")
Rows = slice | Array
BLOCK_CELLS = 150_000  # passes over every row go by blocks that stay in the processor's cache
MOST_CACHED = 32
HARMONICS = 2
LARGEST = 1e100


@dataclass(frozen=True)
class Points:
    """Where a model is evaluated."""

    t: Array
    z: Array  # the other terms' columns, less their means in the data
    by: Array | None = None  # a one and the group's contrasts, when each group has its own curve
    offset: Array | float = 0.0

    def __getitem__(self, rows: slice) -> "Points":
        offset = self.offset[rows] if isinstance(self.offset, np.ndarray) else self.offset
        return Points(self.t[rows], self.z[rows], None if self.by is None else self.by[rows], offset)


def variables_of(spec: Spec) -> Hashable:
    """Specs that agree on this can share one `Observations`."""
    smooths = (BASIS.of(spec), BASIS_SIZE.of(spec)) if spec.smooth else None
    columns = tuple(spec.columns_in(role) for role in ROLES)
    terms = (smooths, spec.separate, spec.baseline, spec.season, spec.harmonics, spec.lags)
    return columns, terms, spec.family, spec.event, spec.log_x, _allows_zero_dose(spec), spec.log_y


def _allows_zero_dose(spec: Spec) -> bool:
    """On log x, zero lies infinitely far to the left, where only a level first segment has a value."""
    return spec.log_x and spec.get("flat") == "first"


class Observations:
    """`frame` has no missing value in the columns used. Row i here is row `order[i]` there."""

    def __init__(self, frame: pd.DataFrame, x: str, y: str, spec: Spec) -> None:
        self.frame, self.spec, self.y_name, self.n = frame, spec, y, len(frame)
        self._cache: dict[Hashable, Any] = {}

        self.family = FAMILIES[spec.family]
        for role in ROLES.values():
            if role.numeric and not role.several and (name := spec.get(role.name)) is not None:
                _quantity(frame[name], role.name)

        self.order, self.x = _sorted(_quantity(frame[x], "x"))
        self.axis = _axis(frame[x], self.x, spec)
        self.t = self.axis.transform(self.x)
        self.low: float = float(self.t[0])
        self.high: float = float(self.t[-1])

        weights = row_weights(frame, spec, y)
        self.w = None if weights is None else weights[self.order]
        self.sqrt_w = None if self.w is None else np.sqrt(self.w)
        self.event = self.family.event(frame[y], spec.event)
        self.y = self.family.numbers(frame[y], weights, self.event)[self.order]
        for name, numbers in ((x, self.x), (y, self.y)):
            if not 1 / LARGEST < (size := np.abs(numbers).max() or 1) < LARGEST:
                extreme = "large" if size > 1 else "small"
                raise KnotlabError(f"{name} reaches {size:.0e}, too {extreme} to square. Change its units.")
        if spec.log_y:
            _require_positive(frame[y], self.y)
            self.y = np.log(self.y)
        # Beside a proportion, counts are its trials, and each row is one observation of it.
        self.counts = self.w if spec.counts and (self.binary or not self.family.has_event) else None
        self.cases = self.n if self.counts is None else _total_cases(frame[spec.counts])
        self.time = None if spec.time is None else as_numbers(frame[spec.time])[self.order]
        # Each row's subject, numbered from 0
        self.cluster = None if spec.cluster is None else _subjects(frame[spec.cluster])[self.order]
        self.offset = self._offset(frame)[self.order] if spec.offset or spec.exposure else None
        self.target = self.y if self.offset is None else self.y - self.offset

        self.group = None if spec.group is None else self._factor(spec.group)
        self.groups = len(self.group.levels) if self.group and spec.separate else 1
        self.by = self._by(frame.iloc[self.order]) if self.groups > 1 else None
        self.terms = self._terms()
        self.slices, width = [], 0
        for term in self.terms:
            self.slices.append(slice(width, width := width + len(term.names)))
        self.check_width(width)
        self.z = np.empty((self.n, width), order="F")
        for term, columns in zip(self.terms, self.slices, strict=True):
            self.z[:, columns] = term(frame[term.column].iloc[self.order])
        self.centre = self.z.mean(axis=0)
        self.z -= self.centre

    def _offset(self, frame: pd.DataFrame) -> Array:
        """The offset plus the logarithm of the exposure. A column that is absent adds nothing."""
        spec, total = self.spec, np.zeros(len(frame))
        if spec.offset is not None and spec.offset in frame.columns:
            total += as_numbers(self.like(frame, spec.offset))
        if spec.exposure is not None and spec.exposure in frame.columns:
            exposure = as_numbers(self.like(frame, spec.exposure))
            total += np.log(np.where(exposure > 0, exposure, np.nan))
        return total

    def _factor(self, name: str) -> Factor:
        return Factor(self.frame[name], dict(self.spec.baseline).get(name))

    def _terms(self) -> list[Term]:
        frame, spec = self.frame, self.spec
        terms: list[Term] = [
            Linear(frame[n]) if is_quantity(frame[n]) else self._factor(n) for n in spec.covariates
        ]
        if self.group and not spec.separate:
            terms.append(self.group)
        if spec.season:
            terms.append(Season(frame[self.axis.name], spec.season, spec.harmonics or HARMONICS))
        terms += [Lagged(frame[name], spec.log_y) for name in lag_names(self.y_name, spec.lags)]
        return terms + [Smooth(spec, frame[name]) for name in spec.smooth]

    def _by(self, frame: pd.DataFrame) -> Array:
        assert self.group
        return np.column_stack([np.ones(len(frame)), self.group(frame[self.group.column])])

    def check_width(self, width: int) -> None:
        remedy = "Use fewer covariates, levels or knots."
        LIMITS.check("terms", width, f"The model has {width:,} terms", remedy)
        LIMITS.check("cells", width * self.n, f"The model's rows × terms come to {width * self.n:,}", remedy)

    @property
    def y_label(self) -> str:
        """What is modelled: y, its logarithm, or whether it is the event."""
        if self.event is not None:
            return f"P({self.y_name} = {self.event})"
        return f"log({self.y_name})" if self.spec.log_y else self.y_name

    @cached_property
    def distinct(self) -> Array:
        """The different values of t, in order."""
        return self.t[np.append(True, self.t[1:] > self.t[:-1])]

    @cached_property
    def binary(self) -> bool:
        """Whether each row is a single yes or no."""
        return self.family.has_event and bool(((self.y == 0) | (self.y == 1)).all())

    @cached_property
    def total_weight(self) -> float:
        return self.n if self.w is None else float(self.w.sum())

    @property
    def prior_weights(self) -> Array:
        return np.ones(self.n) if self.w is None else self.w

    def case_rows(self, most: int) -> Array:
        """The sorted row of each case or, where cases are more than `most`, of that many spread evenly."""
        cases = np.linspace(0, self.cases - 1, min(self.cases, most)).round().astype(np.int64)
        return cases if self.counts is None else np.cumsum(self.counts).searchsorted(cases + 0.5)

    @cached_property
    def group_codes(self) -> Array | None:
        """Each row's place among the levels of the group."""
        return self.group.codes(self.frame[self.group.column])[self.order] if self.group else None

    @cached_property
    def timeline(self) -> Timeline:
        if self.time is None:
            return Timeline.of(self.x, self.cluster, self.group_codes, in_order=True)
        return Timeline.of(self.time, self.cluster, self.group_codes)

    @cached_property
    def looks_timed(self) -> bool:
        """Whether the rows are ordered by a time column, by dates, or by an x that takes even steps."""
        if self.time is not None or self.axis.dated:
            return True
        steps = np.diff(self.timeline.times[:200])
        return bool(np.mean(np.abs(steps - (usual := np.median(steps))) < CALENDAR_SLACK * usual) > 0.7)

    def mean_square(self, errors: Array) -> float:
        return float(np.average(np.square(errors), weights=self.w))

    @cached_property
    def tss(self) -> float:
        """The weighted sum of squares about the mean; exactly zero for a constant y."""
        shifted = self.target - self.target[0]
        squares = np.square(shifted - np.average(shifted, weights=self.w))
        return float(np.average(squares, weights=self.w) * self.total_weight)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, kept for other fits to these rows."""
        value = self._cache.pop(key, None)
        self._cache[key] = value = compute() if value is None else value
        for old in list(self._cache)[:-MOST_CACHED]:
            self._cache.pop(old, None)
        return value

    def blocks(self, width: int) -> Iterator[slice]:
        step = max(BLOCK_CELLS // width, 8 * width)
        return (slice(start, start + step) for start in range(0, self.n, step))

    def points(self, rows: Rows = slice(None)) -> Points:
        by = None if self.by is None else self.by[rows]
        return Points(self.t[rows], self.z[rows], by, 0.0 if self.offset is None else self.offset[rows])

    def weighted_rows(self, curve: Array, rows: Rows) -> Array:
        """√w [curve's columns, other terms, y − offset] for `rows`."""
        block = np.concatenate([curve, self.z[rows], self.target[rows, None]], axis=1)
        return block if self.sqrt_w is None else block * self.sqrt_w[rows, None]

    def encode(self, frame: pd.DataFrame) -> Points:
        """New rows as points. Without its column, the offset is zero and the exposure one."""
        group = self.group if self.groups > 1 else None
        needed = [self.axis.name, *(term.column for term in [*self.terms, group] if term)]
        if absent := [name for name in dict.fromkeys(needed) if name not in frame.columns]:
            raise KnotlabError(f"The rows to predict need a column for {formats.listing(absent)}. Add it.")
        z = [term(self.like(frame, term.column)) for term in self.terms]
        return Points(
            self.axis.transform(as_numbers(self.like(frame, self.axis.name))),
            np.hstack([np.empty((len(frame), 0)), *z]) - self.centre,
            self._by(frame) if group else None,
            0.0 if self.offset is None else self._offset(frame),
        )

    def like(self, frame: pd.DataFrame, name: str) -> pd.Series:
        """A new column in the type that it had in the data; what does not convert is missing."""
        new, known = frame[name], self.frame[name]
        if is_dated(known):
            return as_dates(new, zone_of(known))
        if is_quantity(known) and name != self.spec.group:
            return pd.to_numeric(new, errors="coerce").replace([np.inf, -np.inf], np.nan)
        return new

    def along(self, x: Array, level: int = 0) -> Points:
        """Points along x for the group `level`, with every other term at its mean and no offset."""
        z, by = np.zeros((len(x), len(self.centre))), None
        if self.group:
            contrasts = np.arange(1, len(self.group.levels)) == level
            if self.groups > 1:
                by = np.tile(np.append(1.0, contrasts), (len(x), 1))
            elif not self.spec.separate:
                columns = self.slices[self.terms.index(self.group)]
                z[:, columns] = contrasts - self.centre[columns]
        return Points(self.axis.transform(x), z, by)

    def subset(self, rows: Array) -> "Observations":
        """Some of these rows, with levels, centres and further smooths learnt from them alone."""
        return Observations(
            self.frame.iloc[np.sort(self.order[rows])], self.axis.name, self.y_name, self.spec
        )

    def view(self, rows: Array) -> "Observations":
        """The sorted rows marked true, in the coding of them all. Nothing is copied until it is read."""
        return _View(self, rows)

    def with_response(self, y: Array, weights: Array | None) -> "Observations":
        """These rows with a measurement `y` in place of their outcome, and no offset."""
        other = copy(self)
        for name in ("tss", "total_weight", "binary"):
            vars(other).pop(name, None)
        other._cache, other.family, other.offset, other.y, other.target = {}, FAMILIES["gaussian"], None, y, y
        other.w, other.sqrt_w = weights, None if weights is None else np.sqrt(weights)
        return other

    def in_frame_order(self, values: Array) -> Array:
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored


class _View(Observations):
    SLICED = ("x", "t", "y", "w", "sqrt_w", "offset", "target", "by", "z", "counts", "time", "cluster")

    def __init__(self, whole: Observations, rows: Array) -> None:
        self._whole, self._rows, self._cache, self.n = whole, rows, {}, int(np.count_nonzero(rows))
        self.low, self.high = float(whole.t[rows.argmax()]), float(whole.t[-1 - rows[::-1].argmax()])

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._whole, name)
        if name == "order":  # of these rows among themselves
            value = np.argsort(np.argsort(value[self._rows]))
        elif name == "cases":
            value = self.n if self.counts is None else round(self.counts.sum())
        elif name == "frame":
            value = value.iloc[np.sort(self._whole.order[self._rows])]
        elif name in self.SLICED and value is not None:
            value = value[self._rows]
        setattr(self, name, value)
        return value


def _sorted(values: Array) -> tuple[Array, Array]:
    """A stable order and the values in it, by NumPy's much quicker unstable sort."""
    order = np.argsort(values)
    ordered = values[order]
    if not (rises := ordered[1:] > ordered[:-1]).all():
        runs = np.append(0, np.cumsum(rises)) * len(order)
        order = np.sort(runs + order) - runs
    return order, ordered


def _quantity(column: pd.Series, role: str) -> Array:
    if not is_quantity(column):
        raise KnotlabError(
            f"{column.name} holds text, such as “{column.iloc[0]}”. Choose a numeric column for {role}."
        )
    return as_numbers(column)


def _total_cases(column: pd.Series) -> int:
    counts = as_numbers(column)
    if (broken := counts[np.abs(counts - counts.round()) > 1e-7]).size:
        raise KnotlabError(
            f"{column.name} has the value {formats.number(broken[0])}, and counts are whole numbers. "
            "For survey weights or precisions, use it as weights."
        )
    return round(counts.sum())


def _subjects(column: pd.Series) -> Array:
    codes, seen = pd.factorize(column, sort=True)
    if len(seen) < 2:
        raise KnotlabError(
            f"{column.name} is {column.iloc[0]} in every row used, and errors by subject need several. "
            "Add subjects, or leave out cluster."
        )
    return codes


def _axis(column: pd.Series, x: Array, spec: Spec) -> Axis:
    """For the sorted values `x` of `column`."""
    if x[0] == x[-1]:
        raise KnotlabError(
            f"{column.name} is constant: it is {column.iloc[0]} in every row used. Choose an x that varies."
        )
    zero_at = None
    if _allows_zero_dose(spec) and x[0] == 0 and not is_dated(column):
        zero_at = float(x[x.searchsorted(0, "right")]) / 10
    elif spec.log_x:
        _require_positive(column, x)
    axis = Axis.of(str(column.name), zero_at or float(x[0]), float(x[-1]), is_dated(column), spec.log_x)
    return replace(axis, zero_at=zero_at, zone=zone_of(column))


def _require_positive(column: pd.Series, values: Array) -> None:
    if is_dated(column):
        raise KnotlabError(f"{column.name} holds dates, which have no logarithm. Turn the log off.")
    if bad := int((values <= 0).sum()):
        raise KnotlabError(
            f"{column.name} is zero or negative in {formats.count(bad, 'row')}, and has no logarithm there. "
            f"Filter to {column.name} above 0, or turn the log off."
        )
