"""Columns of untyped cells, and the grid of them that a file or a sheet holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import time, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.lazy import cached_property

from .options import CellRange
from .vocabulary import MISSING

TEXT = pa.large_string()
MAX_EXACT_INTEGER = 2**53  # every whole number up to here is a float
_BLANKS = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
_SAMPLE = 200


@dataclass(frozen=True)
class Patterns:
    """Cells grouped by pattern: their text with each digit written as 9, except a number's leading 0.

    A million numbers or dates have a few dozen patterns, such as "$9,999.99". The grammar runs once on
    each pattern, and says which bytes to take from all the cells that have it.
    """

    distinct: list[str]
    index: np.ndarray  # each cell's place in `distinct`; a blank cell has the pattern ""


@dataclass(frozen=True, eq=False)
class Cells:
    text: pa.Array  # trimmed, and null where blank
    native: np.ndarray | None = None  # where the file holds a number or a time, and not typed text

    @classmethod
    def from_text(cls, text: pa.Array) -> "Cells":
        trimmed = cls(pc.utf8_trim(text.cast(TEXT), _BLANKS))
        return trimmed.blank_out(trimmed.lengths == 0)

    @classmethod
    def from_fields(cls, text: pa.Array) -> "Cells":
        """From text whose empty cells are null already, and which seldom needs trimming."""
        cells = cls(text)
        signed = cells.bytes.view(np.int8)  # blanks, and all beyond ASCII, are then at or below a space
        if signed.min(initial=127) > ord(" "):
            return cells
        edges = (signed.take(at, mode="clip").min() for at in (cells.offsets[:-1], cells.offsets[1:] - 1))
        return cells if min(edges) > ord(" ") else cls.from_text(text)

    @classmethod
    def from_values(cls, values: Sequence[object]) -> "Cells":
        """From a workbook's or JSON's own values. A float's shortest text reads back as the same float."""
        objects, types = (np.fromiter(each, object, len(values)) for each in (values, map(type, values)))
        is_float = types == np.array(float)
        floats = np.where(is_float, objects, np.nan).astype(float)
        whole = (floats == np.trunc(floats)) & (np.abs(floats) < MAX_EXACT_INTEGER)
        # Arrow writes these as Python does, and faster. Outside this range their notations differ.
        decimal = ~whole & (np.abs(floats) >= 1e-4) & (np.abs(floats) < 1e10)
        other = ~(whole | decimal | (types == np.array(type(None))))
        text = pa.nulls(len(values), TEXT)
        for rows, part in (
            (whole, pa.array(floats[whole].astype(np.int64))),
            (decimal, pa.array(floats[decimal])),
            (other, pa.array(list(map(str, objects[other])), TEXT)),
        ):
            if len(part):
                text = pc.replace_with_mask(text, rows, part.cast(TEXT))
        native = is_float | np.isin(types, np.array([int, time, timedelta]))
        return cls(cls.from_text(text).text, native)

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, row: int | np.integer) -> str:
        return self.text[int(row)].as_py() or ""

    @cached_property
    def filled(self) -> np.ndarray:
        return to_mask(self.text.is_valid()) if self.text.null_count else np.ones(len(self), bool)

    @property
    def empty(self) -> bool:
        return self.text.null_count == len(self)

    @property
    def mostly_repeats(self) -> bool:
        return 2 * len(self.text.unique()) < len(self)

    @property
    def _bounds(self) -> np.ndarray:
        return np.frombuffer(self.text.buffers()[1], np.int64, len(self) + 1, 8 * self.text.offset)

    @property
    def offsets(self) -> np.ndarray:
        """Where each cell starts in `bytes`, and where the last one ends."""
        return self._bounds - self._bounds[0] if self._bounds[0] else self._bounds

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self._bounds)

    @cached_property
    def first_bytes(self) -> np.ndarray:
        """Each filled cell's first byte."""
        return np.frombuffer(self.text.buffers()[2] or b"\0", np.uint8).take(self._bounds[:-1], mode="clip")

    @property
    def bytes(self) -> np.ndarray:
        return np.frombuffer(self.text.buffers()[2] or b"", np.uint8)[self._bounds[0] : self._bounds[-1]]

    @cached_property
    def patterns(self) -> Patterns:
        data, offsets = self.bytes, self.offsets
        digit = data - np.uint8(ord("0")) < 10
        leading = np.ones(len(data) + 1, bool)
        leading[1:] = ~(digit | (data == ord(".")) | (data == ord(",")))
        leading[offsets] = True
        digit &= ~(leading[:-1] & (data == ord("0")))
        encoded = text_array(offsets, data + digit * (np.uint8(ord("9")) - data)).dictionary_encode()
        return Patterns(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())

    @cached_property
    def missing(self) -> np.ndarray:
        """Where a cell spells a missing number or date, as "n/a" does."""
        return np.array([bool(MISSING.fullmatch(p)) for p in self.patterns.distinct])[self.patterns.index]

    @cached_property
    def sample(self) -> "Cells":
        """Cells, mostly filled, from the whole length of the column."""
        if len(self) <= _SAMPLE:
            return self
        if 2 * self.text.null_count > len(self):
            rows = np.flatnonzero(self.filled)
            return self.take(rows[:: len(rows) // _SAMPLE + 1])
        return self.take(np.arange(0, len(self), len(self) // _SAMPLE + 1))

    def take(self, rows: np.ndarray | slice) -> "Cells":
        text = self.text[rows] if isinstance(rows, slice) else self.text.take(rows)
        return Cells(text, None if self.native is None else self.native[rows])

    def blank_out(self, blanked: np.ndarray) -> "Cells":
        if not (blanked := blanked & self.filled).any():
            return self
        return Cells(self.text.take(pa.array(np.arange(len(self)), mask=blanked)), self.native)


def text_array(offsets: np.ndarray, data: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, [bitmap, pa.py_buffer(offsets), pa.py_buffer(data)])


def to_mask(flags: pa.Array) -> np.ndarray:
    flags = flags.fill_null(False) if flags.null_count else flags
    bits = np.frombuffer(flags.buffers()[1] or b"", np.uint8)
    return np.unpackbits(bits, count=flags.offset + len(flags), bitorder="little")[flags.offset :].view(bool)


def to_floats(array: pa.Array) -> np.ndarray:
    """With NaN for null."""
    return array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def as_slice(rows: np.ndarray) -> np.ndarray | slice:
    """Ascending rows, as a slice if they have no gap: taking a slice copies nothing."""
    return slice(rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] == len(rows) - 1 else rows


@dataclass(frozen=True, eq=False)
class Grid:
    columns: list[Cells]
    top: int = 1  # the file's number of the first row
    left: int = 1  # and of the first column
    fields: np.ndarray | None = None  # how many fields each row of a text file has, if they differ
    separator: str | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def row(self, index: int | np.integer) -> list[str]:
        return [column[index] for column in self.columns]

    def quote(self, index: int | np.integer) -> str:
        return ", ".join(filter(None, self.row(index)))

    def crop(self, cell_range: CellRange) -> "Grid":
        top, left = max(cell_range.top, self.top), max(cell_range.left, self.left)
        rows = slice(top - self.top, cell_range.bottom and max(cell_range.bottom - self.top + 1, 0))
        columns = self.columns[
            left - self.left : cell_range.right and max(cell_range.right - self.left + 1, 0)
        ]
        fields = None if self.fields is None else self.fields[rows]
        return Grid([column.take(rows) for column in columns], top, left, fields, self.separator)


@dataclass(frozen=True)
class Heading:
    number: int  # of the column in the file, from 1
    text: str  # blank if the header has no name for it


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the rows of a stored extract lay in the table that it was taken from."""

    size: int  # of that table
    positions: np.ndarray


@dataclass(frozen=True, eq=False)
class Body:
    """The data rows of a table: cells still to be read, or arrays that the file has typed."""

    columns: dict[str, Cells | pa.Array]
    headings: dict[str, Heading]
    lines: np.ndarray  # the file's number of each row
    header_line: int = 1
    separator: str | None = None
    preamble: str = ""  # the text above the table
    verbatim: bool = False  # a table that knotlab stored, whose values have been interpreted already
    origin: Origin | None = None

    def take(self, rows: np.ndarray | slice) -> "Body":
        columns = {title: take_rows(column, rows) for title, column in self.columns.items()}
        origin = self.origin and Origin(self.origin.size, self.origin.positions[rows])
        return replace(self, columns=columns, lines=self.lines[rows], origin=origin)


@dataclass(frozen=True, eq=False)
class RawColumn:
    name: str
    cells: Cells | pa.Array
    lines: np.ndarray


def take_rows(column: Cells | pa.Array, rows: np.ndarray | slice) -> Cells | pa.Array:
    return column[rows] if isinstance(rows, slice) and isinstance(column, pa.Array) else column.take(rows)


def is_numeric(array: pa.Array) -> bool:
    return pa.types.is_integer(array.type) or pa.types.is_floating(array.type)
