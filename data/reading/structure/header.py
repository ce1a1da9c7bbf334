"""Where a grid's table starts, and what its columns are called.

A column that mostly holds numbers or dates is a measure. The header is a full row with words over the
measures, above the first row of values.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..base.cells import Grid
from ..base.sizes import HEADER_SEARCH_ROWS
from ..base.vocabulary import REMARK, UNIT_LABEL
from ..values.kinds import Kind, row_kinds

_HEAD_CELLS = 20_000
_PREAMBLE = 10  # rows with values that can still be details above the table


@dataclass(frozen=True)
class Header:
    row: int | None  # of the grid; None if the table has no header
    units: int | None
    start: int  # the first row of data
    value_columns: np.ndarray  # a flag for each column


def find_header(grid: Grid, filled: np.ndarray, given: int | None) -> Header:
    """`filled` lists the rows that are not blank. `given` is the user's header row, or -1 for none."""
    if given is not None:
        filled = filled[filled >= given]
    head = _Head(grid, filled[: min(HEADER_SEARCH_ROWS, max(40, _HEAD_CELLS // len(grid.columns)))])
    if given == -1:
        return Header(None, None, int(filled[0]), head.value_columns)
    top, found = head.search() if given is None else (0, True)
    if not found:
        return Header(None, None, int(filled[top]), head.value_columns)
    below = top + 1 < len(head.rows) and (head.is_units(top + 1) or head.describes(top + 1))
    units = int(filled[top + 1]) if below else None
    return Header(int(filled[top]), units, (units or int(filled[top])) + 1, head.value_columns)


class _Head:
    """The first filled rows of a grid."""

    def __init__(self, grid: Grid, rows: np.ndarray) -> None:
        self.grid, self.rows = grid, rows
        self.kinds = row_kinds(grid, rows)
        word, value = self.kinds == Kind.WORD, self.kinds >= Kind.NUMBER
        self.width = (self.kinds != Kind.BLANK).sum(axis=1)
        data = value.any(axis=1) & (self.width >= min(2, self.width.max()))
        self.value_columns = value[data].sum(axis=0) > word[data].sum(axis=0)
        self.words = word[:, self.value_columns].sum(axis=1)
        self.values = value[:, self.value_columns].sum(axis=1)
        widths = np.sort(self.width[data] if data.any() else self.width)
        self.usual_width = widths[
            np.searchsorted(np.cumsum(widths), widths.sum() / 2)
        ]  # of the median cell's row
        self.wide = 2 * self.width > self.usual_width
        self.is_data = self.wide & (self.values > self.words)

    def cells(self, index: int) -> list[str]:
        return [cell for cell in self.grid.row(self.rows[index]) if cell]

    def is_remark(self, index: int) -> bool:
        first = self.cells(index)[0]
        return bool(REMARK.match(first)) and (self.width[index] < self.usual_width or first.endswith(":"))

    def is_units(self, index: int) -> bool:
        cells = self.cells(index)
        units = [cell for cell in cells if UNIT_LABEL.fullmatch(cell)]
        if not self.words[index]:
            return len(cells) > 1 and set(cells) == {"-"}
        named = any(unit not in "-–—1" for unit in units)
        return named and self.values[index] <= units.count("1") and 2 * len(units) >= len(cells)

    def describes(self, index: int) -> bool:
        """Different words over every measure."""
        return self.words[index] == self.value_columns.sum() > 1 and len(set(self.cells(index))) > 1

    def after_gap(self, index: int) -> bool:
        return index > 0 and self.rows[index] - self.rows[index - 1] > 1

    def search(self) -> tuple[int, bool]:
        """The table's first row, and whether it is a header."""
        if not self.is_data.any():
            return int(self.wide.argmax()), True
        unlabelled_first = (self.kinds[:, 0] == Kind.BLANK) & (self.width + 1 >= self.usual_width)
        labels = np.flatnonzero((self.wide | unlabelled_first) & (self.words >= np.maximum(self.values, 1)))
        start = self._below_preamble(labels)
        first = start + int(self.is_data[start:].argmax())
        above = [int(index) for index in labels if start <= index < first]
        if self._is_header_of_values(first, titled=bool(above)):
            return first, True
        if not above:
            while (
                first and self.values[first - 1] and not self.words[first - 1] and not self.after_gap(first)
            ):
                first -= 1
            return first, False
        names = [index for index in above if not (index - 1 in above and self.is_units(index))]
        return max(names, key=self._header_score), True

    def _below_preamble(self, labels: np.ndarray) -> int:
        """Details such as "Rate, 100" look like data. The table starts at the labels below them."""
        start, is_data = 0, np.flatnonzero(self.is_data)
        for index in labels[(labels > is_data[0]) & (labels < is_data[-1])]:
            before = is_data[is_data < index]
            if 2 * len(before) > len(is_data):
                break
            if self.values[index] or self.width[index] < self.usual_width:
                continue
            cells = self.cells(index)
            if self.cells(labels[0]) == cells and labels[0] < index:
                break
            narrow = self.width[before].max() < self.usual_width
            headed = labels[0] < is_data[0] and self.width[labels[0]] >= self.usual_width
            remarks = all(REMARK.match(self.cells(row)[0]) for row in before)
            apart = self.after_gap(index) and len(before) <= (2 if headed else _PREAMBLE)
            if remarks or (narrow and not headed) or (apart and len(set(cells)) == len(cells)):
                start = int(index)
        return start

    def _header_score(self, index: int) -> tuple[int, ...]:
        """Of two equal rows the lower is the header, unless it may be data or describe the upper."""
        cells = self.cells(index)
        comment = cells[0].startswith(("#", "//")) and self.width[index] != self.usual_width
        lower = self.value_columns.sum() > 1 or self.after_gap(index)
        joined = index + 1 < len(self.rows) and not self.after_gap(index + 1) and not self.values[index + 1]
        names_over_details = joined and len(set(cells)) == len(cells) > 2
        return (
            not (comment or self.is_remark(index)),
            self.words[index] + self.values[index],
            self.words[index],
            min(self.width[index], self.usual_width),
            len(set(cells)) > 1,
            not REMARK.match(cells[0]),
            sum(map(len, cells)) < 30 * len(cells),
            names_over_details,
            index if lower and not names_over_details else -index,
        )

    def _is_header_of_values(self, index: int, titled: bool) -> bool:
        """Names such as "Country, 2019, 2020" or "Sample, 400, 410"."""
        if index + 1 == len(self.rows) or (titled and self.width[:index].max() >= self.width[index]):
            return False
        here, below = self.kinds[index, self.value_columns], self.kinds[index + 1, self.value_columns]
        if ((here == Kind.DATE) & (below == Kind.NUMBER)).any() or (self.words[index] and not titled):
            return True
        years, next_years = (
            [int(cell) for cell in self.cells(row) if re.fullmatch(r"(18|19|20)\d\d", cell)]
            for row in (index, index + 1)
        )
        ordered = years in (sorted(set(years)), sorted(set(years), reverse=True))
        return len(years) == self.values[index] >= 2 and ordered and 2 * len(next_years) < len(years)


def _latest(group: str, cell: str) -> str:
    return cell or group


def with_groups(names: list[str], above: list[str]) -> list[str]:
    """Complete blank and repeated names from the row of group names above them."""
    counts = Counter(names)
    groups = list(accumulate(above, _latest))
    return [
        f"{group} {name}".strip() if name and counts[name] > 1 else name or own
        for name, own, group in zip(names, above, groups, strict=True)
    ]
