"""Noise that carries over from one time to the next: the checks for it, and its posterior.

The model is AR(1) plus a share of independent noise, whose inverse takes only tridiagonal algebra.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from ..observations.series import Timeline

MOST_UNITS = 1000  # a longer series is taken in runs of neighbouring times
PHI = (-0.3, 0.99)  # its prior is flat between these
WHITE = {0.0: 0.8, 0.35: 0.07, 0.6: 0.07, 0.8: 0.06}  # the prior of the independent share
GRID = 13
NEGLIGIBLE = 7  # in log density


@dataclass(frozen=True)
class Units:
    """The steps of a series: each is a row, the rows at one time, or a run of times."""

    index: Array  # of each sorted row's unit
    sizes: Array
    gaps: Array  # between successive units, in whole steps; infinite to a new series

    @classmethod
    def of(cls, timeline: Timeline) -> "Units":
        """Times that are not evenly spaced count as successive steps."""
        firsts = np.flatnonzero(np.append(True, timeline.new_moment)) if timeline.tied else None
        count = len(timeline.times) if firsts is None else len(firsts)
        new_series = timeline.new_series if firsts is None else timeline.new_series[firsts[1:] - 1]
        stride, edges = -(-count // MOST_UNITS), [0, *(np.flatnonzero(new_series) + 1), count]
        starts = np.concatenate([np.arange(*ends, stride) for ends in pairwise(edges)])
        starts = starts if firsts is None else firsts[starts]
        gaps = np.where(timeline.new_series[starts[1:] - 1], np.inf, 1.0)
        if stride == 1 and (timeline.gaps == timeline.gaps.round()).all():
            gaps = timeline.gaps[starts[1:] - 1]
        sizes = np.diff(starts, append=len(timeline.times))
        return cls(timeline.restored(np.repeat(np.arange(len(starts)), sizes)), sizes, gaps)

    @property
    def are_rows(self) -> bool:
        return len(self.sizes) == len(self.index)

    @property
    def linked(self) -> Array:
        return np.isfinite(self.gaps)

    def series(self, values: Array) -> Array:
        """Row values as sums over the units, scaled to keep the variance of independent ones."""
        return np.bincount(self.index, values) / np.sqrt(self.sizes)


def durbin_watson(span: Array, residuals: Array, linked: Array) -> float:
    """The one-sided p-value, from a beta distribution with the statistic's exact mean and variance.

    `span` is an orthonormal basis of the model's columns (Durbin and Watson, 1971).
    """
    from scipy.special import betainc

    df, links = len(residuals) - span.shape[1], int(linked.sum())
    differences = np.diff(span, axis=0) * linked[:, None]
    inner = differences.T @ differences
    second = np.diff(np.pad(differences, [(1, 1), (0, 0)]), axis=0)
    neighbours = np.append(linked, 0) + np.append(0, linked)
    trace = 2 * links - np.trace(inner)
    squared = neighbours @ neighbours + 2 * links - 2 * np.square(second).sum() + np.square(inner).sum()
    if df < 3 or (variance := (squared - trace**2 / df) / (8 * df * (df + 2))) < 1e-12 or not residuals.any():
        return 1.0
    mean, statistic = trace / df / 4, np.square(np.diff(residuals)) @ linked / (residuals @ residuals) / 4
    size = mean * (1 - mean) / variance - 1
    return float(betainc(mean * size, (1 - mean) * size, statistic))


def shared_within(units: Units, residuals: Array, series: Array, parameters: int) -> float:
    """The p-value of the F test that the rows of a unit are no more alike than any others.

    `series` has the units' residuals, once so many `parameters` are fitted to them.
    """
    from scipy.special import fdtrc

    df, df_within = len(units.sizes) - parameters, len(residuals) - len(units.sizes)
    between, within = series @ series, residuals @ residuals - np.square(units.series(residuals)).sum()
    if df < 1 or df_within < df / 2 or within <= 0:
        return 1.0
    return float(fdtrc(df, df_within, between / df / (within / df_within)))


def _precision(phi: float, gaps: Array) -> tuple[Array, Array, float]:
    """Of AR(1) noise: the diagonal of the inverse correlation, its neighbour, and log |correlation|."""
    rho = phi**gaps
    inverse, diagonal = 1 / (1 - rho**2), np.ones(len(gaps) + 1)
    diagonal[1:] = inverse
    diagonal[:-1] += inverse - 1
    return diagonal, -rho * inverse, -float(np.log(inverse).sum())


@dataclass(frozen=True)
class Process:
    """Noise with variance `scale`, and correlation (1 − white) φ^steps between different units."""

    phi: float
    white: float
    scale: float

    def covariance(self, columns: Array, gaps: Array) -> Array:
        """Of the products of these columns with the noise."""
        carried = lapack.dptsv(*_precision(self.phi, gaps)[:2], columns)[2]
        return self.scale * columns.T @ (self.white * columns + (1 - self.white) * carried)


def posterior(span: Array, residuals: Array, gaps: Array) -> tuple[list[Process], Array]:
    """Processes on a grid, with their probabilities under the restricted likelihood."""
    columns, r_factor = np.linalg.qr(np.column_stack([span, residuals]))
    df, rss = len(residuals) - span.shape[1], r_factor[-1, -1] ** 2

    def at(z: float, white: float) -> tuple[float, float, float, float]:
        phi = float(np.tanh(z))
        diagonal, beside, log_det = _precision(phi, gaps)
        precise = diagonal[:, None] * columns
        precise[1:] += beside[:, None] * columns[:-1]
        precise[:-1] += beside[:, None] * columns[1:]
        if white:  # (w I + (1 − w) R)⁻¹ = (w R⁻¹ + (1 − w) I)⁻¹ R⁻¹
            pivots, _, precise, _ = lapack.dptsv(1 - white + white * diagonal, white * beside, precise)
            log_det += np.log(pivots).sum()
        logs = np.log(np.abs(lapack.dpotrf(columns.T @ precise)[0].diagonal()))
        density = np.log(1 - phi**2) - log_det / 2 - logs[:-1].sum() - df * logs[-1]  # of z = artanh φ
        return density, phi, white, rss * np.exp(2 * logs[-1]) / df

    found = []
    for white, prior in WHITE.items():
        grid = np.linspace(np.arctanh(PHI[0]), np.arctanh(PHI[1]), GRID)
        for _ in range(5):
            points, spacing = np.array([at(z, white) for z in grid]), grid[1] - grid[0]
            likely = np.flatnonzero(points[:, 0] > points[:, 0].max() - NEGLIGIBLE)
            if len(likely) > GRID // 2:
                break
            grid = np.linspace(grid[max(likely[0] - 1, 0)], grid[min(likely[-1] + 1, GRID - 1)], GRID)
        points[:, 0] += np.log(prior * spacing)
        found.append(points)
    points = np.vstack(found)
    points = points[points[:, 0] > points[:, 0].max() - NEGLIGIBLE]
    weights = np.exp(points[:, 0] - points[:, 0].max())
    return [Process(*values) for values in points[:, 1:].tolist()], weights / weights.sum()
