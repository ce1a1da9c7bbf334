"""The search for the segmentation with the lowest criterion.

Changes that are left out pass for autocorrelation, and autocorrelation for changes. So one search starts
from too many knots and no correlation, and prunes. Another starts from no knot and all the correlation.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..progress import checkpoint
from .criterion import Knot, Problem, Segmentation
from .moves import Moves, removal_costs
from .noise import pseudo_residuals, typical_size

SETTLED = 0.02  # a gain in the criterion that is not worth another round
MOST_ROUNDS = 12
EXPLORING = 0.7  # of the price: the gain at which a knot is tried while growing


def _replaced(fit: Segmentation, moves: list[tuple[float, int, Knot]]) -> Segmentation:
    new = {index: knot for _, index, knot in moves}
    return fit.with_knots([new.get(j, knot) for j, knot in enumerate(fit.knots)])


def _joint_step(fit: Segmentation) -> Segmentation:
    """Every bend moves to where its two lines would cross if they were free (Muggeo, 2003)."""
    if (~fit.jumps).sum() < 2:
        return fit
    free = fit.with_knots([Knot(knot.at, True) for knot in fit.knots])
    if not math.isfinite(free.criterion):
        return fit
    slope, level = free.changes.T
    shifts = np.where(fit.jumps | (slope == 0), 0, -level / np.where(slope == 0, 1, slope))
    for share in (1, 0.3):
        places = fit.places + share * shifts
        if np.isfinite(places).all():
            trial = fit.with_knots(
                [Knot(*each) for each in zip(places.tolist(), fit.jumps.tolist(), strict=True)]
            )
            if trial.criterion < fit.criterion:
                return trial
    return fit


def settled(fit: Segmentation, rounds: int = MOST_ROUNDS) -> Segmentation:
    """With each knot in its best place, and of its best kind, between its neighbours."""
    for _ in range(rounds if math.isfinite(fit.criterion) else 0):
        before, moves = fit.criterion, Moves(fit)
        for parity in range(min(len(fit.knots), 2)):
            moves = moves if moves.fit is fit else Moves(fit)
            better = [move for move in moves.relocations(parity) if move[0] > SETTLED]
            for chosen in (better, better[:1])[: len(better)]:
                if (trial := _replaced(fit, chosen)).criterion < fit.criterion:
                    fit = trial
                    break
        fit = _joint_step(fit)
        if before - fit.criterion < SETTLED:
            break
    return fit


def _groups_of_knots(moves: Moves) -> Iterator[list[Knot]]:
    """Knots that help only together: the ends of a pulse and, for bends, a bump or a short ramp."""
    t, jumps = moves.problem.t, moves.problem.kinds[-1]

    def knots(*gaps: int) -> list[Knot]:
        return [Knot(float(t[gap] + t[gap + 1]) / 2, jumps) for gap in np.clip(gaps, 0, len(t) - 2)]

    fall, start, end = moves.pulse()
    if fall > moves.scale * moves.problem.prices[jumps] / 2:
        yield knots(start, end) if jumps else knots(start - 2, (start + end) // 2, end + 2)
    if False in moves.problem.kinds:
        jumps, gap = False, moves.steepest_gap()
        yield knots(gap - 2, gap + 1)


def _grown(fit: Segmentation, variance: float) -> Segmentation:
    """With every knot that might be worth its price, if the noise has this variance."""
    for done in range(fit.problem.most_knots):
        checkpoint(done / (2 * fit.problem.most_knots))
        moves, room = Moves(fit), fit.problem.most_knots - len(fit.knots)
        scale = EXPLORING * min(variance, moves.scale)
        singles = [knot for gain, knot in moves.additions(scale) if gain > 0][:room]
        fall, *_ = moves.pulse()
        groups = _groups_of_knots(moves) if fall > 2 * scale * fit.problem.prices[-1] else ()
        trials = (fit.with_knots(fit.knots + new) for new in (singles, singles[:1], *groups) if new)
        if (larger := next((each for each in trials if math.isfinite(each.criterion)), None)) is None:
            break
        fit = settled(larger, 1)
    return fit


def without(fit: Segmentation, *indices: int) -> Segmentation:
    return fit.with_knots([knot for j, knot in enumerate(fit.knots) if j not in indices])


def _pruned(fit: Segmentation) -> Segmentation:
    """The best with any knot, at its own φ, on the way down from these knots to none."""
    best = fit
    while len(fit.knots) > 1:
        costs = removal_costs(fit)
        smaller = without(fit, int(costs.argmin()))
        if not math.isfinite(smaller.criterion):
            break
        fit = settled(smaller, 1) if fit.problem.sloped and len(fit.knots) <= 16 else smaller
        best = min(best, fit, key=lambda each: each.score)
    return best


def _neighbours(fit: Segmentation) -> Iterator[Segmentation]:
    """Segmentations with a knot or two fewer, and then with more."""
    costs, price = removal_costs(fit), fit.problem.prices[0]
    order = np.argsort(costs).tolist() if len(costs) > 1 else []
    for j in order[:3]:
        if fit.problem.sloped or costs[j] < price:  # a bend's neighbours may take over its work
            yield without(fit, j)
    if len(costs) > 2 and (fit.problem.sloped or costs[order[0]] < 2 * price):
        j = int((costs[1:] + costs[:-1]).argmin())
        yield without(fit, j, j + 1)
    moves = Moves(fit)
    for gain, knot in moves.additions(moves.scale)[: 1 + fit.problem.sloped]:
        if gain > -price * (1 if fit.problem.sloped else 0.5) or (not fit.knots and math.isfinite(gain)):
            yield fit.with_knots([*fit.knots, knot])
    for new in _groups_of_knots(moves):
        yield fit.with_knots(fit.knots + new)


def at_best_phi(fit: Segmentation) -> Segmentation:
    phi = fit.best_phi[0]
    return fit if phi == fit.phi else Segmentation(fit.problem, fit.knots, phi)


def descended(fit: Segmentation) -> Segmentation:
    """The local minimum from here, among segmentations with at least one knot."""
    fit = at_best_phi(settled(at_best_phi(fit)))
    for done in range(2 * fit.problem.most_knots):
        checkpoint(0.5 + done / (4 * fit.problem.most_knots))
        goal = fit.criterion - SETTLED if fit.knots else math.inf
        trials = (settled(each, 3) for each in _neighbours(fit))
        if (better := next((each for each in trials if each.best_phi[1] < goal), None)) is None:
            break
        fit = at_best_phi(settled(at_best_phi(better)))
    return fit


def best_segmentations(problem: Problem) -> tuple[Segmentation, Segmentation]:
    """The one with no knot, and the best with any. They are the same where no knot fits."""
    plain, series = Segmentation(problem, [], 0.0), problem.series
    if not math.isfinite(plain.criterion) or series.size < 3:
        return plain, plain
    null = at_best_phi(plain)
    variance = math.inf
    if not series.replicated:
        variance = (
            typical_size(pseudo_residuals(series.y, series.sqrt_weights**2)) ** 2 + problem.floor / series.n
        )
    best = descended(_pruned(_grown(plain, variance)))
    if null.phi and (best.phi or best.score > null.score - 50):
        best = min(best, descended(null), key=lambda each: each.score if each.knots else math.inf)
    return null, best
