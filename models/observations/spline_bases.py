"""Bases for penalised cubic splines: mgcv's tp, cr and ps (Wood, 2017, chapter 5).

Each is given by its second derivatives at its knots, which are joined by straight lines and integrated
twice. The columns are the line, which is free, and then curves whose penalty is the identity.
"""

from typing import Any

import numpy as np

from ..arrays import Array
from ..solvers.least_squares import r_factor

MOST_THIN_PLATE_KNOTS = 2000  # as in mgcv
THINNED_KNOTS = 500


def _unit_roughness(knots: Array, curvature: Array) -> Array:
    """Combinations of the curves for which ∫ f″ g″ is the identity. Simpson's rule is exact for it."""
    widths = np.diff(knots)
    at_knots = curvature * np.sqrt((np.append(widths, 0) + np.append(0, widths)) / 6)[:, None]
    between = (curvature[1:] + curvature[:-1]) * np.sqrt(widths / 6)[:, None]
    return np.linalg.solve(r_factor(np.vstack([at_knots, between])).T, curvature.T).T


def cubic_regression(distinct: Array, k: int) -> tuple[Array, Array]:
    """Natural cubic splines, with k knots spread evenly through the different values."""
    knots = np.interp(np.linspace(0, len(distinct) - 1, k), np.arange(len(distinct)), distinct)
    return knots, _unit_roughness(knots, np.eye(k)[:, 1:-1])


def p_spline(distinct: Array, k: int) -> tuple[Array, Array]:
    """Eilers and Marx (1996). Second differences of the coefficients are second derivatives at the knots."""
    count = max(k, 4) - 2
    return np.linspace(distinct[0] - 0.001, distinct[-1] + 0.001, count), np.eye(count)


def _signed_sums(values: Array) -> Array:
    """For each row, the sum of the rows up to it less the sum of the rows after it."""
    running = np.cumsum(values, axis=0)
    return 2 * running - running[-1]


def thin_plate(distinct: Array, k: int) -> tuple[Array, Array]:
    """Σ δⱼ |x − xⱼ|³, with δ among the k leading eigenvectors of that kernel (Wood, 2003)."""
    from scipy.linalg import null_space
    from scipy.sparse.linalg import LinearOperator, eigsh

    if k == len(distinct):
        return cubic_regression(distinct, k)
    knots = distinct
    if len(knots) > MOST_THIN_PLATE_KNOTS:
        knots = distinct[np.linspace(0, len(distinct) - 1, THINNED_KNOTS).round().astype(int)]
    u = knots - knots[len(knots) // 2]
    powers = np.vander(u, 4, increasing=True)
    binomial = powers[:, ::-1] * [1, -3, 3, -1]

    def kernel(delta: Array) -> Array:
        return np.einsum("ij,ij->i", binomial, _signed_sums(powers * delta.reshape(-1, 1)))

    operator = LinearOperator((len(u), len(u)), kernel, dtype=float)
    vectors = eigsh(operator, k, rng=np.random.default_rng(1))[1]
    delta = vectors @ null_space(powers[:, :2].T @ vectors, rcond=0)
    curvature = u[:, None] * _signed_sums(delta) - _signed_sums(u[:, None] * delta)
    curvature[[0, -1]] = 0
    return knots, _unit_roughness(knots, curvature)


BASES = {"tp": thin_plate, "cr": cubic_regression, "ps": p_spline}


class Spline:
    """At most k − 1 functions of a variable with these sorted `distinct` values, straight beyond them."""

    def __init__(self, distinct: Array, kind: str, k: int) -> None:
        self.low, self.span = float(distinct[0]), float(distinct[-1] - distinct[0])
        unit = np.unique((distinct - self.low) / self.span)
        self.distinct = len(unit)
        if len(unit) == 2:
            knots, curvature = unit, np.empty((2, 0))
        else:
            knots, curvature = BASES[kind](unit, min(k, len(unit)))
        self.breaks = self.low + self.span * knots[1:-1]
        self.size = 1 + curvature.shape[1]
        self.penalty = np.eye(self.size)[1:]
        self._pieces = _integrated(knots, curvature)

    def __call__(self, values: Array) -> Array:
        """The constant 1, and then the functions."""
        return self._pieces((values - self.low) / self.span)


def _integrated(knots: Array, curvature: Array) -> Any:
    """1, x and the curves, rotated to be orthogonal to those and to each other, which keeps their penalty."""
    from scipy.interpolate import PPoly

    edges = np.concatenate([[knots[0] - 1], knots, [knots[-1] + 1]])
    second = np.zeros((2, len(edges) - 1, curvature.shape[1]))
    second[:, 1:-1] = np.diff(curvature, axis=0) / np.diff(knots)[:, None], curvature[:-1]
    line = np.zeros((4, len(edges) - 1, 2))
    line[3, :, 0], line[2, :, 1], line[3, :, 1] = 1, 1, edges[:-1] - 0.5
    if not curvature.size:
        return PPoly.construct_fast(line, edges)
    curves = PPoly(second, edges).antiderivative(2)
    grid = np.concatenate([knots, knots[:-1] + np.diff(knots) / 3, knots[1:] - np.diff(knots) / 3])
    factor = r_factor(np.column_stack([np.ones(len(grid)), grid - 0.5, curves(grid)]))
    trend = np.linalg.solve(factor[:2, :2], factor[:2, 2:])
    rotated = (curves.c - line @ trend) @ np.linalg.svd(factor[2:, 2:])[2].T
    return PPoly.construct_fast(np.concatenate([line, rotated], axis=2), edges)
