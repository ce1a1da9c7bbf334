"""Whether a column's cells are numbers, and the notes on how they were read."""

import pyarrow as pa

from knotlab.errors import KnotlabError

from ..base.cells import Cells, to_mask
from ..base.vocabulary import WITHHELD
from ..base.wording import cite_rows, quoted
from .column import Column, are_few
from .numbers import NumberCells

_WORDS_FOR_MISSING = 2  # different words that may stand for missing values, besides the known ones
_LEVELS = 7  # different numbers that may, with a word such as "control", be the levels of a factor


def accept_numbers(column: Column, cells: Cells) -> NumberCells | None:
    """The cells as numbers, or None if they are better read as text."""
    found = NumberCells(cells)
    numbers, strays = found.count([*found.formats]), found.count(found.words + found.other_units)
    padded = found.rows([place for place, written in found.formats.items() if written.padded])
    inexact = found.first_inexact()
    if column.requested:
        if strays and not numbers:
            example = column.cite(cells, found.rows(found.words)[0])
            raise KnotlabError(
                f"Column {quoted(column.name)} holds no {column.requested}s: it has {example}. "
                "Read it as text."
            )
        if inexact is not None:
            column.note(f"rounded long numbers, such as {column.cite(cells, inexact)}, to about 16 digits.")
    elif (strays or found.bounds) and not (_has_few_strays(found) or _words_mean_missing(found)):
        if numbers >= strays > 0:
            example = column.cite(cells, found.rows(found.words + found.other_units)[0])
            column.note(f"kept as text, as too many cells, such as {example}, do not fit its numbers.")
        return None
    elif len(padded):
        column.note(f"kept as text for its leading zeros, as in {column.cite(cells, padded[0])}.")
        return None
    elif inexact is not None:
        column.note(f"kept as text, as {column.cite(cells, inexact)} has more digits than a number holds.")
        return None
    column.conventions.marks |= found.proven
    return found


def _has_few_strays(found: NumberCells) -> bool:
    numbers, strays = found.count([*found.formats]), found.count(found.words + found.other_units)
    return numbers > 0 and are_few(strays, numbers + found.count(found.bounds))


def _words_mean_missing(found: NumberCells) -> bool:
    """Whether the words are known ones such as "Suppressed", or one or two repeated among measurements."""
    if not found.formats or not are_few(found.count(found.other_units), found.count([*found.formats])):
        return False
    words = [place for place in found.words if found.counts[place]]
    unknown = [place for place in words if not WITHHELD.fullmatch(found.patterns[place])]
    spellings = {found.patterns[place].lower() for place in unknown}
    if len(spellings) > _WORDS_FOR_MISSING or any(map(str.isdigit, "".join(spellings))):
        return False
    if are_few(found.count(unknown), found.count([*found.formats])) and len(unknown) < len(words):
        return True
    numbers = found.cells.text.take(found.rows([*found.formats])[:10_000])
    distinct = len(numbers.unique())
    return bool(words) and distinct > _LEVELS and (2 * distinct > len(numbers) or distinct > 2 * _LEVELS)


def read_numbers(column: Column, found: NumberCells) -> pa.Array:
    cells = found.cells
    mark = column.conventions.decimal_mark(found, column.name, column.lines)
    values = found.values(mark)
    with_mark = found.written_with(mark) + found.written_with(".,")
    flagged, unusual, other_mark = [], [], []
    for place, written in found.formats.items():
        if written.flag:
            flagged.append(place)
        elif (mark == "," and place in with_mark) or (not written.plain and mark in written.marks):
            unusual.append(place)
        if written.marked and mark not in written.marks:
            other_mark.append(place)
    groups = (
        (unusual, ""),
        (other_mark, ", with the other decimal mark"),
        (flagged, ", without their flags"),
    )
    for places, how in groups:
        if len(where := found.rows(places)):
            longest = found.rows([max(places, key=lambda place: len(found.patterns[place]))])[0]
            example = f"{quoted(cells[longest])} as {values[int(longest)].as_py()}"
            text = f"read numbers such as {example}{how}, in {cite_rows(column.lines[where])}."
            column.note(text, revision=places is flagged)
    column.note_missing(cells, found.rows(found.missing))
    column.note_missing(cells, found.rows(found.bounds), ": a bound is not a value")
    many_words = not column.requested and not _has_few_strays(found)
    column.note_missing(cells, found.rows(found.words), ": not a number", revision=many_words)
    column.note_missing(cells, found.rows(found.other_units), ": not in the unit of the other cells")
    if values.null_count > len(cells) - found.count([*found.formats]):
        numbers = found.rows([*found.formats])
        column.note_missing(cells, numbers[to_mask(values.is_null())[numbers]], ": too large")
    return values
