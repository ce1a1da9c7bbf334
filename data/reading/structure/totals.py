"""Totals that only arithmetic tells from data: "Total" may be a company, and a total may have no label."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..base.cells import TEXT, Cells, is_numeric, to_floats, to_mask
from ..base.notes import Notes
from ..base.threads import map_in_threads
from ..base.vocabulary import MEAN, SUMMARY, TOTAL
from ..base.wording import cite_rows, quoted_list

_LABEL_COLUMNS = 3
_ROUNDING = 2e-3  # relative: a printed total is the sum of unrounded parts
_EXACTLY = 1e-6
_PART = 250_000  # rows searched by one thread
_CHECKED = 20  # columns of numbers


def find_totals(
    columns: dict[str, pa.Array],
    levels: dict[str, list[str]],
    lines: np.ndarray,
    last_row: int | None,
    notes: Notes,
) -> np.ndarray:
    """The rows to leave out. The user's `last_row` is never one of them."""
    arrays = list(columns.values())
    numeric = [array for array in arrays if is_numeric(array)][:_CHECKED]
    if len(lines) < 3 or not numeric:
        return np.empty(0, int)
    labels: dict[int, str] = {}
    for title in [title for title, array in columns.items() if array.type == TEXT][:_LABEL_COLUMNS]:
        labels = _labels(columns[title], levels.get(title)) | labels
    found = np.array(sorted(labels), int)
    totals = _labelled_totals(found, [labels[row] for row in found], numeric) if labels else found
    totals = totals[lines[totals] != last_row]
    if len(totals):
        names = quoted_list(labels[row] for row in totals)
        notes.add(f"Skipped {cite_rows(lines[totals])}, a total or other summary: {names}.")
    if kept := [row for row in np.setdiff1d(found, totals) if "total" in labels[row].lower()]:
        names = quoted_list(labels[row] for row in kept)
        notes.add(f"Kept {cite_rows(lines[kept])} as data, though labelled {names}.")
    if not len(totals) and len(blank := _unlabelled_subtotals(arrays[0], numeric)):
        blank = blank[lines[blank] != last_row]
        notes.add(f"Skipped {cite_rows(lines[blank])}, which have no label and are sums of other rows.")
        return blank
    last = len(lines) - 1
    if last not in labels and last >= 3 and lines[last] != last_row:
        sums = sum(_ends_in_sum(array, totals) for array in numeric)
        present = sum(array[last].is_valid for array in numeric)
        unlabelled = any(not array[last].is_valid and array.null_count <= len(totals) + 1 for array in arrays)
        if unlabelled and 2 * sums > present:
            notes.add(
                f"Skipped {cite_rows(lines[last])}, which has no label and is the sum of the rows above."
            )
            return np.append(totals, last)
        if sums == present > 1:
            notes.add(f"Kept {cite_rows(lines[last])} as data, though it is the sum of the rows above.")
    return totals


def _labels(text: pa.Array, levels: list[str] | None) -> dict[int, str]:
    """The cells that read as a summary's label, by row. `levels` are the distinct cells, if known."""
    searched = text if levels is None else pa.array(levels, TEXT)
    repeats = levels is None and Cells(text).sample.mostly_repeats

    def matching(start: int) -> pa.Array:
        part = searched[start : start + _PART]
        part = part.unique() if repeats else part
        return part.filter(pc.match_substring_regex(part, SUMMARY))

    matches = pa.concat_arrays(map_in_threads(matching, range(0, len(searched), _PART), len(searched)))
    if not len(matches):
        return {}
    where = np.flatnonzero(to_mask(pc.is_in(text, matches)))
    return dict(zip(where.tolist(), text.take(where).to_pylist(), strict=True))


def _ends_in_sum(array: pa.Array, subtotals: np.ndarray) -> bool:
    above, subtotal = (pc.sum(part, min_count=0).as_py() for part in (array[:-1], array.take(subtotals)))
    last = array[-1].as_py()
    return bool(last) and math.isclose(last, above - subtotal, rel_tol=_EXACTLY)


def _adding_up(found: np.ndarray, means: np.ndarray, numeric: list[pa.Array], tolerance: float) -> np.ndarray:
    """Which rows are the sum of the rows above, of those below or of all. `means` may be their mean."""
    agree, present = np.zeros(len(found), int), np.zeros(len(found), int)
    size = len(numeric[0])
    blocks = ((np.append(0, found[:-1]), found), (found, np.append(found[1:], size)), (0, size))
    for array in numeric:
        values = to_floats(array)
        known = ~np.isnan(values)
        present += known[found]
        known[found] = False
        sums, counts = np.append(0, np.cumsum(np.where(known, values, 0))), np.append(0, np.cumsum(known))
        match = np.zeros(len(found), bool)
        for start, end in blocks:
            total, count = sums[end] - sums[start], counts[end] - counts[start]
            match |= (count > 1) & np.isclose(values[found], total, rtol=tolerance, atol=0)
            mean = np.isclose(values[found], total / np.maximum(count, 1), rtol=tolerance, atol=0)
            match |= (count > 2) & mean & means
        agree += match & (values[found] != 0)
    return (agree > 0) & (3 * agree >= present)


def _labelled_totals(found: np.ndarray, labels: list[str], numeric: list[pa.Array]) -> np.ndarray:
    """Labelled rows that add up, and a closing block of summaries that holds a total."""
    size = len(numeric[0])
    means = np.array([bool(MEAN.match(label)) for label in labels])
    totals = np.array(["total" in label.lower() or bool(TOTAL.match(label)) for label in labels])
    adds_up = _adding_up(found, means & (len(found) < size / 4), numeric, _ROUNDING) & (means | totals)
    closing = found == size - np.arange(len(found), 0, -1)
    named = np.array([bool(TOTAL.match(label)) for label in labels])
    chosen = closing & ((adds_up | named)[closing].any() and closing.sum() < size / 2 and closing.all())
    if 2 * adds_up.sum() >= (means | totals).sum():
        return found[chosen | adds_up | totals | (closing & adds_up[closing].any())]
    return found[chosen | (adds_up & (closing | (len(found) <= 10)))]


def _unlabelled_subtotals(label: pa.Array, numeric: list[pa.Array]) -> np.ndarray:
    """The rows blank in the first column, if there are several and each is a sum."""
    if 2 <= label.null_count <= len(label) / 3:
        found = np.flatnonzero(to_mask(label.is_null()))
        if _adding_up(found, np.zeros(len(found), bool), numeric, _EXACTLY).all():
            return found
    return np.empty(0, int)
