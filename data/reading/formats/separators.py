"""Which character separates the fields of a text table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from ..base.cells import TEXT, Cells
from ..base.sizes import HEADER_SEARCH_ROWS
from ..values.kinds import Kind, kinds
from ..values.numbers import number_format

NO_SEPARATOR = "\x1f"  # the separator of a file with one column
# What each must beat the others by: blanks and commas also occur inside cells.
_PENALTIES = {"\t": 0.0, ";": 0.001, "|": 0.002, ",": 0.003, " ": 0.15}
_SCORED_CELLS = 2000


def split(text: str, separator: str) -> Iterator[list[str]]:
    if separator == " ":
        text = re.sub(r"(?m)(?<! ) +(?=\r|$)", "", text.replace("\t", " "))
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def head_rows(text: str, separator: str) -> list[list[str]]:
    rows = []
    try:
        for row in islice(split(text, separator), HEADER_SEARCH_ROWS):
            if row:
                rows.append(row)
    except csv.Error:  # a field too long for the module; the rows before it are evidence enough
        pass
    return rows


def find_separator(text: str) -> str:
    """The separator that gives rows of one width, with the most text in cells that read as values."""
    if "#" in text or "%" in text:
        uncommented = re.sub(r"(?m)^[ \t]*[#%].*\n", "", text)
        text = uncommented if "\n" in uncommented.strip() else text
    scores = {s: _score(head_rows(text, s)) - penalty for s, penalty in _PENALTIES.items() if s in text}
    best = max(scores, key=scores.__getitem__, default=NO_SEPARATOR)
    if best == "\t" and "\t\t" in text and _is_lined_up(text):
        return " "
    if scores.get(best, 0) <= 0.4 or (best in ", " and _is_one_column(text, best)):
        return NO_SEPARATOR
    return best


def _score(rows: list[list[str]]) -> float:
    rows = [row for row in rows if not row[0].startswith("#")] or rows
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    usual = [row for row in rows if len(row) == width]
    cells = [cell.strip() for row in usual[-max(_SCORED_CELLS // width, 1) :] for cell in row]
    lengths = np.array([len(cell) for cell in cells])
    values = lengths[kinds(Cells(pa.array(cells, TEXT))) >= Kind.NUMBER].sum() / max(lengths.sum(), 1)
    return (count + widths.total()) / (2 * len(rows)) + values


def _is_lined_up(text: str) -> bool:
    """Tabs typed to line up columns: their number varies, but that of the filled fields does not."""
    by_tabs, by_blanks = ({len(row) for row in head_rows(text, s)} for s in "\t ")
    return len(by_blanks) == 1 and len(by_tabs) > 1 and min(by_tabs) >= min(by_blanks)


def _is_one_column(text: str, separator: str) -> bool:
    """A name above cells such as 1,5 or 31 Jan 2024."""
    lines = [line.strip() for line in text.splitlines()[:HEADER_SEARCH_ROWS] if line.strip()]
    if separator in lines[0] or "\t" in text:
        return False
    cells = Cells(pa.array([line for line in lines if separator in line][:-1], TEXT))
    if separator == ",":
        return all(map(number_format, cells.patterns.distinct))
    found = kinds(cells)
    tokens = kinds(Cells(pa.array(" ".join(lines[1:]).split(), TEXT)))
    return bool((found >= Kind.NUMBER).all() or (tokens == Kind.WORD).all())
