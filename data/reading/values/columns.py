"""The type and the values of each column.

Columns are first examined alone. What they prove about the decimal mark and the order of dates then
settles the columns that prove nothing themselves.
"""

import numpy as np
import pyarrow as pa

from knotlab.errors import KnotlabError

from ..base.cells import Body, Cells, RawColumn, is_numeric
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.threads import map_in_threads
from ..base.wording import quoted_list
from .column import Column
from .conventions import Conventions
from .date_columns import accept_dates, holds_day_numbers, numbers_as_dates, read_dates
from .dates import TIMESTAMP, DateCells, iso_dates
from .kinds import Kind, kinds
from .missing_codes import declared_codes, without_missing_codes
from .number_columns import accept_numbers, read_numbers
from .numbers import NumberCells, plain_numbers
from .text_columns import read_logicals, read_text
from .time_spans import read_durations, read_split_years


def read_columns(
    raw: list[RawColumn], body: Body, options: ReadOptions, notes: Notes
) -> tuple[dict[str, pa.Array], dict[str, list[str]]]:
    """The typed columns, and the labels of those that have few.

    This empties `raw`, so that each column's text is freed once it is read.
    """
    types, cells = dict(options.types), {column.name: column.cells for column in raw}
    if unknown := [name for name in types if name not in cells]:
        raise KnotlabError(
            f"A type is set for {quoted_list(unknown)}, but the columns are {quoted_list(cells)}."
        )
    conventions, codes = Conventions(options, body.separator), declared_codes(body.preamble)
    columns = [
        Column(c.name, types.get(c.name), c.lines, conventions, not isinstance(c.cells, Cells)) for c in raw
    ]
    raw.clear()

    def finish(column: Column) -> pa.Array:
        found = examined.pop(column.name)
        if isinstance(found, DateCells):
            return read_dates(column, found)
        values = read_numbers(column, found) if isinstance(found, NumberCells) else found
        if is_numeric(values) and not body.verbatim:
            values = without_missing_codes(column, values, codes)
            if holds_day_numbers(column, values):
                return numbers_as_dates(column, values)
        return _as_requested(column, values)

    size = len(body.lines)
    examined = dict(map_in_threads(lambda c: (c.name, _examine(c, cells.pop(c.name))), columns, size))
    arrays = map_in_threads(finish, columns, size)
    for column in columns:
        notes.extend(column.notes)
    levels = {column.name: column.levels for column in columns if column.levels}
    return {column.name: array for column, array in zip(columns, arrays, strict=True)}, levels


def _examine(column: Column, cells: Cells | pa.Array) -> pa.Array | NumberCells | DateCells:
    """The column's values or, where the file's conventions bear on them, its cells sorted by format."""
    requested = column.requested
    if not isinstance(cells, Cells):
        return cells
    if requested == "text":
        return cells.text
    if cells.empty:
        column.note("has no values.")
        return pa.nulls(len(cells), TIMESTAMP if requested == "date" else pa.float64())
    if plain := plain_numbers(cells):
        column.conventions.marks.update(plain[1])
        return plain[0]
    if requested != "number" and (stamps := iso_dates(cells)) is not None:
        return stamps
    for read in (read_split_years, read_durations, read_logicals):
        if (values := read(column, cells)) is not None:
            return values
    seen = np.bincount(kinds(cells.sample), minlength=len(Kind))
    numbers, dates, words = seen[Kind.NUMBER] + seen[Kind.FLAGGED], seen[Kind.DATE], seen[Kind.WORD]
    found: NumberCells | DateCells | None = None
    if requested != "number" and dates > numbers:
        found = accept_dates(column, cells) if requested or 3 * dates > words else None
    elif requested or 3 * numbers >= words or (numbers and cells.sample.mostly_repeats):
        found = accept_numbers(column, cells)  # a repeated word, such as "Suppressed", may outnumber them
    return found or read_text(column, cells)


def _as_requested(column: Column, values: pa.Array) -> pa.Array:
    if column.requested == "date" and not pa.types.is_timestamp(values.type):
        return numbers_as_dates(column, values)
    if pa.types.is_boolean(values.type) and (values.null_count or column.requested):
        column.note("read true as 1 and false as 0.")
        return values.cast(pa.int64())
    return values
