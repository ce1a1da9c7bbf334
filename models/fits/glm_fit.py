"""The fit of a yes/no or count outcome, by iteratively reweighted least squares."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from knotlab import formats
from knotlab.lazy import cached_property

from ..arrays import Array
from ..design.irls import POOLED_FROM, ROUGH, TOLERANCE, intercept_only, irls
from ..observations import Points
from ..observations.families import overdispersed
from ..solvers.least_squares import Solution, Solver
from .basis_fit import BasisFit
from .fit import Band, Fit
from .leave_one_out import refitted_errors


class GlmFit(BasisFit):
    loo_refits = True
    exact = False
    sigma = math.nan

    def _first_solution(self, near: Fit | None) -> Solution:
        start = near.eta if near and near.observations is self.observations else None
        rough = self.held and self.n >= POOLED_FROM  # where each pass holds up a gesture
        solution, self.eta = irls(self.design, self.solver, start, tolerance=ROUGH if rough else TOLERANCE)
        return solution

    def solved_by(self, solver: Solver) -> Solution:
        return irls(self.design, solver, self.eta)[0]

    @property
    def notes(self) -> list[str]:
        obs, notes = self.observations, super().notes
        if obs.event is not None:
            notes.append(f"The curve is the probability that {obs.y_name} is “{obs.event}”.")
        if self.overdispersed and self.estimator.intervals:
            notes.append(
                f"{obs.y_name} varies {formats.number(self.dispersion, 2)} times as much as "
                "this outcome allows, so errors and bands are widened to match (quasi-likelihood)."
            )
        return notes

    @cached_property
    def working_weights(self) -> Array:
        return self.observations.prior_weights * self.family.variance(self.fitted)

    @cached_property
    def working_residuals(self) -> Array:
        return self.residuals / self.family.variance(self.fitted)

    def _misfits(self, eta: Array) -> Array:
        """The deviance and the weighted sum of squares, in one pass."""
        obs, total = self.observations, np.zeros(2)
        for at in obs.blocks(self.design.width):
            y, mu, w = obs.y[at], self.family.mean(eta[at]), 1.0 if obs.w is None else obs.w[at]
            total += self.family.glm.deviance(y, mu, w), (miss := y - mu) @ (w * miss)
        return total

    @cached_property
    def _own_misfits(self) -> list[float]:
        return self._misfits(self.eta).tolist()

    @property
    def deviance(self) -> float:
        return self._own_misfits[0]

    @property
    def rss(self) -> float:
        return self._own_misfits[1]

    @property
    def null_deviance(self) -> float:
        return self.observations.cached(
            "null deviance", lambda: float(self._misfits(intercept_only(self.design))[0])
        )

    @cached_property
    def _pearson_chi2(self) -> float:
        return float(self.working_weights @ self.working_residuals**2)

    @cached_property
    def overdispersed(self) -> bool:
        """Single yes/no outcomes cannot be."""
        return not self.observations.binary and overdispersed(self._pearson_chi2, self.df_residual)

    @property
    def dispersion(self) -> float:
        return self._pearson_chi2 / self.df_residual if self.overdispersed else 1.0

    @property
    def interval_df(self) -> float:
        return self.df_residual if self.overdispersed else math.inf

    @property
    def loglik(self) -> float:
        obs = self.observations
        saturated = obs.cached("saturated", lambda: obs.family.saturated_loglik(obs.y, obs.prior_weights))
        return saturated - self.deviance / 2

    @property
    def parameters(self) -> float:
        return self.edf

    @cached_property
    def loo_errors(self) -> Array:
        def error_without(row: int, weights: Array) -> float:
            eta = irls(self.design, self._solver_without(row), self.eta, weights)[1]
            return self.observations.y[row] - self.response(eta[row : row + 1])[0]

        return refitted_errors(self.observations, error_without)

    def band(
        self, points: Points, prediction: bool = False, level: float = 0.95, weights: Any = None
    ) -> Band:
        band = super().band(points, False, level)
        if not prediction:
            return band
        lower, upper = self.family.new_row_interval(band.fit, band.se, self.dispersion, level)
        return replace(band, lower=lower, upper=upper)
