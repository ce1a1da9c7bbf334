"""The best steps of y on x alone, by dynamic programming (Fisher, 1958)."""

import numpy as np

from ..arrays import Array
from ..observations import Observations
from .scan import batches
from .segments import SegmentRule
from .working import WorkingProblem

MOST_CUTS = 4000


def best_steps(observations: Observations, working: WorkingProblem, rule: SegmentRule, count: int) -> Array:
    """One set of knots, or none if they do not fit. It is exact up to `MOST_CUTS` different values of x."""
    values, weights = rule.values, working.precision()[0]
    ends = np.append(observations.t.searchsorted(values), observations.n)
    centred = working.response - np.average(working.response, weights=weights)
    mass, total = (np.append(0, np.cumsum(terms))[ends] for terms in (weights, weights * centred))
    cuts = _cuts(mass, total)
    mass, total = mass[cuts], total[cuts]
    # best[j, b]: the largest Σ total² / mass over j + 1 segments that end at cut b
    best, origin = np.full((count + 1, len(cuts)), -np.inf), np.zeros((count + 1, len(cuts)), int)
    for batch in batches(len(cuts), len(cuts)):
        earlier = slice(batch.stop)
        with np.errstate(divide="ignore", invalid="ignore"):
            gains = (total[batch, None] - total[earlier]) ** 2 / (mass[batch, None] - mass[earlier])
        gains[(cuts[batch, None] - cuts[earlier] < rule.least) | ~np.isfinite(gains)] = -np.inf
        best[0, batch] = gains[:, 0]
        for j in range(1, count + 1):
            options = gains + best[j - 1, earlier]
            origin[j, batch] = options.argmax(axis=1)
            best[j, batch] = options[np.arange(len(options)), origin[j, batch]]
    if best[-1, -1] == -np.inf:
        return np.empty((0, count))
    path = [len(cuts) - 1]
    for j in range(count, 0, -1):
        path.append(origin[j, path[-1]])
    chosen = cuts[path[:0:-1]]
    return ((values[chosen - 1] + values[chosen]) / 2)[None]


def _cuts(mass: Array, total: Array) -> Array:
    """Every cut or, among too many, those at which a block's running total is furthest from its chord.

    The gain is convex in (mass, total), so a best cut is a corner of that path's convex hull.
    """
    if len(mass) <= MOST_CUTS + 1:
        return np.arange(len(mass))
    length = -(-len(mass) * 3 // MOST_CUTS)
    blocks = np.minimum(np.arange(0, len(mass) - 1, length)[:, None] + np.arange(length + 1), len(mass) - 1)
    run, rise = (each[blocks] - each[blocks[:, :1]] for each in (mass, total))
    height, rows = rise * run[:, -1:] - run * rise[:, -1:], np.arange(len(blocks))
    return np.unique(
        [blocks[:, 0], blocks[:, -1], blocks[rows, height.argmax(1)], blocks[rows, height.argmin(1)]]
    )
