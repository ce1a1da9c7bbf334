"""The x variable: from the user's units to the scale `t` on which every basis works, and back."""

import datetime
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError

from ..arrays import Array

EPOCH = datetime.datetime(1970, 1, 1)
DAYS_IN_YEAR = 365.25
_OFFSET = r"\d[T ]\d.*(?:Z|[-+]\d\d(?::?\d\d)?)\s*$"  # as in 2021-03-15T12:00+01:00


def is_dated(column: pd.Series) -> bool:
    return column.dtype.kind == "M"


def is_quantity(column: pd.Series) -> bool:
    """Whether the column holds numbers or dates, as opposed to the labels of a factor."""
    return column.dtype.kind in "fiubM"


def as_numbers(column: pd.Series) -> Array:
    """The column as floats, with dates as days since 1970."""
    if is_dated(column):
        moments = column.dt.tz_convert(None) if column.dt.tz else column
        return (moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return column.to_numpy(dtype=float, na_value=np.nan)


def zone_of(column: pd.Series) -> datetime.tzinfo | None:
    return column.dt.tz if is_dated(column) else None


def as_dates(values: pd.Series, zone: datetime.tzinfo | None) -> pd.Series:
    """Dates or ISO text as moments; NaT where they are neither. One with no offset is a time in `zone`."""
    moments = pd.to_datetime(values, format="ISO8601", errors="coerce", utc=True)
    if zone is None or zone_of(values):
        return moments
    local = moments.dt.tz_localize(None).dt.tz_localize(
        zone, ambiguous=np.ones(len(values), dtype=bool), nonexistent="shift_forward"
    )
    has_offset = not is_dated(values) and values.astype("str").str.contains(_OFFSET).to_numpy(bool)
    return local.mask(np.broadcast_to(has_offset, len(values)), moments.dt.tz_convert(zone))


@dataclass(frozen=True)
class Axis:
    """t = x − origin, or log(x) − origin. Dates count days since 1970."""

    name: str
    dated: bool = False
    log: bool = False
    origin: float = 0.0
    span: float = 1.0  # of x, which sets how many digits are shown
    zero_at: float | None = None  # on log x, the place of a zero dose, left of every other and of every knot
    zone: datetime.tzinfo | None = None  # in which dates are read and shown
    treated_from: float | None = None  # for naming terms: the knot whose own rows count as after it

    @classmethod
    def of(cls, name: str, low: float, high: float, dated: bool = False, log: bool = False) -> "Axis":
        first, last = (math.log(low), math.log(high)) if log else (low, high)
        # Only values within a factor of two of the origin subtract exactly, and only they need to.
        origin = first if 0 < last <= 2 * first else last if 2 * last <= first < 0 else 0.0
        return cls(name, dated, log, origin, high - low)

    @property
    def label(self) -> str:
        return f"log({self.name})" if self.log else self.name

    def drawn(self, x: Any) -> Array:
        """Where each x lies on the axis."""
        x = np.asarray(x, dtype=float)
        return x if self.zero_at is None else np.where(x >= 0, np.maximum(x, self.zero_at), x)

    def transform(self, x: Any) -> Array:
        x = self.drawn(x)
        return (np.log(np.where(x > 0, x, np.nan)) if self.log else x) - self.origin

    def inverse_transform(self, t: Any) -> Array:
        shifted = np.asarray(t, dtype=float) + self.origin
        return np.exp(shifted) if self.log else shifted

    def values(self, x: Any) -> Any:
        """x in the column's own type, for results."""
        if not self.dated:
            return x
        moments = pd.to_datetime(np.round(np.asarray(x, dtype=float) * 86_400_000), unit="ms")
        return moments.tz_localize("UTC").tz_convert(self.zone) if self.zone else moments

    def show(self, x: float) -> str:
        """x with enough digits to tell apart a ten-thousandth of its range."""
        if not self.dated:
            x = 0.0 if abs(x) < 1e-300 else x
            return formats.number(x, min(15, 5 + max(0, int(math.log10(abs(x) / self.span or 1)))))
        try:
            moment = EPOCH + datetime.timedelta(seconds=round(x * 86_400))
            if self.zone:
                moment = moment.replace(tzinfo=datetime.UTC).astimezone(self.zone).replace(tzinfo=None)
        except OverflowError:
            return formats.number(x)
        return moment.date().isoformat() if self.span > 30 else moment.isoformat(" ")

    def signs(self, knot: float) -> tuple[str, str]:
        """How x compares with a knot on its left, and on its right."""
        treated = self.treated_from is not None and self.show(knot) == self.show(self.treated_from)
        return ("<", "≥") if treated else ("≤", ">")

    def position(self, value: Any) -> float:
        """The x that a number, a date or typed text stands for."""
        try:
            if self.dated and not isinstance(value, Real):
                x = float(as_numbers(as_dates(pd.Series([value]), self.zone))[0])
            else:
                x = formats.typed_number(value) if isinstance(value, str) else float(value)
        except (ValueError, TypeError, OverflowError):
            x = math.nan
        if not math.isfinite(x):
            example = "a date such as 2021-03-15" if self.dated else "a number such as 12.5"
            raise KnotlabError(f"“{value}” is not a value of {self.name}. Give {example}.")
        return x
