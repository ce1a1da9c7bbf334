"""Lines that start with # or %. So may a column's name, a label or a spreadsheet's error cell."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ..base.cells import Grid, to_mask
from ..base.vocabulary import PROSE
from ..values.kinds import Kind, kinds


@dataclass(frozen=True)
class Comments:
    rows: np.ndarray  # of the grid: all that start with a comment mark
    spaced: np.ndarray  # for each of them, whether a blank follows the mark
    fits_table: np.ndarray  # and whether it has the fields of a row of the table, as a header would


def find_comments(grid: Grid, width: np.ndarray) -> Comments:
    """`width` counts each row's filled cells."""
    first = grid.columns[0]
    marked = np.logical_or.reduce([first.first_bytes == mark for mark in b"#%/`"])
    rows = np.flatnonzero(marked & first.filled)
    rows = rows[to_mask(pc.match_substring_regex(first.text.take(rows), "^([#%]|//|```)"))]
    if not len(rows) or len(rows) == np.count_nonzero(width):
        return Comments(rows[:0], np.empty(0, bool), np.empty(0, bool))
    cells = first.take(rows)
    spaced = to_mask(pc.match_substring_regex(cells.text, "^([#%]+[ \t\xa0]|//|```)"))
    unmarked = np.delete(np.arange(len(width)), rows)
    unmarked = unmarked[width[unmarked] > 0]
    fits = ~spaced | (2 * width[rows] > _usual(width[unmarked]))
    if grid.fields is not None:
        fits &= grid.fields[rows] == _usual(grid.fields[unmarked])
    if grid.separator == " ":  # any sentence may happen to have a word for each column
        above = np.flatnonzero(rows < unmarked[0])
        texts = {index: " ".join(grid.row(rows[index])) for index in above}
        worded = [index for index, text in texts.items() if re.search(r"[^\W\d_]", text)]
        for index in above:
            fits[index] &= index in worded[-2:] and not PROSE.search(texts[index])
    is_cell = fits & ~spaced & np.isin(kinds(cells), (Kind.MISSING, Kind.NUMBER))  # as #N/A and %50
    return Comments(rows[~is_cell], spaced[~is_cell], fits[~is_cell])


def _usual(sizes: np.ndarray) -> int:
    """The size of row that holds the most cells."""
    return int(np.bincount(sizes, weights=sizes).argmax())


def without_comment_mark(name: str, separator: str | None, below_comments: bool) -> str:
    """The first name of a header that was written as a comment. "# of cases" and "% cover" are names."""
    if not separator:
        return name
    if re.match(r"#\s?[^\W\d]|%\s" if separator == " " else r"# (?!of )\w", name):
        return name[1:].strip()
    return name[1:].strip() if below_comments and re.match(r"% (?!of )\w", name) else name
