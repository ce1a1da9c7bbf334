"""The first cells of a file as they stand, by which a user can choose its sheet, header and range."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from knotlab.errors import KnotlabError

from .base.cells import TEXT, Body, Cells, Grid
from .base.notes import Notes
from .base.options import CellRange, ReadOptions, column_letters
from .formats.delimited import head_text, read_delimited
from .formats.detection import detect_format, load_text, read_single_table, system_errors_explained
from .formats.json_tables import is_json, read_json
from .formats.workbook import read_sheet

ROWS, COLUMNS = 30, 15
_LONGEST = 200  # characters shown of a cell
_LEAD = 5  # rows shown above a header or range that lies below the first rows


@dataclass(frozen=True)
class RawCells:
    sheets: tuple[str, ...]  # empty unless the file is a workbook
    sheet: str | None
    letters: tuple[str, ...]  # of the columns, as `range` and `stack` name them
    lines: tuple[int, ...]  # the file's number of each row
    rows: tuple[tuple[str, ...], ...]  # none if this sheet is empty and the workbook has others
    names: tuple[str, ...] = ()  # of the columns, in a file that keeps them apart from its rows


def read_cells(
    path: Path,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    name: str | None = None,
    on_wait: Callable[[float], None] = lambda seconds: None,
) -> RawCells:
    """The cells at the top left of a file, whether or not they make a table."""
    path = Path(path)
    name = name or path.name
    start = options.header or options.cell_range.top
    top = start - _LEAD if start > ROWS - _LEAD else 1
    sheets: tuple[str, ...] = ()
    sheet = None
    content: Grid | Body
    with system_errors_explained(name):
        if (file_format := detect_format(path, name)) == "workbook":
            found = read_sheet(path, options.sheet, name, on_wait, top + ROWS)
            content, sheets, sheet = found.grid, found.sheets, found.name
        elif file_format == "text":
            content = _text_cells(path, options, name)
        else:
            content = read_single_table(path, file_format, ReadOptions(), name, Notes())
    grid = content if isinstance(content, Grid) else _body_cells(content, top + ROWS)
    if not len(grid) and len(sheets) < 2:
        raise KnotlabError(f"{name} is empty. Save it again.")
    top = top if grid.top < top < grid.top + len(grid) else grid.top
    grid = grid.crop(CellRange(top, top + ROWS - 1, grid.left, grid.left + COLUMNS - 1))
    return RawCells(
        sheets,
        sheet,
        letters=tuple(column_letters(grid.left + place) for place in range(len(grid.columns))),
        lines=tuple(range(grid.top, grid.top + len(grid))),
        rows=tuple(tuple(cell[:_LONGEST] for cell in grid.row(row)) for row in range(len(grid))),
        names=tuple(content.columns)[:COLUMNS] if isinstance(content, Body) else (),
    )


def _text_cells(path: Path, options: ReadOptions, name: str) -> Grid | Body:
    """The fields of the first lines or, if they cannot be cut into fields, the lines themselves."""
    try:
        data = load_text(path, options.encoding, name, Notes())
    except KnotlabError:  # the user's encoding may be the fault
        data = load_text(path, None, name, Notes())
    head = head_text(data)
    with contextlib.suppress(KnotlabError):
        if is_json(data):
            return read_json(str(data, "utf-8"), name, Notes())
        return read_delimited(head.encode(), options, name, Notes())
    return Grid([Cells.from_text(pa.array(head.splitlines(), TEXT))])


def _body_cells(body: Body, rows: int) -> Grid:
    columns = list(body.columns.values())[:COLUMNS]
    return Grid([c if isinstance(c, Cells) else Cells.from_values(c[:rows].to_pylist()) for c in columns])
