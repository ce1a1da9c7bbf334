"""Quantile regression by the Frisch–Newton interior-point method (Portnoy and Koenker, 1997).

It solves the dual of min Σ ρ(y − Xb): maximise y'a, with X'a = (1 − τ) X'1 and 0 ≤ a ≤ 1.
"""

import numpy as np

from ..arrays import Array
from ..progress import checkpoint

MOST_ITERATIONS = 60
GAP = 1e-9  # the duality gap at which it stops, as a share of Σ |y|
DAMPING = 0.9995
BAND = 3.0  # × (np)^(2/3) rows lie near a first estimate; the rest count only by their side of it


def check_loss(residuals: Array, tau: float) -> float:
    return float(residuals @ (tau - (residuals < 0)))


def _longest_step(value: Array, change: Array) -> float:
    return 1 / max(float(-(change / value).min()), 1e-300)


def _interior_point(x: Array, y: Array, tau: float) -> Array:
    """With Mehrotra's predictor and corrector. The rows of `x` are the design's columns."""
    a, coef = np.full(len(y), 1 - tau), np.linalg.lstsq(x @ x.T, x @ y)[0]
    residuals, size = y - coef @ x, np.abs(y).sum()
    margin = 0.1 * np.abs(residuals).mean() + 1e-300
    s, w, z = 1 - a, np.maximum(residuals, 0) + margin, np.maximum(-residuals, 0) + margin
    for iteration in range(MOST_ITERATIONS):
        checkpoint(iteration / MOST_ITERATIONS)
        if (gap := a @ z + s @ w) <= GAP * size or min(a.min(), s.min()) < 1e-100:
            break
        z_a, w_s = z / a, w / s
        q = 1 / (z_a + w_s)
        inverse, pull = np.linalg.pinv((x * q) @ x.T, 1e-15, hermitian=True), w - z
        centre_z = centre_w = np.zeros(1)
        for corrected in (False, True):
            right = pull + centre_z - centre_w
            d_coef = inverse @ (x @ (q * right))
            d_a = q * (right - d_coef @ x)
            d_z, d_w = centre_z - z - z_a * d_a, centre_w - w + w_s * d_a
            primal = min(1, DAMPING * min(_longest_step(a, d_a), _longest_step(s, -d_a)))
            dual = min(1, DAMPING * min(_longest_step(z, d_z), _longest_step(w, d_w)))
            if not corrected:
                reached = (a + primal * d_a) @ (z + dual * d_z) + (s - primal * d_a) @ (w + dual * d_w)
                mu = (reached / gap) ** 3 * gap / (2 * len(y))
                centre_z, centre_w = (mu - d_a * d_z) / a, (mu + d_a * d_w) / s
        a, s, coef = a + primal * d_a, s - primal * d_a, coef + dual * d_coef
        z, w = z + dual * d_z, w + dual * d_w
    return coef


def quantile_coefficients(x: Array, y: Array, tau: float) -> Array:
    """For columns `x` that are about orthonormal.

    Among many rows, those far to one side of a first estimate are summed into one. That is exact as long as
    they stay on their side.
    """
    n, width = x.shape
    near = int(BAND * (n * width) ** (2 / 3) / 2)
    if 3 * near > n:
        return _interior_point(np.ascontiguousarray(x.T), y, tau)
    sample = np.linspace(0, n - 1, near // 2).astype(int)
    coef = _interior_point(np.ascontiguousarray(x[sample].T), y[sample], tau)
    distance = (y - x @ coef) / np.sqrt(np.einsum("ij,ij->i", x, x))
    ranks = np.clip([tau * n - near / 2, tau * n + near / 2], 0, n - 1).astype(int)
    low, high = np.partition(distance, ranks)[ranks]
    side = (distance > high).astype(np.int8) - (distance < low)
    while True:
        sums = np.array([side > 0, side < 0], dtype=float)
        kept_x, kept_y = np.vstack([x[side == 0], sums @ x]), np.append(y[side == 0], sums @ y)
        coef = _interior_point(np.ascontiguousarray(kept_x.T), kept_y, tau)
        if not (crossed := side * (y - x @ coef) < 0).any():
            return coef
        side[crossed] = 0
