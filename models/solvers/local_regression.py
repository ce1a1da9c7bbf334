"""Local polynomial regression with tricube weights on the nearest rows (Cleveland, 1979)."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..progress import checkpoint

BINS = 1000  # by count, and as many again by width
CHUNK_CELLS = 30_000
OWN_SHARE = 1e-11  # of a power's sum of squares, below which the window cannot carry that power


@dataclass(frozen=True)
class Sites:
    """Sorted places, each with the sums of its rows' weight, weight × y and weight² × variance."""

    t: Array
    sums: Array

    @classmethod
    def of(cls, t: Array, y: Array, weights: Array | None, robustness: Array | float = 1.0) -> "Sites":
        """The different values of t or, where they are many, three stand-ins for each narrow bin.

        The stand-ins give the same sum as the bin's rows for any function that is quadratic over the bin.
        """
        weight = (np.ones(len(t)) if weights is None else weights) * robustness
        values = np.array([weight, weight * y, weight * robustness])
        starts = np.flatnonzero(np.append(True, t[1:] > t[:-1]))
        if len(starts) <= 6 * BINS:
            return cls(t[starts], np.add.reduceat(values, starts, axis=1))
        starts = t.searchsorted(np.union1d(t[:: len(t) // BINS], np.linspace(t[0], t[-1], BINS)))
        starts = np.unique(starts)
        counts = np.diff(starts, append=len(t))
        low, high = t[starts], t[starts + counts - 1]
        middle, half = (low + high) / 2, np.where(high > low, (high - low) / 2, 1)
        u = (t - np.repeat(middle, counts)) / np.repeat(half, counts)
        total, first, second = (
            np.add.reduceat(v, starts, axis=1) for v in (values, values * u, values * u**2)
        )
        sums = np.stack([(second - first) / 2, total - second, (second + first) / 2], axis=2)
        return cls(np.column_stack([low, middle, high]).ravel(), sums.reshape(3, -1))


def bandwidth(t: Array, neighbours: int, at: Array) -> Array:
    """The distance from each of `at` to the last of its nearest rows, and a hair more."""
    left, right = t[: len(t) - neighbours + 1], t[neighbours - 1 :]
    after = (left + right).searchsorted(2 * at)
    windows = np.clip([after - 1, after], 0, len(left) - 1)
    distance = np.maximum(at - left[windows], right[windows] - at).min(axis=0)
    return np.maximum(distance * (1 + 1e-11), 1e-14 * (t[-1] - t[0]))


def local_fits(sites: Sites, at: Array, radius: Array, degree: int, spread: bool = True) -> Array:
    """For sorted `at`: the fit, its variance over σ², and the leverage of a row of unit weight there.

    A window with too few different values for the degree gets a lower one.
    """
    first = sites.t.searchsorted(at - radius, "left")
    last = sites.t.searchsorted(at + radius, "right")
    first, last = np.minimum(first, len(sites.t) - 1), np.maximum(last, first + 1)
    centre = np.clip(at, sites.t[first], sites.t[np.minimum(last, len(sites.t)) - 1])
    orders = 2 * degree + 1
    moments, squares = np.zeros((orders, len(at), 2)), np.zeros((orders, len(at)))
    step = int(np.clip(CHUNK_CELLS // (last - first).max(), 1, 64))
    for start in range(0, len(at), step):
        checkpoint(start / len(at))
        rows = slice(start, start + step)
        window = slice(first[rows].min(), last[rows].max())
        u = (sites.t[window] - at[rows, None]) * (1 / radius[rows, None])
        near = np.abs(u)
        np.minimum(near, 1, out=near)
        near *= near * near
        np.subtract(1, near, out=near)
        near *= near * near
        if (centre[rows] != at[rows]).any():
            u += ((at - centre)[rows] / radius[rows])[:, None]
        power, sums = near.copy(), sites.sums[:, window]
        for order in range(orders):
            moments[order, rows] = power @ sums[:2].T
            if spread:
                squares[order, rows] = (power * near) @ sums[2]
            if order < orders - 1:
                power *= u
    hankel = np.add.outer(np.arange(degree + 1), np.arange(degree + 1))
    gram = moments[:, :, 0].T[:, hankel]
    scale = np.sqrt(np.maximum(np.einsum("ijj->ij", gram), 1e-300))
    gram = gram / scale[:, :, None] / scale[:, None, :]
    minors = np.column_stack([np.linalg.det(gram[:, :j, :j]) for j in range(1, degree + 2)])
    kept = np.logical_and.accumulate(minors > OWN_SHARE, axis=1)
    gram = np.where(kept[:, :, None] & kept[:, None, :], gram, np.eye(degree + 1))
    point = np.vander((at - centre) / radius, degree + 1, increasing=True)
    kernel = np.linalg.solve(gram, (point * kept / scale)[:, :, None])[:, :, 0] / scale
    fit = np.einsum("ij,ji->i", kernel, moments[: degree + 1, :, 1])
    variance = np.einsum("ij,ijk,ik->i", kernel, squares.T[:, hankel], kernel)
    return np.array([fit, np.maximum(variance, 0), np.einsum("ij,ij->i", kernel, point)])
