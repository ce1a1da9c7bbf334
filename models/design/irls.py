"""Iteratively reweighted least squares (McCullagh and Nelder, 1989, section 2.5), for every GLM."""

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..progress import checkpoint
from ..solvers.least_squares import Solution, Solver, r_factor, r_factor_of_blocks, solve
from .design import Design

MOST_ITERATIONS = 60
TOLERANCE = 1e-7  # the last change in any row's linear predictor
CHOSEN = 1e-5  # the change below which a penalty is no longer chosen afresh
MOST_CHOICES = 25


class SeparationError(KnotlabError):
    """The likelihood has no maximum."""


def working_r_factor(
    design: Design, eta: Array, weights: Array | None = None, blocks: list[tuple[slice, Array]] | None = None
) -> Array:
    """The R factor of the least-squares problem at `eta`. `blocks` are the design's, if already at hand."""
    obs, family = design.observations, design.observations.family.glm
    weights, mu = obs.w if weights is None else weights, family.link.inverse(eta)
    variance = np.maximum(family.variance(mu), 1e-15)  # also dμ/dη, since each link is canonical
    response = eta + (obs.y - mu) / variance
    sqrt_weight = np.sqrt(variance if weights is None else weights * variance)
    if obs.offset is not None:
        response -= obs.offset
    return r_factor_of_blocks(
        _weighted(x, response[at], sqrt_weight[at]) for at, x in blocks or design.blocks()
    )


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
    prior = weights if weights is not None else obs.prior_weights
    offset = 0.0 if obs.offset is None else obs.offset
    if obs.family.on_boundary(obs.y):
        raise SeparationError(
            f"{obs.y_name} is the same in every row, so nothing can be estimated. Add rows."
        )
    blocks = [(at, np.asfortranarray(x)) for at, x in design.blocks()]
    eta = family.link(family.starting_mu(obs.y)) if start is None else start
    deviance, level = np.inf, 0
    for iteration in range(MOST_ITERATIONS):
        checkpoint(iteration / MOST_ITERATIONS)
        solution = solver(working_r_factor(design, eta, weights, blocks))
        proposed = np.concatenate([x @ solution.coef for _, x in blocks]) + offset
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


def _weighted(matrix: Array, working: Array, sqrt_weight: Array) -> Array:
    """The R factor of one block."""
    block = np.empty((matrix.shape[1] + 1, len(sqrt_weight)))
    np.multiply(matrix.T, sqrt_weight, out=block[:-1])
    np.multiply(working, sqrt_weight, out=block[-1])
    return r_factor(block.T, overwrite=True)
