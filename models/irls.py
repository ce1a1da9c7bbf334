"""Iteratively reweighted least squares (McCullagh and Nelder, 1989, section 2.5), for every GLM."""

import numpy as np

from knotlab.errors import KnotlabError

from .arrays import Array
from .design import Design
from .estimators.base import Solver
from .families import FAMILIES
from .least_squares import Solution, solve, triangle, triangle_of_blocks
from .progress import checkpoint

MOST_ITERATIONS = 60
SETTLED = 1e-7  # the last change in any row's linear predictor
CHOSEN = 1e-5  # the change below which a penalty is no longer chosen afresh
MOST_CHOICES = 25


class SeparationError(KnotlabError):
    """The likelihood has no maximum."""


def working_triangle(
    design: Design, eta: Array, weights: Array | None = None, blocks: list[tuple[slice, Array]] | None = None
) -> Array:
    """The triangle of the least-squares problem at `eta`. `blocks` are the design's, if already at hand."""
    rows, family = design.observations, FAMILIES[design.spec.family].glm
    weights, mu = rows.w if weights is None else weights, family.link.inverse(eta)
    variance = np.maximum(family.variance(mu), 1e-15)  # also dμ/dη, since each link is canonical
    response = eta + (rows.y - mu) / variance
    root = np.sqrt(variance if weights is None else weights * variance)
    if rows.offset is not None:
        response -= rows.offset
    return triangle_of_blocks(_weighted(x, response[at], root[at]) for at, x in blocks or design.blocks())


@np.errstate(over="ignore", divide="ignore", invalid="ignore")
def irls(
    design: Design,
    solver: Solver,
    start: Array | None = None,
    weights: Array | None = None,
    settled: float = SETTLED,
) -> tuple[Solution, Array]:
    """The solution and its linear predictor, from the linear predictor `start`.

    Under separation the deviance levels off while some rows' predictors keep growing by about one in every
    iteration, which tells it from convergence.
    """
    rows, family = design.observations, FAMILIES[design.spec.family].glm
    prior = weights if weights is not None else np.ones(rows.n) if rows.w is None else rows.w
    offset = 0.0 if rows.offset is None else rows.offset
    if not rows.y.any() or (rows.y.min() == 1 == rows.y.max() and design.spec.family == "binomial"):
        raise SeparationError(
            f"{rows.y_name} is the same in every row, so nothing can be estimated. Add rows."
        )
    blocks = [(at, np.asfortranarray(x)) for at, x in design.blocks()]
    eta = family.link(family.starting_mu(rows.y)) if start is None else start
    deviance, level = np.inf, 0
    for iteration in range(MOST_ITERATIONS):
        checkpoint(iteration / MOST_ITERATIONS)
        solution = solver(working_triangle(design, eta, weights, blocks))
        proposed = np.concatenate([x @ solution.coef for _, x in blocks]) + offset
        step = np.abs(proposed - eta).max()
        if step < settled:
            return solution, proposed
        if solution.held and (step < CHOSEN or iteration >= MOST_CHOICES):
            solver = solution.held
        if step < 0.1:
            eta = proposed
            continue
        for _ in range(20):  # halve a step that overshoots
            reached = family.deviance(rows.y, family.link.inverse(proposed), var_weights=prior)
            if np.isfinite(reached) and reached <= 1.1 * deviance + 1:
                break
            proposed = (proposed + eta) / 2
        level = level + 1 if abs(deviance - reached) < 1e-8 * (reached + 1) else 0
        eta, deviance = proposed, reached
        if level == 3:
            break
    raise SeparationError(
        f"The predictors separate the values of {rows.y_name}: in part of the data every outcome is the "
        "same, so no finite estimate exists. Move or remove a knot, drop a term, or use the ridge estimator."
    )


def intercept_only(design: Design) -> Array:
    """The linear predictor of the null model."""
    rows = design.observations
    if rows.offset is None:
        return np.full(rows.n, FAMILIES[design.spec.family].glm.link(np.average(rows.y, weights=rows.w)))
    alone = np.isin(np.arange(design.width + 1), [0, design.width])  # the intercept, and y
    return irls(design, lambda reduced: solve(reduced * alone))[1]


def _weighted(matrix: Array, working: Array, root: Array) -> Array:
    """The triangle of one block."""
    block = np.empty((matrix.shape[1] + 1, len(root)))
    np.multiply(matrix.T, root, out=block[:-1])
    np.multiply(working, root, out=block[-1])
    return triangle(block.T, overwrite=True)
