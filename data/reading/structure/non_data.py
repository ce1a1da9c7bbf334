"""Rows below the header that are not data: comments, repeated headers, labelled totals and footnotes."""

import re

import numpy as np
import pyarrow.compute as pc

from ..base.cells import to_mask
from ..base.vocabulary import REMARK, SUMMARY
from ..values.kinds import Kind, row_kinds
from .comments import Comments
from .rows import Rows

_TAIL = 50  # rows searched for footnotes
_RULED_LINE = re.compile(r"(?=.*[-=_]{3})[-=_:+, ]*")


def skip_non_data(rows: Rows, comments: Comments, to_the_end: bool) -> None:
    """`to_the_end` says that the user chose the last row, so no footnote or second table is looked for."""
    if rows.header.value_columns.any():
        suspects = _Suspects(rows, comments)
        suspects.skip_repeated_headers()
        if not to_the_end:
            suspects.skip_next_table()
        suspects.skip_summaries()
        suspects.skip_text()
        if not to_the_end:
            suspects.skip_footnotes()
        suspects.skip_comments()
    blank = np.flatnonzero(rows.width[rows.header.start : rows.end] == 0) + rows.header.start
    if len(blank) and rows.keep.any():
        rows.notes.add(f"Skipped blank {rows.cite(blank)}.")


class _Suspects:
    """The few rows that are looked at closely.

    They are the first and last rows, comments, lone cells, and those whose first value is not a number.
    """

    def __init__(self, rows: Rows, comments: Comments) -> None:
        self.rows, self.grid, self.comments = rows, rows.grid, comments
        self.value_columns = value_columns = rows.header.value_columns
        lone = (rows.width == 1) & (rows.width.max() > 1)
        probe = self.grid.columns[value_columns.argmax()]
        first_bytes = probe.first_bytes
        suspect = lone | (first_bytes > ord("9")) | (first_bytes == ord("#")) | ~probe.filled
        suspect[rows.header.start : rows.header.start + 2] = True
        suspect[max(rows.end - _TAIL, 0) :] = True
        suspect[comments.rows] = True
        self.places = np.flatnonzero(suspect & rows.keep)
        self.lone = lone[self.places]

        kinds = row_kinds(self.grid, self.places)
        kinds[(kinds == Kind.FLAGGED) & self.lone[:, None]] = Kind.WORD  # "2020 (provisional)"
        self.is_word = kinds == Kind.WORD
        self.valueless = (kinds[:, value_columns] >= Kind.NUMBER).sum(axis=1) == 0
        self.like_header = self.valueless & self.is_word[:, value_columns].any(axis=1)
        first_filled = (kinds != Kind.BLANK).argmax(axis=1)
        self.opens_with_word = self.is_word[np.arange(len(self.places)), first_filled]
        self.word_for_value = self.opens_with_word & value_columns[first_filled]

    def skip_repeated_headers(self) -> None:
        for row in (self.rows.header.row, self.rows.header.units):
            if row is not None and len(same := self.places[self.like_header]):
                for column in self.grid.columns:
                    same = same[to_mask(pc.equal(column.text.take(same).fill_null(""), column[row]))]
                self.rows.skip(same, "the header again")

    def skip_next_table(self) -> None:
        """Another header, below a blank row and perhaps a title, ends the table."""
        rows, header, width = self.rows, self.rows.header, self.rows.width
        labels = self.places[self.like_header & (width[self.places] > 1)]
        labels = labels[rows.keep[labels] & (labels > header.start + 1)]
        labels = np.setdiff1d(labels, self.comments.rows[~self.comments.fits_table])
        titled = (width[labels - 1] == 1) & (width[labels - 2] == 0)
        names = set() if header.row is None else set(self.grid.row(header.row)) - {""}
        for row in labels[(width[labels - 1] == 0) | titled][:_TAIL]:
            cells = self.grid.row(row)
            over_values = {cells[place] for place in np.flatnonzero(self.value_columns)} - {""}
            if (len(over_values) > 1 or names & set(cells)) and rows.keep[row + 1 :].any():
                rows.skip(np.arange(row - 1, len(rows.keep)), "another table, which a range can select")
                return

    def skip_summaries(self) -> None:
        """Rows with a label such as "Total" in the first column of values."""
        first = self.value_columns.argmax()
        worded = self.places[self.is_word[:, first]]
        labelled = to_mask(pc.match_substring_regex(self.grid.columns[first].text.take(worded), SUMMARY))
        self.rows.skip(worded[labelled], "a total or other summary")

    def skip_text(self) -> None:
        self.rows.skip(self.places[self.lone & self.valueless & self.word_for_value], "text with no values")
        ruled = [row for row in self.places[:2] if _RULED_LINE.fullmatch(self.grid.quote(row))]
        self.rows.skip(np.array(ruled, int), "a ruled line")

    def skip_footnotes(self) -> None:
        """The last rows, while they open with a word. Next to the data, they must also read as remarks."""
        rows = self.rows
        start = len(rows.keep)
        for index in range(len(self.places) - 1, max(len(self.places) - _TAIL, 0), -1):
            row, valueless = self.places[index], self.valueless[index]
            if not rows.keep[row]:
                continue
            first = next(filter(None, self.grid.row(row)))
            narrow = 2 * rows.width[row] <= rows.width.max()
            remark = first.endswith(":") or bool(REMARK.match(first) and (narrow or valueless))
            if not self.opens_with_word[index] or not (remark or valueless or self.word_for_value[index]):
                break
            prose = valueless and narrow and first.count(" ") >= 3
            if remark or prose or not rows.keep[row - 1]:
                start = row
        if rows.keep[:start].any():
            rows.skip(np.arange(start, len(rows.keep)), "below the table")

    def skip_comments(self) -> None:
        """A marked row is data only where it may be a label, such as #12, beside its values."""
        grid, comments = self.grid, self.comments
        valueless = np.isin(comments.rows, self.places[self.valueless])
        signs = valueless.astype(int) + comments.spaced + ~comments.fits_table
        found = comments.rows[self.value_columns[0] | (signs >= 2)]
        # Format 1 left out those that had no values after "# ", and those with a wrong number of fields.
        known = to_mask(pc.match_substring_regex(grid.columns[0].text.take(found), "^(# |//|```)"))
        known = known & np.isin(found, self.places[self.valueless])
        if grid.fields is not None:
            usual = np.bincount(grid.fields[self.rows.keep], minlength=1).argmax()
            known |= grid.fields[found] != usual if grid.separator == " " else grid.fields[found] > usual
        self.rows.skip(found[known], "a comment")
        self.rows.skip(found[~known], "a comment", revision=True)
