"""From a grid to a table's names and data rows, with a note for each row left out."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError

from ..base.cells import Body, Cells, Grid, Heading, as_slice, to_mask
from ..base.names import name_columns
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.vocabulary import REMARK, SUMMARY
from ..base.wording import cite_rows, quoted
from ..values.kinds import Kind, row_kinds
from .header import Header, find_header, with_groups

ROW_NAMES = "row name"
_TAIL = 50  # rows searched for footnotes
_RULE = re.compile(r"(?=.*[-=_]{3})[-=_:+, ]*")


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
    header = find_header(grid, filled, -1 if options.header == 0 else given)
    header = replace(header, start=max(header.start, cell_range.top - grid.top))
    layout = _Layout(grid, header, width, notes)
    names = layout.names(filled, grouped=given is None)
    layout.skip_non_data(to_the_end=cell_range.bottom is not None)
    row_names = layout.has_row_names() and cell_range.left == 1 and cell_range.right is None
    if row_names:
        names = [ROW_NAMES, *names[:-1]]
        notes.add(f"The header has no name for the first field, so that column is {quoted(ROW_NAMES)}.")
    elif cell_range.right is None:
        layout.skip_misaligned(name)
    kept = np.flatnonzero(layout.keep)
    if not len(kept):
        raise KnotlabError(
            f"{name} has no data rows below its header, {quoted(grid.quote(header.row or 0))}. "
            "Check that it was saved in full, or choose another header row."
        )
    chosen = as_slice(kept)
    cells = {place: column.take(chosen) for place, column in enumerate(grid.columns)}
    cells = {place: column for place, column in cells.items() if names[place] or not column.empty}
    headings = name_columns([Heading(place + grid.left, names[place]) for place in cells], notes)
    columns: dict[str, Cells | pa.Array] = dict(zip(headings, cells.values(), strict=True))
    if row_names and (first := next(iter(columns))) not in dict(options.types):
        columns[first] = cells[0].text
    return Body(columns, headings, kept + grid.top, grid.top + (header.row or 0), grid.separator)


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


class _Layout:
    def __init__(self, grid: Grid, header: Header, width: np.ndarray, notes: Notes) -> None:
        self.grid, self.header, self.width, self.notes = grid, header, width, notes
        self.keep = width > 0
        self.keep[: header.start] = False

    def note(self, where: np.ndarray, why: str) -> None:
        if len(where):
            example = quoted(self.grid.quote(where[0])) + " and so on" * (len(where) > 1)
            self.notes.add(f"Skipped {cite_rows(where + self.grid.top)}, {why}: {example}.")

    def skip(self, where: np.ndarray, why: str) -> None:
        self.note(where[self.keep[where]], why)
        self.keep[where] = False

    def names(self, filled: np.ndarray, grouped: bool) -> list[str]:
        grid, row = self.grid, self.header.row
        above = filled[: np.searchsorted(filled, self.header.start if row is None else row)]
        if row is None:
            self.note(above, "above the table")
            first = cite_rows(self.header.start + grid.top)
            self.notes.add(f"There is no header: {first} is data, and the columns are numbered.")
            return [""] * len(grid.columns)
        names = grid.row(row)
        if grid.separator and re.match(r"# ?[^\W\d]" if grid.separator == " " else r"# (?!of )\w", names[0]):
            names[0] = names[0][1:].strip()  # a header written as a comment
        remark = row > 0 and (REMARK.match(grid.columns[0][row - 1]) or self._overflows(row - 1, row))
        if grouped and row and self.width[row - 1] > 1 and not remark:
            joined = with_groups(names, grid.row(row - 1))
            if joined != names:
                self.notes.add(f"Joined {cite_rows(np.array([row - 1, row]) + grid.top)} into the names.")
                names, above = joined, above[:-1]
        self.note(above, "above the header")
        if grouped and (row_kinds(grid, np.array([row])) >= Kind.NUMBER).any():
            self.notes.add(f"Took {cite_rows(row + grid.top)} as the header, though it holds values.")
        if self.header.units is not None and self.header.start == self.header.units + 1:
            self.note(np.array([self.header.units]), "units or descriptions")
        return names

    def _overflows(self, row: int, header: int) -> bool:
        return self.grid.fields is not None and bool(self.grid.fields[row] > self.grid.fields[header])

    def skip_non_data(self, to_the_end: bool) -> None:
        """Leave out blank rows, and rows with words where the table has values."""
        grid, value_columns = self.grid, self.header.value_columns
        if value_columns.any() and len(odd := self._unusual_rows()):
            kinds = row_kinds(grid, odd)
            word = kinds == Kind.WORD
            words = word[:, value_columns].sum(axis=1)
            valueless = (kinds[:, value_columns] >= Kind.NUMBER).sum(axis=1) == 0
            lead = (kinds != Kind.BLANK).argmax(axis=1)
            worded = word[np.arange(len(odd)), lead]
            misplaced = worded & value_columns[lead]  # the row opens with a word in a column of values
            self._skip_repeats(odd[valueless & (words > 0)])
            if not to_the_end:
                self._skip_next_table(odd[valueless & (words > 0) & (self.width[odd] > 1)])
            self.skip(self._summaries(odd, word), "a total or other summary")
            lone = valueless & (self.width[odd] == 1) & worded & (self.width.max() > 1)
            comments = to_mask(pc.match_substring_regex(grid.columns[0].text.take(odd), "^(# |//|```)"))
            self.skip(odd[(lone & misplaced) | (comments & valueless)], "text with no values")
            self.skip(np.array([r for r in odd[:2] if _RULE.fullmatch(grid.quote(r))], int), "a ruled line")
            if not to_the_end:
                self._skip_footnotes(odd, worded, valueless, misplaced)
        blank = np.flatnonzero(self.width[self.header.start : self._end()] == 0) + self.header.start
        if len(blank) and self.keep.any():
            self.notes.add(f"Skipped blank {cite_rows(blank + grid.top)}.")

    def _end(self) -> int:
        return len(self.keep) - (0 if self.keep[-1] else int(self.keep[::-1].argmax()))

    def _unusual_rows(self) -> np.ndarray:
        """The last rows, lone cells, and rows whose first measure does not start as a number."""
        unusual = (self.width == 1) & (self.width.max() > 1)
        probe = self.grid.columns[self.header.value_columns.argmax()]
        unusual |= ((first := probe.first_bytes) > ord("9")) | (first == ord("#")) | ~probe.filled
        unusual[self.header.start : self.header.start + 2] = True
        unusual[max(self._end() - _TAIL, 0) :] = True
        return np.flatnonzero(unusual & self.keep)

    def _skip_repeats(self, worded: np.ndarray) -> None:
        for row in (self.header.row, self.header.units):
            if row is not None and len(same := worded):
                for column in self.grid.columns:
                    same = same[to_mask(pc.equal(column.text.take(same).fill_null(""), column[row]))]
                self.skip(same, "the header again")

    def _skip_next_table(self, labels: np.ndarray) -> None:
        """Another header, below a blank row and perhaps a title, ends the table."""
        labels = labels[self.keep[labels] & (labels > self.header.start + 1)]
        titled = (self.width[labels - 1] == 1) & (self.width[labels - 2] == 0)
        names = set() if self.header.row is None else set(self.grid.row(self.header.row)) - {""}
        for row in labels[(self.width[labels - 1] == 0) | titled][:_TAIL]:
            cells = self.grid.row(row)
            over = {cells[place] for place in np.flatnonzero(self.header.value_columns)} - {""}
            if (len(over) > 1 or names & set(cells)) and self.keep[row + 1 :].any():
                self.skip(np.arange(row - 1, len(self.keep)), "another table, which a range can select")
                return

    def _summaries(self, odd: np.ndarray, word: np.ndarray) -> np.ndarray:
        """Rows with a label such as "Total" in the first column of values."""
        place = self.header.value_columns.argmax()
        worded = odd[word[:, place]]
        return worded[to_mask(pc.match_substring_regex(self.grid.columns[place].text.take(worded), SUMMARY))]

    def _skip_footnotes(
        self, odd: np.ndarray, worded: np.ndarray, valueless: np.ndarray, misplaced: np.ndarray
    ) -> None:
        """The last rows, while they open with a word. Next to the data, they must also read as remarks."""
        start = len(self.keep)
        for index in range(len(odd) - 1, max(len(odd) - _TAIL, 0), -1):
            row = odd[index]
            if not self.keep[row]:
                continue
            first = next(filter(None, self.grid.row(row)))
            narrow = 2 * self.width[row] <= self.width.max()
            remark = first.endswith(":") or bool(REMARK.match(first) and (narrow or valueless[index]))
            if not worded[index] or not (remark or valueless[index] or misplaced[index]):
                break
            prose = valueless[index] and narrow and first.count(" ") >= 3
            if remark or prose or not self.keep[row - 1]:
                start = row
        if self.keep[:start].any():
            self.skip(np.arange(start, len(self.keep)), "below the table")

    def has_row_names(self) -> bool:
        """R's write.table gives each row one field more than the header, and the first is unique."""
        fields, row = self.grid.fields, self.header.row
        if fields is None or row is None or not self.keep.any() or fields[row] >= len(self.grid.columns):
            return False
        last = self.grid.columns[fields[row]]
        if (fields[self.keep] != fields[row] + 1).any() or not last.filled[self.keep].any():
            return False
        labels = self.grid.columns[0].text.take(np.flatnonzero(self.keep)[:10_000])
        return len(labels.unique()) == len(labels) and not labels.null_count

    def skip_misaligned(self, name: str) -> None:
        """A row with more fields than the header has its values under the wrong names."""
        grid, fields = self.grid, self.grid.fields
        if fields is None or not self.keep.any():
            return
        usual = np.bincount(fields[self.keep]).argmax()
        expected = usual if self.header.row is None else fields[self.header.row]
        overflows = fields > len(grid.columns)
        for column in grid.columns[expected:]:
            overflows |= column.filled
        short = self.keep & (fields < min(expected, usual))
        wrong = np.flatnonzero(self.keep & (overflows | (short & (grid.separator == " "))))
        if len(wrong) > max(1, 0.01 * self.keep.sum()):
            raise KnotlabError(
                f"{name} has {expected} columns, but another number of fields in "
                f"{cite_rows(wrong + grid.top)}: {quoted(grid.quote(wrong[0]))}. "
                "Put quotes around cells that hold the separator, "
                "or set the separator, the header row or the range."
            )
        self.skip(wrong, f"not {expected} fields")
        if len(where := np.flatnonzero(self.keep & (fields < expected))):
            self.notes.add(f"Read the absent last cells of {cite_rows(where + grid.top)} as missing.")
