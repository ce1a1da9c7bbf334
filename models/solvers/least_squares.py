"""The one least-squares routine. Every fit reduces its rows to an R factor and solves that."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array

# A column is aliased when less than this share of its length is its own, as in R's lm.
ALIASED = 1e-7


@dataclass(frozen=True)
class Solution:
    coef: Array
    cov_factor: Array  # F, such that the covariance of coef is scale × F F'
    rss: float
    edf: float
    aliased: tuple[int, ...] = ()
    # What a penalised or Bayesian estimator adds:
    chosen: Mapping[str, Any] = field(default_factory=dict)  # settings that it chose from the data
    scale: tuple[float, float] | None = None  # its own error variance and degrees of freedom
    score: float | None = None  # −2 log marginal likelihood, up to a constant
    zeroed: tuple[int, ...] = ()  # reported terms that it set to exactly zero
    # What an estimator that minimises something else than squares adds:
    loss: float | None = None  # by which fits with other knots compare
    row_weights: Array | None = None  # from 1, for a row that counts in full, to 0
    sampling: Callable[[Array], Array] | None = None  # from the weighted Jacobian to the covariance's factor
    detail: Any = None  # the `Shrinkage` of an estimator with a path, or the `Smoothness` of one that smooths
    fixed_solver: "Callable[[Array], Solution] | None" = None  # the same solver, with its choices fixed
    # The solutions under other values of what was chosen from the data, each with its relative probability
    alternatives: "Callable[[], list[tuple[float, Solution]]] | None" = None


# From the R factor of the weighted [X y] to a solution. A GLM calls it in every iteration.
Solver = Callable[[Array], Solution]


@cache
def _upper(size: int) -> Array:
    return np.triu(np.ones((size, size)))


def r_factor(rows: Array, overwrite: bool = False) -> Array:
    """The square R of rows = QR, which stands for those rows in any least-squares problem."""
    height, width = rows.shape
    if height < width:
        rows = np.vstack([rows, np.zeros((width - height, width))])
    large = width > 90 and height * width > 20_000  # where the recursive routine is faster
    factored = lapack.dgeqrt(32, rows)[0] if large else lapack.dgeqrf(rows, overwrite_a=overwrite)[0]
    return factored[:width] * _upper(width)


def r_factor_of_blocks(blocks: Iterable[Array]) -> Array:
    """The R factor of rows that arrive a block at a time."""
    reduced = None
    for block in blocks:
        reduced = r_factor(block if reduced is None else np.vstack([reduced, r_factor(block)]))
    assert reduced is not None
    return reduced


def solve(reduced: Array, penalty: Array | None = None) -> Solution:
    """Minimise |y − Xb|² + |penalty b|², given the R factor of [X y].

    Columns that earlier ones explain are dropped from left to right and get a coefficient of zero.
    """
    width = len(reduced) - 1
    system = reduced
    if penalty is not None:
        system = r_factor(np.vstack([np.column_stack([penalty, np.zeros(len(penalty))]), reduced]))
    # Lengths leave out the penalty, or a heavy one would make its own null space look aliased.
    floor = ALIASED * np.sqrt(np.einsum("ij,ij->j", reduced, reduced))
    kept = list(range(width))
    aliased: list[int] = []
    while (weak := np.abs(system.diagonal()[:-1]) <= floor[:-1]).any():
        gone = sorted({int(weak.argmax()), *np.flatnonzero(~system[:, :-1].any(axis=0)).tolist()})
        aliased = sorted(aliased + [kept.pop(column) for column in reversed(gone)])
        system, floor = r_factor(np.delete(system, gone, axis=1)), np.delete(floor, gone)
    cov_factor = lapack.dtrtri(system[:-1, :-1])[0]
    coef = lapack.dtrtrs(system[:-1, :-1], system[:-1, -1])[0]
    if aliased:
        spread = np.eye(width)[:, kept]
        coef, cov_factor = spread @ coef, spread @ cov_factor
    if penalty is None:
        return Solution(coef, cov_factor, float(system[-1, -1] ** 2), len(kept), tuple(aliased))
    residual = reduced[:, -1] - reduced[:, :-1] @ coef
    edf = float(np.square(reduced[:, :-1] @ cov_factor).sum())
    return Solution(coef, cov_factor, float(residual @ residual), edf, tuple(aliased))


def orthonormal(columns: Array) -> Array:
    """An orthonormal basis of the space that `columns` span."""
    lengths = np.linalg.norm(columns, axis=0)
    vectors, values, _ = np.linalg.svd(columns[:, lengths > 0] / lengths[lengths > 0], full_matrices=False)
    return vectors[:, values > 1e-9]
