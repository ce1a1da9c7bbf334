"""What quantile and resistant fits share: orthonormal columns, and an M estimate's covariance."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..errors import ERRORS
from ..solvers.least_squares import Solution, r_factor, solve


def orthonormalised(rows: Array) -> tuple[Solution, Array]:
    """The least-squares solution of the rows [X y], and orthonormal columns Q = X × its `cov_factor`."""
    least = solve(r_factor(rows))
    return least, rows[:, :-1] @ least.cov_factor


def moved(least: Solution, change: Array, **more: Any) -> Solution:
    """`least`, after a `change` in the coefficients of the orthonormal columns."""
    return replace(
        least, coef=least.coef + least.cov_factor @ change, rss=least.rss + float(change @ change), **more
    )


def sandwich_factor(design: Design, jacobian: Array, slopes: Array, scores: Array) -> Array:
    """F, with F F' = A⁻¹ B A⁻¹ for A = Σ slope x x' and B the covariance of Σ score x (Huber, 1967).

    B is summed within subjects where there are any. In a series it grows with the scores' autocorrelation.
    """
    obs, errors = design.observations, ERRORS[design.spec.errors]
    basis = solve(r_factor(np.pad(jacobian, [(0, 0), (0, 1)]))).cov_factor
    q, inflation = jacobian @ basis, obs.n / max(obs.n - basis.shape[1], 1)
    terms = q * scores[:, None]
    if obs.cluster is not None and errors.by_subject:
        terms = np.column_stack([np.bincount(obs.cluster, column) for column in terms.T])
        inflation *= len(terms) / (len(terms) - 1)
    elif errors.serial != "never" and len(obs.distinct) == obs.n and scores.any():
        centred = scores - scores.mean()
        phi = float(centred[1:] @ centred[:-1] / max(centred @ centred, 1e-300))
        if phi > 2 / np.sqrt(obs.n):
            inflation *= (1 + phi) / (1 - phi)
    bread = np.linalg.pinv((q.T * slopes) @ q, hermitian=True)
    return basis @ bread @ r_factor(terms).T * np.sqrt(inflation)
