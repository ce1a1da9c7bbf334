"""Where a grid's table starts, and what its columns are called.

A value column is one that mostly holds numbers or dates. The header is a full row with words over the
value columns, above the first row of values.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..base.cells import Grid
from ..base.names import filled_rightwards
from ..base.sizes import HEADER_SEARCH_ROWS
from ..base.vocabulary import REMARK, THOUSANDS, UNIT_LABEL, UNIT_PHRASE
from ..values.kinds import Kind, row_kinds

_SEARCHED_CELLS = 20_000  # which shortens the search in a wide table
_PREAMBLE = 10  # rows with values that can still be details above the table


@dataclass(frozen=True)
class Header:
    row: int | None  # of the grid; None if the table has no header
    units: int | None
    start: int  # the first row of data
    value_columns: np.ndarray  # a flag for each column


class HeaderSearch:
    """The first filled rows of a grid. An `index` counts these rows."""

    def __init__(
        self, grid: Grid, filled: np.ndarray, given: int | None, kinds: np.ndarray | None = None
    ) -> None:
        """`given` is the user's header row, or -1 for none. `kinds` are the rows' own, if known already."""
        if given is not None:
            filled = filled[filled >= given]
        self.grid, self.candidates, self.given = grid, filled, given
        self.rows = filled[: min(HEADER_SEARCH_ROWS, max(40, _SEARCHED_CELLS // len(grid.columns)))]
        self.cell_kinds = row_kinds(grid, self.rows) if kinds is None else kinds
        self.width = (self.cell_kinds != Kind.BLANK).sum(axis=1)
        self.kinds = self.reinterpreted_kinds()
        word, value = self.kinds == Kind.WORD, self.kinds >= Kind.NUMBER
        has_values = value.any(axis=1) & (self.width >= min(2, self.width.max()))
        self.value_columns = value[has_values].sum(axis=0) > word[has_values].sum(axis=0)
        # How many words, and how many values, each row has in the value columns.
        self.words = word[:, self.value_columns].sum(axis=1)
        self.values = value[:, self.value_columns].sum(axis=1)
        # The width of the row that holds the median cell, which many short rows cannot pull down.
        widths = np.sort(self.width[has_values] if has_values.any() else self.width)
        self.usual_width = widths[np.searchsorted(np.cumsum(widths), widths.sum() / 2)]
        self.wide = 2 * self.width > self.usual_width
        self.is_data = self.wide & (self.values > self.words)

    def header(self) -> Header:
        if self.given == -1:
            return Header(None, None, int(self.rows[0]), self.value_columns)
        top, found = self._search() if self.given is None else (0, True)
        if not found:
            return Header(None, None, int(self.rows[top]), self.value_columns)
        has_units = top + 1 < len(self.rows) and (self.is_units(top + 1) or self.describes(top + 1))
        units = int(self.rows[top + 1]) if has_units else None
        return Header(int(self.rows[top]), units, (units or int(self.rows[top])) + 1, self.value_columns)

    def reinterpreted_kinds(self) -> np.ndarray:
        """Near the top, "$000" is a unit, and "5 d" in the first full row is a name and no flagged number."""
        kinds = self.cell_kinds.copy()
        top = kinds[: int((self.width >= np.median(self.width)).argmax()) + 1]
        top[top == Kind.FLAGGED] = Kind.WORD
        for index in np.flatnonzero((kinds == Kind.NUMBER).any(axis=1))[:_PREAMBLE]:
            numbers = kinds[index] == Kind.NUMBER
            columns = (self.grid.columns[place] for place in np.flatnonzero(numbers))
            row, below = self.rows[index], self.rows[min(index + 1, len(self.rows) - 1)]
            # 000 above 001 is an identifier.
            if all(THOUSANDS.fullmatch(cells[row]) and cells[below][:2] != "00" for cells in columns):
                kinds[index][numbers] = Kind.WORD
        return kinds

    def is_unit(self, cell: str) -> bool:
        return bool(UNIT_LABEL.fullmatch(cell) or UNIT_PHRASE.fullmatch(cell))

    def cells(self, index: int) -> list[str]:
        return [cell for cell in self.grid.row(self.rows[index]) if cell]

    def is_remark(self, index: int) -> bool:
        first = self.cells(index)[0]
        return bool(REMARK.match(first)) and (self.width[index] < self.usual_width or first.endswith(":"))

    def is_units(self, index: int) -> bool:
        cells = self.cells(index)
        units = [cell for cell in cells if self.is_unit(cell)]
        if not self.words[index]:
            return len(cells) > 1 and set(cells) == {"-"}
        named = any(unit not in "-–—1" for unit in units)
        return named and self.values[index] <= units.count("1") and 2 * len(units) >= len(cells)

    def describes(self, index: int) -> bool:
        """Different words over every value column."""
        return self.words[index] == self.value_columns.sum() > 1 and len(set(self.cells(index))) > 1

    def after_gap(self, index: int) -> bool:
        return index > 0 and self.rows[index] - self.rows[index - 1] > 1

    def _search(self) -> tuple[int, bool]:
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
            if first and not self.after_gap(first) and self.is_sparse_header(first - 1):
                return first - 1, True
            return first, False
        names = [index for index in above if not (index - 1 in above and self.is_units(index))]
        return max(names, key=self._header_score), True

    def is_sparse_header(self, index: int) -> bool:
        """Names that each stand over several columns, such as "dose,control,,,treated,,"."""
        fields = self.grid.fields
        if fields is not None and fields[self.rows[index]] < fields[self.rows[index + 1]]:
            return False
        return self.width[index] > 1 and not self.values[index] and not self.is_remark(index)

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
        """What speaks for a row as the header, the weightiest first.

        Of two equal rows the lower wins, unless it may be data or describe the upper.
        """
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
            not (REMARK.match(cells[0]) or re.match(r"%\s", cells[0])),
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
        are_years = len(years) >= 2 and self.are_all_years(len(years), self.values[index])
        return are_years and ordered and 2 * len(next_years) < len(years)

    def are_all_years(self, years: int, values: int) -> bool:
        """A year may also head a column that is mostly withheld, and so is no value column."""
        return years >= values


def with_groups(names: list[str], above: list[str]) -> list[str]:
    """Complete blank and repeated names from the row of group names above them."""
    counts = Counter(names)
    groups = filled_rightwards(above)
    return [
        f"{group} {name}".strip() if name and counts[name] > 1 else name or own
        for name, own, group in zip(names, above, groups, strict=True)
    ]
