"""Whether a column's cells are dates, and the notes on how they were read."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError

from ..base.cells import TEXT, Cells, to_floats
from ..base.wording import quoted
from .column import Column, are_few
from .dates import CENTURY_PIVOT, TIMESTAMP, DateCells, from_numbers

_DATE_NAME = re.compile(r"(?i)(?<!to[-_ ])(?<![a-z])(date|datum|fecha)$")
# Day numbers that are taken for a spreadsheet's unasked: 1927 to 2050. A file with types of its own was
# not a spreadsheet, and there numbers before 1982's are more likely Stata's or R's days.
_FIRST_DAY, _FIRST_TYPED_DAY, _LAST_DAY = 10_000, 30_000, 55_000


def accept_dates(column: Column, cells: Cells) -> DateCells | None:
    """The cells as dates, or None if they are better read as text."""
    found = DateCells(cells)
    strays = np.flatnonzero(cells.filled & ~found.valid & ~cells.missing)
    if not column.requested and found.has("short_month") and not _are_months(found):
        return None
    if not column.requested and not are_few(len(strays), dates := int(found.valid.sum())):
        if dates >= len(strays) > 0:
            column.note(
                f"kept as text, as too many cells, such as {column.cite(cells, strays[0])}, are not dates."
            )
        return None
    column.conventions.orders |= found.proven
    return found


def _are_months(found: DateCells) -> bool:
    """2017-1 may also be a quarter, a term, a week or a serial number. Months pass 4 and stop at 12."""
    formatted = np.isin(found.cells.patterns.index, [*found.formats])
    if (formatted & ~found.valid).any():
        return False
    years, months = np.divmod(found.readings["dmy"][formatted].astype("M8[M]").astype(int) + 1970 * 12, 12)
    return bool(months.max() >= 4 and years.min() >= 1700 and years.max() <= 2200)


def read_dates(column: Column, found: DateCells) -> pa.Array:
    order = column.conventions.date_order(found, column.name, column.lines)
    stamps, cells, formats = found.readings[order], found.cells, found.formats.values()
    unread = np.isnat(stamps)
    how = []
    if found.has("first"):
        how.append("day first" if order == "dmy" else "month first")
    if any(written.is_period for written in formats):
        how.append("each period as its first day")
    if any(len(written.spans["year"]) == 2 for written in formats):
        how.append(f"two-digit years as {1900 + CENTURY_PIVOT} to {1999 + CENTURY_PIVOT}")
    if any(written.zone for written in formats):
        how.append("times with a zone in UTC")
    if how and not unread.all():
        row = int(found.ambiguous[0] if len(found.ambiguous) else unread.argmin())
        example = f"{column.cite(cells, row)} is {np.datetime_as_string(stamps[row], 'D')}"
        column.note(f"read dates with {', '.join(how)}: {example}.", revision=found.has("short_month"))
    column.note_missing(cells, np.flatnonzero(cells.missing))
    column.note_missing(cells, np.flatnonzero(unread & cells.filled & ~cells.missing), ": not a date")
    return pa.array(stamps, TIMESTAMP, mask=unread)


def holds_day_numbers(column: Column, values: pa.Array) -> bool:
    """Whether a column called a date has lost its date format, and shows 44201 for 5 January 2021."""
    if column.requested or not _DATE_NAME.search(column.name):
        return False
    first = _FIRST_TYPED_DAY if column.typed_by_file else _FIRST_DAY
    return all(first < (end or 0) < _LAST_DAY for end in pc.min_max(values).as_py().values())


def numbers_as_dates(column: Column, values: pa.Array) -> pa.Array:
    numbers = to_floats(values)
    if not (found := from_numbers(numbers)):
        raise KnotlabError(
            f"Column {quoted(column.name)} holds no dates: its numbers are not years, 20240131, "
            "a spreadsheet's day numbers or Unix times. Read it as numbers."
        )
    stamps, meaning = found
    first = int(np.isnat(stamps).argmin())
    example = f"{numbers[first]:.15g} is {np.datetime_as_string(stamps[first], 'D')}"
    early = not column.requested and np.nanmin(numbers) <= _FIRST_TYPED_DAY
    column.note(f"read its numbers as {meaning}: {example}.", revision=early or meaning == "decimal years")
    lost = np.flatnonzero(np.isnat(stamps) & np.isfinite(numbers))
    column.note_missing(Cells(values.cast(TEXT)), lost, ": not a date")
    return pa.array(stamps, TIMESTAMP, mask=np.isnat(stamps))
