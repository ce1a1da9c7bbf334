"""The covariance of a fit's coefficients and estimated knots."""

from dataclasses import dataclass, replace

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from ..design.jacobian import Jacobian
from ..errors.linearisation import Meat
from .intervals import Interval


@dataclass(frozen=True)
class Covariance:
    jacobian: Jacobian
    bread: Array  # the covariance is bread × meat × bread', over the coefficients and then the free knots
    dispersion: float
    df_resid: float
    meat: Meat | None = None  # None for the textbook's: the dispersion times the identity

    @cached_property
    def cov_factor(self) -> Array:
        """F, such that F F' is the covariance."""
        if self.meat is None:
            return self.bread * np.sqrt(self.dispersion)
        values, vectors = np.linalg.eigh(self.meat.matrix)
        return self.bread @ vectors * np.sqrt(np.maximum(values, 0))

    def se(self, contrasts: Array) -> Array:
        """Of each row's combination of the coefficients, and of the knots if it is wide enough."""
        return lengths(contrasts, self.cov_factor)

    @cached_property
    def _floor(self) -> "Covariance | None":
        return replace(self, meat=self.meat.at_least) if self.meat and self.meat.at_least else None

    def interval(self, estimate: Array, contrasts: Array, level: float) -> Interval:
        df: Array | float = self.df_resid
        if self.meat and self.meat.df:
            df = np.minimum(self.meat.df(contrasts @ self.bread[: contrasts.shape[1]]), df)
        own = Interval.student(estimate, self.se(contrasts), df, level)
        return own.at_least(self._floor.interval(estimate, contrasts, level)) if self._floor else own


def lengths(contrasts: Array, cov_factor: Array) -> Array:
    spread = contrasts @ cov_factor[: contrasts.shape[1]]
    return np.sqrt(np.einsum("ij,ij->i", spread, spread))
