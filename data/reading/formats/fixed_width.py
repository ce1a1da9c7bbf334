"""Text whose columns are known by position, where blanks alone would cut it wrongly.

That is so when cells are empty, hold blanks or touch their neighbours. A column is a stretch of positions
that some row fills, between positions that all rows leave blank.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..base.cells import TEXT, Cells, Grid
from ..base.notes import Notes
from ..base.sizes import HEADER_SEARCH_ROWS
from ..base.vocabulary import REMARK

_NINES = str.maketrans("012345678", "9" * 9)  # rows that differ only in their digits are examined once
_NUMBER = re.compile(r"[-+−$£€(]?\.?\d")
_FUSED = re.compile(r"\d(?:-\d*\.\d|\*{3})")
_COMMENT = re.compile(r"\s*[#%]")
_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*")
_LONGEST_FLAG = 3  # characters


class Span(NamedTuple):
    start: int
    end: int
    numeric: bool
    fused: bool = False  # plainly two cells, as 23.4-0.4 and 19.5****


@dataclass(frozen=True)
class _Layout:
    columns: list[Span]
    is_row: np.ndarray  # for each line, whether it is cut by position
    expected: int  # words of the header, or else of most rows
    usual: int  # words of most rows


def read_fixed_width(text: str, uneven: np.ndarray, notes: Notes) -> Grid | None:
    """None unless the text is lined up and blanks do not suffice. `uneven` lists lines that suggest so."""
    lines = text.expandtabs().replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
    if len(lines) > 4 * HEADER_SEARCH_ROWS:  # try a long file on a few of its lines first
        tried = np.union1d(np.arange(HEADER_SEARCH_ROWS), uneven[uneven < len(lines)][-HEADER_SEARCH_ROWS:])
        if _find_layout([lines[line] for line in tried]) is None:
            return None
    if (layout := _find_layout(lines)) is None:
        return None
    array = pa.array(lines, TEXT)
    others = [_place_words(lines[line], layout) for line in np.flatnonzero(~layout.is_row)]
    cuts = [0, *(column.start for column in layout.columns[1:]), max(map(len, lines))]
    columns = []
    for place, (start, end) in enumerate(pairwise(cuts)):
        placed = pa.array([cells[place] for cells in others], TEXT)
        cut = pc.utf8_slice_codeunits(array, start, end)
        columns.append(Cells.from_text(pc.replace_with_mask(cut, ~layout.is_row, placed)))
    words = np.array([len(line.split()) for line in lines])
    misfits = layout.is_row & ((words > layout.expected) | (words < min(layout.expected, layout.usual)))
    notes.add("Cut the columns by their positions, as blanks alone do not separate them.", revision=True)
    notes.revise_lines(np.flatnonzero(misfits) + 1)
    return Grid(columns, separator=" ")


def _words(line: str, regex: re.Pattern[str] = _WORD) -> list[Span]:
    return [
        Span(*match.span(), bool(_NUMBER.match(match[0])), bool(_FUSED.search(match[0])))
        for match in regex.finditer(line)
    ]


def _looks_like_row(line: str, words: list[Span]) -> bool:
    numbers = sum(word.numeric for word in words)
    prose = 2 * numbers < len(words) - 1 and "  " not in line.strip()
    return numbers > 0 and not prose and not _COMMENT.match(line) and not REMARK.match(line.lstrip())


def _find_layout(lines: list[str]) -> _Layout | None:
    patterns = "\n".join(lines).translate(_NINES).split("\n")
    words = {pattern: _words(pattern) for pattern in set(patterns)}
    sizes = {
        pattern: len(found) if _looks_like_row(pattern, found) else 0 for pattern, found in words.items()
    }
    size = np.array([sizes[pattern] for pattern in patterns])
    if np.count_nonzero(size) < 3:
        return None
    usual = int(np.bincount(size[size > 0]).argmax())
    # The table runs from its first to its last usual row, and on through the rows that adjoin those.
    first, last = np.flatnonzero(size == usual)[[0, -1]]
    while first > 0 and size[first - 1]:
        first -= 1
    while last + 1 < len(size) and size[last + 1]:
        last += 1
    is_row = size > 0
    is_row[:first] = is_row[last + 1 :] = False
    header = _header_line(lines[max(first - 3, 0) : first], usual)
    expected = len(header.split()) or usual
    # R prints its row names under no name, and blanks separate such a table too.
    row_names = expected == usual - 1 and _words(header)[0].start >= words[patterns[first]][0].end
    if (size[is_row] == usual).all() and (expected == usual or row_names):
        return None
    rows = {pattern for pattern, chosen in zip(patterns, is_row, strict=True) if chosen}
    if any('"' in line for line in (header, *rows)) or not any("  " in pattern for pattern in rows):
        return None
    columns = _find_columns([words[pattern] for pattern in rows], header)
    if not columns or sum(column.numeric for column in columns) > max(size.max(), expected):
        return None
    return _Layout(columns, is_row, expected, usual)


def _header_line(above: list[str], usual: int) -> str:
    """Of the lines above the rows, the padded one whose names are nearest to theirs in number."""
    labels = [line for line in above if re.search(r"[^\W_]", line) and not _is_sentence(line, usual)]
    return max(labels, key=lambda line: ("  " in line.strip(), -abs(len(line.split()) - usual)), default="")


def _is_sentence(line: str, usual: int) -> bool:
    return bool(_COMMENT.match(line)) or ("  " not in line.strip() and len(line.split()) != usual)


def _find_columns(rows: list[list[Span]], header: str) -> list[Span] | None:
    filled = np.zeros(max(row[-1].end for row in rows) + 1, bool)
    for word in {word for row in rows for word in row}:
        filled[word.start : word.end] = True
    rows = [_with_whole_labels(row, filled) for row in rows]
    words = {word for row in rows for word in row}
    neighbours = {pair for row in rows for pair in pairwise(row)}
    touching = list(_touching_ends(words, neighbours))
    gaps = {right.start - left.end for left, right in neighbours if right.numeric}
    if len(gaps) == 1 and not touching and len({sum(word.numeric for word in row) for row in rows}) > 1:
        return None  # the blanks are a separator, not padding, so a short row's place is unknown
    edges = np.flatnonzero(np.diff(filled, prepend=False)).tolist()
    bounds = sorted([*edges, *touching, *touching])  # where columns touch, one ends and the next starts
    columns = [
        Span(start, end, any(word.numeric and start <= word.start < end for word in words))
        for start, end in zip(bounds[::2], bounds[1::2], strict=True)
    ]
    columns = _join_parts(columns, [bool(name) for name in _place_names(header, columns)])
    if len(columns) < 2:
        return None
    for left, right in neighbours:  # two cells in one column show that the rows are not lined up
        within = any(column.start <= left.start and right.end <= column.end for column in columns)
        if within and right.numeric:
            return None
    names = _place_names(header, columns)
    unnamed = any(column.numeric and not name for column, name in zip(columns[1:], names[1:], strict=True))
    if header and (unnamed or any("  " in name for name in names)):
        return None
    return columns


def _with_whole_labels(row: list[Span], filled: np.ndarray) -> list[Span]:
    """The 51 of "Area 51" is no number if other rows fill the blank before it."""
    words = row[:1]
    for word in row[1:]:
        in_label = not words[-1].numeric and word.start - words[-1].end == 1 and filled[words[-1].end]
        words.append(word._replace(numeric=False) if in_label else word)
    return words


def _touching_ends(words: set[Span], neighbours: set[tuple[Span, Span]]) -> set[int]:
    """Where columns of right-aligned numbers end, though in some rows the next cell fills its width."""
    found = set()
    for end in {left.end for left, _ in neighbours if left.numeric}:
        if not (across := [word for word in words if word.start < end < word.end]):
            continue
        gaps = [(left, right) for left, right in neighbours if left.end <= end <= right.start]
        padded = any(right.start - left.end > 1 for left, right in gaps)
        later_ends = {word.end for word in words if word.start >= end}
        aligned = all(left.end == end for left, _ in gaps) and all(word.end in later_ends for word in across)
        if aligned and (padded or all(word.fused for word in across)):
            found.add(end)
    return found


def _join_parts(columns: list[Span], named: list[bool]) -> list[Span]:
    """One blank apart and under one name, the words of a label, or a number and its flag, are one cell."""
    joined, has_name = [columns[0]], named[0]
    for column, is_named in zip(columns[1:], named[1:], strict=True):
        left = joined[-1]
        if column.numeric:
            is_part = not left.numeric and has_name
        else:
            is_part = not left.numeric or column.end - column.start <= _LONGEST_FLAG
        if is_part and column.start - left.end == 1 and not (has_name and is_named):
            joined[-1], has_name = left._replace(end=column.end), has_name or is_named
        else:
            joined.append(column)
            has_name = is_named
    return joined


def _overlap(word: Span, column: Span) -> int:
    """Negative where they lie apart."""
    return min(word.end, column.end) - max(word.start, column.start)


def _nearest(word: Span, columns: list[Span]) -> int:
    return max(range(len(columns)), key=lambda place: _overlap(word, columns[place]))


def _place_names(line: str, columns: list[Span]) -> list[str]:
    """The part of a line that stands over each column. No word is cut."""
    if len(line.split()) == len(columns) and "  " not in line.strip():
        return line.split()
    extents: dict[int, tuple[int, int]] = {}
    for phrase in _words(line, _PHRASE):
        parts = [phrase]
        if sum(_overlap(phrase, column) > 0 for column in columns) > 1:
            parts = [word for word in _words(line) if _overlap(word, phrase) > 0]
        for part in parts:
            place = _nearest(part, columns)
            extents[place] = (extents.get(place, part)[0], part.end)
    return [line[slice(*extents.get(place, (0, 0)))] for place in range(len(columns))]


def _place_words(line: str, layout: _Layout) -> list[str]:
    """The cells of a line that is not a row of values. A title or a comment stays in one piece."""
    count = len(layout.columns)
    if _COMMENT.match(line) and len(words := line.lstrip()[1:].split()) in (count, layout.usual):
        cells = [f"{line.lstrip()[0]}\xa0{words[0]}", *words[1:]]
    elif _is_sentence(line, layout.usual) and len(line.split()) != count:
        cells = [line]
    else:
        cells = _place_names(line, layout.columns)
    return (cells + [""] * count)[:count]
