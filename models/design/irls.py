"""Iteratively reweighted least squares (McCullagh and Nelder, 1989, section 2.5), for every GLM."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..observations import Points
from ..observations.families import Family
from ..progress import checkpoint
from ..solvers.least_squares import Solution, Solver, r_factor, r_factor_of_blocks, solve
from .design import Design

MOST_ITERATIONS = 60
TOLERANCE = 1e-7  # the last change in any row's linear predictor
CHOSEN = 1e-5  # the change below which a penalty is no longer chosen afresh
MOST_CHOICES = 25
ROUGH = 1e-4  # a last change that leaves an error of its square, and standard errors good to four digits
POOLED_FROM, RUNS, POOLED_ITERATIONS = 50_000, 4000, 12


class SeparationError(KnotlabError):
    """The likelihood has no maximum."""


@dataclass(frozen=True)
class Block:
    """Rows that are few enough to stay in the processor's cache."""

    x: Array
    y: Array
    weights: Array | None
    offset: Array | float = 0.0

    def r_factor(self, family: Family, eta: Array) -> Array:
        """Of the weighted least-squares problem at `eta`."""
        mu = family.mean(eta)
        variance = family.variance(mu)
        rows = np.empty((self.x.shape[1] + 1, len(eta)))
        sqrt_weight = np.sqrt(variance if self.weights is None else self.weights * variance)
        np.multiply(self.x.T, sqrt_weight, out=rows[:-1])
        np.multiply(eta - self.offset + (self.y - mu) / variance, sqrt_weight, out=rows[-1])
        return r_factor(rows.T, overwrite=True)


def _blocks(design: Design, weights: Array | None) -> Iterator[tuple[slice, Block]]:
    obs = design.observations
    for at, x in design.blocks():
        own = None if weights is None else weights[at]
        yield at, Block(np.asfortranarray(x), obs.y[at], own, obs.points(at).offset)


def working_r_factor(design: Design, eta: Array) -> Array:
    """The R factor of the least-squares problem at `eta`."""
    obs = design.observations
    return r_factor_of_blocks(block.r_factor(obs.family, eta[at]) for at, block in _blocks(design, obs.w))


def pooled_start(design: Design) -> Array | None:
    """On very many rows of x alone, the coefficients of a fit to the means of short runs.

    They are so near the solution that one pass over the rows reaches it.
    """
    obs = design.observations
    if obs.n < POOLED_FROM or obs.z.shape[1] or obs.groups > 1 or obs.offset is not None:
        return None

    def pooled() -> tuple[Array, Array, Array]:
        starts, w = np.arange(0, obs.n, obs.n // RUNS), obs.prior_weights
        weight, t, y = (np.add.reduceat(values, starts) for values in (w, w * obs.t, w * obs.y))
        return t / weight, y / weight, weight

    t, y, weights = obs.cached("pooled", pooled)
    block = Block(design.curve(Points(t, np.empty((len(t), 0)))), y, weights)
    eta = obs.family.glm.link(obs.family.glm.starting_mu(y))
    with np.errstate(all="ignore"):
        for _ in range(POOLED_ITERATIONS):
            coef = solve(block.r_factor(obs.family, eta)).coef
            before, eta = eta, block.x @ coef
            if np.abs(eta - before).max() < ROUGH:
                return coef
    return None


@np.errstate(over="ignore", divide="ignore", invalid="ignore")
def irls(
    design: Design,
    solver: Solver,
    start: Array | None = None,
    weights: Array | None = None,
    tolerance: float = TOLERANCE,
) -> tuple[Solution, Array]:
    """The solution and its linear predictor, from the linear predictor `start`.

    Under separation the deviance levels off while some rows' predictors keep growing by about one in every
    iteration, which tells it from convergence.
    """
    obs, family = design.observations, design.observations.family.glm
    weights = obs.w if weights is None else weights
    prior = 1.0 if weights is None else weights
    if obs.family.on_boundary(obs.y):
        raise SeparationError(
            f"{obs.y_name} is the same in every row, so nothing can be estimated. Add rows."
        )
    blocks = list(_blocks(design, weights))

    def predictor(coef: Array) -> Array:
        return np.concatenate([block.x @ coef + block.offset for _, block in blocks])

    if solver is solve and (coef := pooled_start(design)) is not None:
        eta = predictor(coef)
    else:
        eta = family.link(family.starting_mu(obs.y)) if start is None else start
    deviance, level = np.inf, 0
    for iteration in range(MOST_ITERATIONS):
        checkpoint(iteration / MOST_ITERATIONS)
        solution = solver(r_factor_of_blocks(block.r_factor(obs.family, eta[at]) for at, block in blocks))
        proposed = predictor(solution.coef)
        step = np.abs(proposed - eta).max()
        if step < tolerance:
            return solution, proposed
        if solution.fixed_solver and (step < CHOSEN or iteration >= MOST_CHOICES):
            solver = solution.fixed_solver
        if step < 0.1:
            eta = proposed
            continue
        for _ in range(20):  # halve a step that overshoots
            reached = family.deviance(obs.y, family.link.inverse(proposed), var_weights=prior)
            if np.isfinite(reached) and reached <= 1.1 * deviance + 1:
                break
            proposed = (proposed + eta) / 2
        level = level + 1 if abs(deviance - reached) < 1e-8 * (reached + 1) else 0
        eta, deviance = proposed, reached
        if level == 3:
            break
    raise SeparationError(
        f"The predictors separate the values of {obs.y_name}: in part of the data every outcome is the "
        "same, so no finite estimate exists. Move or remove a knot, drop a term, or use the ridge estimator."
    )


def intercept_only(design: Design) -> Array:
    """The linear predictor of the null model."""
    obs = design.observations
    if obs.offset is None:
        return np.full(obs.n, design.observations.family.glm.link(np.average(obs.y, weights=obs.w)))
    alone = np.isin(np.arange(design.width + 1), [0, design.width])  # the intercept, and y
    return irls(design, lambda reduced: solve(reduced * alone))[1]
