"""A file's table, with the account of how it was read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from knotlab.errors import KnotlabError

from .base.cells import TEXT, Body, Grid, Origin, RawColumn, as_slice, take_rows
from .base.notes import Notes
from .base.options import ReadOptions
from .base.sizes import check_table_size
from .base.wording import quoted
from .formats.detection import detect_format, read_single_table, system_errors_explained
from .formats.workbook import Sheet, read_sheet
from .structure.layout import crop_body, find_body
from .structure.periods import skip_longer_periods
from .structure.stacking import Stack, find_stackable
from .structure.totals import find_totals
from .values.columns import read_columns


@dataclass(frozen=True, eq=False)
class Table:
    """A table, and how it was read.

    Analyses stored in format 1 were made with fewer reading rules. `revised_lines` are the rows that were
    data then and are not here, or the reverse, so their positions count `np.setxor1d(lines, revised_lines)`.
    """

    frame: pd.DataFrame
    notes: list[str]  # everything skipped or reinterpreted
    sheets: tuple[str, ...]  # empty unless the file is a workbook
    sheet: str | None
    lines: np.ndarray  # the file's row number of each row of the frame; repeated in a stacked table
    stackable: str | None = None  # the columns that are stacked, or that look as if they should be
    revisions: list[str] = field(default_factory=list)  # notes on what format 1 read otherwise
    revised_lines: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    origin: Origin | None = None  # of a stored extract
    skipped: dict[int, str] = field(default_factory=dict)  # why each filled row under the header is not here


SheetReader = Callable[[Path, str | None, str], Sheet]


def read_table(
    path: Path,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    name: str | None = None,
    sheet_reader: SheetReader = read_sheet,
) -> Table:
    """Read the table in a file. Messages call the file `name`, which defaults to that of the path."""
    path = Path(path)
    name = name or path.name
    with system_errors_explained(name):
        return _read(path, options, name, sheet_reader)


def _read(path: Path, options: ReadOptions, name: str, sheet_reader: SheetReader) -> Table:
    notes = Notes()
    sheets: tuple[str, ...] = ()
    sheet = None
    content: Grid | Body
    if (file_format := detect_format(path, name)) == "workbook":
        found = sheet_reader(path, options.sheet, name)
        content, sheets, sheet = found.grid, found.sheets, found.name
        notes.extend(found.notes)
        del found
        name = f"{name} (sheet {quoted(sheet)})" if len(sheets) > 1 else name
    elif options.sheet is not None:
        raise KnotlabError(f"{name} is not a workbook, so it has no sheet {quoted(options.sheet)}. Set none.")
    else:
        content = read_single_table(path, file_format, options, name, notes)
    if isinstance(content, Grid):
        body, may_have_totals = find_body(content, options, name, notes), True
    else:
        body, may_have_totals = crop_body(content, options, name), False
    del content  # so that each column's text is freed once it is typed
    check_table_size(name, len(body.lines), len(body.columns))

    if not body.verbatim:
        body = skip_longer_periods(body, options, notes)
    stack = Stack(body, options.stack, name, notes) if options.stack else None
    raw = stack.raw_columns() if stack else [RawColumn(*pair, body.lines) for pair in body.columns.items()]
    body.columns.clear()
    columns, levels = read_columns(raw, body, options, notes)

    kept: np.ndarray | slice = slice(None)
    if may_have_totals:
        unstacked = stack.unstacked(columns) if stack else columns
        if len(totals := find_totals(unstacked, levels, body.lines, options.cell_range.bottom, notes)):
            kept = as_slice(np.delete(np.arange(len(body.lines)), totals))
            notes.skipped |= dict.fromkeys(body.lines[totals].tolist(), "a total or other summary")
        del unstacked
    if stack:
        columns, lines = stack.long_table(columns, np.arange(len(body.lines))[kept])
        stackable = options.stack
    else:
        columns = {title: take_rows(array, kept) for title, array in columns.items()}
        lines, stackable = body.lines[kept], find_stackable(columns, body, notes)

    origin = None if stack else body.origin
    frame = pd.DataFrame({title: _series(columns.pop(title)) for title in list(columns)}, copy=False)
    return Table(
        frame,
        notes.texts,
        sheets,
        sheet,
        lines,
        stackable,
        notes.revisions,
        notes.revised_lines,
        origin,
        notes.skipped,
    )


def _series(array: pa.Array) -> pd.Series:
    if pa.types.is_dictionary(array.type):
        levels = pd.Index(array.dictionary.cast(TEXT), dtype="str")
        codes = array.indices.cast(pa.int64()).fill_null(-1).to_numpy()
        return pd.Series(pd.Categorical.from_codes(codes, levels, ordered=array.type.ordered))
    if array.type == TEXT:
        return pd.Series(array, dtype="str")
    values = array.to_numpy(zero_copy_only=False)
    if not values.flags.writeable:  # a view of Arrow's buffer, which nothing else uses from here on
        values = np.frombuffer(array.buffers()[1], values.dtype, len(values), array.offset * values.itemsize)
    return pd.Series(np.require(values, requirements="W"), copy=False)
