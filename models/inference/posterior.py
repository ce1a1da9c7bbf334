"""Draws from a Bayesian fit's posterior, and the posterior of a knot's position."""

from dataclasses import dataclass, replace

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.design import Design
from ..fits import BasisFit, Fit, has_basis
from ..observations import Points
from ..progress import checkpoint

GRID = 150
ZOOMS = 4
NEGLIGIBLE = 30  # in −2 log density


@dataclass(frozen=True)
class KnotPosterior:
    x: Array
    density: Array  # for each unit of x
    median: float
    lower: float  # of the central 95% interval
    upper: float


def _bayesian(fit: Fit) -> BasisFit:
    if not has_basis(fit) or not fit.estimator.has_posterior:
        raise KnotlabError("Only a Bayesian fit has a posterior. Choose the bayes estimator.")
    return fit


def posterior_curves(fit: Fit, points: Points, count: int = 20, seed: int = 1) -> Array:
    """`count` rows, each the mean at `points` under one draw of σ and the coefficients."""
    fit = _bayesian(fit)
    rng, cov_factor, df = np.random.default_rng(seed), fit.covariance.cov_factor, fit.interval_df
    draws = rng.standard_normal((count, cov_factor.shape[1])) / np.sqrt(rng.chisquare(df, (count, 1)) / df)
    return fit.response(
        (fit.solution.coef + draws @ cov_factor.T) @ fit.design.matrix(points).T + points.offset
    )


def breakpoint_posterior(fit: Fit, index: int = 0) -> KnotPosterior:
    """The marginal likelihood of one knot, the others held, under a flat prior on its position.

    The prior covers the room between its neighbours, less the outermost value of x at each side.
    """
    from scipy.integrate import cumulative_trapezoid

    fit = _bayesian(fit)
    obs, knots = fit.observations, fit.spec.knots or ()
    if index not in range(len(knots)):
        raise KnotlabError(f"There is no knot {index!r}: the model has {len(knots)}, counted from 0.")
    left, right = [-np.inf, *fit.design.knots, np.inf][index : index + 3 : 2]
    room = obs.distinct[obs.distinct.searchsorted(left, "right") : obs.distinct.searchsorted(right, "right")]
    if len(room) < 4:
        raise KnotlabError(f"Too few values of {obs.axis.name} lie around this knot. Remove a neighbour.")

    def score(x: float) -> float:
        design = Design(obs, replace(fit.spec, knots=(*knots[:index], x, *knots[index + 1 :])))
        solution = fit.solver(design.reduced)
        assert solution.score is not None
        return solution.score

    x, scores = np.empty(0), np.empty(0)
    low, high = obs.axis.inverse_transform(room[[1, -2]])
    for zoom in range(ZOOMS):
        checkpoint(zoom / ZOOMS)
        grid = np.linspace(low, high, GRID)
        x, first = np.unique(np.append(x, grid), return_index=True)
        scores = np.append(scores, [score(position) for position in grid])[first]
        likely = np.flatnonzero(scores < scores.min() + NEGLIGIBLE)
        if len(likely) > GRID:
            break
        low, high = x[max(likely[0] - 1, 0)], x[min(likely[-1] + 1, len(x) - 1)]
    density = np.exp((scores.min() - scores) / 2)
    mass = cumulative_trapezoid(density, x, initial=0)
    return KnotPosterior(x, density / mass[-1], *np.interp([0.5, 0.025, 0.975], mass / mass[-1], x).tolist())
