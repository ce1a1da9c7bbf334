"""From sets of knots to the local optima near them, all sets at once."""

import numpy as np

from ..arrays import Array
from .scan import by_set, errors_of, inverse_roots, scan
from .segments import SegmentRule
from .sums import Sums

MOST_ROUNDS = 60
SETTLED = 1e-11  # of the error
ROUNDING = 1e-14  # of the error without the knots
LENGTHS = np.array([2, 1, 0.5, 0.2, 0.05])


def _offsets(reach: int, dense: int) -> Array:
    """Every whole number up to `dense` and ever fewer up to `reach`, with both signs."""
    far = dense * 1.4 ** np.arange(1, np.log(max(reach / dense, 1)) / np.log(1.4) + 1)
    steps = np.append(np.arange(1, dense + 1), far.round().astype(int))
    return np.concatenate([-steps[::-1], [0], steps])


def moved(
    sums: Sums, rule: SegmentRule, sets: Array, errors: Array, j: int, gaps: Array
) -> tuple[Array, Array]:
    """Each set with knot `j` at its best place in `gaps`, where that is better."""
    held = np.delete(sets, j, axis=1)
    at, options = scan(sums, held, gaps.clip(0, len(sums.middles) - 1))
    options[~(rule.allows(at) & rule.apart(held, at))] = np.inf
    best = np.arange(len(sets)), options.argmin(axis=1)
    better = options[best] < errors - ROUNDING * sums.rss
    found = np.sort(np.column_stack([held, at[best]]), axis=1)
    return np.where(better[:, None], found, sets), np.where(better, options[best], errors)


def _gauss_newton(sums: Sums, rule: SegmentRule, sets: Array, lengths: Array = LENGTHS) -> Array:
    """Joint steps (Muggeo, 2003), of all knots and of those that do not rest on a value of x."""
    count, size = sets.shape[1], sets.shape[1] * sums.groups
    columns = sums.columns(sets, derivative=True)
    gram, score, floor = columns.gram(columns), by_set(columns.score), by_set(columns.floor)
    roots = inverse_roots(gram[:, :size, :size], floor[:, :size])
    shared, fitted = roots @ gram[:, :size, size:], roots @ score[:, :size, None]
    coef = np.nan_to_num(roots.transpose(0, 2, 1) @ fitted)
    slopes = coef * np.tile(np.eye(count), (sums.groups, 1)) * (-sums.degree * columns.side)[:, None, :]
    information = (
        slopes.transpose(0, 2, 1) @ (gram[:, size:, size:] - shared.transpose(0, 2, 1) @ shared) @ slopes
    )
    gradient = slopes.transpose(0, 2, 1) @ (score[:, size:, None] - shared.transpose(0, 2, 1) @ fitted)
    diagonal = np.einsum("bii->bi", information)
    loose = rule.values.take(rule.values.searchsorted(sets), mode="clip") != sets
    free = np.stack([diagonal > 0, (diagonal > 0) & loose])
    system = np.where(free[..., None] & free[..., None, :], information, 0)
    system += np.eye(count) * np.where(free, 1e-10 * diagonal, 1)[..., None]
    steps = np.linalg.solve(system, np.where(free[..., None], gradient, 0))[..., 0]
    proposed = sets + (lengths[:, None, None, None] * np.nan_to_num(steps)).reshape(-1, *sets.shape)
    return rule.spread(proposed).transpose(1, 0, 2)


def _slides(sums: Sums, rule: SegmentRule, sets: Array, reach: int) -> Array:
    """Two or more neighbouring knots moved by the same number of values, where they are close in any set."""
    count, values = sets.shape[1], rule.values
    ranks = values.searchsorted(sets, "right") - 1
    close = np.diff(ranks, axis=1).min(axis=0) < 2 * rule.least + 2
    runs = [(a, b) for a in range(count) for b in range(a + 1, count) if close[a:b].all()]
    if not runs:
        return np.empty((len(sets), 0, count))
    moving = np.array([[a <= j <= b for j in range(count)] for a, b in runs])[:, None, :]
    shifted = ranks[:, None, None, :] + _offsets(reach, 4)[:, None]
    places = values.take(shifted, mode="clip")
    if not rule.continuous:
        places = sums.middles.take(sums.middles.searchsorted(places), mode="clip")
    return np.sort(np.where(moving, places, sets[:, None, None, :]).reshape(len(sets), -1, count), axis=-1)


def _jointly(
    sums: Sums, rule: SegmentRule, sets: Array, errors: Array, proposed: Array
) -> tuple[Array, Array]:
    options, accepted = np.full(proposed.shape[:2], np.inf), rule.accepts(proposed)
    if not accepted.any():
        return sets, errors
    options[accepted] = errors_of(sums, proposed[accepted])
    best = np.arange(len(sets)), options.argmin(axis=1)
    better = options[best] < errors - ROUNDING * sums.rss
    return np.where(better[:, None], proposed[best], sets), np.where(better, options[best], errors)


def hopped(sums: Sums, rule: SegmentRule, best: Array, error: Array) -> tuple[Array, Array]:
    """One set after the best joint step from a nearby gap. A hinge's error has a ridge at some values of x."""
    count = best.shape[1]
    gaps = sums.cells.searchsorted(best[0]) + np.arange(-3, 3)[:, None, None]
    nearby = np.where(np.eye(count, dtype=bool), sums.middles.take(gaps, mode="clip"), best).reshape(
        -1, count
    )
    return _jointly(
        sums, rule, best, error, _gauss_newton(sums, rule, nearby, np.ones(1)).reshape(1, -1, count)
    )


def polished(sums: Sums, rule: SegmentRule, sets: Array, rivals: int = 1) -> tuple[Array, Array]:
    """The sets and their errors, best first. A set stops early once it cannot catch the best `rivals`."""
    sets, errors = sets.copy(), errors_of(sums, sets)
    reach = len(rule.values) // 40
    window, active = _offsets(reach, 8), np.flatnonzero(np.isfinite(errors))
    for _ in range(MOST_ROUNDS):
        if not len(active):
            break
        own, error = sets[active], errors[active]
        for j in range(sets.shape[1]):
            own, error = moved(sums, rule, own, error, j, sums.cells.searchsorted(own[:, j : j + 1]) + window)
        proposed = [_slides(sums, rule, own, reach)]
        if sums.continuous:
            proposed.append(_gauss_newton(sums, rule, own))
        own, error = _jointly(sums, rule, own, error, np.concatenate(proposed, axis=1))
        fall = errors[active] - error
        sets[active], errors[active] = own, error
        goal = np.sort(errors)[:rivals][-1]
        active = active[(fall > SETTLED * np.abs(error)) & (error - 10 * fall <= goal)]
    order = np.argsort(errors, kind="stable")[: np.isfinite(errors).sum()]
    return sets[order], errors[order]
