"""CSV, TSV and tables lined up with blanks, as a grid. A row is a record, as a spreadsheet numbers them."""

import csv
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError

from ..base.cells import Cells, Grid, to_mask
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.sizes import check_grid_size
from ..base.wording import cite_rows
from .encoding import Bytes
from .fields import pad_rows, read_records
from .fixed_width import read_fixed_width
from .separators import find_separator, head_rows

_SAMPLE = 1 << 16  # bytes
_UNEVEN = 20  # rows of the sample, beyond which it pays to even out all rows before parsing
_MEMORY_PER_BYTE = 4
_SCAN = 1 << 18  # bytes searched for line ends at a time
_OPENING_COMMENTS = re.compile(rb"(?:(?:[#%]+(?: [^\r\n]*)?)?\r?\n)*+")


def head_text(data: Bytes) -> str:
    """Whole lines from the start: several, even if they are long."""
    size = _SAMPLE if data[:_SAMPLE].count(b"\n") > 20 else 16 * _SAMPLE
    head = data[:size]
    if len(data) > size:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head
    return head.decode(errors="ignore")


def _check_rows(data: Bytes, columns: int, name: str) -> None:
    """Refuse too many rows before any is parsed. Quotes are only followed if the lines are too many."""
    try:
        check_grid_size(name, _line_ends(data, outside_quotes=False), columns)
    except KnotlabError:
        check_grid_size(name, _line_ends(data, outside_quotes=True), columns)


def _line_ends(data: Bytes, outside_quotes: bool) -> int:
    end = ord("\n" if data.find(b"\n", 0, _SAMPLE) >= 0 or data.find(b"\r", 0, _SAMPLE) < 0 else "\r")
    count, quoted = 0, False
    for start in range(0, len(data), _SCAN):
        block = np.frombuffer(data, np.uint8, min(_SCAN, len(data) - start), start)
        ends = block == end
        if outside_quotes and (quoted or data.find(b'"', start, start + _SCAN) >= 0):
            inside = np.logical_xor.accumulate(block == ord('"')) ^ quoted
            ends, quoted = ends & ~inside, bool(inside[-1])
        count += int(np.count_nonzero(ends))
    return count


def read_delimited(data: Bytes, options: ReadOptions, name: str, notes: Notes) -> Grid:
    """`data` is UTF-8."""
    data = _without_open_quotes_in_comments(data)
    sample = head_text(data)
    declared = re.match(r'"?sep=([\t !#-~])"?[\r\n]', sample)
    separator = options.separator or (declared[1] if declared else find_separator(sample))
    if separator != " ":
        return _split_fields(data, separator, name, notes)
    _check_rows(data, 1, name)
    grid = _split_fields(_single_spaced(data[:]), separator, name, notes)
    if options.separator or grid.fields is None:
        return grid
    uneven = np.flatnonzero(grid.fields != np.bincount(grid.fields).argmax())
    return read_fixed_width(str(data, "utf-8", "replace"), uneven, notes) or grid


def _without_open_quotes_in_comments(data: Bytes) -> Bytes:
    """A quote in the comments at the top of a file, as in 12" gauge, opens no cell."""
    end = match.end() if (match := _OPENING_COMMENTS.match(data[:_SAMPLE])) else 0
    lines = data[:end].splitlines(keepends=True)
    closed = [line.replace(b'"', b"'") if line.count(b'"') % 2 else line for line in lines]
    return data if closed == lines else b"".join(closed) + data[end:]


def _split_fields(data: Bytes, separator: str, name: str, notes: Notes) -> Grid:
    sample = head_text(data)
    widths = Counter(map(len, head_rows(sample, separator))) or Counter([sample.count(separator) + 1])
    usual, widest = max(widths, key=lambda width: width * widths[width]), max(widths)
    _check_rows(data, widest, name)
    # Under a memory cap this fails cleanly, where Arrow may abort the process.
    np.empty(_MEMORY_PER_BYTE * len(data), np.uint8)
    quotes = data.find(b'"') >= 0
    unpadded = None
    if not quotes and widths.total() - widths[usual] > _UNEVEN:
        data, unpadded = pad_rows(data, separator, widest)
        usual = widest
    try:
        records = read_records(data, separator, usual, quotes)
        if records.open_quote:
            raise KnotlabError(
                f"A quote in row {len(records)} of {name} is never closed. Close or remove it."
            )
        check_grid_size(name, len(records), widest)
        cells, fields = records.columns(widest)
    except (pa.ArrowInvalid, csv.Error):
        raise KnotlabError(
            f"{name} has a row too long to read, most likely from a quote that is never closed. "
            "Close or remove the quote."
        ) from None
    if unpadded is not None:
        fields = np.minimum(unpadded, widest if fields is None else fields)
    if f'{separator} "' in sample:
        cells = [Cells.from_text(pc.replace_substring_regex(c.text, '^"(.*)"$', r"\1")) for c in cells]
    if quotes:
        _note_line_breaks(cells, notes)
    return Grid(cells, fields=fields, separator=separator)


def _single_spaced(text: bytes) -> bytes:
    """One space for each run of blanks between fields, and none at the ends of a line."""
    text = _attach_comment_marks(text[:_SAMPLE]) + text[_SAMPLE:]
    data = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    blank = (data == ord(" ")) | (data == ord("\t"))
    if b'"' in text:
        blank &= ~np.logical_xor.accumulate(data == ord('"'))
    keep = ~(blank & np.roll(blank, 1))
    data, blank = data[keep], blank[keep]
    data[blank] = ord(" ")
    end = (data == ord("\n")) | (data == ord("\r"))
    return data[~(blank & (np.roll(end, 1) | np.roll(end, -1)))][1:].tobytes()


def _attach_comment_marks(head: bytes) -> bytes:
    """Join a comment's mark to its first word by a no-break space, so that the mark is no field.

    A file's only mark is left alone if it stands over a column, as its name.
    """
    marked = re.findall(rb"(?m)^[ \t]*[#%].*\n(?=(.*))", head)
    first = head.lstrip().partition(b"\n")[0]
    if len(marked) == 1 and first[:1] in b"#%" and len(first.split()) == len(marked[0].split()):
        return head
    return re.sub(rb"(?m)^[ \t]*([#%]+)[ \t]+", "\\1\xa0".encode(), head)


def _note_line_breaks(columns: list[Cells], notes: Notes) -> None:
    """Two stray quotes would swallow the rows between them, so cells with line breaks are reported."""
    broken = np.zeros(len(columns[0]), bool)
    for column in columns:
        if column.bytes.min(initial=255) <= ord("\r"):
            broken |= to_mask(pc.match_substring_regex(column.text, "[\r\n]"))
    if broken.any():
        notes.add(f"A quoted cell runs over several lines in {cite_rows(np.flatnonzero(broken) + 1)}.")
