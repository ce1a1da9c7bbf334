"""The nearest solution that obeys linear constraints, by its own criterion."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from .least_squares import Solution


def _at(solution: Solution, reduced: Array, coef: Array) -> Solution:
    residual = reduced[:, -1] - reduced[:, :-1] @ coef
    return replace(solution, coef=coef, rss=float(residual @ residual))


def with_equalities(solution: Solution, reduced: Array, matrix: Array, values: Array) -> Solution:
    """Subject to `matrix` b = `values`. Each takes a parameter away."""
    loads = matrix @ solution.cov_factor
    left, sizes, right = np.linalg.svd(loads)
    rank = int((sizes > 1e-10 * sizes[0]).sum())
    move = right[:rank].T @ (left[:, :rank].T @ (values - matrix @ solution.coef) / sizes[:rank])
    cov_factor = solution.cov_factor @ right[rank:].T
    edf = round(float(np.square(reduced[:, :-1] @ cov_factor).sum()), 9)
    moved = _at(solution, reduced, solution.coef + solution.cov_factor @ move)
    return replace(moved, cov_factor=cov_factor, edf=edf)


def with_inequalities(solution: Solution, reduced: Array, matrix: Array) -> Solution:
    """Subject to `matrix` b ≥ 0: a least-distance problem (Lawson and Hanson, 1974, chapter 23).

    The covariance stays that of the free fit. Given which constraints bind, it would be far too small.
    """
    from scipy.optimize import nnls

    loads, shortfall = matrix @ solution.cov_factor, -(matrix @ solution.coef)
    lengths = np.linalg.norm(loads, axis=1)
    movable = lengths > 1e-12 * lengths.max(initial=0)
    loads, shortfall = loads[movable] / lengths[movable, None], shortfall[movable] / lengths[movable]
    if (size := shortfall.max(initial=0)) <= 0:
        return solution
    system, last = np.vstack([loads.T, shortfall / size]), np.eye(loads.shape[1] + 1)[-1]
    residual = system @ nnls(system, last, maxiter=100 * len(shortfall))[0] - last
    return _at(solution, reduced, solution.coef - solution.cov_factor @ residual[:-1] * (size / residual[-1]))
