"""The covariance of a fit's coefficients and estimated knots."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..design.jacobian import Jacobian


@dataclass(frozen=True)
class Covariance:
    jacobian: Jacobian
    cov_factor: Array  # F, such that F F' is the covariance of the coefficients followed by the free knots

    def se(self, contrasts: Array) -> Array:
        """Of each row's combination of the coefficients, and of the knots if it is wide enough."""
        spread = contrasts @ self.cov_factor[: contrasts.shape[1]]
        return np.sqrt(np.einsum("ij,ij->i", spread, spread))


def sandwich(bread: Array, meat: Array) -> Array:
    """F, such that F F' = bread × meat × bread'."""
    values, vectors = np.linalg.eigh(meat)
    return bread @ vectors * np.sqrt(np.maximum(values, 0))
