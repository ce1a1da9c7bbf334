"""Confidence sets for knots, by the conditional likelihood ratio (Knowles, Siegmund and Zhang, 1991).

A place is in the set when its error is within a critical value of the least error. Given the fit with the
knot at that place, the residuals point in a uniformly random direction, so that value can be simulated.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..design.jacobian import Jacobian
from ..fits import BasisFit, Fit
from ..progress import checkpoint
from ..search.groups import Group, groups_with_knots
from ..search.profile import Profile, on_limit
from ..search.scan import inverse_roots
from ..search.sums import RunningSums
from ..search.working import to_x
from .noise import inflation
from .rearranging import rearranged_places
from .verdict import at_best_places, searchable

LEVEL = 0.95
DRAWS = 1000
PLACES = 48  # over the knot's whole range, and as many again near its best places
TESTED = 20  # places at which the critical value is simulated
MOST_COLUMNS = 600
HOPELESS = 5  # no critical value is this many times that of a regular parameter
MERGED = 0.02  # of the set's extent: a narrower hole is filled
ROUNDING = 1e-11  # of the error without the knot
METHOD = "Conditional likelihood ratio"


@dataclass(frozen=True)
class Breakpoint:
    index: int  # among the fit's knots
    estimate: float
    se: float  # by the delta method; NaN where the curve jumps
    lower: float
    upper: float
    pieces: tuple[tuple[float, float], ...]  # of the 95% confidence set, which runs from lower to upper
    on_limit: bool
    method: str
    group: str | None = None  # the level whose own knot it is


def breakpoints(fit: Fit) -> list[Breakpoint]:
    """One for each knot that was not fixed in advance. They are the search's, wherever the fit's lie."""
    fit = searchable(fit)
    if fit.design.own:
        return [point for group in groups_with_knots(fit) for point in _of_group(fit, group)]
    best = at_best_places(fit)
    return best.observations.cached(
        ("breakpoints", best.spec), lambda: [_breakpoint(best, j) for j in best.spec.estimated]
    )


def _of_group(fit: BasisFit, group: Group) -> list[Breakpoint]:
    knots, own = fit.spec.knots or (), group.spec.knots or ()
    points = breakpoints(group.fit())
    return [replace(point, index=knots.index(own[point.index]), group=group.level) for point in points]


def _breakpoint(fit: BasisFit, index: int) -> Breakpoint:
    obs, estimate, width = fit.observations, (fit.spec.knots or ())[index], fit.design.width
    jacobian, se, nuisance = Jacobian(fit.design, fit.solution.coef, fit.spec.estimated), math.nan, None
    if index in jacobian.free_knots:
        se = (
            float(np.linalg.norm(fit.covariance.cov_factor[width + jacobian.free_knots.index(index)]))
            or math.nan
        )
        se *= estimate if obs.axis.log else 1
    if others := [width + place for place, j in enumerate(jacobian.free_knots) if j != index]:
        nuisance = jacobian(obs.points())[:, others]
    confidence = ConfidenceSet(fit, index, nuisance)
    pieces, method = confidence.pieces(1.0), METHOD
    factor, cause = inflation(confidence.profile, pieces[0][0], pieces[-1][1])
    if factor != 1:
        pieces, method = confidence.pieces(factor), f"{METHOD}, allowing for {cause}"
    knot = float(fit.design.knots[index])
    pieces = _merged([*pieces, (knot, knot), *rearranged_places(fit, index, factor * confidence.typical)])
    ends = tuple((float(low), float(high)) for low, high in to_x(obs, np.array(pieces)))
    return Breakpoint(index, estimate, se, ends[0][0], ends[-1][1], ends, on_limit(fit, index), method)


def _merged(pieces: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Their union, with narrow holes filled."""
    pieces = sorted(pieces)
    hole, union = MERGED * (max(high for _, high in pieces) - pieces[0][0]), pieces[:1]
    for low, high in pieces[1:]:
        if low <= union[-1][1] + hole:
            union[-1] = union[-1][0], max(high, union[-1][1])
        else:
            union.append((low, high))
    return union


class ConfidenceSet:
    """For one knot between its neighbours, with the other estimated knots free to first order."""

    def __init__(self, fit: BasisFit, index: int, nuisance: Array | None) -> None:
        from scipy.special import fdtri

        self.profile = profile = Profile(fit, index, nuisance)
        obs, sums, fit = fit.observations, profile.sums, profile.fit
        self.low, _, self.high = np.array([obs.low, *fit.design.knots, obs.high])[index : index + 3]
        at, errors = profile.everywhere()
        inside = (at > self.low) & (at < self.high) & np.isfinite(errors)
        at, errors = at[inside], errors[inside]
        if sums.continuous:  # which may be better than any place in the scan
            at, first = np.unique(np.append(at, profile.knot), return_index=True)
            errors = np.append(errors, profile.errors(np.array([profile.knot])))[first]
        self.at, self.errors = at[np.isfinite(errors)], errors[np.isfinite(errors)]
        self.df = sums.df - sums.width
        self.known = not fit.family.least_squares and not fit.overdispersed
        if self.df < 2 or not len(self.at) or sums.rss <= 1e-24 * obs.tss:  # every place fits alike
            self.at = self.at[:0]
            return
        self.searched = profile.rule.allows(self.at)
        if not self.searched.any():
            self.searched[:] = True
        self.best = np.where(self.searched, self.errors, np.inf).argmin()
        if nuisance is not None:  # a lower error is an artefact of linearising
            self.best = np.abs(self.at - profile.knot).argmin()
        self.least = max(self.errors[self.best], 0)
        variance = (
            self.least / (self.df - 1) if fit.family.least_squares else np.nan_to_num(fit.dispersion, nan=1.0)
        )
        self.scale = None if fit.family.least_squares else variance
        self.regular = (
            variance * fdtri(1, 1e9 if self.known else self.df - 1, LEVEL) + ROUNDING * sums.rss / 100
        )
        self.tested, self.critical_value = self._critical_values(sums)

    def _critical_values(self, sums: RunningSums) -> tuple[Array, Array]:
        """Places, and the 95% point of the fall in error from each to the best place if it were the truth."""
        size = max(min(PLACES * (1 if sums.continuous else 2), MOST_COLUMNS // sums.width), 4)
        near = np.flatnonzero(self.errors - self.least <= HOPELESS * self.regular)
        tested = _thinned(near, TESTED)
        searched = np.flatnonzero(self.searched)
        grid = np.unique(
            np.concatenate([_thinned(searched, size // 2), _thinned(near, size), tested, [self.best]])
        )
        if self.regular < ROUNDING * sums.rss:
            return self.at[:1], np.array([self.regular])
        columns, count, width = sums.columns(self.at[None, grid]), len(grid), sums.width
        roots = np.nan_to_num(inverse_roots(columns.own[:, :, 0].transpose(2, 0, 1), columns.floor[:, 0].T))
        gram = columns.gram(columns)[0].reshape(width, count, width, count).transpose(1, 3, 0, 2)
        correlation = (
            (roots[:, None] @ gram @ roots.mT[None]).transpose(0, 2, 1, 3).reshape(count * width, -1)
        )
        scores = (roots @ columns.score[:, 0].T[:, :, None])[:, :, 0]
        values, vectors = np.linalg.eigh(correlation)
        rank = min(int((values > 1e-13 * values[-1]).sum()), sums.df)
        random = np.random.default_rng(0)
        normal = random.standard_normal((rank, DRAWS))
        # An eigenvector's sign is arbitrary, so fix it.
        turn = vectors[:, -rank:] * np.sign(np.sin(np.arange(1, len(values) + 1)) @ vectors[:, -rank:])
        draws = (turn * np.sqrt(values[-rank:])) @ normal
        length = np.square(normal).sum(axis=0) + 2 * random.standard_gamma((sums.df - rank) / 2, DRAWS)
        critical_values = []
        for done, place in enumerate(grid.searchsorted(tested)):
            checkpoint(done / len(tested))
            own = slice(place * width, (place + 1) * width)
            left = np.maximum(length - np.square(draws[own]).sum(axis=0), 1e-12)
            radius = np.sqrt(self.scale or max(self.errors[grid[place]], 0) / left)
            simulated = draws * radius
            simulated += correlation[:, own] @ (scores[place, :, None] - simulated[own])
            gains = np.square(simulated, out=simulated).reshape(count, width, -1).sum(axis=1)
            falls = gains[self.searched[grid]].max(axis=0) - gains[place]
            critical_values.append(np.partition(falls, int(LEVEL * DRAWS))[int(LEVEL * DRAWS)])
        return self.at[tested], np.maximum(critical_values, self.regular)

    @property
    def typical(self) -> float:
        """The usual critical value; zero where the set is the whole range anyway."""
        return float(np.median(self.critical_value)) if len(self.at) else 0.0

    def pieces(self, factor: float) -> list[tuple[float, float]]:
        """The set as stretches of t, with critical values `factor` times as large."""
        if not len(self.at):
            return [(self.low, self.high)]

        def excess(at: Array, errors: Array) -> Array:
            return errors - self.least - factor * np.interp(at, self.tested, self.critical_value)

        edges = np.diff((excess(self.at, self.errors) <= 0).astype(int), prepend=0, append=0)
        first, last = np.flatnonzero(edges > 0), np.flatnonzero(edges < 0) - 1
        apart = self.at[first[1:]] - self.at[last[:-1]] > MERGED * (self.at[last[-1]] - self.at[first[0]])
        first, last = first[np.append(True, apart)], last[np.append(apart, True)]
        padded = np.concatenate([[self.low], self.at, [self.high]])
        inner, outer = self.at[np.append(first, last)], padded[np.append(first, last + 2)]
        open_ended = np.append(first == 0, last == len(self.at) - 1)
        if self.profile.sums.continuous:
            for _ in range(3):  # each round narrows the crossing 32 times
                steps = inner[:, None] + (outer - inner)[:, None] * np.linspace(0, 1, 33)
                within = excess(steps.ravel(), self.profile.errors(steps.ravel())).reshape(steps.shape) <= 0
                step = np.where(within[:, :-1], np.arange(32), 0).max(axis=1)
                inner, outer = steps[np.arange(len(steps)), step], steps[np.arange(len(steps)), step + 1]
        else:  # every place in a gap is the same model
            values = self.profile.rule.values
            inner = values[values.searchsorted(inner, "right") - (np.arange(len(inner)) < len(first))]
        ends = np.where(open_ended, np.repeat([self.low, self.high], len(first)), inner)
        return list(zip(ends[: len(first)].tolist(), ends[len(first) :].tolist(), strict=True))


def _thinned(indices: Array, most: int) -> Array:
    return indices[np.linspace(0, len(indices) - 1, min(most, len(indices))).round().astype(int)]
