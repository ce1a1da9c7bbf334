"""Least squares with a penalty λⱼ |Eⱼ b|² on each smooth, and the criteria that choose λ (Wood, 2011).

With the free columns projected out and u = E b, the problem is |c − A u|² + Σ λⱼ |uⱼ|², whatever the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack

from knotlab.lazy import cached_property

from ..arrays import Array
from ..progress import checkpoint
from ..solvers.least_squares import r_factor, solve

MARGIN = 16  # of log λ beyond the spectrum, where a smooth is straight or unpenalised to seven digits
GRID = 120


@dataclass(frozen=True)
class Criterion:
    """REML as −2 log likelihood, and GCV as n log GCV. Where the scale is known, GCV becomes UBRE."""

    name: str
    n: int
    known_scale: bool = False

    def __call__(self, problem: "Roughness", rss: Any, penalty: Any, edf: Any, log_det: Any) -> Any:
        if self.name == "reml":
            total = rss + penalty + problem.rounding
            return (total if self.known_scale else self.df_resid(problem.free) * np.log(total)) + log_det
        if self.known_scale:
            return rss + 2 * edf
        return self.n * np.log(self.n * (rss + problem.rounding) / self.df_resid(edf) ** 2)

    def df_resid(self, edf: Any) -> Any:
        return np.maximum(self.n - edf, 1e-9)


@dataclass(frozen=True)
class Trial:
    value: float  # of the criterion
    gradient: Array
    rss: float
    edfs: Array  # of each smooth, beyond its line


class Roughness:
    """`roots` has a square E for each smooth, over its `columns` of the R factor `reduced`."""

    def __init__(self, reduced: Array, columns: list[Array], roots: list[Array]) -> None:
        free = np.delete(np.arange(len(reduced)), np.concatenate(columns))
        free = np.delete(free, solve(r_factor(reduced[:, free])).aliased)[:-1]
        curves = [np.linalg.solve(e.T, reduced[:, at].T).T for at, e in zip(columns, roots, strict=True)]
        factor = r_factor(np.column_stack([reduced[:, free], *curves, reduced[:, -1]]))
        self.free = m = len(free)
        self.log_free = 2 * float(np.log(np.abs(factor.diagonal()[:m])).sum())
        self.a, self.c, self.least = factor[m:-1, m:-1], factor[m:-1, -1], float(factor[-1, -1] ** 2)
        self.rounding = 1e-26 * float(reduced[:, -1] @ reduced[:, -1]) + 1e-300
        self.smooth = np.repeat(np.arange(len(roots)), [len(cov_factor) for cov_factor in roots])
        # Each smooth's size in the data, which makes the search free of every unit.
        lengths = self._sums(np.square(self.a).sum(axis=0))
        self.unit = np.maximum(lengths, [1e-14 * np.square(curve).sum() + 1e-300 for curve in curves])

    def _sums(self, values: Array) -> Array:
        return np.bincount(self.smooth, values)

    @cached_property
    def _spectrum(self) -> tuple[Array, Array]:
        left, values, _ = np.linalg.svd(self.a / np.sqrt(self.unit)[self.smooth])
        return np.where(values > 1e-11, values**2, 0), (left.T @ self.c) ** 2

    @property
    def bounds(self) -> tuple[float, float]:
        """Of ρ = log(λ / unit)."""
        values = self._spectrum[0]
        return float(np.log(values[values > 0].min(initial=1))) - MARGIN / 2, MARGIN

    def common(self, rho: Any) -> tuple[Any, Any, Any, Any]:
        """RSS, penalty, edf and log determinant, for each ρ shared by all smooths (Demmler and Reinsch)."""
        values, squares = self._spectrum
        ratio = np.multiply.outer(np.exp(-rho), values)
        lost = 1 / (1 + ratio)
        kept = ratio * lost
        log_det = self.log_free + np.log1p(ratio).sum(axis=-1)
        return self.least + lost**2 @ squares, (lost * kept) @ squares, self.free + kept.sum(axis=-1), log_det

    def separate(self, rho: Array, criterion: Criterion) -> Trial:
        """The fit with a ρ for each smooth."""
        scaled, size = self.a / np.sqrt(self.unit * np.exp(rho))[self.smooth], len(self.c)
        factor = r_factor(np.vstack([np.column_stack([scaled, self.c]), np.eye(size, size + 1)]))
        cov_factor = lapack.dtrtri(factor[:-1, :-1])[0]
        u, inverse = cov_factor @ factor[:-1, -1], cov_factor @ cov_factor.T
        rss = self.least + np.square(self.c - scaled @ u).sum()
        edfs = self._sums(1 - inverse.diagonal())
        edf = self.free + edfs.sum()
        log_det = self.log_free + 2 * np.log(np.abs(factor.diagonal()[:-1])).sum()
        if criterion.name == "reml":
            precision = criterion.df_resid(self.free) / (rss + u @ u + self.rounding)
            gradient = self._sums(u**2) * (1 if criterion.known_scale else precision) - edfs
        else:
            d_rss = 2 * self._sums(u * (inverse @ u))
            d_edf = self._sums(np.square(inverse).sum(axis=0) - inverse.diagonal())
            relative = d_rss / (rss + self.rounding) + 2 * d_edf / criterion.df_resid(edf)
            gradient = d_rss + 2 * d_edf if criterion.known_scale else criterion.n * relative
        return Trial(float(criterion(self, rss, u @ u, edf, log_det)), gradient, rss, edfs)

    def with_edf(self, edf: float) -> float:
        """The shared ρ that gives this edf, or comes nearest."""
        from scipy.optimize import brentq

        low, high = self.bounds[0], 2 * MARGIN
        target = np.clip(edf, self.common(high)[2], self.common(low)[2])
        return brentq(lambda rho: self.common(rho)[2] - target, low, high, xtol=1e-10)

    def quantiles(self, smooth: int, rho: Array, criterion: Criterion, shares: Array) -> Array:
        """Of one smooth's ρ with the others held, under the restricted likelihood and a prior flat in edf."""
        own, (low, high) = np.arange(len(rho)) == smooth, self.bounds
        grid = np.union1d(
            np.linspace(low, high, GRID // 5), (rho[smooth] + np.linspace(-3, 3, 13)).clip(low, high)
        )
        if len(rho) == 1:
            grid = np.union1d(grid, np.linspace(low, high, 3 * GRID))
            figures = self.common(grid)
            scores, edf = criterion(self, *figures), figures[2]
        else:
            trials = [self.separate(np.where(own, each, rho), criterion) for each in grid]
            scores, edf = np.array([(trial.value, trial.edfs[smooth]) for trial in trials]).T
        density = np.exp((scores.min() - scores) / 2)
        mass = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.abs(np.diff(edf))))
        return np.interp(shares * mass[-1], mass, grid)

    def best(self, criterion: Criterion) -> Array:
        """The ρ of each smooth: the best shared one over the whole range, and then a descent from it."""
        from scipy.optimize import minimize

        count, (low, high) = len(self.unit), self.bounds
        if criterion.n <= self.free + 1:
            return np.full(count, high)
        grid = np.linspace(high, low, GRID)
        grid = grid[self.common(grid)[2] < criterion.n - 0.5]  # a curve through every row has no criterion
        shared = _lowest(lambda rho: criterion(self, *self.common(rho)), grid)
        if count == 1:
            return np.array([shared])

        start = np.full(count, min(shared, -2))  # where the criterion still has a slope
        level = self.separate(start, criterion).value

        def objective(rho: Array) -> tuple[float, Array]:
            checkpoint(0.5)
            trial = self.separate(rho, criterion)
            return trial.value - level, trial.gradient

        bounds, options = [(grid[-1], high)] * count, {"ftol": 1e-13, "gtol": 1e-6}
        found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return found.x if found.fun <= objective(np.full(count, shared))[0] else np.full(count, shared)


def _lowest(function: Callable[[Array], Array], grid: Array) -> float:
    """The minimum over the grid's range, by finer grids around the best point."""
    for _ in range(5):
        best = int(function(grid).argmin())
        found, grid = grid[best], np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 41)
    return float(found)
