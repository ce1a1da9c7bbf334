"""The best places for a given number of knots under one segment rule."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..fits import BasisFit, fit_basis
from ..shapes.base import Basis
from ..spec import Spec
from .grid import PLACES, Grid
from .partition import best_steps
from .polish import ROUNDING, coordinate_sweep, polish
from .scan import lowest
from .segments import SegmentRule
from .sums import RunningSums
from .working import WorkingProblem, fitted_or_none, is_least_squares, objective, tidy, unpenalised

KNOTS_A_GRID = (
    4  # one more grid must find nothing better for so many knots, or twice as many if it has every x
)
ROUGH = 1e-6  # of the error, to which rival sets are settled
KNOWN = 4  # sets whose knots join the next grid
STARTS = 12
RIVALS = 4  # of a working problem's optima, which are then compared by their real error
MOST_GAPS = 20_000  # in a last look at the whole range, for each of several knots
MOST_ROUNDS = 25
TIED = 1e-12  # of the error without the knots; the leftmost of tied answers is taken


class Search:
    """For `count` knots besides those of `held`, an unpenalised model."""

    def __init__(self, held: Design, count: int, rule: SegmentRule) -> None:
        self.held, self.count, self.rule, self.obs = held, count, rule, held.observations

    def optima(self, working: WorkingProblem, rivals: int) -> Array:
        """Up to `rivals` local optima of one least-squares problem, best first, as rows of t."""
        sums, rule = RunningSums(self.held, working, self.rule.continuous), self.rule
        if self.count == 1:
            at, errors = lowest(sums, rule, 200)
            sets = at[:, None]
            if sums.continuous and sums.width * sums.degree > 1 and len(sets):
                sets, errors = polish(sums, rule, sets[:STARTS], rivals)
        else:
            sets, errors = self._several(sums, working, rivals)
        tied = np.flatnonzero(errors <= errors[:1] + TIED * sums.rss)
        sets[tied] = sets[tied[np.lexsort(sets[tied].T[::-1].round(12))]]
        ranks, kept = rule.values.searchsorted(sets), list(range(len(sets)))[:1]
        for j in range(1, len(sets) if rivals > 1 else 0):
            if (np.abs(ranks[kept] - ranks[j]).max(axis=1) > len(rule.values) // 50).all():
                kept.append(j)
        return sets[kept[:rivals]]

    def _several(self, sums: RunningSums, working: WorkingProblem, rivals: int) -> tuple[Array, Array]:
        rule = self.rule
        if self.held.width == 1 and sums.degree == 0 and not working.autoregression:
            sets, errors = polish(sums, rule, best_steps(self.obs, working, rule, self.count), rivals)
        else:
            sets, errors = self._from_grids(sums, rivals)
        if not len(sets) and (packed := rule.packed(self.count)) is not None:
            sets, errors = polish(sums, rule, packed[None])
        sets[:1], errors[:1] = polish(sums, rule, sets[:1])
        for _ in range(MOST_ROUNDS if len(sets) else 0):
            best, error = coordinate_sweep(sums, rule, sets[:1], errors[:1], MOST_GAPS)
            if error[0] >= errors[0] * (1 - 1e-10) - ROUNDING * sums.rss:
                break
            sets[:1], errors[:1] = polish(sums, rule, best)
        return sets, errors

    def _from_grids(self, sums: RunningSums, rivals: int) -> tuple[Array, Array]:
        """Each grid holds the best knots so far, so that no knot is spent on making up for its coarseness."""
        sets, errors, idle = np.empty((0, self.count)), np.empty(0), 0
        for attempt in range(MOST_ROUNDS):
            starts = Grid(sums, self.rule, self.count, sets[:KNOWN], attempt).starts(STARTS)
            goal = errors[:rivals][-1] if len(errors) else np.inf
            found, found_errors = polish(sums, self.rule, starts, rivals, goal, ROUGH)
            better = (
                len(found)
                and found_errors[0] < errors.min(initial=np.inf) * (1 - 10 * ROUGH) - TIED * sums.rss
            )
            sets, errors = np.vstack([sets, found]), np.append(errors, found_errors)
            order = np.argsort(errors, kind="stable")
            first = np.unique(self.rule.values.searchsorted(sets[order]), axis=0, return_index=True)[1]
            sets, errors = sets[order[np.sort(first)]], errors[order[np.sort(first)]]
            idle = 0 if better else idle + 1
            if idle > self.count // (KNOTS_A_GRID if len(sums.cells) > PLACES else 2 * KNOTS_A_GRID):
                break
        return sets, errors

    def spec_at(self, knots: Array) -> Spec:
        spec, added = self.held.spec, tidy(self.obs, knots).tolist()
        marked = spec.get("jump") == "auto" and not self.rule.continuous
        spec = unpenalised(spec, [*(spec.knots or ()), *added])
        return replace(spec, jumps=tuple(sorted([*spec.jumps, *added]))) if marked else spec

    def basis_with(self, knot: float) -> Basis:
        """The held basis with one more knot."""
        held = self.held
        if held.spec.get("jump") == "auto":
            return Design(self.obs, self.spec_at(np.array([knot]))).basis
        return held.basis_at(np.sort(np.append(held.knots, knot)))

    def refine(self, knots: Array, fit: BasisFit) -> BasisFit:
        """Alternate between the knots and the working problem until the real error stops falling."""
        for _ in range(MOST_ROUNDS):
            found = polish(
                RunningSums(self.held, WorkingProblem.at(fit), self.rule.continuous), self.rule, knots[None]
            )[0]
            if not len(found) or (found[0] == knots).all():
                break
            for share in (1, 0.5, 0.2) if self.rule.continuous else (1,):
                trial = found[0] if share == 1 else knots + share * (found[0] - knots)
                better = (
                    fitted_or_none(self.obs, self.spec_at(trial), fit) if self.rule.accepts(trial) else None
                )
                if better and objective(better) < objective(fit):
                    break
            else:
                break
            fall, knots, fit = 1 - objective(better) / objective(fit), trial, better
            if fall < 1e-11:
                break
        return fit

    def best(self) -> Spec | None:
        if is_least_squares(self.held.spec):
            found = self.optima(WorkingProblem.plain(self.obs), 1)
            return self.spec_at(found[0]) if len(found) else None
        null = fit_basis(self.obs, self.held.spec)
        # A missed break looks like autocorrelation, so AR(1) errors also start from none.
        problems = [
            WorkingProblem.at(null),
            *([WorkingProblem.plain(self.obs)] if null.autoregression else []),
        ]
        best: BasisFit | None = None
        seen: set[bytes] = set()
        while problems:
            leader, tried = best, []
            for knots in np.vstack([self.optima(working, RIVALS) for working in problems]):
                if self._cell(knots) not in seen:
                    seen.add(self._cell(knots))
                    if fit := fitted_or_none(self.obs, self.spec_at(knots), best or null):
                        tried.append((knots, fit))
            for knots, fit in sorted(tried, key=lambda pair: objective(pair[1])):
                if best is None or objective(fit) < objective(best) + 4 * np.nan_to_num(best.dispersion):
                    fit = self.refine(knots, fit)
                    seen.add(self._cell(np.setdiff1d(fit.design.knots, self.held.knots)))
                    if best is None or objective(fit) < objective(best) * (1 - 1e-9):
                        best = fit
            problems = [WorkingProblem.at(best)] if best and best is not leader else []
        return best.spec if best else None

    def _cell(self, knots: Array) -> bytes:
        return self.rule.values.searchsorted(knots).tobytes()
