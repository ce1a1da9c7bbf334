"""AR(1) errors by the exact profile likelihood, with correlation φ^gap between neighbouring rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.design import Design
from ..observations import Points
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
        return log_determinant(self.phi, self.gaps)


def _innovations(now: Array, before: Array, rho: Array) -> Array:
    return ((now.T - rho * before.T) / np.sqrt(1 - rho**2)).T


def log_determinant(phi: float, gaps: Array, counts: Array | int = 1) -> float:
    """Of the correlation matrix, where each gap occurs `counts` times."""
    return float((counts * np.log1p(-((phi**gaps) ** 2))).sum())


class Pairs:
    """The weighted [curve, covariates, y] of each row and of the one before it, to be whitened at any φ."""

    def __init__(self, design: Design, curve: Callable[[Points], Array]) -> None:
        obs, timeline = design.observations, design.observations.timeline
        sizes = timeline.gap_counts[0]
        if len(sizes) > FEW_GAPS:
            rows = timeline.arranged(obs.weighted_rows(curve(obs.points()), slice(None)))
            self.first, self.now, self.before, self.gaps = rows[:1], rows[1:], rows[:-1], timeline.gaps
            return
        # Rows with one gap share one R factor, whatever φ is.
        first = slice(1) if timeline.order is None else timeline.order[:1]
        self.first = obs.weighted_rows(curve(obs.points(first)), first)
        pairs = np.vstack([design.reduce_pairs(curve, gap) for gap in sizes.tolist()])
        (self.now, self.before), self.gaps = np.hsplit(pairs, 2), np.repeat(sizes, pairs.shape[1])

    def r_factor(self, phi: float) -> Array:
        return r_factor(np.vstack([self.first, _innovations(self.now, self.before, phi**self.gaps)]))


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
        self.pairs, sizes = Pairs(design, design.curve), self.timeline.gap_counts[0]
        # A negative φ has no fractional powers.
        self.lowest = -LARGEST_PHI if (sizes == sizes.round()).all() else 0.0

    def solved(self, phi: float) -> Solution:
        return self.solver(self.pairs.r_factor(phi))

    def deviance(self, phi: float, solution: Solution, reml: bool) -> float:
        correlation = log_determinant(phi, *self.timeline.gap_counts)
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
