"""The lasso: the RSS, or the deviance, over 2n, plus α |γ|₁ (Tibshirani, 1996).

Its dual finds the nearest residual r to y with |X'r| ≤ nα. That is a least-distance problem, which
non-negative least squares solves exactly, however collinear the terms (Lawson and Hanson, 1974, chapter 23).
"""

import numpy as np

from ..arrays import Array
from ..design.irls import intercept_only, working_r_factor
from ..solvers.least_squares import ALIASED
from ..spec.parameters import Parameter
from .base import Estimator
from .shrinkage import PATH_POINTS, STANDARDIZE, Shrinkage, singular


class Lasso(Shrinkage):
    setting = "alpha"

    def grid(self) -> Array:
        """From the least α that leaves no term."""
        design, reduced = self.design, self.reduced
        if not design.observations.family.least_squares:
            reduced = working_r_factor(design, intercept_only(design))
        terms, y = self.centred(reduced)
        largest = np.abs(y @ terms).max(initial=0) / self.total_weight or 1.0
        sizes = singular(terms)[1]
        depth = (
            1e-3 if design.observations.n <= design.width or not len(sizes) else 1e-3 * sizes[-1] / sizes[0]
        )
        return np.geomspace(largest * (1 + 1e-9), largest * max(depth, 1e-9), PATH_POINTS)

    def path(self, terms: Array, y: Array, values: Array) -> Array:
        from scipy.optimize import nnls

        gamma, lengths, size = np.zeros((terms.shape[1], len(values))), np.linalg.norm(terms, axis=0), y @ y
        used = np.flatnonzero(lengths)
        if not size or not len(used):
            return gamma
        signed = np.hstack([terms[:, used], -terms[:, used]]) / np.tile(lengths[used], 2)
        last = np.eye(len(y) + 1)[-1]
        for j, alpha in enumerate(values):
            excess = (y @ signed - alpha * self.total_weight / np.tile(lengths[used], 2)) / np.sqrt(size)
            if alpha == 0:
                gamma[used, j] = np.linalg.lstsq(signed[:, : len(used)], y, ALIASED)[0] / lengths[used]
                continue
            dual = nnls(np.vstack([signed, excess]), last, maxiter=100 * len(excess))[0]
            positive, negative = np.split(dual * np.sqrt(size) / (1 - excess @ dual), 2)
            gamma[used, j] = (positive - negative) / lengths[used]
        return gamma

    def cov_factor(self, terms: Array, value: float, gamma: Array) -> Array:
        """Least squares on the terms that are left, whose number is the edf (Zou et al., 2007)."""
        lengths = np.where(gamma != 0, np.linalg.norm(terms, axis=0), np.inf)
        _, sizes, right = singular(terms / lengths)
        return right / sizes / lengths[:, None]


LASSO = Estimator(
    "Lasso",
    Lasso.prepare,
    (Parameter("alpha", "Penalty", "number", slider=(1e-4, 1e4)), STANDARDIZE),
    penalised=True,
    tests=False,
    intervals=False,
    linear=False,
    has_path=True,
)
