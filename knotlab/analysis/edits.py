"""Points moved or added by hand. They lie over the table as it was read, which never changes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.data.reading import Origin, Table

MOST_ROWS = 500  # of a table whose points can be edited, or drawn with their residuals
Cells = tuple[tuple[str, float], ...]  # a column, and its value


@dataclass(frozen=True)
class Edits:
    moved: tuple[tuple[int, Cells], ...] = ()  # by position in the table
    added: tuple[Cells, ...] = ()  # these rows follow the table's own
    in_copy: tuple[int, int] = (0, 0)  # how many were moved and added before the table was copied

    def __bool__(self) -> bool:
        return bool(self.moved or self.added)

    @property
    def counts(self) -> tuple[int, int]:
        return self.in_copy[0] + len(self.moved), self.in_copy[1] + len(self.added)

    @property
    def sentence(self) -> str:
        """What the page and every export declare. Empty if nothing was edited."""
        counted = zip(self.counts, ("moved", "added"), strict=True)
        parts = [f"{formats.count(count, 'point')} {verb}" for count, verb in counted if count]
        return f"Edited by hand: {formats.listing(parts)}." if parts else ""

    def with_cells(self, row: int, cells: dict[str, float], size: int) -> "Edits":
        """`size` is the number of rows in the edited table. That position is a new row."""
        first_added = size - len(self.added)
        rows = dict(self.moved) | dict(enumerate(self.added, first_added))
        rows[row] = tuple((dict(rows.get(row, ())) | cells).items())
        moved = tuple(pair for pair in sorted(rows.items()) if pair[0] < first_added)
        return replace(self, moved=moved, added=tuple(rows[j] for j in sorted(rows) if j >= first_added))

    def applied(self, table: Table) -> Table:
        """Edits of rows or columns that the table does not have are passed over."""
        size, extra = len(table.frame), len(self.added)
        rows = [*(pair for pair in self.moved if 0 <= pair[0] < size), *enumerate(self.added, size)]
        frame = table.frame.reset_index(drop=True)
        frame = frame.reindex(pd.RangeIndex(size + extra)) if extra else frame
        for name in {name for _, cells in rows for name, _ in cells}:
            if name in frame and frame[name].dtype.kind in "fiu":
                values = frame[name].to_numpy(float, copy=True, na_value=np.nan)
                for row, cells in rows:
                    values[row] = dict(cells).get(name, values[row])
                frame[name] = values
        new, origin = np.arange(extra), table.origin
        origin = origin and Origin(origin.size + extra, np.append(origin.positions, origin.size + new))
        lines = np.append(table.lines, table.lines.max(initial=0) + 1 + new)
        return replace(table, frame=frame, lines=lines, origin=origin)
