"""Ridge regression: the RSS, or the deviance, plus α |γ|² (Hoerl and Kennard, 1970)."""

import numpy as np

from ..arrays import Array
from ..spec.parameters import Parameter
from .base import Estimator
from .shrinkage import PATH_POINTS, STANDARDIZE, Shrinkage, singular


class Ridge(Shrinkage):
    setting = "alpha"

    def grid(self) -> Array:
        squares = singular(self.centred(self.reduced)[0])[1] ** 2 * self.null_variance
        squares = squares if len(squares) else np.ones(1)
        return np.geomspace(100 * squares[0], max(squares[-1] / 1000, 1e-20 * squares[0]), PATH_POINTS)

    def path(self, terms: Array, y: Array, values: Array) -> Array:
        left, sizes, right = singular(terms)
        return right @ ((sizes * (y @ left))[:, None] / np.add.outer(sizes**2, values))

    def cov_factor(self, terms: Array, value: float, gamma: Array) -> Array:
        _, sizes, right = singular(terms)
        return right / np.sqrt(sizes**2 + value)


RIDGE = Estimator(
    "Ridge",
    Ridge.prepare,
    (Parameter("alpha", "Penalty", "number", slider=(1e-3, 1e6)), STANDARDIZE),
    penalised=True,
    tests=False,
    intervals=False,
    has_path=True,
)
