"""Quantile regression (Koenker and Bassett, 1978): the curve below which a given share of y lies."""

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..solvers.least_squares import Solution, Solver
from ..solvers.quantile import check_loss, quantile_coefficients
from ..spec import Spec
from ..spec.parameters import Parameter
from .base import Estimator
from .m_estimation import moved, orthonormalised, sandwich_factor

QUANTILE = Parameter("quantile", "Quantiles", "number", 0.001, 0.999, default=0.5, several=True)
MOST_QUANTILES = 9
FEWEST_BEYOND = 7  # rows beyond the curve. With fewer the sandwich is too narrow (benchmarks/intervals.py)


def quantiles_of(spec: Spec) -> list[float]:
    """The one nearest the median, which the tables describe, and then any others in order."""
    asked = sorted(set(np.atleast_1d(QUANTILE.of(spec)).tolist()))
    main = min(asked, key=lambda tau: abs(tau - 0.5))
    return [main, *(tau for tau in asked if tau != main)]


def _densities(q: Array, y: Array, tau: float) -> Array:
    """Of each row at its quantile, from two neighbouring quantiles' curves (Hendricks and Koenker, 1992)."""
    from scipy.special import ndtri

    z = ndtri(tau)
    step = (
        len(y) ** (-1 / 3)
        * 1.96 ** (2 / 3)
        * (1.5 * np.exp(-z * z) / (2 * np.pi) / (2 * z * z + 1)) ** (1 / 3)
    )
    low, high = max(tau - step, tau / 4), min(tau + step, 1 - (1 - tau) / 4)  # Hall and Sheather's bandwidth
    apart = q @ (quantile_coefficients(q, y, high) - quantile_coefficients(q, y, low))
    # Curves that come close by chance would make a row look certain.
    return (high - low) / np.maximum(apart, 0.25 * np.abs(apart).mean() + 1e-100)


def prepare(design: Design) -> Solver:
    tau = quantiles_of(design.spec)[0]

    def solver(rows: Array) -> Solution:
        sqrt_w = rows[:, 0]  # the intercept's column; a weight multiplies a row's loss, which is not squared
        least, q = orthonormalised(rows)
        q, y = q * sqrt_w[:, None], (rows[:, -1] - rows[:, :-1] @ least.coef) * sqrt_w
        change = quantile_coefficients(q, y, tau)
        residuals = y - q @ change

        def sampling(jacobian: Array) -> Array:
            scores = np.where(residuals < 0, tau - 1, tau)
            if design.observations.cluster is None:  # their variance is known, so only their order is used
                scores = np.sign(scores) * np.sqrt(tau * (1 - tau))
            widening = np.sqrt(max(1, FEWEST_BEYOND / (len(y) * min(tau, 1 - tau))))
            return widening * sandwich_factor(
                design, jacobian * sqrt_w[:, None], _densities(q, y, tau), scores
            )

        return moved(least, change, loss=check_loss(residuals, tau), sampling=sampling)

    return solver


def _refusal(spec: Spec) -> str | None:
    if not 0 < np.size(QUANTILE.of(spec)) <= MOST_QUANTILES:
        return f"Give from 1 to {MOST_QUANTILES} quantiles."
    return None


QUANTILES = Estimator(
    "Quantile",
    prepare,
    (QUANTILE,),
    reads_rows=True,
    searches=True,
    linear=False,
    has_likelihood=False,
    central=False,
    fits_glms=False,
    refusal=_refusal,
)
