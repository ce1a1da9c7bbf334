"""CSV, TSV and tables lined up with blanks, as a grid. A row is a record, as a spreadsheet numbers them."""

import csv
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from knotlab.errors import KnotlabError

from .cells import TEXT, Cells, Grid, mask
from .options import ReadOptions
from .separators import find_separator, head_rows, split
from .sizes import check_extent
from .wording import rows

_BLOCK = 1 << 22  # bytes; also the longest row
_SAMPLE = 1 << 16
_FEW = 100  # uneven rows that are quicker spliced in than sorted in


def _head_text(data: bytes) -> str:
    """Whole lines from the start: several, even if they are long."""
    size = _SAMPLE if data.count(b"\n", 0, _SAMPLE) > 20 else 16 * _SAMPLE
    head = data[:size]
    if len(data) > size:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head
    return head.decode(errors="ignore")


def count_rows(path: Path) -> int:
    """Line ends outside quotes, in constant memory."""
    feeds = returns = 0
    quoted = False
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            data = np.frombuffer(block, np.uint8)
            if quoted or b'"' in block:
                inside = np.logical_xor.accumulate(data == ord('"')) ^ quoted
                data, quoted = data * ~inside, bool(inside[-1])
            feeds += int(np.count_nonzero(data == ord("\n")))
            returns += int(np.count_nonzero(data == ord("\r"))) if b"\r" in block else 0
    return max(feeds, returns)


def read_delimited(data: bytes, lines: int, options: ReadOptions, name: str, notes: list[str]) -> Grid:
    """`data` is UTF-8, with about `lines` rows."""
    sample = _head_text(data)
    declared = re.match(r'"?sep=([\t -~])"?[\r\n]', sample)
    separator = options.separator or (declared[1] if declared and declared[1] != '"' else None)
    separator = separator or find_separator(sample)
    widths = Counter(map(len, head_rows(sample, separator))) or Counter([sample.count(separator) + 1])
    usual = max(widths, key=lambda width: width * widths[width])
    check_extent(name, lines, max(widths))
    if separator == " ":
        data = _single_spaced(data)
    try:
        columns, fields = _parse(data, separator, usual, max(widths), name)
    except (pa.ArrowInvalid, csv.Error):
        raise KnotlabError(
            f"{name} has a row too long to read, most likely from a quote that is never closed. "
            "Close or remove the quote."
        ) from None
    cells = [Cells.from_text(columns.pop(0)) for _ in range(len(columns))]
    if f'{separator} "' in sample:
        cells = [Cells.from_text(pc.replace_substring_regex(c.text, '^"(.*)"$', r"\1")) for c in cells]
    if b'"' in data:
        _note_line_breaks(cells, notes)
    return Grid(cells, fields=fields, separator=separator)


def _single_spaced(text: bytes) -> bytes:
    """One space for each run of blanks between fields, and none at the ends of a line."""
    data = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    blank = (data == ord(" ")) | (data == ord("\t"))
    if b'"' in text:
        blank &= ~np.logical_xor.accumulate(data == ord('"'))
    keep = ~(blank & np.roll(blank, 1))
    data, blank = data[keep], blank[keep]
    data[blank] = ord(" ")
    end = (data == ord("\n")) | (data == ord("\r"))
    return data[~(blank & (np.roll(end, 1) | np.roll(end, -1)))][1:].tobytes()


def _parse(
    data: bytes, separator: str, usual: int, widest: int, name: str
) -> tuple[list[pa.Array], np.ndarray | None]:
    """Arrow reads the rows of the usual width, and hands back the others to be put in their places."""
    places: list[int] = []
    texts: list[str] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        places.append(row.number - 1)
        texts.append(row.text)
        return "skip"

    names = [str(place) for place in range(usual)]
    # The blank row added at the end stays blank unless a quote is left open.
    ending = b"\n\n" if b'"' in data or not data.endswith(b"\n") else b""
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data + ending),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, TEXT),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    size = len(table) + len(places)
    last = texts[-1] if places and places[-1] == size - 1 else table.column(usual - 1)[-1].as_py()
    if ending and last and "\n" in last:
        raise KnotlabError(f"A quote in row {size} of {name} is never closed. Close or remove it.")
    check_extent(name, size, widest)
    even, table = table.columns, None
    if not places:
        return [even.pop(0).combine_chunks() for _ in names], None
    uneven = [next(split(text, separator), []) for text in texts]
    fields = np.full(size, usual)
    fields[places] = [_width(row, widest) for row in uneven]
    order = np.argsort(np.append(np.delete(np.arange(size), places), places), kind="stable")
    columns = []
    for place in range(widest):
        main = even.pop(0) if even else pa.chunked_array([pa.nulls(size - len(places), TEXT)])
        extra = pa.array([row[place] or None if place < len(row) else None for row in uneven], TEXT)
        if len(places) > _FEW:
            columns.append(pa.concat_arrays([*main.chunks, extra]).take(order))
            continue
        cuts = [0, *(row - before for before, row in enumerate(places)), len(main)]
        pieces = [[*main[cuts[i] : cuts[i + 1]].chunks, extra[i : i + 1]] for i in range(len(places) + 1)]
        columns.append(pa.concat_arrays([piece for group in pieces for piece in group]))
    return columns, fields


def _width(row: list[str], widest: int) -> int:
    return len(row) if any(row[widest:]) else min(len(row), widest)


def _note_line_breaks(columns: list[Cells], notes: list[str]) -> None:
    """Two stray quotes would swallow the rows between them, so cells with line breaks are reported."""
    broken = np.zeros(len(columns[0]), bool)
    for column in columns:
        if column.bytes.min(initial=255) <= ord("\r"):
            broken |= mask(pc.match_substring_regex(column.text, "[\r\n]"))
    if broken.any():
        notes.append(f"A quoted cell runs over several lines in {rows(np.flatnonzero(broken) + 1)}.")
