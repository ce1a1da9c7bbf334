"""A column while it is being typed, and the notes that cite its cells."""

from dataclasses import dataclass, field

import numpy as np

from ..base.cells import Cells
from ..base.notes import Notes
from ..base.wording import cite_rows, quoted, quoted_list
from .conventions import Conventions

STRAY_SHARE = 0.2  # of cells that do not fit a type, beyond which the column is text


def are_few(strays: int, values: int) -> bool:
    """Whether so many cells of another kind are slips in a column of values."""
    return values > strays and strays <= max(2, STRAY_SHARE * (strays + values))


@dataclass
class Column:
    name: str
    requested: str | None  # the type that the user set
    lines: np.ndarray
    conventions: Conventions
    typed_by_file: bool
    notes: Notes = field(default_factory=Notes)
    levels: list[str] | None = None  # every label, once the column is read as text with few of them

    def note(self, text: str, revision: bool = False) -> None:
        self.notes.add(f"Column {quoted(self.name)}: {text}", revision)

    def note_missing(self, cells: Cells, where: np.ndarray, why: str = "", revision: bool = False) -> None:
        if len(where):
            spellings = quoted_list(cells.text.take(where[:1000]).unique().to_pylist())
            self.note(f"read {spellings} as missing in {cite_rows(self.lines[where])}{why}.", revision)

    def cite(self, cells: Cells, row: int) -> str:
        return f"{quoted(cells[row])} in {cite_rows(self.lines[row])}"
