"""The sum of squares of many sets of knots at once. It is infinite where a set cannot be fitted."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array
from ..progress import checkpoint
from .columns import Columns
from .segments import SegmentRule
from .sums import RunningSums

BATCH_CELLS = 100_000


def batches(count: int, cells: int) -> Iterator[slice]:
    """Slices of `count` items of `cells` numbers each, small enough for the processor's cache."""
    step = max(1, BATCH_CELLS // max(cells, 1))
    for start in range(0, count, step):
        checkpoint(start / count)
        yield slice(start, start + step)


def decorrelated(gram: Array, floor: Array, right: Array) -> Array:
    """L⁻¹ right, where gram = LL'. The first two axes are the matrix; NaN where a pivot is under `floor`."""
    size = len(gram)
    work = np.concatenate([gram, right], axis=1)
    for j in range(size):
        pivot = work[j, j]
        work[j, j:] /= np.sqrt(np.where(pivot > floor[j], pivot, np.nan))
        work[j + 1 :, j + 1 :] -= work[j, j + 1 : size, None] * work[j, None, j + 1 :]
    return work[:, size:]


def inverse_roots(gram: Array, floor: Array) -> Array:
    """L⁻¹ for each of a stack of matrices, with the stack's axis first."""
    size = gram.shape[-1]
    identity = np.broadcast_to(np.eye(size)[:, :, None], (size, size, len(gram)))
    return np.ascontiguousarray(decorrelated(gram.transpose(1, 2, 0), floor.T, identity).transpose(2, 0, 1))


def gain(gram: Array, floor: Array, score: Array) -> Array:
    """The fall in the sum of squares, score' gram⁻¹ score."""
    if len(gram) == 1:
        return score[0] ** 2 / np.where(gram[0, 0] > floor[0], gram[0, 0], np.nan)
    return np.square(decorrelated(gram, floor, score[:, None])[:, 0]).sum(axis=0)


def partialled(
    roots: Array, held: Array, cross: Array, own: Array, score: Array
) -> tuple[Array, Array, Array]:
    """Take out held columns, with scores `held`: their gain, and the candidates' `own` and `score` after."""
    fitted = (roots @ held[:, :, None])[:, :, 0]
    shared = (roots @ cross).reshape(*held.shape, len(score), -1)
    own = own - np.einsum("bkic,bkjc->ijbc", shared, shared)
    return np.square(fitted).sum(axis=1)[:, None], own, score - np.einsum("bkic,bk->ibc", shared, fitted)


def by_set(values: Array) -> Array:
    """From [column, set, knot] to the order of `Columns.gram`."""
    return values.transpose(1, 0, 2).reshape(values.shape[1], -1)


def finite(errors: Array) -> Array:
    return np.where(np.isnan(errors), np.inf, errors)


def rss_of_sets(sums: RunningSums, sets: Array) -> Array:
    errors = np.empty(len(sets))
    size = sets.shape[1] * sums.width
    for batch in batches(len(sets), size * (size + len(sums.signs))):
        columns = sums.columns(sets[batch])
        gram = columns.gram(columns).transpose(1, 2, 0)
        errors[batch] = sums.rss - gain(gram, by_set(columns.floor).T, by_set(columns.score).T)
    return finite(errors)


def scan(sums: RunningSums, held: Array, gaps: Array) -> tuple[Array, Array]:
    """Places for one more knot in `gaps` (sets, gaps) between cells, and the error of each beside `held`.

    A continuous curve is tried at each gap's left end and inside it. For a hinge the place inside is the
    best one, in closed form (Hudson, 1966).
    """
    others = sums.columns(held) if held.shape[1] else None
    roots = inverse_roots(others.gram(others), by_set(others.floor)) if others else np.empty(0)
    cells = len(held) * sums.width * (sums.width * (held.shape[1] + 2) + len(sums.signs))
    parts = [_scan(sums, others, roots, gaps[:, batch]) for batch in batches(gaps.shape[1], cells)]
    return np.hstack([at for at, _ in parts]), np.hstack([finite(error) for _, error in parts])


def _scan(sums: RunningSums, others: Columns | None, roots: Array, gaps: Array) -> tuple[Array, Array]:
    hinge = sums.continuous and sums.degree == 1 and sums.groups == 1
    at = middles = sums.middles[gaps]
    if sums.continuous and not hinge:
        at = _interleaved(sums.cells[gaps], middles)
    columns = sums.columns(at, hinge, gaps if at is middles else np.repeat(gaps, 2, axis=1))
    rss, own, score = np.array(sums.rss), columns.own, columns.score
    if others:
        taken, own, score = partialled(roots, by_set(others.score), others.gram(columns), own, score)
        rss = rss - taken
    if not hinge:
        return at, rss - gain(own, columns.floor, score)

    def error(shift: Array) -> Array:  # within a gap, the hinge is its middle one + shift × a step
        length = own[0, 0] + shift * (2 * own[0, 1] + shift * own[1, 1])
        return rss - (score[0] + shift * score[1]) ** 2 / np.where(length > floor, length, np.nan)

    floor, left, side = columns.floor[0], sums.cells[gaps], columns.side
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = (score[1] * own[0, 0] - score[0] * own[0, 1]) / (score[0] * own[1, 1] - score[1] * own[0, 1])
    shift = np.where(np.abs(shift) < (middles - left) * (1 - 1e-9), shift, 0)
    return _interleaved(left, middles - side * shift), _interleaved(
        error(side * (middles - left)), error(shift)
    )


def _interleaved(first: Array, second: Array) -> Array:
    both = np.empty((len(first), 2 * first.shape[1]))
    both[:, ::2], both[:, 1::2] = first, second
    return both


def whole_scan(sums: RunningSums) -> tuple[Array, Array]:
    """One knot in every gap."""
    at, errors = scan(sums, np.empty((1, 0)), np.arange(len(sums.middles))[None])
    return at[0], errors[0]


def lowest(sums: RunningSums, rule: SegmentRule, most: int) -> tuple[Array, Array]:
    """The best `most` local minima of one knot, best first. It scans every gap and keeps nothing else."""
    first, last = sums.cells.searchsorted(rule.span)
    gaps, places, errors = (
        range(max(first - 1, 0), min(last + 1, len(sums.middles))),
        [np.empty(0)],
        [np.empty(0)],
    )
    for batch in batches(len(gaps), 3 * sums.width * (sums.width + len(sums.signs))):
        at, error = _scan(sums, None, np.empty(0), np.arange(gaps[batch].start, gaps[batch].stop)[None])
        error = np.where(rule.allows(at[0]) & ~np.isnan(error[0]), error[0], np.inf)
        kept = np.flatnonzero(valleys(error))
        places.append(at[0, kept])
        errors.append(error[kept])
    at, error = np.concatenate(places), np.concatenate(errors)
    best = np.argsort(error, kind="stable")[:most]
    return at[best], error[best]


def valleys(errors: Array) -> Array:
    """Which of `errors` are local minima along the last axis."""
    found = np.isfinite(errors)
    found[..., 1:] &= errors[..., 1:] < errors[..., :-1]
    found[..., :-1] &= errors[..., :-1] <= errors[..., 1:]
    return found
