"""Columns of labels and of logicals."""

import re
import unicodedata
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..base.cells import TEXT, Cells, to_mask
from ..base.vocabulary import ALWAYS_MISSING, FALSE, TRUE
from ..base.wording import cite_rows, quoted
from .column import Column

_REGIONS = {"EU", "EMEA", "APAC", "US", "ZA", "DE", "FR", "GB"}  # among which NA is North America or Namibia
_MOST_LEVELS = 1000  # beyond which a column is free text, whose spellings are left alone
# Words whose case means nothing. It does in symbols (Co and CO), identifiers and genotypes (AABB and aabb).
_WORD = re.compile(r"no|ja|(?!(?:(.)\1)+$)[^\W\d_]{3,}(?:[ -][^\W\d_]+)*")


def read_logicals(column: Column, cells: Cells) -> pa.Array | None:
    if column.requested == "date" or {*TRUE, *FALSE}.isdisjoint(cells.sample.patterns.distinct):
        return None
    true, false, missing = (_is_in(cells, words) for words in (TRUE, FALSE, ALWAYS_MISSING))
    if (cells.filled & ~(true | false | missing)).any():
        return None
    column.note_missing(cells, np.flatnonzero(missing))
    return pa.array(true, mask=~(true | false))


def read_text(column: Column, cells: Cells) -> pa.Array:
    if cells.bytes.max(initial=0) >= 0xCC:  # UTF-8's combining accents start with this byte
        encoded = cells.text.dictionary_encode()
        composed = [unicodedata.normalize("NFC", label) for label in encoded.dictionary.to_pylist()]
        cells = Cells(pa.array(composed, TEXT).take(encoded.indices))
    levels = column.levels = _levels(cells)
    if levels is None or not set(ALWAYS_MISSING).isdisjoint(levels):
        cells = _without_missing(column, cells)
    return _with_one_spelling(column, cells, levels or []).text


def _levels(cells: Cells) -> list[str] | None:
    """The distinct labels, unless they are too many."""
    if len(cells) > _MOST_LEVELS and not cells.sample.mostly_repeats:
        return None
    levels = cells.text.unique().drop_null()
    return levels.to_pylist() if len(levels) <= _MOST_LEVELS else None


def _without_missing(column: Column, cells: Cells) -> Cells:
    missing = _is_in(cells, ALWAYS_MISSING)
    if missing.any():
        labels = {label for label in cells.sample.text.to_pylist() if label}
        are_codes = len(labels) > 2 and all(len(label) <= 4 and label.isupper() for label in labels)
        if are_codes and labels & _REGIONS:
            missing = missing & ~_is_in(cells, ("NA",))
        column.note_missing(cells, np.flatnonzero(missing))
    return cells.blank_out(missing)


def _with_one_spelling(column: Column, cells: Cells, levels: list[str]) -> Cells:
    """Spellings such as North, NORTH and "north." become the commonest of them."""
    spellings = defaultdict(list)
    for level in levels:
        word = unicodedata.normalize("NFKC", level).removesuffix(".")
        plain = word in (word.lower(), word.upper(), word.title(), word.capitalize())
        if plain and _WORD.fullmatch(word.casefold()) and level not in ALWAYS_MISSING:
            spellings[word.casefold()].append(level)
    if not (groups := [group for group in spellings.values() if len(group) > 1]):
        return cells
    encoded = cells.text.dictionary_encode()
    labels = encoded.dictionary.to_pylist()
    counts = dict(zip(labels, np.bincount(encoded.indices.drop_null()), strict=True))
    usual = {label: max(group, key=counts.__getitem__) for group in groups for label in group}
    merged = Cells(pa.array([usual.get(label, label) for label in labels], TEXT).take(encoded.indices))
    changed = np.flatnonzero(to_mask(pc.not_equal(cells.text, merged.text)))
    column.note(
        f"read spellings such as {quoted(cells[changed[0]])} as {quoted(merged[changed[0]])}, in "
        f"{cite_rows(column.lines[changed])}. The type text keeps them apart.",
        revision=True,
    )
    return merged


def _is_in(cells: Cells, words: tuple[str, ...]) -> np.ndarray:
    return to_mask(pc.is_in(cells.text, pa.array(words, TEXT)))
