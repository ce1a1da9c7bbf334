"""A long series cut into few cells, with a cut wherever it plainly jumps."""

import math

import numpy as np

from ..arrays import Array
from .noise import typical_size

MOST_CUTS = 60  # at each width of block


def cell_starts(y: Array, stride: int) -> Array:
    """The first index of each cell. Cells hold `stride` values, or fewer beside a jump."""
    return np.union1d(np.arange(0, len(y) - stride // 2, stride), _plain_jumps(y, stride))


def _plain_jumps(y: Array, widest: int) -> Array:
    """Blocks of 4, 8, … values that differ from the next but one far more than such blocks usually do."""
    found, width = [], 4
    totals = np.add.reduceat(y, np.arange(0, len(y), width))[: len(y) // width]
    while width <= 2 * widest and len(totals) > 8:
        differences = totals[2:] - totals[:-2]
        sizes = np.abs(differences)
        strong = np.flatnonzero(
            sizes > (math.sqrt(2 * math.log(len(totals))) + 1) * typical_size(differences)
        )
        strong = strong[np.argsort(-sizes[strong])[:MOST_CUTS]]
        windows = y[strong[:, None] * width + np.arange(3 * width)]
        before = np.arange(1, 3 * width)
        cusum = np.cumsum(windows - windows.mean(axis=1, keepdims=True), axis=1)[:, :-1]
        found.append(strong * width + 1 + (cusum**2 / (before * before[::-1])).argmax(axis=1))
        totals, width = totals[:-1:2] + totals[1::2], 2 * width
    return np.concatenate([np.empty(0, int), *found])
