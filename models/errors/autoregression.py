"""AR(1) errors by the exact profile likelihood, with correlation φ^gap between neighbouring rows."""

from dataclasses import dataclass, replace

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.design import Design
from ..observations.series import Timeline
from ..solvers.least_squares import Solution, Solver, r_factor
from ..spec.parameters import Parameter

LARGEST_PHI = 0.9999
FEW_GAPS = 12
POSTERIOR_GRID = 19
CRITERION = Parameter(
    "criterion", "Criterion", "choice", choices={"ml": "ML", "reml": "REML"}, default="ml", advanced=True
)


@dataclass(frozen=True)
class Autoregression:
    phi: float
    gaps: Array  # from each row to the next in time; infinite to a new series
    timeline: Timeline | None = None  # without one, time is in the order of x

    @property
    def follows_x(self) -> bool:
        return self.timeline is None or self.timeline.order is None

    def whiten(self, rows: Array) -> Array:
        """Sorted rows with independent errors of the marginal variance (Prais and Winsten)."""
        rows = self.timeline.arranged(rows) if self.timeline else rows
        white = np.concatenate([rows[:1], _innovations(rows[1:], rows[:-1], self.phi**self.gaps)])
        return self.timeline.restored(white) if self.timeline else white

    @property
    def log_determinant(self) -> float:
        """Of the correlation matrix."""
        return float(np.log1p(-((self.phi**self.gaps) ** 2)).sum())


def _innovations(now: Array, before: Array, rho: Array) -> Array:
    return ((now.T - rho * before.T) / np.sqrt(1 - rho**2)).T


class PhiProfile:
    """One design, solved at any φ."""

    def __init__(self, design: Design, solver: Solver) -> None:
        obs, self.solver = design.observations, solver
        self.n, self.timeline = obs.n, obs.timeline
        if self.timeline.tied or self.timeline.new_series.all():
            name, split = design.spec.time or obs.axis.name, design.spec.cluster or design.spec.group
            within = f" in each {split}" if split else ""
            raise KnotlabError(
                f"AR(1) errors need a series with one row for each {name}{within}, "
                f"and some values of {name} repeat. Name the subjects or groups, or filter to one series."
            )
        matrix, steps = self.timeline.arranged(design.weighted_rows()), self.timeline.gaps
        self.first, self.now, self.before, self.spacing = matrix[:1], matrix[1:], matrix[:-1], steps
        self.sizes, self.counts = np.unique(steps, return_counts=True)
        if len(self.sizes) <= FEW_GAPS:  # rows with one gap share one R factor, whatever φ is
            both = np.hstack([self.now, self.before])
            pairs = np.vstack([r_factor(both[steps == gap]) for gap in self.sizes])
            self.now, self.before = np.hsplit(pairs, 2)
            self.spacing = np.repeat(self.sizes, pairs.shape[1])
        # A negative φ has no fractional powers.
        self.lowest = -LARGEST_PHI if (self.sizes == self.sizes.round()).all() else 0.0

    def solved(self, phi: float) -> Solution:
        white = _innovations(self.now, self.before, phi**self.spacing)
        return self.solver(r_factor(np.vstack([self.first, white])))

    def deviance(self, phi: float, solution: Solution, reml: bool) -> float:
        correlation = self.counts @ np.log1p(-((phi**self.sizes) ** 2))
        if solution.score is not None:
            return solution.score + correlation
        fitness = (self.n - reml * solution.edf) * np.log(max(solution.rss, 1e-300))
        return fitness + correlation + (log_information(solution) if reml else 0)

    def posterior(self, phi: float) -> list[tuple[float, Solution]]:
        """Solutions round the estimate `phi`, weighted by the restricted likelihood under a flat prior.

        The grid reaches further up than down, since the estimate is biased towards zero.
        """
        centre, sd = np.arctanh(phi), 1 / np.sqrt(self.n * (1 - phi**2))
        low = max(centre - 4 * sd, np.arctanh(max(self.lowest, min(phi, -0.99))))
        grid = np.tanh(
            np.linspace(low, min(centre + 8 * sd, max(np.arctanh(0.995), centre + 1)), POSTERIOR_GRID)
        )
        solutions = [replace(self.solved(each), chosen={"phi": each}) for each in grid]
        logs = np.log(1 - grid**2) - [
            self.deviance(*pair, True) / 2 for pair in zip(grid, solutions, strict=True)
        ]
        return list(zip(np.exp(logs - logs.max()), solutions, strict=True))


def solve_autoregressive(design: Design, solver: Solver) -> tuple[Solution, Autoregression]:
    from scipy.optimize import minimize_scalar

    profile, reml = PhiProfile(design, solver), CRITERION.of(design.spec) == "reml"
    phi = float(
        minimize_scalar(
            lambda phi: profile.deviance(phi, profile.solved(phi), reml),
            bounds=(profile.lowest, LARGEST_PHI),
            method="bounded",
            options={"xatol": 1e-9},
        ).x
    )
    solution = replace(profile.solved(phi), alternatives=lambda: PhiProfile(design, solver).posterior(phi))
    return solution, Autoregression(phi, profile.timeline.gaps, profile.timeline)


def log_information(solution: Solution) -> float:
    """log |X'X| over the columns kept."""
    return float(
        -2 * np.log(np.abs(np.delete(solution.cov_factor, solution.aliased, axis=0).diagonal())).sum()
    )
