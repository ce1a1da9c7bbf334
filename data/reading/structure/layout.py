"""From a grid to a table's names and data rows."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from knotlab.errors import KnotlabError

from ..base.cells import Body, Cells, Grid, Heading, as_slice
from ..base.names import name_columns
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.sizes import HEADER_SEARCH_ROWS
from ..base.vocabulary import REMARK
from ..base.wording import quoted
from ..values.kinds import Kind, row_kinds
from .comments import find_comments, without_comment_mark
from .field_counts import check_field_counts, has_row_names
from .format_1 import note_moved_start
from .header import HeaderSearch, with_groups
from .non_data import skip_non_data
from .rows import Rows

ROW_NAMES = "row name"


def find_body(grid: Grid, options: ReadOptions, name: str, notes: Notes) -> Body:
    cell_range = options.cell_range
    grid = grid.crop(replace(cell_range, top=min(cell_range.top, options.header or cell_range.top)))
    width = np.zeros(len(grid), np.int16)
    for column in grid.columns:
        width += column.filled if column.text.null_count else 1
    filled = np.flatnonzero(width > 0)
    if not len(filled):
        where = f" in the range {options.range}. Choose another" if options.range else ". Save it again"
        raise KnotlabError(f"{name} is empty{where}.")
    given = options.header - grid.top if options.header else None
    if given is not None and not (0 <= given < len(grid) and width[given]):
        raise KnotlabError(f"Row {options.header} of {name} is empty. Choose another header row.")

    comments = find_comments(grid, width)
    ignored = comments.rows[~comments.fits_table & (comments.rows != given)]
    candidates = np.delete(filled, np.searchsorted(filled, ignored)) if len(ignored) else filled
    search = HeaderSearch(grid, candidates, -1 if options.header == 0 else given)
    header = search.header()
    if cell_range.top - grid.top <= header.start:
        note_moved_start(search, header, filled, notes)
    header = replace(header, start=max(header.start, cell_range.top - grid.top))
    above = filled[: np.searchsorted(filled, header.start if header.row is None else header.row)]

    rows = Rows(grid, header, width, notes)
    names = _names(rows, above, header_given=given is not None)
    skip_non_data(rows, comments, to_the_end=cell_range.bottom is not None)
    row_names = has_row_names(rows) and cell_range.left == 1 and cell_range.right is None
    if row_names:
        names = [ROW_NAMES, *names[:-1]]
        notes.add(f"The header has no name for the first field, so that column is {quoted(ROW_NAMES)}.")
    elif cell_range.right is None:
        check_field_counts(rows, name)
    kept = np.flatnonzero(rows.keep)
    if not len(kept):
        raise KnotlabError(
            f"{name} has no data rows below its header, {quoted(grid.quote(header.row or 0))}. "
            "Check that it was saved in full, or choose another header row."
        )

    chosen = as_slice(kept)
    cells = {place: column.take(chosen) for place, column in enumerate(rows.grid.columns)}
    cells = {place: column for place, column in cells.items() if names[place] or not column.empty}
    headings = name_columns([Heading(place + grid.left, names[place]) for place in cells], notes)
    columns: dict[str, Cells | pa.Array] = dict(zip(headings, cells.values(), strict=True))
    if row_names and (first := next(iter(columns))) not in dict(options.types):
        columns[first] = cells[0].text
    preamble = "\n".join(grid.quote(row) for row in above[-HEADER_SEARCH_ROWS:])
    kept += grid.top
    return Body(columns, headings, kept, grid.top + (header.row or 0), grid.separator, preamble)


def _names(rows: Rows, above: np.ndarray, header_given: bool) -> list[str]:
    """The header's cells, with notes on the filled rows `above` it and on a row of units."""
    grid, header, row = rows.grid, rows.header, rows.header.row
    if row is None:
        rows.note_skipped(above, "above the table")
        rows.notes.add(
            f"There is no header: {rows.cite(header.start)} is data, and the columns are numbered."
        )
        return [""] * len(grid.columns)
    names = grid.row(row)
    previous = grid.columns[0][row - 1] if row else ""
    first_name = without_comment_mark(names[0], grid.separator, below_comments=previous.startswith("%"))
    if first_name != names[0] and names[0].startswith("%"):
        rows.notes.add(f"Took the comment in {rows.cite(row)} as the header.", revision=True)
    names[0] = first_name
    if not header_given and row and rows.width[row - 1] > 1:
        too_long = grid.fields is not None and grid.fields[row - 1] > grid.fields[row]
        joined = with_groups(names, grid.row(row - 1))
        if joined != names and not (too_long or REMARK.match(previous) or previous.startswith("% ")):
            rows.notes.add(f"Joined {rows.cite(np.array([row - 1, row]))} into the names.")
            names, above = joined, above[:-1]
    rows.note_skipped(above, "above the header")
    if (
        not header_given
        and np.isin(row_kinds(grid, np.array([row])), (Kind.NUMBER, Kind.DATE, Kind.LOGICAL)).any()
    ):
        rows.notes.add(f"Took {rows.cite(row)} as the header, though it holds values.")
    if header.units is not None and header.start == header.units + 1:
        rows.note_skipped(
            row + 1 + np.flatnonzero(rows.width[row + 1 : header.start]), "units or descriptions"
        )
    return names


def crop_body(body: Body, options: ReadOptions, name: str) -> Body:
    """The range of a file whose names are apart from its rows."""
    if options.header is not None:
        raise KnotlabError(f"{name} names its own columns, so it has no header row. Set none.")
    cell_range = options.cell_range
    titles = list(body.columns)[cell_range.left - 1 : cell_range.right]
    columns, headings = {t: body.columns[t] for t in titles}, {t: body.headings[t] for t in titles}
    body = replace(body, columns=columns, headings=headings).take(
        slice(cell_range.top - 1, cell_range.bottom)
    )
    if not titles or not len(body.lines):
        raise KnotlabError(f"{name} is empty in the range {options.range}. Choose another.")
    return body
