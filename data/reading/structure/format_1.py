"""Where the reader of format 1 started a table, which stored exclusions count from."""

import numpy as np

from ..base.notes import Notes
from ..base.vocabulary import UNIT_LABEL
from ..base.wording import cite_rows
from ..values.kinds import Kind
from .header import Header, HeaderSearch


class _Format1Search(HeaderSearch):
    def reinterpreted_kinds(self) -> np.ndarray:
        return np.where(self.cell_kinds == Kind.FLAGGED, Kind.WORD, self.cell_kinds)

    def is_unit(self, cell: str) -> bool:
        return bool(UNIT_LABEL.fullmatch(cell))

    def are_all_years(self, years: int, values: int) -> bool:
        return years == values

    def is_sparse_header(self, index: int) -> bool:
        return False


def note_moved_start(search: HeaderSearch, header: Header, filled: np.ndarray, notes: Notes) -> None:
    """`filled` lists the rows that are not blank, with the comments that `search` was spared."""
    same_rows = np.array_equal(filled[: len(search.rows) + 1], search.candidates[: len(search.rows) + 1])
    known = search.cell_kinds if same_rows else None
    earlier_search = _Format1Search(search.grid, filled, search.given, known)
    earlier = earlier_search.header()
    low, high = sorted((earlier.start, header.start))
    lone_words = earlier_search.rows[(earlier_search.width == 1) & (earlier_search.words == 1)]  # never data
    moved = np.setdiff1d(search.rows[(search.rows >= low) & (search.rows < high)], lone_words)
    if earlier.row == header.row and not len(moved):
        return
    top = search.grid.top
    names = "no header" if header.row is None else f"its header in {cite_rows(header.row + top)}"
    notes.revisions.append(f"The table has {names}, and its data start in {cite_rows(header.start + top)}.")
    notes.revise_lines(moved + top)
