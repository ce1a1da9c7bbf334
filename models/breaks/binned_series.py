"""The rows as a short series, whatever their number and order, on which a test can be simulated."""

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from knotlab.lazy import cached_property

from ..arrays import Array, crossed
from ..errors import ERRORS
from ..errors.autoregression import Autoregression
from ..fits import BasisFit
from ..observations.series import gaps
from ..search.working import group_numbers
from ..solvers.least_squares import orthonormal

MOST_BINS = 200
FEWEST_TIMES = 30  # with fewer different x, tied rows stay apart
CORRELATIONS = np.array([0, 0.15, 0.3, 0.45, 0.58, 0.7, 0.8, 0.88, 0.94, 0.98])


class BinnedSeries:
    """A unit is a row, or the weighted mean of neighbouring rows. A separate group is a separate series."""

    def __init__(self, fit: BasisFit, weights: Array | None = None) -> None:
        obs = self.obs = fit.observations
        self.weights, self.errors = (
            fit.working_weights if weights is None else weights,
            ERRORS[fit.spec.errors],
        )
        self.index = np.empty(obs.n, int)
        level = group_numbers(obs)
        most = max(MOST_BINS // obs.groups, 4 * fit.design.basis.size + 8)
        self.size, self.serial, firsts = 0, self.errors.serial != "never", []
        for group in range(obs.groups):
            members = np.flatnonzero(level == group)
            t = obs.t[members]
            rank = np.append(0, np.cumsum(t[1:] > t[:-1]))
            if rank[-1] + 1 < min(len(t), FEWEST_TIMES):
                self.serial &= rank[-1] + 1 >= 0.9 * len(t)
                if (
                    obs.counts is None
                ):  # a counted row's residual is many cases', so only their mean is a unit
                    members, rank = self._shuffled(members), np.arange(len(t))
            stride = -(-(int(rank[-1]) + 1) // most)
            count = (int(rank[-1]) + 1 + stride // 2) // stride
            self.index[members] = self.size + np.minimum(rank // stride, count - 1)
            firsts.append(self.size)
            self.size += count
        self.mass = np.bincount(self.index, self.weights)
        self.sqrt_mass = np.sqrt(self.mass)
        self.t = self.mean(obs.t) if self.size < obs.n else obs.t[np.argsort(self.index)]
        self.by = None if obs.by is None else np.column_stack([self.mean(column) for column in obs.by.T])
        timed = fit.autoregression is not None and self.size == obs.n and obs.groups == 1
        self.gaps = gaps(obs.x) if timed else np.ones(self.size - 1)
        self.gaps[np.array(firsts[1:], int) - 1] = np.inf
        self.correlations = CORRELATIONS if self.serial and self.size <= 5 * MOST_BINS else CORRELATIONS[:1]

    def _shuffled(self, members: Array) -> Array:
        """By t, with tied rows in a random order that does not depend on the table's."""
        obs = self.obs
        keys = [*obs.z[members, :8].T, obs.target[members], obs.y[members], obs.t[members]]
        members = members[np.lexsort(keys if obs.w is None else [obs.w[members], *keys])]
        members = members[np.random.default_rng(0).permutation(len(members))]
        return members[np.argsort(obs.t[members], kind="stable")]

    def mean(self, values: Array) -> Array:
        return np.bincount(self.index, self.weights * values) / self.mass

    def series(self, values: Array) -> Array:
        """Row values as a series of equal variance."""
        return self.mean(values) * self.sqrt_mass

    def curve(self, basis: Array) -> Array:
        """Functions of the units' t as weighted columns, once for each separate group."""
        by = None if self.by is None else np.broadcast_to(self.by, (*basis.shape[:-1], self.by.shape[1]))
        return crossed(basis, by) * self.sqrt_mass[:, None]

    def polynomials(self, degree: int) -> Array:
        low, high = self.obs.low, self.obs.high
        return chebvander((2 * self.t - low - high) / (high - low), degree)

    @cached_property
    def covariates(self) -> Array:
        """The other terms that vary mostly between units. The rest are adjusted for in the rows alone."""
        z = self.obs.z
        columns = np.array([self.series(column) for column in z.T]).reshape(-1, self.size).T
        if self.size == self.obs.n:
            return columns
        share = np.square(columns).sum(axis=0) / np.maximum(
            np.einsum("i,ij,ij->j", self.weights, z, z), 1e-300
        )
        return columns[:, np.argsort(-share, kind="stable")[: min((share > 0.5).sum(), self.size // 2)]]

    def model(self, fit: BasisFit) -> Array:
        """The columns of `fit`, and the derivative of its curve in each estimated knot."""
        basis = fit.design.basis(self.t)
        columns = [self.curve(basis), self.covariates]
        coef, knots = fit.solution.coef[: fit.design.curve_width], fit.design.knots
        room = np.diff([self.obs.low, *knots, self.obs.high])
        for j in fit.spec.estimated:
            if not fit.design.basis.jumps_at[j]:
                back = knots - 1e-5 * min(room[j], room[j + 1]) * (np.arange(len(knots)) == j)
                columns.append(self.curve(basis - fit.design.basis_at(back)(self.t)) @ coef)
        return orthonormal(np.column_stack(columns))

    def whiten(self, columns: Array, phi: float) -> Array:
        return Autoregression(phi, self.gaps).whiten(columns)

    def correlation(self, residuals: Array, parameters: float) -> float:
        """The residuals' lag-one correlation, less the bias that fitting so many smooth columns gives it."""
        if not self.serial or not residuals.any():
            return 0.0
        seen = (residuals[1:] * residuals[:-1]) @ np.isfinite(self.gaps) / (residuals @ residuals)
        return float(seen + (parameters * (1 + seen) + 2 * seen) / self.size)

    def excess_correlation(self, residuals: Array, parameters: float) -> float:
        """The same, or 0 where chance would explain it."""
        phi = self.correlation(residuals, parameters)
        chance = 0 if self.errors.serial == "always" else 1.645 / np.sqrt(self.size)
        return float(min(phi, CORRELATIONS[-1])) if phi > chance else 0.0
