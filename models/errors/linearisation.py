"""A fit as error models see it, and what they give back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from ..observations import Observations, Points
from ..observations.observations import Rows
from ..spec import Spec
from .serial import Process

KEPT_CELLS = 500_000  # a smaller q is built once and kept


@dataclass(frozen=True)
class Linearisation:
    """A fit as a weighted least-squares problem. Rows are in the order of x.

    q is the weighted design, in coordinates where the information is the identity. So the error of the
    estimates is q' × the weighted errors.
    """

    observations: Observations
    spec: Spec
    width: int  # of q
    build_q: Callable[[Rows], Array]
    pearson: Array  # the weighted residuals
    dispersion: float
    df_resid: float
    mean: Callable[[Points], Array]  # the linear predictor
    free_scale: bool  # whether the errors' variance is estimated, and not fixed by the outcome
    penalised: bool

    @cached_property
    def _kept_q(self) -> Array | None:
        return self.build_q(slice(None)) if self.observations.n * self.width <= KEPT_CELLS else None

    def q(self, rows: Rows) -> Array:
        return self.build_q(rows) if self._kept_q is None else self._kept_q[rows]

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        return ((rows, self.q(rows)) for rows in self.observations.blocks(self.width))

    def sums(self, codes: Array, values: Array) -> Array:
        """Σ q × values over the rows that share each code."""
        from scipy.sparse import csc_array

        total = np.zeros((int(codes.max()) + 1, self.width))
        for rows, q in self.blocks():
            present, own = np.unique(codes[rows], return_inverse=True)
            total[present] += csc_array((values[rows], own, np.arange(len(q) + 1))) @ q
        return total

    def gram(self) -> Array:
        """q'q: the identity, less the share of any penalty."""
        return np.sum([q.T @ q for _, q in self.blocks()], axis=0)


@dataclass(frozen=True)
class Meat:
    """The covariance of q' × errors: the middle of a sandwich."""

    matrix: Array
    method: str  # by which an exported script knows it
    # Satterthwaite's degrees of freedom for each row's combination of q's columns; None for the residuals'
    df: Callable[[Array], Array] | None = None
    empirical: bool = False  # it is a sum of squared scores, so a joint test is Hotelling's
    at_least: "Meat | None" = None  # no interval is narrower than under this one
    process: Process | None = None  # that the noise was taken to follow
