"""The type and the values of each column.

Columns are first examined alone. What they prove about the decimal mark and the order of dates then
settles the columns that prove nothing themselves.
"""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError

from ..base.cells import TEXT, Body, Cells, RawColumn, to_mask
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.threads import map_in_threads
from ..base.vocabulary import ALWAYS_MISSING, FALSE, TRUE
from ..base.wording import cite_rows, quoted, quoted_list
from .conventions import Conventions
from .dates import CENTURY_PIVOT, TIMESTAMP, DateCells, from_numbers, iso_dates
from .kinds import Kind, kinds
from .numbers import NumberCells, plain_numbers

STRAY_SHARE = 0.2  # of words, beyond which a column is text
_DATE_NAME = re.compile(r"(?i)(?<!to[-_ ])(?<![a-z])(date|datum|fecha)$")


def read_columns(raw: list[RawColumn], body: Body, options: ReadOptions, notes: Notes) -> dict[str, pa.Array]:
    """The typed columns. This empties `raw`, so that each column's text is freed once it is read."""
    types, cells = dict(options.types), {column.name: column.cells for column in raw}
    if unknown := [name for name in types if name not in cells]:
        raise KnotlabError(
            f"A type is set for {quoted_list(unknown)}, but the columns are {quoted_list(cells)}."
        )
    conventions = Conventions(options, body.separator)
    columns = [
        _Column(column.name, types.get(column.name), column.lines, conventions, body.verbatim, Notes())
        for column in raw
    ]
    raw.clear()
    examined = map_in_threads(lambda c: (c, c.examine(cells.pop(c.name))), columns, len(body.lines))
    arrays = map_in_threads(lambda pair: pair[0].finish(pair[1]), examined, len(body.lines))
    for column in columns:
        notes.extend(column.notes)
    return {column.name: array for column, array in zip(columns, arrays, strict=True)}


def _few(strays: int, values: int) -> bool:
    return values > strays and strays <= max(2, STRAY_SHARE * (strays + values))


@dataclass
class _Column:
    name: str
    requested: str | None
    lines: np.ndarray
    conventions: Conventions
    verbatim: bool
    notes: Notes

    def note(self, text: str) -> None:
        self.notes.add(f"Column {quoted(self.name)}: {text}")

    def note_missing(self, cells: Cells, where: np.ndarray, why: str = "") -> None:
        if len(where):
            spellings = quoted_list(cells.text.take(where[:1000]).unique().to_pylist())
            self.note(f"read {spellings} as missing in {cite_rows(self.lines[where])}{why}.")

    def cite(self, cells: Cells, row: int) -> str:
        return f"{quoted(cells[row])} in {cite_rows(self.lines[row])}"

    def examine(self, cells: Cells | pa.Array) -> pa.Array | NumberCells | DateCells:
        if not isinstance(cells, Cells):
            return cells
        if self.requested == "text":
            return cells.text
        if cells.empty:
            self.note("has no values.")
            return pa.nulls(len(cells), TIMESTAMP if self.requested == "date" else pa.float64())
        if plain := plain_numbers(cells):
            self.conventions.marks.update(plain[1])
            return plain[0]
        if self.requested != "number" and (stamps := iso_dates(cells)) is not None:
            return stamps
        seen = np.bincount(kinds(cells.sample), minlength=len(Kind))
        if seen[Kind.LOGICAL] and self.requested != "date" and (flags := self._logical(cells)) is not None:
            return flags
        found: NumberCells | DateCells | None = None
        if self.requested != "number" and seen[Kind.DATE] > seen[Kind.NUMBER]:
            found = self._dates(cells) if self.requested or 3 * seen[Kind.DATE] > seen[Kind.WORD] else None
        elif self.requested or 3 * seen[Kind.NUMBER] >= seen[Kind.WORD]:
            found = self._numbers(cells)
        return found or self._text(cells)

    def finish(self, found: pa.Array | NumberCells | DateCells) -> pa.Array:
        if isinstance(found, DateCells):
            return self._read_dates(found)
        values = self._read_numbers(found) if isinstance(found, NumberCells) else found
        if (self.requested == "date" and not pa.types.is_timestamp(values.type)) or self._day_numbers(values):
            return self._numbers_as_dates(values)
        if pa.types.is_boolean(values.type) and (values.null_count or self.requested):
            self.note("read true as 1 and false as 0.")
            return values.cast(pa.int64())
        return values

    def _day_numbers(self, values: pa.Array) -> bool:
        """A column called a date that has lost its date format, and shows 44201 for 5 January 2021."""
        if (
            self.verbatim
            or self.requested
            or values.type not in (pa.int64(), pa.float64())
            or not _DATE_NAME.search(self.name)
        ):
            return False
        return all(30_000 < (end or 0) < 55_000 for end in pc.min_max(values).as_py().values())

    def _logical(self, cells: Cells) -> pa.Array | None:
        true, false, absent = (
            to_mask(pc.is_in(cells.text, pa.array(w, TEXT))) for w in (TRUE, FALSE, ALWAYS_MISSING)
        )
        if (cells.filled & ~(true | false | absent)).any():
            return None
        self.note_missing(cells, np.flatnonzero(absent))
        return pa.array(true, mask=~(true | false))

    def _text(self, cells: Cells) -> pa.Array:
        absent = to_mask(pc.is_in(cells.text, pa.array(ALWAYS_MISSING, TEXT)))
        if absent.any():
            codes = {code for code in cells.sample.text.to_pylist() if code}
            if len(codes) > 2 and all(len(code) <= 4 and code.isupper() for code in codes):
                regions = codes & {"EU", "EMEA", "APAC", "US", "ZA", "DE", "FR", "GB"}
                absent = absent & ~to_mask(pc.equal(cells.text, "NA")) if regions else absent
            self.note_missing(cells, np.flatnonzero(absent))
        text = cells.blank_out(absent).text
        if cells.bytes.max(initial=0) < 0xCC:  # below the combining accents
            return text
        encoded = text.dictionary_encode()
        levels = [unicodedata.normalize("NFC", level) for level in encoded.dictionary.to_pylist()]
        return pa.array(levels, TEXT).take(encoded.indices)

    def _numbers(self, cells: Cells) -> NumberCells | None:
        found = NumberCells(cells)
        numbers, strays = found.count([*found.formats]), found.count(found.words + found.other_units)
        padded = found.rows([place for place, number_format in found.formats.items() if number_format.padded])
        inexact = found.first_inexact()
        if self.requested:
            if strays and not numbers:
                example = self.cite(cells, found.rows(found.words)[0])
                raise KnotlabError(
                    f"Column {quoted(self.name)} holds no {self.requested}s: it has {example}. "
                    "Read it as text."
                )
            if inexact is not None:
                self.note(f"rounded long numbers, such as {self.cite(cells, inexact)}, to about 16 digits.")
        elif (strays or found.bounds) and not (numbers and _few(strays, numbers + found.count(found.bounds))):
            if numbers >= strays > 0:
                example = self.cite(cells, found.rows(found.words + found.other_units)[0])
                self.note(f"kept as text, as too many cells, such as {example}, do not fit its numbers.")
            return None
        elif len(padded):
            self.note(f"kept as text for its leading zeros, as in {self.cite(cells, padded[0])}.")
            return None
        elif inexact is not None:
            self.note(f"kept as text, as {self.cite(cells, inexact)} has more digits than a number holds.")
            return None
        self.conventions.marks |= found.proven
        return found

    def _read_numbers(self, found: NumberCells) -> pa.Array:
        cells = found.cells
        mark = self.conventions.decimal_mark(found, self.name, self.lines)
        values = found.values(mark)
        own = found.written_with(mark) + found.written_with(".,")
        unusual = [
            place
            for place, number_format in found.formats.items()
            if (mark == "," and place in own) or (not number_format.plain and mark in number_format.marks)
        ]
        other = [
            place
            for place, number_format in found.formats.items()
            if number_format.marked and mark not in number_format.marks
        ]
        for places, how in ((unusual, ""), (other, ", with the other decimal mark")):
            if len(where := found.rows(places)):
                longest = found.rows([max(places, key=lambda place: len(found.patterns[place]))])[0]
                example = f"{quoted(cells[longest])} as {values[int(longest)].as_py()}"
                self.note(f"read numbers such as {example}{how}, in {cite_rows(self.lines[where])}.")
        self.note_missing(cells, found.rows(found.missing))
        self.note_missing(cells, found.rows(found.bounds), ": a bound is not a value")
        self.note_missing(cells, found.rows(found.words), ": not a number")
        self.note_missing(cells, found.rows(found.other_units), ": not in the unit of the other cells")
        if values.null_count > len(cells) - found.count([*found.formats]):
            numbers = found.rows([*found.formats])
            self.note_missing(cells, numbers[to_mask(values.is_null())[numbers]], ": too large")
        return values

    def _dates(self, cells: Cells) -> DateCells | None:
        found = DateCells(cells)
        strays = np.flatnonzero(cells.filled & ~found.valid & ~found.missing)
        if not self.requested and not _few(len(strays), dates := int(found.valid.sum())):
            if dates >= len(strays) > 0:
                example = self.cite(cells, strays[0])
                self.note(f"kept as text, as too many cells, such as {example}, are not dates.")
            return None
        self.conventions.orders |= found.proven
        return found

    def _read_dates(self, found: DateCells) -> pa.Array:
        order = self.conventions.date_order(found, self.name, self.lines)
        stamps, cells = found.readings[order], found.cells
        unread = np.isnat(stamps)
        how = []
        if found.has("first"):
            how.append("day first" if order == "dmy" else "month first")
        if any(
            "day" not in number_format.spans and "first" not in number_format.spans
            for number_format in found.formats.values()
        ):
            how.append("each period as its first day")
        if any(len(number_format.spans["year"]) == 2 for number_format in found.formats.values()):
            how.append(f"two-digit years as {1900 + CENTURY_PIVOT} to {1999 + CENTURY_PIVOT}")
        if any(number_format.zone for number_format in found.formats.values()):
            how.append("times with a zone in UTC")
        if how and not unread.all():
            row = int(found.ambiguous[0] if len(found.ambiguous) else unread.argmin())
            example = f"{self.cite(cells, row)} is {np.datetime_as_string(stamps[row], 'D')}"
            self.note(f"read dates with {', '.join(how)}: {example}.")
        self.note_missing(cells, np.flatnonzero(found.missing))
        self.note_missing(cells, np.flatnonzero(unread & cells.filled & ~found.missing), ": not a date")
        return pa.array(stamps, TIMESTAMP, mask=unread)

    def _numbers_as_dates(self, values: pa.Array) -> pa.Array:
        numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if not (found := from_numbers(numbers)):
            raise KnotlabError(
                f"Column {quoted(self.name)} holds no dates: its numbers are not years, 20240131, "
                "a spreadsheet's day numbers or Unix times. Read it as numbers."
            )
        stamps, meaning = found
        self.note(f"read its numbers as {meaning}.")
        lost = np.flatnonzero(np.isnat(stamps) & np.isfinite(numbers))
        self.note_missing(Cells(values.cast(TEXT)), lost, ": not a date")
        return pa.array(stamps, TIMESTAMP, mask=np.isnat(stamps))
