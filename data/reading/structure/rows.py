"""The rows of a grid that are still taken for data, with a note for each that is left out."""

import numpy as np

from ..base.cells import Grid
from ..base.notes import Notes
from ..base.wording import cite_rows, quoted
from .header import Header

MOST_QUOTED = 1000


class Rows:
    def __init__(self, grid: Grid, header: Header, width: np.ndarray, notes: Notes) -> None:
        """`width` counts each row's filled cells."""
        self.grid, self.header, self.width, self.notes = grid, header, width, notes
        self.keep = width > 0
        self.keep[: header.start] = False

    @property
    def end(self) -> int:
        """One past the last row that is kept."""
        return len(self.keep) - (0 if self.keep[-1] else int(self.keep[::-1].argmax()))

    def cite(self, where: np.ndarray | int) -> str:
        return cite_rows(where + self.grid.top)

    def note_skipped(self, where: np.ndarray, why: str, revision: bool = False) -> None:
        if len(where):
            more = " and so on" if len(where) > 1 else ""
            example = quoted(self.grid.quote(where[0]))
            self.notes.add(f"Skipped {self.cite(where)}, {why}: {example}{more}.", revision)

    def skip(self, where: np.ndarray, why: str, revision: bool = False) -> None:
        where = where[self.keep[where]]
        self.note_skipped(where, why, revision)
        for row in where[:MOST_QUOTED].tolist():
            self.notes.skipped[row + self.grid.top] = f"{why}: {quoted(self.grid.quote(row))}"
        self.notes.skipped |= dict.fromkeys((where[MOST_QUOTED:] + self.grid.top).tolist(), why)
        if revision:
            self.notes.revise_lines(where + self.grid.top)
        self.keep[where] = False
