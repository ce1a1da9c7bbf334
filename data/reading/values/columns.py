"""The type and the values of each column.

Columns are first examined alone. What they prove about the decimal mark and the order of dates then
settles the columns that prove nothing themselves.
"""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError

from ..base.cells import TEXT, Body, Cells, RawColumn, is_numeric, to_mask
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.threads import map_in_threads
from ..base.vocabulary import ALWAYS_MISSING, FALSE, TRUE
from ..base.wording import quoted_list
from .column import Column
from .conventions import Conventions
from .date_columns import accept_dates, holds_day_numbers, numbers_as_dates, read_dates
from .dates import TIMESTAMP, DateCells, iso_dates
from .kinds import Kind, kinds
from .missing_codes import declared_codes, without_missing_codes
from .number_columns import accept_numbers, read_numbers
from .numbers import NumberCells, plain_numbers
from .time_spans import read_durations, read_split_years

_REGIONS = {"EU", "EMEA", "APAC", "US", "ZA", "DE", "FR", "GB"}  # among which NA is North America or Namibia


def read_columns(raw: list[RawColumn], body: Body, options: ReadOptions, notes: Notes) -> dict[str, pa.Array]:
    """The typed columns. This empties `raw`, so that each column's text is freed once it is read."""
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
    return {column.name: array for column, array in zip(columns, arrays, strict=True)}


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
    for read in (read_split_years, read_durations, _read_logicals):
        if (values := read(column, cells)) is not None:
            return values
    seen = np.bincount(kinds(cells.sample), minlength=len(Kind))
    numbers, dates, words = seen[Kind.NUMBER] + seen[Kind.FLAGGED], seen[Kind.DATE], seen[Kind.WORD]
    found: NumberCells | DateCells | None = None
    if requested != "number" and dates > numbers:
        if requested or 3 * dates > words:
            found = accept_dates(column, cells)
    elif requested or 3 * numbers >= words or (numbers and _repeats_itself(cells.sample)):
        found = accept_numbers(column, cells)
    return found or _read_text(column, cells)


def _repeats_itself(sample: Cells) -> bool:
    """Whether most cells repeat others, as where one word stands for many withheld numbers."""
    return 2 * len(sample.text.unique()) < len(sample)


def _as_requested(column: Column, values: pa.Array) -> pa.Array:
    if column.requested == "date" and not pa.types.is_timestamp(values.type):
        return numbers_as_dates(column, values)
    if pa.types.is_boolean(values.type) and (values.null_count or column.requested):
        column.note("read true as 1 and false as 0.")
        return values.cast(pa.int64())
    return values


def _read_logicals(column: Column, cells: Cells) -> pa.Array | None:
    if column.requested == "date" or {*TRUE, *FALSE}.isdisjoint(cells.sample.patterns.distinct):
        return None
    true, false, missing = (_is_in(cells, words) for words in (TRUE, FALSE, ALWAYS_MISSING))
    if (cells.filled & ~(true | false | missing)).any():
        return None
    column.note_missing(cells, np.flatnonzero(missing))
    return pa.array(true, mask=~(true | false))


def _read_text(column: Column, cells: Cells) -> pa.Array:
    missing = _is_in(cells, ALWAYS_MISSING)
    if missing.any():
        labels = {label for label in cells.sample.text.to_pylist() if label}
        are_codes = len(labels) > 2 and all(len(label) <= 4 and label.isupper() for label in labels)
        if are_codes and labels & _REGIONS:
            missing = missing & ~_is_in(cells, ("NA",))
        column.note_missing(cells, np.flatnonzero(missing))
    text = cells.blank_out(missing).text
    if cells.bytes.max(initial=0) < 0xCC:  # UTF-8's combining accents start with this byte
        return text
    encoded = text.dictionary_encode()
    levels = [unicodedata.normalize("NFC", level) for level in encoded.dictionary.to_pylist()]
    return pa.array(levels, TEXT).take(encoded.indices)


def _is_in(cells: Cells, words: tuple[str, ...]) -> np.ndarray:
    return to_mask(pc.is_in(cells.text, pa.array(words, TEXT)))
