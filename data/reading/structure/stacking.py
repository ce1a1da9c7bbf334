"""From a wide table, with years or replicates across its columns, to a long one."""

from collections import Counter
from itertools import groupby

import numpy as np
import pyarrow as pa

from knotlab.errors import KnotlabError

from ..base.cells import TEXT, Body, Cells, Heading, RawColumn, is_numeric
from ..base.names import filled_rightwards, name_columns
from ..base.notes import Notes
from ..base.options import CellRange, column_letters
from ..base.sizes import check_table_size
from ..base.vocabulary import MONTHS, REPLICATE, YEAR_HEADING
from ..base.wording import quoted, quoted_list
from ..values.kinds import Kind, kinds

NAME, VALUE = "name", "value"


class Stack:
    """Each row of the file becomes a row for each stacked column, with its heading and its cell.

    The stacked cells are typed as one column, so that they share a decimal mark and a unit.
    """

    def __init__(self, body: Body, letters: str, name: str, notes: Notes) -> None:
        span = CellRange.parse(letters)
        self.body = body
        self.stacked = [
            title
            for title, heading in body.headings.items()
            if span.left <= heading.number <= (span.right or heading.number)
        ]
        if len(self.stacked) < 2:
            raise KnotlabError(
                f"{name} has its table in columns {_letters(list(body.headings.values()))}, so {letters} "
                "does not hold two of them to stack. Choose other columns."
            )
        others = [title for title in body.columns if title not in self.stacked]
        check_table_size(name, len(body.lines) * len(self.stacked), len(others) + 2)
        notes.add(f"Stacked the columns {quoted_list(self.stacked)} into {quoted(NAME)} and {quoted(VALUE)}.")
        names = name_columns([Heading(0, title) for title in (NAME, VALUE, *others)], notes)
        self.others = dict(zip(list(names)[2:], others, strict=True))  # the new name, and the old

    def raw_columns(self) -> list[RawColumn]:
        body, count = self.body, len(self.stacked)
        covering = _covering_headings(body)
        headings = Cells.from_text(pa.array([covering[title] or title for title in self.stacked], TEXT))
        values = _interleaved([body.columns[title] for title in self.stacked])
        return [
            *(RawColumn(new, body.columns[old], body.lines) for new, old in self.others.items()),
            RawColumn(NAME, headings, np.full(count, body.header_line)),
            RawColumn(VALUE, values, np.repeat(body.lines, count)),
        ]

    def unstacked(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """The typed columns with one row for each row of the file."""
        values, count = columns[VALUE], len(self.stacked)
        parts = {
            f"{VALUE}\t{place}": values.take(np.arange(place, len(values), count)) for place in range(count)
        }
        return {title: columns[title] for title in self.others} | parts

    def long_table(
        self, columns: dict[str, pa.Array], kept: np.ndarray
    ) -> tuple[dict[str, pa.Array], np.ndarray]:
        """The stacked table of the `kept` rows, and the file's row number of each of its rows."""
        count = len(self.stacked)
        rows, places = np.repeat(kept, count), np.tile(np.arange(count), len(kept))
        long = {title: columns[title].take(rows) for title in self.others}
        long |= {NAME: columns[NAME].take(places), VALUE: columns[VALUE].take(rows * count + places)}
        return long, self.body.lines[rows]


def _interleaved(columns: list[Cells | pa.Array]) -> Cells | pa.Array:
    """The cells of several columns, row by row."""
    order = np.arange(len(columns) * len(columns[0])).reshape(len(columns), -1).T.ravel()
    arrays = [column for column in columns if not isinstance(column, Cells)]
    if len(arrays) == len(columns) and len({array.type for array in arrays}) == 1:
        return pa.concat_arrays(arrays).take(order)
    cells = [
        c if isinstance(c, Cells) else Cells(c.cast(TEXT), np.full(len(c), is_numeric(c))) for c in columns
    ]
    text = pa.concat_arrays([column.text for column in cells])
    if all(column.native is None for column in cells):
        return Cells(text).take(order)
    native = [np.zeros(len(c), bool) if c.native is None else c.native for c in cells]
    return Cells(text, np.concatenate(native)).take(order)


def _covering_headings(body: Body) -> dict[str, str]:
    texts = filled_rightwards(heading.text for heading in body.headings.values())
    return dict(zip(body.headings, texts, strict=True))


def _letters(headings: list[Heading]) -> str:
    return f"{column_letters(headings[0].number)}:{column_letters(headings[-1].number)}"


def find_stackable(columns: dict[str, pa.Array], body: Body, notes: Notes) -> str | None:
    """The longest run of numeric columns whose headings are all times, or all replicates."""
    if body.verbatim:  # a stored copy may lack columns, and its analysis is settled
        return None
    covering = _covering_headings(body)
    copies = Counter(covering.values())
    heading_kinds = dict(zip(covering, kinds(Cells(pa.array(covering.values(), TEXT))), strict=True))

    def across(title: str) -> str:
        text = covering[title]
        if not text or not is_numeric(columns[title]):
            return ""
        if YEAR_HEADING.fullmatch(text) or heading_kinds[title] == Kind.DATE or text.lower() in MONTHS:
            return "years or dates"
        return "replicates" if copies[text] > 1 or REPLICATE.fullmatch(text) else ""

    runs = [(what, list(titles)) for what, titles in groupby(columns, across) if what]
    what, titles = max(runs, key=lambda run: len(run[1]), default=("", []))
    if len(titles) < 2:
        return None
    letters = _letters([body.headings[title] for title in titles])
    notes.add(
        f"Columns {letters} look like {what} side by side. To fit them together, stack {letters} "
        f"into {quoted(NAME)} and {quoted(VALUE)}."
    )
    return letters
