"""A file's table, with the account of how it was read."""

import errno
import mmap
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB

from .base.cells import TEXT, Body, Cells, Grid, as_slice
from .base.options import ReadOptions
from .base.sizes import check_table_size
from .base.threads import map_in_threads
from .base.wording import quoted
from .formats.delimited import read_delimited
from .formats.encoding import Bytes, as_utf8
from .formats.json_tables import is_json, read_json
from .formats.typed import read_labelled, read_parquet
from .formats.workbook import read_workbook
from .structure.layout import find_body
from .structure.totals import find_totals
from .values.columns import read_columns

# A file is known by its first bytes: names are often wrong, and stored uploads have none.
_WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
_PARQUET = re.compile(rb"PAR1[\x00-\x08\x0e-\x1f]")
_LABELLED = {"Stata": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"), "SPSS": re.compile(rb"\$FL[23]")}
_PACKED = re.compile(rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!")
_DOCUMENT = re.compile(r"(?i)\s*(<(\?xml|!doctype|html|table)\b|%PDF|\{\\rtf)")


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    notes: list[str]  # everything skipped or reinterpreted
    sheets: tuple[str, ...]  # empty unless the file is a workbook
    sheet: str | None
    lines: np.ndarray  # the file's row number of each row of the frame


def read_table(path: Path, options: ReadOptions = ReadOptions(), name: str | None = None) -> Table:  # noqa: B008
    """Read the table in a file. Messages call the file `name`, which defaults to that of the path."""
    path = Path(path)
    name = name or path.name
    try:
        return _read(path, options, name)
    except (OSError, MemoryError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise KnotlabError(
                f"Cannot open {name}: {error.strerror}. Check the file and its name."
            ) from None
        raise KnotlabError(
            f"{name} does not fit in this machine's memory. Keep only the rows and columns you need."
        ) from None


def _read(path: Path, options: ReadOptions, name: str) -> Table:
    size = path.stat().st_size / MB
    LIMITS.check("upload_mb", size, f"{name} is {size:,.1f} MB", "Keep only the rows and columns you need.")
    if not path.is_file():
        raise KnotlabError(f"{name} is not an ordinary file. Choose the file that holds the table.")
    with path.open("rb") as file:
        magic = file.read(16)
    notes: list[str] = []
    sheets: tuple[str, ...] = ()
    sheet = None
    source: Grid | Body
    if _WORKBOOK.match(magic):
        source, sheets, sheet = read_workbook(path, options.sheet, name, notes)
        name = f"{name} (sheet {quoted(sheet)})" if len(sheets) > 1 else name
    elif options.sheet is not None:
        raise KnotlabError(f"{name} is not a workbook, so it has no sheet {quoted(options.sheet)}. Set none.")
    elif _PARQUET.match(magic):
        source = read_parquet(path, options, name, notes)
    elif program := next((program for program, start in _LABELLED.items() if start.match(magic)), None):
        source = read_labelled(path, program, options, name, notes)
    elif _PACKED.match(magic):
        raise KnotlabError(f"{name} is compressed. Unpack it first.")
    else:
        source = _read_text(path, options, name, notes)
    laid_out = isinstance(source, Grid)
    source = (
        find_body(source, options, name, notes) if isinstance(source, Grid) else _crop(source, options, name)
    )
    check_table_size(name, len(source.lines), len(source.columns))
    columns, lines = read_columns(source, options, notes), source.lines
    del source
    kept: np.ndarray | slice = slice(None)
    if laid_out and len(totals := find_totals(columns, lines, options.cell_range.bottom, notes)):
        kept = as_slice(np.delete(np.arange(len(lines)), totals))
    titles = list(columns)
    series = map_in_threads(lambda title: _series(columns.pop(title), kept), titles, len(lines))
    frame, lines = pd.DataFrame(dict(zip(titles, series, strict=True)), copy=False), lines[kept]
    return Table(frame, notes, sheets, sheet, lines)


def _read_text(path: Path, options: ReadOptions, name: str, notes: list[str]) -> Grid | Body:
    with path.open("rb") as file:
        large = path.stat().st_size > MB
        data: Bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    if _DOCUMENT.match(data[:100].decode(errors="ignore").lstrip("\ufeff")):
        raise KnotlabError(f"{name} is a document or a web page. Open it and save its table as CSV or xlsx.")
    data = as_utf8(data, options.encoding, name, notes)
    if not re.search(rb"[^\0\s]", data):
        raise KnotlabError(f"{name} is empty. Save it again.")
    if is_json(data[:4096].decode(errors="ignore")):
        return read_json(str(data, "utf-8"), name, notes)
    return read_delimited(data, options, name, notes)


def _crop(body: Body, options: ReadOptions, name: str) -> Body:
    """The range of a file whose names are apart from its rows."""
    if options.header is not None:
        raise KnotlabError(f"{name} names its own columns, so it has no header row. Set none.")
    cell_range = options.cell_range
    rows = slice(cell_range.top - 1, cell_range.bottom)
    columns = {
        title: column.take(rows) if isinstance(column, Cells) else column[rows]
        for title, column in list(body.columns.items())[cell_range.left - 1 : cell_range.right]
    }
    if not columns or not len(body.lines[rows]):
        raise KnotlabError(f"{name} is empty in the range {options.range}. Choose another.")
    return Body(columns, body.lines[rows])


def _series(array: pa.Array, rows: np.ndarray | slice) -> pd.Series:
    array = array[rows] if isinstance(rows, slice) else array.take(rows)
    if array.type == TEXT:
        return pd.Series(array, dtype="str")
    return pd.Series(array.to_numpy(zero_copy_only=False, writable=True), copy=False)
