"""Delimited text cut into fields. Arrow reads the rows of the usual width, and hands back the others."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..base.cells import TEXT, Cells
from ..base.threads import map_in_threads
from .encoding import Bytes
from .separators import split

_BLOCK = 1 << 20  # bytes; also the longest row
_EDGE = 1 << 15  # bytes at each end of a file, where titles and footnotes are


@dataclass
class Records:
    separator: str
    usual: int  # the number of fields in an even row
    quotes: bool
    even: list[pa.Table] = field(default_factory=list)
    uneven: dict[int, str] = field(default_factory=dict)  # by their place among all rows
    open_quote: bool = False

    def __len__(self) -> int:
        return sum(map(len, self.even)) + len(self.uneven)

    def add(self, data: bytes | memoryview, threads: bool = False) -> None:
        """Read whole lines. Threads cannot number rows, so with them an uneven row is an error."""
        before = len(self)

        def set_aside(row: csv.InvalidRow) -> str:
            self.uneven[before + row.number - 1] = row.text
            return "skip"

        names = [str(place) for place in range(self.usual)]
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=threads, block_size=_BLOCK),
            csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=self.quotes,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else set_aside,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        self.even.append(table)
        last = self.uneven.get(len(self) - 1) or table.column(self.usual - 1)[-1].as_py() or ""
        self.open_quote |= "\n" in last

    def finish(self, data: bytes) -> None:
        """Read the last lines, and then a blank row, which stays blank unless a quote is left open."""
        self.add(data + (b"\n" if data.endswith(b"\n") else b"\n\n"))
        if not self.open_quote:
            self.even[-1] = self.even[-1].slice(0, len(self.even[-1]) - 1)

    def columns(self, widest: int) -> tuple[list[Cells], np.ndarray | None]:
        """The cells, and each row's number of fields if they differ. This uses the records up."""
        size, places = len(self), np.array(list(self.uneven), int)
        even = dict(enumerate(pa.concat_tables(self.even).columns))
        self.even.clear()
        if not len(places):
            return map_in_threads(
                lambda p: Cells.from_fields(even.pop(p).combine_chunks()), list(even), size
            ), None
        rows = [next(split(text, self.separator), []) for text in self.uneven.values()]
        fields = np.full(size, self.usual, np.int32)
        fields[places] = [len(row) if any(row[widest:]) else min(len(row), widest) for row in rows]
        if fields[places].max() > widest:  # one more column takes all the fields beyond
            rows = [[*row[:widest], self.separator.join(filter(None, row[widest:]))] for row in rows]
            widest += 1
        count = size - len(places)  # of even rows, which come first in each column until it is put in order
        order = np.insert(np.arange(count), places - np.arange(len(places)), np.arange(count, size))

        def column(place: int) -> Cells:
            chunks = even.pop(place).chunks if place in even else [pa.nulls(count, TEXT)]
            extra = pa.array([row[place] or None if place < len(row) else None for row in rows], TEXT)
            return Cells.from_fields(pa.concat_arrays([*chunks, extra]).take(order))

        return map_in_threads(column, range(widest), size), fields


def read_records(data: Bytes, separator: str, usual: int, quotes: bool) -> Records:
    start, end = data.find(b"\n", _EDGE) + 1, data.rfind(b"\n", 0, max(len(data) - _EDGE, 0)) + 1
    if 0 < start < end - _BLOCK:
        records = Records(separator, usual, quotes)
        with suppress(pa.ArrowInvalid):
            records.add(data[:start])
            records.add(memoryview(data)[start:end], threads=True)
            records.finish(data[end:])
            if not records.open_quote:  # else a cut may have fallen inside a cell
                return records
    records = Records(separator, usual, quotes)
    records.finish(data[:])
    return records


def pad_rows(text: Bytes, separator: str, width: int) -> tuple[bytes, np.ndarray]:
    """Text with no quotes, its short rows filled out, and each row's own number of fields."""
    lines = text[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n") + b"\n"
    data = np.frombuffer(lines, np.uint8)
    marks = np.flatnonzero((data == ord("\n")) | (data == ord(separator)))
    ends = np.flatnonzero(data[marks] == ord("\n"))
    fields = np.diff(ends, prepend=-1)
    places = np.repeat(marks[ends], np.maximum(width - fields, 0))
    return np.insert(data, places, ord(separator)).tobytes(), fields
