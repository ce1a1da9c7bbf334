"""A fit that wild rows cannot move far: an MM estimate."""

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..solvers.least_squares import Solution, Solver
from ..solvers.resistant import M_CUTOFF, biweight_loss, influence, mm_estimate
from .base import Estimator
from .m_estimation import moved, orthonormalised, sandwich_factor

TAU_CUTOFF = 6.08  # of the τ scale (Yohai and Zamar, 1988), by which fits with other knots compare


def prepare(design: Design) -> Solver:
    def solver(rows: Array) -> Solution:
        least, q = orthonormalised(rows)
        y = rows[:, -1] - rows[:, :-1] @ least.coef
        found = mm_estimate(q, y)
        residuals = (y - q @ found.coef) / found.scale

        def sampling(jacobian: Array) -> Array:
            scores, slopes = influence(residuals / M_CUTOFF)
            # Each row's own ψ′ is noisy and may be negative, so its weight stands in, scaled to their mean.
            slopes = found.weights * max(slopes.mean(), 0.05) / found.weights.mean()
            return sandwich_factor(design, jacobian, slopes, scores * M_CUTOFF * found.scale)

        return moved(
            least,
            found.coef,
            scale=(found.scale**2, max(len(y) - least.edf, 1)),
            loss=found.scale**2 * float(np.sum(biweight_loss(residuals / TAU_CUTOFF))),
            row_weights=found.weights,
            sampling=sampling,
        )

    return solver


RESISTANT = Estimator(
    "Resistant", prepare, reads_rows=True, searches=True, linear=False, has_likelihood=False, fits_glms=False
)
