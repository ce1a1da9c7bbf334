"""The MM estimate with Tukey's biweight (Yohai, 1987), with the constants of R's lmrob.

An S estimate, which up to half the rows cannot move far, sets the scale. An M estimate starts from it.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..progress import checkpoint

S_CUTOFF = 1.54764  # a breakdown point of one half
M_CUTOFF = 4.685061  # 95% as efficient as least squares under normal errors
STARTS, FINALISTS = 60, 2
SAMPLE = 400  # rows on which the starts compete, or 10 for each column
MOST_ITERATIONS = 200


@dataclass(frozen=True)
class Resistant:
    coef: Array
    scale: float
    weights: Array  # from 1 for a row on the curve to 0 for one that is ignored


def _inside(u: Array) -> Array:
    return np.maximum(1 - u * u, 0)


def biweight_loss(u: Array) -> Array:
    """From 0 to 1, for residuals in units of the cutoff."""
    inside = _inside(u)
    return 1 - inside * inside * inside


def _m_scale(residuals: Array, df: int, steps: int, scale: Array | None = None) -> Array:
    """Towards the s at which each row of residuals has a loss of df / 2."""
    if scale is None:
        scale = np.median(np.abs(residuals), axis=-1, keepdims=True) / 0.6745 + 1e-150
    for _ in range(steps):
        loss = biweight_loss(residuals / (S_CUTOFF * scale)).sum(axis=-1, keepdims=True)
        scale = np.maximum(scale * np.sqrt(2 * loss / df), 1e-150)
    return scale


def _weighted(x: Array, y: Array, weights: Array, coef: Array) -> Array:
    """A weighted fit for each row of `weights`. What no row with weight shows stays as in `coef`."""
    weighted = x.T * weights[..., None, :]
    gram = weighted @ x
    ridge = 1e-12 * np.einsum("...ii->...", gram)[..., None, None] * np.eye(x.shape[1]) + 1e-300 * np.eye(
        x.shape[1]
    )
    return coef + np.linalg.solve(gram + ridge, weighted @ (y - coef @ x.T)[..., None])[..., 0]


def _s_steps(x: Array, y: Array, coef: Array, steps: int) -> tuple[Array, Array]:
    """Each row of `coef` on its way to a local minimum of the scale (Salibián-Barrera and Yohai, 2006)."""
    df, scale = max(len(y) - x.shape[1], 1), None
    for _ in range(steps):
        residuals = y - coef @ x.T
        scale, before = _m_scale(residuals, df, 1, scale), coef
        coef = _weighted(x, y, np.square(_inside(residuals / (S_CUTOFF * scale))), coef)
        if np.abs((coef - before) @ x.T / scale).max() < 1e-3:
            break
    return coef, _m_scale(y - coef @ x.T, df, 4, scale)[..., 0]


def _s_estimate(x: Array, y: Array) -> Array:
    n, width = x.shape
    rows = np.linspace(0, n - 1, min(n, max(SAMPLE, 10 * width))).astype(int)
    x, y = x[rows], y[rows]
    # A start passes through one random row of each stretch, so that every part of a curve has some.
    edges, weights = np.linspace(0, len(y), width + 1).astype(int), np.full((STARTS, len(y)), 1e-9)
    picked = np.random.default_rng(0).integers(
        edges[:-1], np.maximum(edges[1:], edges[:-1] + 1), (STARTS, width)
    )
    np.put_along_axis(weights, picked, 1, axis=1)
    weights[0] = 1
    coef, scales = _s_steps(x, y, _weighted(x, y, weights, np.zeros((STARTS, width))), 2)
    coef, scales = _s_steps(x, y, coef[np.argsort(scales)[:FINALISTS]], 40)
    return coef[scales.argmin()]


def mm_estimate(x: Array, y: Array) -> Resistant:
    """For columns `x` that are about orthonormal, with rows in the order of the curve."""
    coef = _s_estimate(x, y)
    scale = max(
        float(_m_scale(y - x @ coef, max(len(y) - x.shape[1], 1), 20)[0]), 1e-12 * np.abs(y).max(), 1e-150
    )
    residuals = y - x @ coef
    for iteration in range(MOST_ITERATIONS):
        checkpoint(iteration / MOST_ITERATIONS)
        weights, before = np.square(_inside(residuals / (M_CUTOFF * scale))), residuals
        coef = _weighted(x, y, weights, coef)
        residuals = y - x @ coef
        if np.abs(residuals - before).max() < 1e-6 * scale:
            break
    return Resistant(coef, scale, weights)


def influence(u: Array) -> tuple[Array, Array]:
    """The biweight's ψ and ψ′, for residuals in units of the cutoff."""
    inside = _inside(u)
    return u * inside**2, inside * (1 - 5 * u * u)
