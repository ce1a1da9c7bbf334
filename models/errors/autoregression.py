"""AR(1) errors by the exact profile likelihood, with correlation φ^gap between neighbouring rows."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..observations.series import gaps, require_one_row_each
from ..solvers.least_squares import Solution, Solver, r_factor
from ..spec.parameters import Parameter

LARGEST_PHI = 0.9999
FEW_GAPS = 12
CRITERION = Parameter(
    "criterion", "Criterion", "choice", choices={"ml": "ML", "reml": "REML"}, default="ml", advanced=True
)


@dataclass(frozen=True)
class Autoregression:
    phi: float
    gaps: Array

    def whiten(self, rows: Array) -> Array:
        """Sorted rows with independent errors of the marginal variance (Prais and Winsten)."""
        return np.concatenate([rows[:1], _innovations(rows[1:], rows[:-1], self.phi**self.gaps)])

    @property
    def log_determinant(self) -> float:
        """Of the correlation matrix."""
        return float(np.log1p(-((self.phi**self.gaps) ** 2)).sum())


def _innovations(now: Array, before: Array, rho: Array) -> Array:
    return ((now.T - rho * before.T) / np.sqrt(1 - rho**2)).T


def solve_autoregressive(design: Design, solver: Solver) -> tuple[Solution, Autoregression]:
    from scipy.optimize import minimize_scalar

    obs, reml = design.observations, CRITERION.of(design.spec) == "reml"
    require_one_row_each(obs.x, obs.axis.name, "AR(1) errors")
    steps = gaps(obs.x)
    matrix = obs.weighted_rows(design.basis(obs.t), slice(None))
    now, before, spacing = matrix[1:], matrix[:-1], steps
    sizes, counts = np.unique(steps, return_counts=True)
    if len(sizes) <= FEW_GAPS:  # rows with one gap share one R factor, whatever φ is
        pairs = np.vstack([r_factor(np.hstack([now[steps == gap], before[steps == gap]])) for gap in sizes])
        now, before = np.hsplit(pairs, 2)
        spacing = np.repeat(sizes, pairs.shape[1])

    def solved(phi: float) -> Solution:
        return solver(r_factor(np.vstack([matrix[:1], _innovations(now, before, phi**spacing)])))

    def deviance(phi: float) -> float:
        solution = solved(phi)
        correlation = counts @ np.log1p(-((phi**sizes) ** 2))
        if solution.score is not None:
            return solution.score + correlation
        fitness = (obs.n - reml * solution.edf) * np.log(max(solution.rss, 1e-300))
        return fitness + correlation + (log_information(solution) if reml else 0)

    lowest = -LARGEST_PHI if (sizes % 1 == 0).all() else 0.0  # a negative φ has no fractional powers
    best = minimize_scalar(deviance, bounds=(lowest, LARGEST_PHI), method="bounded", options={"xatol": 1e-9})
    return solved(best.x), Autoregression(float(best.x), steps)


def log_information(solution: Solution) -> float:
    """log |X'X| over the columns kept."""
    return float(
        -2 * np.log(np.abs(np.delete(solution.cov_factor, solution.aliased, axis=0).diagonal())).sum()
    )
