"""Totals that only arithmetic tells from data: "Total" may be a company, and a total may have no label."""

import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .cells import TEXT, Cells, mask
from .threads import each
from .vocabulary import SUMMARY, TOTAL
from .wording import listed, rows

_LABEL_COLUMNS = 3
_ROUNDING = 2e-3  # relative: a printed total is the sum of unrounded parts
_PART = 250_000  # rows searched by one thread
_CHECKED = 20  # columns of numbers


def find_totals(
    columns: dict[str, pa.Array], lines: np.ndarray, last_row: int | None, notes: list[str]
) -> np.ndarray:
    """The rows to leave out. The user's `last_row` is never one of them."""
    arrays = list(columns.values())
    numeric = [a for a in arrays if pa.types.is_integer(a.type) or pa.types.is_floating(a.type)][:_CHECKED]
    if len(lines) < 3 or not numeric:
        return np.empty(0, int)
    labels: dict[int, str] = {}
    for text in [array for array in arrays if array.type == TEXT][:_LABEL_COLUMNS]:
        labels = _labels(text) | labels
    found = np.array(sorted(labels), int)
    totals = _labelled_totals(found, labels, numeric) if labels else found
    totals = totals[lines[totals] != last_row]
    if len(totals):
        names = listed(labels[row] for row in totals)
        notes.append(f"Skipped {rows(lines[totals])}, a total or other summary: {names}.")
    if kept := [row for row in np.setdiff1d(found, totals) if "total" in labels[row].lower()]:
        names = listed(labels[row] for row in kept)
        notes.append(f"Kept {rows(lines[kept])} as data, though labelled {names}.")
    last = len(lines) - 1
    if last not in labels and last >= 3 and lines[last] != last_row:
        sums = sum(_ends_in_sum(array, totals) for array in numeric)
        present = sum(array[last].is_valid for array in numeric)
        unlabelled = any(not array[last].is_valid and array.null_count <= len(totals) + 1 for array in arrays)
        if unlabelled and 2 * sums > present:
            notes.append(f"Skipped {rows(lines[last])}, which has no label and is the sum of the rows above.")
            return np.append(totals, last)
        if sums == present > 1:
            notes.append(f"Kept {rows(lines[last])} as data, though it is the sum of the rows above.")
    return totals


def _labels(text: pa.Array) -> dict[int, str]:
    sample = Cells(text).sample.text
    repeats = 2 * len(sample.unique()) < len(sample)

    def matching(start: int) -> pa.Array:
        levels = text[start : start + _PART].unique() if repeats else text[start : start + _PART]
        return levels.filter(pc.match_substring_regex(levels, SUMMARY))

    matches = pa.concat_arrays(each(matching, range(0, len(text), _PART), len(text)))
    if not len(matches):
        return {}
    where = np.flatnonzero(mask(pc.is_in(text, matches)))
    return dict(zip(where.tolist(), text.take(where).to_pylist(), strict=True))


def _floats(array: pa.Array) -> np.ndarray:
    return array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _ends_in_sum(array: pa.Array, subtotals: np.ndarray) -> bool:
    above, subtotal = (pc.sum(part, min_count=0).as_py() for part in (array[:-1], array.take(subtotals)))
    last = array[-1].as_py()
    return bool(last) and math.isclose(last, above - subtotal, rel_tol=1e-6)


def _labelled_totals(found: np.ndarray, labels: dict[int, str], numeric: list[pa.Array]) -> np.ndarray:
    """Rows that are the sum or mean of the rows above, of the rows below or of all, and a closing block."""
    agree, present = np.zeros(len(found), int), np.zeros(len(found), int)
    size = len(numeric[0])
    blocks = ((np.append(0, found[:-1]), found), (found, np.append(found[1:], size)), (0, size))
    for array in numeric:
        values = _floats(array)
        known = ~np.isnan(values)
        present += known[found]
        known[found] = False
        sums, counts = np.append(0, np.cumsum(np.where(known, values, 0))), np.append(0, np.cumsum(known))
        match = np.zeros(len(found), bool)
        for start, end in blocks:
            total, count = sums[end] - sums[start], counts[end] - counts[start]
            match |= (count > 1) & np.isclose(values[found], total, rtol=_ROUNDING, atol=0)
            mean = np.isclose(values[found], total / np.maximum(count, 1), rtol=_ROUNDING, atol=0)
            match |= (count > 2) & mean & (len(found) < 0.2 * size)
        agree += match & (values[found] != 0)
    adds_up = (agree > 0) & (3 * agree >= present)
    named = np.array([bool(re.match(TOTAL, labels[row])) for row in found])
    closing = found == size - np.arange(len(found), 0, -1)
    if closing.all() and len(found) < size / 2 and (adds_up | named).any():
        return found
    if 2 * adds_up.sum() >= len(found):
        return found[adds_up | named | np.array(["total" in labels[row].lower() for row in found])]
    return found[adds_up & closing] if len(found) > 10 else found[adds_up]
