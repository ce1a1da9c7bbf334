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

from .cells import TEXT, Cells, mask
from .conventions import Conventions
from .dates import PIVOT, STAMP, Dates, from_numbers, iso_dates
from .kinds import Kind, kinds
from .numerals import Numerals, plain_numbers
from .options import ReadOptions
from .threads import each
from .vocabulary import ABSENT, FALSE, TRUE
from .wording import listed, quoted, rows

STRAY_SHARE = 0.2  # of words, beyond which a column is text
_DATE_NAME = re.compile(r"(?i)(?<!to[-_ ])(?<![a-z])(date|datum|fecha)$")


@dataclass(frozen=True, eq=False)
class Body:
    """The data rows of a table: cells still to be read, or arrays that the file has typed."""

    columns: dict[str, Cells | pa.Array]
    lines: np.ndarray
    separator: str | None = None


def read_columns(body: Body, options: ReadOptions, notes: list[str]) -> dict[str, pa.Array]:
    """The typed columns. This uses the body's cells up."""
    types = dict(options.types)
    if unknown := [name for name in types if name not in body.columns]:
        raise KnotlabError(
            f"A type is set for {listed(unknown)}, but the columns are {listed(body.columns)}."
        )
    conventions = Conventions(options, body.separator)
    columns = [_Column(name, types.get(name), body.lines, conventions, []) for name in body.columns]
    examined = each(lambda c: (c, c.examine(body.columns.pop(c.name))), columns, len(body.lines))
    arrays = each(lambda pair: pair[0].finish(pair[1]), examined, len(body.lines))
    notes += [note for column in columns for note in column.notes]
    return {column.name: array for column, array in zip(columns, arrays, strict=True)}


def _few(strays: int, values: int) -> bool:
    return values > strays and strays <= max(2, STRAY_SHARE * (strays + values))


@dataclass
class _Column:
    name: str
    wanted: str | None
    lines: np.ndarray
    conventions: Conventions
    notes: list[str]

    def note(self, text: str) -> None:
        self.notes.append(f"Column {quoted(self.name)}: {text}")

    def note_missing(self, cells: Cells, where: np.ndarray, why: str = "") -> None:
        if len(where):
            spellings = listed(cells.text.take(where[:1000]).unique().to_pylist())
            self.note(f"read {spellings} as missing in {rows(self.lines[where])}{why}.")

    def cite(self, cells: Cells, row: int) -> str:
        return f"{quoted(cells[row])} in {rows(self.lines[row])}"

    def examine(self, cells: Cells | pa.Array) -> pa.Array | Numerals | Dates:
        if not isinstance(cells, Cells):
            return cells
        if self.wanted == "text":
            return cells.text
        if cells.empty:
            self.note("has no values.")
            return pa.nulls(len(cells), STAMP if self.wanted == "date" else pa.float64())
        if plain := plain_numbers(cells):
            self.conventions.marks.update(plain[1])
            return plain[0]
        if self.wanted != "number" and (stamps := iso_dates(cells)) is not None:
            return stamps
        seen = np.bincount(kinds(cells.sample), minlength=len(Kind))
        if seen[Kind.LOGICAL] and self.wanted != "date" and (flags := self._logical(cells)) is not None:
            return flags
        found: Numerals | Dates | None = None
        if self.wanted != "number" and seen[Kind.DATE] > seen[Kind.NUMBER]:
            found = self._dates(cells) if self.wanted or 3 * seen[Kind.DATE] > seen[Kind.WORD] else None
        elif self.wanted or 3 * seen[Kind.NUMBER] >= seen[Kind.WORD]:
            found = self._numerals(cells)
        return found or self._text(cells)

    def finish(self, found: pa.Array | Numerals | Dates) -> pa.Array:
        if isinstance(found, Dates):
            return self._read_dates(found)
        values = self._read_numbers(found) if isinstance(found, Numerals) else found
        if (self.wanted == "date" and not pa.types.is_timestamp(values.type)) or self._day_numbers(values):
            return self._numbers_as_dates(values)
        if pa.types.is_boolean(values.type) and (values.null_count or self.wanted):
            self.note("read true as 1 and false as 0.")
            return values.cast(pa.int64())
        return values

    def _day_numbers(self, values: pa.Array) -> bool:
        """A column called a date that has lost its date format, and shows 44201 for 5 January 2021."""
        if self.wanted or values.type not in (pa.int64(), pa.float64()) or not _DATE_NAME.search(self.name):
            return False
        return all(30_000 < (end or 0) < 55_000 for end in pc.min_max(values).as_py().values())

    def _logical(self, cells: Cells) -> pa.Array | None:
        true, false, absent = (mask(pc.is_in(cells.text, pa.array(w, TEXT))) for w in (TRUE, FALSE, ABSENT))
        if (cells.filled & ~(true | false | absent)).any():
            return None
        self.note_missing(cells, np.flatnonzero(absent))
        return pa.array(true, mask=~(true | false))

    def _text(self, cells: Cells) -> pa.Array:
        absent = mask(pc.is_in(cells.text, pa.array(ABSENT, TEXT)))
        if absent.any():
            codes = {code for code in cells.sample.text.to_pylist() if code}
            if len(codes) > 2 and all(len(code) <= 4 and code.isupper() for code in codes):
                regions = codes & {"EU", "EMEA", "APAC", "US", "ZA", "DE", "FR", "GB"}
                absent = absent & ~mask(pc.equal(cells.text, "NA")) if regions else absent
            self.note_missing(cells, np.flatnonzero(absent))
        text = cells.without(absent).text
        if cells.bytes.max(initial=0) < 0xCC:  # below the combining accents
            return text
        encoded = text.dictionary_encode()
        levels = [unicodedata.normalize("NFC", level) for level in encoded.dictionary.to_pylist()]
        return pa.array(levels, TEXT).take(encoded.indices)

    def _numerals(self, cells: Cells) -> Numerals | None:
        found = Numerals(cells)
        numbers, strays = found.count([*found.forms]), found.count(found.words + found.foreign)
        padded = found.rows([place for place, form in found.forms.items() if form.padded])
        inexact = found.first_inexact()
        if self.wanted:
            if strays and not numbers:
                example = self.cite(cells, found.rows(found.words)[0])
                raise KnotlabError(
                    f"Column {quoted(self.name)} holds no {self.wanted}s: it has {example}. Read it as text."
                )
            if inexact is not None:
                self.note(f"rounded long numbers, such as {self.cite(cells, inexact)}, to about 16 digits.")
        elif (strays or found.bounds) and not (numbers and _few(strays, numbers + found.count(found.bounds))):
            if numbers >= strays > 0:
                example = self.cite(cells, found.rows(found.words + found.foreign)[0])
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

    def _read_numbers(self, found: Numerals) -> pa.Array:
        cells = found.cells
        mark = self.conventions.decimal_mark(found, self.name, self.lines)
        values = found.values(mark)
        own = found.written_with(mark) + found.written_with(".,")
        unusual = [
            place
            for place, form in found.forms.items()
            if (mark == "," and place in own) or (not form.plain and mark in form.marks)
        ]
        other = [place for place, form in found.forms.items() if form.marked and mark not in form.marks]
        for places, how in ((unusual, ""), (other, ", with the other decimal mark")):
            if len(where := found.rows(places)):
                longest = found.rows([max(places, key=lambda place: len(found.shapes[place]))])[0]
                example = f"{quoted(cells[longest])} as {values[int(longest)].as_py()}"
                self.note(f"read numbers such as {example}{how}, in {rows(self.lines[where])}.")
        self.note_missing(cells, found.rows(found.missing))
        self.note_missing(cells, found.rows(found.bounds), ": a bound is not a value")
        self.note_missing(cells, found.rows(found.words), ": not a number")
        self.note_missing(cells, found.rows(found.foreign), ": not in the unit of the other cells")
        if values.null_count > len(cells) - found.count([*found.forms]):
            numbers = found.rows([*found.forms])
            self.note_missing(cells, numbers[mask(values.is_null())[numbers]], ": too large")
        return values

    def _dates(self, cells: Cells) -> Dates | None:
        found = Dates(cells)
        strays = np.flatnonzero(cells.filled & ~found.valid & ~found.missing)
        if not self.wanted and not _few(len(strays), dates := int(found.valid.sum())):
            if dates >= len(strays) > 0:
                example = self.cite(cells, strays[0])
                self.note(f"kept as text, as too many cells, such as {example}, are not dates.")
            return None
        self.conventions.orders |= found.proven
        return found

    def _read_dates(self, found: Dates) -> pa.Array:
        order = self.conventions.date_order(found, self.name, self.lines)
        stamps, cells = found.readings[order], found.cells
        unread = np.isnat(stamps)
        how = []
        if found.has("first"):
            how.append("day first" if order == "dmy" else "month first")
        if any("day" not in form.spans and "first" not in form.spans for form in found.forms.values()):
            how.append("each period as its first day")
        if any(len(form.spans["year"]) == 2 for form in found.forms.values()):
            how.append(f"two-digit years as {1900 + PIVOT} to {1999 + PIVOT}")
        if any(form.zone for form in found.forms.values()):
            how.append("times with a zone in UTC")
        if how and not unread.all():
            row = int(found.doubtful[0] if len(found.doubtful) else unread.argmin())
            example = f"{self.cite(cells, row)} is {np.datetime_as_string(stamps[row], 'D')}"
            self.note(f"read dates with {', '.join(how)}: {example}.")
        self.note_missing(cells, np.flatnonzero(found.missing))
        self.note_missing(cells, np.flatnonzero(unread & cells.filled & ~found.missing), ": not a date")
        return pa.array(stamps, STAMP, mask=unread)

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
        return pa.array(stamps, STAMP, mask=np.isnat(stamps))
