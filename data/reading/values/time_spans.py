"""Stretches of time that are read as numbers: durations such as 5:47, and split years such as 2018/19."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..base.cells import Cells, to_floats
from .column import Column, are_few

_SPLIT_YEAR = r"^(?:FY ?)?(?P<start>\d{4}) ?[-–/] ?(?P<end>\d\d|\d{4})$"
_DURATION = (
    r"^(?:(?P<days>-?\d{1,6}) days?,? \+?)?(?P<minus>-?)(?:(?P<hours>\d{1,6}):)?"
    r"(?P<minutes>\d{1,6}):(?P<seconds>\d\d(?:[.,]\d+)?)$"
)
_SLOTS = 4  # different times that are labels, such as appointments or the ratios 1:10 and 1:20
_MORNING = 5  # the hour from which two-digit hours look like a day's and not like a stopwatch's
_IDLE = 6  # hours without a time, which show that the others are grouped around midnight


def read_split_years(column: Column, cells: Cells) -> pa.Array | None:
    """Fiscal years and seasons, as their first year. A lone 2010-11 is November."""
    if (parts := _parts(cells, _SPLIT_YEAR)) is None:
        return None
    start, end = _numbers(parts, "start"), _numbers(parts, "end")
    consecutive = (end == start + 1) | (end == (start + 1) % 100)
    if consecutive.sum() < 0.8 * np.isfinite(start).sum() or np.ptp(start[consecutive]) == 0:
        return None
    return _accept(column, cells, np.where(consecutive, start, np.nan), "split years as their first year")


def read_durations(column: Column, cells: Cells) -> pa.Array | None:
    """In the unit of the last part, so 5:47 is 347 whether it counts seconds or minutes."""
    if column.requested == "date" or (parts := _parts(cells, _DURATION)) is None:
        return None
    days, hours, minutes, seconds = (
        _numbers(parts, part) for part in ("days", "hours", "minutes", "seconds")
    )
    if (seconds >= 60).any() or (np.isfinite(hours) & (minutes >= 60)).any():
        return None
    sign = np.where(pc.struct_field(parts, "minus").to_numpy(zero_copy_only=False) == "-", -1, 1)
    values = 86_400 * np.nan_to_num(days) + sign * (3600 * np.nan_to_num(hours) + 60 * minutes + seconds)
    has_hours = bool(np.isfinite(hours).any())
    formatted_as_times = cells.native is not None and cells.native[np.isfinite(values)].all()
    if not column.requested and not formatted_as_times:
        clock = np.unique(values[np.isfinite(values)]) / (3600 if has_hours else 60)
        if _are_times_of_day(cells, clock):
            column.note(
                f"kept as text, as cells such as {column.cite(cells, int(np.isfinite(values).argmax()))} "
                "look like times of day. As numbers, they count from 0:00."
            )
            return None
    unit = "seconds" if has_hours else "seconds, or minutes if they are hours and minutes"
    return _accept(column, cells, values.round(9), f"times as {unit}")


def _are_times_of_day(cells: Cells, hours: np.ndarray) -> bool:
    """Whether the distinct, sorted `hours` are a few slots, lie in the daytime or pass midnight."""
    patterns = [pattern for pattern in cells.sample.patterns.distinct if re.match(_DURATION, pattern)]
    if hours[-1] > 24 or not all(re.fullmatch(r"\d\d?(:\d\d)+", pattern) for pattern in patterns):
        return False
    if len(hours) <= _SLOTS and len({pattern.count(":") for pattern in patterns}) == 1:
        return True
    if not all(pattern[2] == ":" for pattern in patterns):  # a 24-hour clock has two digits for the hour
        return False
    longest_gap, gap_at_midnight = np.diff(hours).max(initial=0), 24 - hours[-1] + hours[0]
    return bool(hours[0] >= _MORNING or longest_gap > max(_IDLE, gap_at_midnight))


def _parts(cells: Cells, regex: str) -> pa.StructArray | None:
    """The named groups of each cell, if most of the cells that hold anything match."""
    patterns = cells.sample.patterns
    counts = np.bincount(patterns.index, minlength=len(patterns.distinct))
    matching = sum(n for p, n in zip(patterns.distinct, counts, strict=True) if re.match(regex, p, re.ASCII))
    if not matching or 2 * matching <= (cells.sample.filled & ~cells.sample.missing).sum():
        return None
    return pc.extract_regex(cells.text, regex)


def _numbers(parts: pa.StructArray, group: str) -> np.ndarray:
    text = pc.replace_substring(pc.struct_field(parts, group), ",", ".")
    return to_floats(pc.if_else(pc.equal(text, ""), None, text))


def _accept(column: Column, cells: Cells, values: np.ndarray, how: str) -> pa.Array | None:
    """The values, unless too many cells gave none."""
    valid, missing = np.isfinite(values), cells.missing
    strays = np.flatnonzero(cells.filled & ~valid & ~missing)
    if not column.requested and not are_few(len(strays), int(valid.sum())):
        return None
    first = int(valid.argmax())
    column.note(f"read {how}: {column.cite(cells, first)} is {values[first]:.15g}.", revision=True)
    column.note_missing(cells, np.flatnonzero(missing))
    column.note_missing(cells, strays, ": not a time")
    array = pa.array(values, mask=~valid)
    return array if (values[valid] % 1).any() else array.cast(pa.int64())
