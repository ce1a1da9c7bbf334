"""The changes that the criterion proposes for a model, and what else might explain them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.legendre import legvander

from ..design.design import Design
from ..search.optimum import Search
from ..search.placing import best_knots
from ..search.segments import SegmentRule
from ..search.working import fitted_or_none
from ..solvers.least_squares import orthonormal
from ..spec import Spec
from .criterion import Problem, Segmentation
from .frame import Frame
from .moves import removal_costs
from .stepwise import at_best_phi, best_segmentations, settled, without

# A series that drifts smoothly has a new slope at every turn. Its changes must then stand out against this
# share of y's standard deviation too. The share was chosen on public series whose changes people had marked.
VISIBLE = 0.03
DRIFTING_PHI = 0.3
CROWDED = {False: 6, True: 15}  # values in the average level or sloped segment: too few to check the noise on
STATED = 2.5  # the χ² for each degree of freedom up to which stated standard errors explain the residuals
UNCORRELATED = 2.0  # standard errors of the residuals' first autocorrelation
HIGHEST_DEGREE = 3  # of the smooth rivals


@dataclass(frozen=True)
class Proposal:
    frame: Frame
    null: Segmentation
    best: Segmentation  # with at least one knot, if any fits
    coarse: bool  # whether only changes that are large beside y's whole spread were looked for

    @property
    def margin(self) -> float:
        """By how much the knots beat none, after their prices."""
        return self.null.score - self.best.score if self.best.knots else -math.inf

    def spec(self) -> Spec:
        """Bends go on to the nearest optimum of the model's own error, unless wild rows pull that away."""
        frame, held = self.frame, self.frame.held
        spec, obs = frame.spec_of(self.best), held.observations
        if (self.best.jumps.any() and obs.family.least_squares) or len(set(self.best.jumps)) != 1:
            return spec
        if (fit := fitted_or_none(obs, spec)) is None or fit.exact:
            return spec
        rule = SegmentRule.of(held, len(self.best.knots), not self.best.jumps[0]).loosened(held)
        added = np.setdiff1d(fit.design.knots, held.knots)
        refined = Search(held, len(added), rule).refine(added, fit).spec
        before, after = (
            Segmentation(self.best.problem, frame.knots_of(each), 0.0) for each in (spec, refined)
        )
        return refined if after.criterion < before.criterion + self.best.problem.prices[0] else spec

    def margins(self) -> list[float]:
        """For each knot, in the order of x: how much the criterion rises if the others do without it."""
        best = self.best
        if len(best.knots) == 1:
            return [self.margin]
        margins = removal_costs(best)
        for j in np.flatnonzero(margins < 200).tolist():
            margins[j] = min(margins[j], settled(without(best, j), 2).best_phi[1] - best.criterion)
        return margins[:: self.frame.sign].tolist()

    def smooth_rivals(self) -> dict[int, Segmentation]:
        """Polynomials in place of the knots, by degree."""
        problem, rivals = self.best.problem, {}
        for degree in range(1, min(HIGHEST_DEGREE, problem.series.size - problem.base.shape[1] - 2) + 1):
            base = orthonormal(np.column_stack([problem.base, legvander(2 * problem.t + 1, degree)]))
            if base.shape[1] > problem.base.shape[1]:
                rivals[degree] = Segmentation(replace(problem, base=base), [], 0.0)
        return rivals


def _within_stated_errors(fit: Segmentation) -> bool:
    """Whether the residuals are uncorrelated, and about as large as weights of 1 / se² say.

    Such errors leave no room for noise that wanders. The residuals are read directly: under log y the weights
    follow y's own noise, which a fit with φ near 1 would use to explain that noise away.
    """
    df_resid = fit.problem.series.n - len(fit.r) - len(fit.knots) + 1
    columns, response = fit.weighted[:, :-1], fit.weighted[:, -1]
    e = response - columns @ np.linalg.lstsq(columns, response)[0]
    return bool(e[1:] @ e[:-1] <= UNCORRELATED * (e @ e) / math.sqrt(len(e)) and fit.rss < STATED * df_resid)


def _drifts(fit: Segmentation) -> bool:
    """Whether the knots may be tracing a smooth wander, which AR(1) noise does not describe."""
    problem = fit.problem
    if len(fit.knots) < 3 or len(problem.correlations) == 1 or fit.rss < 1e4 * problem.floor:
        return False
    return fit.phi >= DRIFTING_PHI or problem.series.size < CROWDED[problem.sloped] * (len(fit.knots) + 1)


def coarsened(problem: Problem) -> Problem:
    series = problem.series
    spread = series.y - np.average(series.y, weights=series.mass)
    return replace(problem, floor=VISIBLE**2 * float(series.mass @ np.square(spread)))


def propose(held: Design) -> Proposal:
    """For knots beside those of `held`, an unpenalised model that `can_segment`."""
    frame, obs = Frame(held), held.observations
    if held.spec.se:
        null, best = best_segmentations(replace(frame.problem, correlations=frame.problem.correlations[:1]))
        if _within_stated_errors(Segmentation(frame.problem, best.knots, 0.0)):
            return Proposal(frame, null, best, coarse=False)
    null, best = best_segmentations(frame.problem)
    if not obs.family.least_squares and best.score < null.score:  # linearise again, nearer the answer
        frame = Frame(held, fitted_or_none(obs, frame.spec_of(best)))
        null, best = best_segmentations(frame.problem)
    if _drifts(best) and (problem := coarsened(frame.problem)).floor > best.rss / 20:
        coarse = Proposal(frame, *best_segmentations(problem), coarse=True)
        if coarse.margin <= 0 or len(coarse.best.knots) != len(best.knots):
            return coarse
    return Proposal(frame, null, best, coarse=False)


def best_knots_of_either_kind(held: Design, count: int) -> Spec:
    """`count` knots, each a bend or a jump: the better of what the best bends and jumps settle into."""
    frame, obs = Frame(held), held.observations
    starts = [best_knots(obs, held.spec, count, continuous) for continuous in (True, False)]
    fits = [settled(at_best_phi(Segmentation(frame.problem, frame.knots_of(each), 0.0))) for each in starts]
    best = min(fits, key=lambda each: each.best_phi[1])
    if not math.isfinite(best.criterion) or not best.jumps.any():
        return starts[0]
    if best.jumps.all():
        return starts[1]
    return spec if fitted_or_none(obs, spec := frame.spec_of(best)) else starts[0]
