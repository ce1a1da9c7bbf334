"""The fit of a measurement with correlated errors, by generalised least squares, as nlme's gls."""

import math

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from ..errors import ERRORS
from ..errors.autoregression import CRITERION, Autoregression, log_determinant, log_information
from ..solvers.least_squares import Solution, Solver
from .basis_fit import BasisFit
from .fit import Fit


class GlsFit(BasisFit):
    autoregression: Autoregression

    def _solved(self, solver: Solver) -> tuple[Solution, Autoregression]:
        solve_correlated = ERRORS[self.spec.errors].solve_correlated
        assert solve_correlated
        return solve_correlated(self.design, solver)

    def _first_solution(self, near: Fit | None) -> Solution:
        solution, self.autoregression = self._solved(self.solver)
        self.phi = self.autoregression.phi
        self.restricted = CRITERION.of(self.spec) == "reml" and not self.estimator.penalised
        return solution

    def solved_by(self, solver: Solver) -> Solution:
        return self._solved(solver)[0]

    @cached_property
    def rss(self) -> float:
        """Of the rows as they are, and not whitened."""
        return float(np.square(self.design.reduced @ np.append(self.solution.coef, -1)).sum())

    @cached_property
    def leverage(self) -> Array:
        white = self.autoregression.whiten(self.design.weighted_rows()[:, :-1])
        return np.square(white @ self.solution.cov_factor).sum(axis=1)

    @property
    def innovations(self) -> Array:
        return self.autoregression.whiten(self.pearson)

    @property
    def sigma(self) -> float:
        return super().sigma if self.restricted else math.sqrt(self.solution.rss / self.n)

    @cached_property
    def loglik(self) -> float:
        solution = self.solution
        loglik = self._normal_loglik(solution.rss, self.n - solution.edf if self.restricted else self.n)
        if self.restricted:  # of the reported columns, as nlme's is
            units = np.log(np.abs(np.delete(self.design.reported.diagonal(), solution.aliased))).sum()
            loglik -= log_information(solution) / 2 - units
        return loglik - log_determinant(self.phi, *self.observations.timeline.gap_counts) / 2

    @property
    def parameters(self) -> float:
        return super().parameters + 1

    @cached_property
    def loo_errors(self) -> Array:
        """Not defined, since its neighbours would give a left-out row away."""
        return np.full(self.n, np.nan)
