"""The error as one knot moves and the others stay."""

from dataclasses import dataclass

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.design import Design
from ..fits import BasisFit, fit_basis
from ..progress import checkpoint
from ..rules import search_refusal
from ..shapes import SHAPES
from ..spec import Spec
from .groups import on_its_own_curve
from .optimum import Search
from .placing import best_knots
from .refits import OneKnot, best_knots_by_refits, needs_refits
from .scan import rss_of_sets, whole_scan
from .segments import rule_around
from .sums import RunningSums
from .working import WorkingProblem, fitted_or_none, is_least_squares, objective, to_x, unpenalised

REFITTED_PLACES = 50
MOST_ANCHORS = 24
ANCHOR_ROWS = 150_000  # rows × refits


@dataclass(frozen=True)
class Landscape:
    x: Array
    error: Array  # NaN where the model cannot be fitted
    allowed: Array  # whether the segment rule lets a search put the knot at each x
    low: float  # the first and last x that the rule allows any knot
    high: float
    label: str  # what `error` is
    total_weight: float  # of the rows that it is summed over: one group's, for that group's own knot


class Profile:
    """The error of knot `index` at any t, with `nuisance` columns added to the model.

    It is exact for least squares. Otherwise it is exact at a few refits, the anchors, and between two of them
    it blends their working problems.
    """

    def __init__(self, fit: BasisFit, index: int, nuisance: Array | None = None) -> None:
        knots, obs = list(fit.spec.knots or ()), fit.observations
        if not 0 <= index < len(knots):
            raise KnotlabError(f"The model has no knot number {index + 1}. Choose one that it has.")
        if not SHAPES[fit.spec.model].searchable:
            raise KnotlabError(search_refusal(fit.spec))
        self.obs, self.knot = obs, float(fit.design.knots[index])
        self.rule = rule_around(obs, fit.spec, index)
        self.held = Design(obs, unpenalised(fit.spec, knots[:index] + knots[index + 1 :]))
        self.search = Search(self.held, 1, self.rule)
        self.fit = maximum_likelihood(fit)
        self.sums = RunningSums(self.held, WorkingProblem.at(self.fit), self.rule.continuous, nuisance)
        self.anchors = [(self.knot, self.sums, 0.0)]
        if not is_least_squares(fit.spec):
            count = min(MOST_ANCHORS, ANCHOR_ROWS // obs.n)
            spread = np.quantile(obs.distinct, np.linspace(0.02, 0.98, count)) if count > 2 else np.empty(0)
            refits = [(self.knot, self.fit), *((t, self._refit(t)) for t in spread if t != self.knot)]
            anchors = [self._anchor(t, refit, nuisance) for t, refit in refits if refit]
            self.anchors = (
                sorted((a for a in anchors if np.isfinite(a[2])), key=lambda a: a[0]) or self.anchors
            )

    def _refit(self, t: float) -> BasisFit | None:
        if t in self.held.knots or not self.obs.low < t < self.obs.high:
            return None
        return fitted_or_none(self.obs, self.search.spec_at(np.array([t])), self.fit)

    def _anchor(self, t: float, refit: BasisFit, nuisance: Array | None) -> tuple[float, RunningSums, float]:
        working = WorkingProblem.at(refit)
        sums = (
            self.sums
            if refit is self.fit
            else RunningSums(self.held, working, self.rule.continuous, nuisance)
        )
        squares = refit.solution.rss if not refit.family.least_squares else objective(refit)
        return t, sums, objective(refit) - squares

    def errors(self, at: Array) -> Array:
        places, total = [anchor[0] for anchor in self.anchors], np.zeros(len(at))
        for share, (_, sums, level) in zip(np.eye(len(places)), self.anchors, strict=True):
            weight = np.interp(at, places, share)
            near = weight > 0
            total[near] += weight[near] * (rss_of_sets(sums, at[near, None]) + level)
        return total

    def everywhere(self) -> tuple[Array, Array]:
        """Sorted places in every gap between values of x, with their errors."""
        at, errors = whole_scan(self.sums)
        errors = self.errors(at) if len(self.anchors) > 1 else errors + self.anchors[0][2]
        inside = at > self.obs.low
        return at[inside], errors[inside]

    def refitted(self, at: Array) -> Array:
        errors = np.full(len(at), np.inf)
        for j, t in enumerate(at):
            checkpoint(j / len(at))
            if refit := self._refit(t):
                errors[j] = objective(refit)
        return errors


def maximum_likelihood(fit: BasisFit) -> BasisFit:
    """`fit` itself, unless it has a penalty or uses REML."""
    if fit.estimator.searches and not fit.restricted:
        return fit
    return fit_basis(fit.observations, unpenalised(fit.spec, fit.spec.knots or ()))


def landscape(fit: BasisFit, index: int, points: int = 300) -> Landscape:
    """About `points` places along x. Each is the best of its stretch, so thinning keeps the minima."""
    fit, index = on_its_own_curve(fit, index)
    if needs_refits(fit.spec):
        return _landscape_by_refits(fit, index)
    profile, obs = Profile(fit, index), fit.observations
    at, errors = profile.everywhere()
    even = np.linspace(obs.low, obs.high, points + 1)
    starts = np.unique(at.searchsorted(even[:-1]))
    stretches = zip(starts, [*starts[1:], len(at)], strict=True)
    kept = [start + errors[start:stop].argmin() for start, stop in stretches if start < stop]
    allowed = np.where(profile.rule.allows(at), errors, np.inf)
    kept.append(allowed.argmin())
    empty = np.diff(at.searchsorted(even)) == 0
    filled = (even[:-1] + even[1:])[empty] / 2
    at, first = np.unique(np.append(at[kept], filled), return_index=True)
    errors = np.append(errors[kept], profile.errors(filled))[first]
    if profile.sums.degree > 1 and is_least_squares(
        fit.spec
    ):  # among many knots, running sums lose their digits
        lost = ~np.isfinite(errors)
        errors[lost] = profile.refitted(at[lost])
    low, high = to_x(obs, np.clip(profile.rule.span, obs.low, obs.high)).tolist()
    label = "Deviance" if not fit.family.least_squares else "Whitened RSS" if fit.autoregression else "RSS"
    errors = np.where(np.isfinite(errors), np.maximum(errors, 0), np.nan)
    return Landscape(to_x(obs, at), errors, profile.rule.allows(at), low, high, label, obs.total_weight)


def _without(fit: BasisFit, index: int) -> Spec:
    knots = fit.spec.knots or ()
    return fit.spec.with_knots(knots[:index] + knots[index + 1 :])


def _landscape_by_refits(fit: BasisFit, index: int) -> Landscape:
    obs, one = fit.observations, OneKnot(fit.observations, _without(fit, index))
    one.scan(REFITTED_PLACES)
    one.try_at(fit.design.knots[index, None])
    at = np.array(sorted(one.losses))
    losses = np.array([one.losses[t] for t in at.tolist()])
    low, high = to_x(obs, np.clip(one.rule.span, obs.low, obs.high)).tolist()
    losses = np.where(np.isfinite(losses), losses, np.nan)
    return Landscape(to_x(obs, at), losses, one.rule.allows(at), low, high, "Loss", obs.total_weight)


def best_place(fit: BasisFit, index: int) -> float:
    """Where a search puts knot `index`, with the others held."""
    fit, index = on_its_own_curve(fit, index)
    held = _without(fit, index)
    if needs_refits(fit.spec):
        found = best_knots_by_refits(fit.observations, held, 1)
    else:
        found = best_knots(fit.observations, held, 1, continuous=not fit.design.jumps_at[index])
    return next(knot for knot in found.knots or () if knot not in (held.knots or ()))


def on_limit(fit: BasisFit, index: int) -> bool:
    """Whether the segment rule stops knot `index` from moving further to one side."""
    knot, rule = float(fit.design.knots[index]), rule_around(fit.observations, fit.spec, index)
    first, last = rule.room(knot)
    if rule.continuous:
        return not first < knot < last
    gap = rule.values.searchsorted([first, knot, last], "right")
    return not gap[0] < gap[1] < gap[2]
