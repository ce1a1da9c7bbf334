"""From sets of knots to the local optima near them, all sets at once."""

from functools import cache

import numpy as np

from ..arrays import Array
from .scan import by_set, inverse_roots, rss_of_sets, scan
from .segments import SegmentRule
from .sums import RunningSums

MOST_ROUNDS = 60
TOLERANCE = 1e-11  # of the error
ROUNDING = 1e-14  # of the error without the knots
LENGTHS = (2, 1, 0.5, 0.2, 0.05)  # of a Gauss–Newton step
HOPE = 5  # a set is given up when this many more of its last improvement would not reach the goal


@cache
def _offsets(radius: int, dense: int) -> Array:
    """Every whole number up to `dense` and ever fewer up to `radius`, with both signs."""
    far = dense * 1.4 ** np.arange(1, np.log(max(radius / dense, 1)) / np.log(1.4) + 1)
    steps = np.append(np.arange(1, dense + 1), far.round().astype(int))
    return np.concatenate([-steps[::-1], [0], steps])


def _moves(sums: RunningSums, rule: SegmentRule, sets: Array, gaps: Array) -> Array:
    """Proposals from each knot's best place in its `gaps` (sets, knots, gaps), found with the others held.

    They make the best move alone, the best two, and so on.
    """
    count = sets.shape[1]
    others = np.nonzero(~np.eye(count, dtype=bool))[1].reshape(count, count - 1)
    held = sets[:, others].reshape(sets.size, count - 1)
    at, errors = scan(sums, held, gaps.reshape(sets.size, -1).clip(0, len(sums.middles) - 1))
    errors[~(rule.allows(at) & rule.apart(held, at))] = np.inf
    best = np.arange(sets.size), errors.argmin(axis=1)
    order = errors[best].reshape(sets.shape).argsort(axis=1).argsort(axis=1)
    made = order[:, None, :] <= np.arange(count)[:, None]
    return np.where(made, at[best].reshape(len(sets), 1, count), sets[:, None, :])


def _gauss_newton(sums: RunningSums, rule: SegmentRule, sets: Array, lengths: tuple[float, ...]) -> Array:
    """Joint steps (Muggeo, 2003), of all knots and of those that do not rest on a value of x."""
    count, size = sets.shape[1], sets.shape[1] * sums.groups
    columns = sums.columns(sets, derivative=True)
    gram, score, floor = columns.gram(columns), by_set(columns.score), by_set(columns.floor)
    roots = inverse_roots(gram[:, :size, :size], floor[:, :size])
    shared, fitted = roots @ gram[:, :size, size:], roots @ score[:, :size, None]
    slopes = (
        roots.mT @ fitted * np.tile(np.eye(count), (sums.groups, 1)) * (-sums.degree * columns.side)[:, None]
    )
    information = slopes.mT @ (gram[:, size:, size:] - shared.mT @ shared) @ slopes
    gradient = slopes.mT @ (score[:, size:, None] - shared.mT @ fitted)
    diagonal = np.einsum("bii->bi", information)
    loose = rule.values.take(rule.values.searchsorted(sets), mode="clip") != sets
    free = np.array([diagonal > 0, (diagonal > 0) & loose])
    system = np.where(free[..., None] & free[..., None, :], information, 0)
    system += np.eye(count) * np.where(free, 1e-10 * diagonal, 1)[..., None]
    steps = np.linalg.solve(system, np.where(free[..., None], gradient, 0))[..., 0]
    proposed = sets + np.multiply.outer(lengths, steps).reshape(-1, *sets.shape)
    return rule.spread(proposed).transpose(1, 0, 2)


def _nudges(sums: RunningSums, sets: Array) -> Array:
    """Each knot alone, moved either way by ever smaller shares of the range."""
    shares = 0.5 ** np.arange(4, 28) * (sums.high - sums.low)
    steps = np.multiply.outer(np.append(shares, -shares), np.eye(sets.shape[1])).reshape(-1, sets.shape[1])
    return sets[:, None, :] + steps


def _slides(sums: RunningSums, rule: SegmentRule, sets: Array, radius: int) -> Array:
    """Runs of knots as close as the rule allows, moved together. NaN where a set has no such run."""
    count, values = sets.shape[1], rule.values
    ranks = values.searchsorted(sets, "right") - 1
    close = np.diff(ranks, axis=1) <= rule.least + 2
    chain = np.cumsum(np.column_stack([np.zeros(len(sets)), ~close]), axis=1)
    together = np.triu(chain[:, :, None] == chain[:, None, :], 1)
    first, last = np.nonzero(together.any(axis=0))
    moving = (first[:, None] <= np.arange(count)) & (np.arange(count) <= last[:, None])
    places = values.take(ranks[:, None, None, :] + _offsets(radius, 4)[:, None], mode="clip")
    if not rule.continuous:
        places = sums.middles.take(sums.middles.searchsorted(places), mode="clip")
    slid = np.where(moving[:, None, :], places, sets[:, None, None, :])
    slid[~together[:, first, last]] = np.nan
    return slid.reshape(len(sets), -1, count)


def _best_of(
    sums: RunningSums, rule: SegmentRule, sets: Array, errors: Array, *proposals: Array
) -> tuple[Array, Array]:
    """Each set, or the best of its proposals (sets, proposals, knots) where that is better."""
    proposed = np.sort(np.concatenate(proposals, axis=1), axis=-1)
    options, accepted = np.full(proposed.shape[:2], np.inf), rule.accepts(proposed)
    options[accepted] = rss_of_sets(sums, proposed[accepted])
    best = np.arange(len(sets)), options.argmin(axis=1)
    better = options[best] < errors - ROUNDING * sums.rss
    return np.where(better[:, None], proposed[best], sets), np.where(better, options[best], errors)


def coordinate_sweep(
    sums: RunningSums, rule: SegmentRule, best: Array, error: Array, most: int
) -> tuple[Array, Array]:
    """One set, after each knot has tried every gap, or about `most` of them and all that are near."""
    count, size = best.shape[1], len(sums.middles)
    own = sums.cells.searchsorted(best[0])
    gaps = np.tile(np.arange(0, size, -(-size // most)), (count, 1))
    if size > most:
        gaps = np.hstack([gaps, own[:, None] + np.arange(-most // 4, most // 4)])
    proposals = [_moves(sums, rule, best, gaps[None])]
    if sums.continuous and sums.degree == 1:  # a hinge's error has ridges, so step from nearby gaps too
        middles = sums.middles.take(own + np.arange(-3, 3)[:, None, None], mode="clip")
        nearby = np.where(np.eye(count, dtype=bool), middles, best).reshape(-1, count)
        proposals.append(_gauss_newton(sums, rule, nearby, (1,)).reshape(1, -1, count))
    return _best_of(sums, rule, best, error, *proposals)


def polish(
    sums: RunningSums,
    rule: SegmentRule,
    sets: Array,
    rivals: int = 1,
    goal: float = np.inf,
    tolerance: float = TOLERANCE,
) -> tuple[Array, Array]:
    """The sets and their errors, best first. A set stops once it cannot catch `rivals` others, or `goal`."""
    sets, errors = sets.copy(), rss_of_sets(sums, sets)
    radius, active = len(rule.values) // 40, np.flatnonzero(np.isfinite(errors))
    for _ in range(MOST_ROUNDS):
        if not len(active):
            break
        own, error = sets[active], errors[active]
        moves = _moves(sums, rule, own, sums.cells.searchsorted(own)[..., None] + _offsets(radius, 6))
        proposals = [moves, _slides(sums, rule, own, radius)]
        if sums.differentiable:
            proposals.append(_gauss_newton(sums, rule, own, LENGTHS[1:3] if sums.degree == 1 else LENGTHS))
        elif sums.continuous:
            proposals.append(_nudges(sums, own))
        own, error = _best_of(sums, rule, own, error, *proposals)
        fall = errors[active] - error
        sets[active], errors[active] = own, error
        goal = min(goal, np.sort(errors)[:rivals][-1])
        active = active[(fall > tolerance * np.abs(error)) & (error - HOPE * fall <= goal)]
    order = np.argsort(errors, kind="stable")[: np.isfinite(errors).sum()]
    return sets[order], errors[order]
