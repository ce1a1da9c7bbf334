"""Rows of a text file that have more or fewer fields than its header."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError

from ..base.cells import TEXT, Cells, to_mask
from ..base.wording import quoted
from ..values.kinds import Kind, row_kinds
from .rows import Rows


def has_row_names(rows: Rows) -> bool:
    """R's write.table gives each row one field more than the header, and the first is unique."""
    grid, fields, header = rows.grid, rows.grid.fields, rows.header.row
    if fields is None or header is None or not rows.keep.any() or fields[header] >= len(grid.columns):
        return False
    last = grid.columns[fields[header]]
    if (fields[rows.keep] != fields[header] + 1).any() or not last.filled[rows.keep].any():
        return False
    labels = grid.columns[0].text.take(np.flatnonzero(rows.keep)[:10_000])
    return len(labels.unique()) == len(labels) and not labels.null_count


def check_field_counts(rows: Rows, name: str) -> None:
    """Leave out a row whose values may be under the wrong names, or refuse the file if there are several."""
    grid, fields = rows.grid, rows.grid.fields
    if fields is None or not rows.keep.any():
        return
    usual = np.bincount(fields[rows.keep]).argmax()
    expected = int(usual if rows.header.row is None else fields[rows.header.row])
    too_long = np.zeros(len(grid), bool)
    for column in grid.columns[expected:]:
        too_long |= column.filled
    remarked = _with_trailing_remarks(rows, np.flatnonzero(too_long & rows.keep), expected)
    too_long[remarked] = False
    # Between blanks, a short row does not show which of its cells is absent.
    too_short = (fields < min(expected, usual)) & (grid.separator == " ")
    wrong = np.flatnonzero(rows.keep & (too_long | too_short))
    if len(wrong) > max(1, 0.01 * rows.keep.sum()):
        raise KnotlabError(
            f"{name} has {expected} columns, but another number of fields in {rows.cite(wrong)}: "
            f"{quoted(grid.quote(wrong[0]))}. Put quotes around cells that hold the separator, "
            "or set the separator, the header row or the range."
        )
    rows.skip(wrong, f"not {expected} fields")
    if len(short := np.flatnonzero(rows.keep & (fields < expected))):
        rows.notes.add(f"Read the absent last cells of {rows.cite(short)} as missing.")
    if len(remarked):
        _gather_remarks(rows, remarked, expected)


def _with_trailing_remarks(rows: Rows, long: np.ndarray, expected: int) -> np.ndarray:
    """The long rows whose values are all in place, up to a last column of values, with words after it."""
    value_columns = rows.header.value_columns[:expected]
    if not len(long) or not value_columns[-1]:
        return long[:0]
    kinds = row_kinds(rows.grid, long)
    in_place = (kinds[:, :expected][:, value_columns] != Kind.WORD).all(axis=1)
    marks = to_mask(pc.match_substring_regex(rows.grid.columns[expected].text.take(long), "^[#*]+$"))
    return long[in_place & ((kinds[:, expected] == Kind.WORD) | marks)]


def _gather_remarks(rows: Rows, remarked: np.ndarray, expected: int) -> None:
    """Make one column of the fields past the header's."""
    grid = rows.grid
    joint = " " if grid.separator == " " else f"{grid.separator} "
    fields = zip(*(column.text.take(remarked).to_pylist() for column in grid.columns[expected:]), strict=True)
    remarks = np.full(len(grid), None, object)
    remarks[remarked] = [joint.join(filter(None, row)) for row in fields]
    rows.grid = replace(grid, columns=[*grid.columns[:expected], Cells(pa.array(remarks, TEXT))])
    rows.notes.add(
        f"Read the remarks that end {rows.cite(remarked)}, such as {quoted(remarks[remarked[0]])}, "
        "as a column of their own.",
        revision=True,
    )
    rows.notes.revise_lines(remarked + grid.top)
