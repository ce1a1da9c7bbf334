"""The fit of a measurement on any basis, by any estimator. GLMs and correlated errors build on it."""

import math
from typing import TypeGuard

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array
from ..design.design import Design
from ..design.jacobian import Jacobian
from ..errors import ERRORS
from ..errors.autoregression import Autoregression
from ..errors.base import Linearisation
from ..estimators import estimator_of
from ..observations import Observations, Points
from ..shapes import SHAPES
from ..solvers.least_squares import Solution, Solver, r_factor_of_blocks, solve
from ..spec import Spec
from .covariance import Covariance, sandwich
from .fit import Fit
from .leave_one_out import refitted_errors


class BasisFit(Fit):
    autoregression: Autoregression | None = None
    overdispersed = False  # whether a GLM's scale is estimated after all

    def __init__(self, observations: Observations, spec: Spec, near: Fit | None = None) -> None:
        """`near` is a similar fit, from which an iterative one starts if it has the same rows."""
        self.observations, self.spec = observations, spec
        self.design = design = Design(observations, spec)
        self.estimator = estimator_of(spec)
        if observations.n < design.width and not self.estimator.penalised:
            if observations.n < design.basis.size:
                raise design.unfittable()
            raise KnotlabError(
                f"{formats.count(observations.n, 'row')} cannot carry {design.width} parameters. "
                "Use fewer terms, or the ridge estimator."
            )
        self.solver = self.estimator.prepare(design)
        self.solution = self._first_solution(near)
        if self.solution.aliased and self.solution.aliased[0] < design.curve_width:
            raise design.unfittable()

    def _first_solution(self, near: Fit | None) -> Solution:
        return self.solved_by(self.solver)

    def solved_by(self, solver: Solver) -> Solution:
        """The same rows, outcome and errors under another solver."""
        return solver(self.estimator.input_of(self.design))

    @property
    def resolved_spec(self) -> Spec:
        return self.spec.updated(**self.solution.chosen)

    @property
    def notes(self) -> list[str]:
        notes = []
        if aliased := [self.design.names[j] for j in self.solution.aliased]:
            notes.append(f"Dropped, because other terms already say the same: {formats.listing(aliased)}.")
        if self.spec.df and self.edf < self.spec.df * self.observations.groups - 0.05:
            notes.append(f"{self.observations.axis.name} has too few values for {self.spec.df:.3g} df.")
        return notes

    @property
    def edf(self) -> float:
        return self.solution.edf + len(self.spec.estimated)

    @cached_property
    def eta(self) -> Array:
        eta = np.concatenate([matrix @ self.solution.coef for _, matrix in self.design.blocks()])
        return eta if self.observations.offset is None else eta + self.observations.offset

    @cached_property
    def leverage(self) -> Array:
        spreads = (matrix @ self.solution.cov_factor for _, matrix in self.design.blocks())
        return np.concatenate([np.einsum("ij,ij->i", s, s) for s in spreads]) * self.working_weights

    @cached_property
    def rss(self) -> float:
        return self.solution.rss if self._solves_the_rows else super().rss

    @property
    def _solves_the_rows(self) -> bool:
        """Whether the solved problem is that of the weighted rows, and not a working or whitened one."""
        return self.family.least_squares and not self.autoregression

    @property
    def dispersion(self) -> float:
        if self.solution.scale:
            return self.solution.scale[0]
        return self.solution.rss / self.df_residual if self.df_residual > 1e-9 else math.nan

    @property
    def interval_df(self) -> float:
        return self.solution.scale[1] if self.solution.scale else self.df_residual

    # Leaving a row out

    @property
    def loo_refits(self) -> bool:  # type: ignore[override]
        return not self.estimator.linear

    @cached_property
    def loo_errors(self) -> Array:
        if not self.loo_refits:
            return super().loo_errors
        obs = self.observations
        matrix = np.column_stack([self.design.matrix(obs.points()), obs.target])

        def error_without(row: int, weights: Array) -> float:
            kept = (matrix * np.sqrt(weights)[:, None])[weights > 0]
            return (
                matrix[row, -1]
                - matrix[row, :-1] @ self._solver_without(row)(self.estimator.reduce(kept)).coef
            )

        return refitted_errors(obs, error_without)

    def _solver_without(self, row: int) -> Solver:
        """With whatever was chosen from the data fixed."""
        if self.estimator.has_path:
            return self.solution.detail.without(self.observations.prior_weights[row])
        return self.solution.fixed_solver or self.solver

    # Uncertainty

    @cached_property
    def covariance(self) -> Covariance:
        free_knots = self.spec.estimated if self.estimator.searches else ()
        jacobian = Jacobian(self.design, self.solution.coef, free_knots)
        bread = solve(self._reduced(jacobian)).cov_factor if jacobian.free_knots else self.solution.cov_factor
        meat_of = ERRORS[self.spec.errors].meat
        if not self.estimator.intervals:
            return Covariance(jacobian, np.full((len(bread), 1), np.nan))
        if meat_of is None:
            return Covariance(jacobian, bread * np.sqrt(self.dispersion))
        q = np.vstack(
            [self._weighted(jacobian, block) @ bread for block in self.observations.blocks(len(bread))]
        )
        meat = meat_of(Linearisation(self.observations, self.spec, q, self.pearson, self.dispersion))
        if self.estimator.penalised:  # a smooth's band also allows for its bias: the prior's share
            meat += (np.eye(q.shape[1]) - q.T @ q) * np.nan_to_num(self.dispersion)
        return Covariance(jacobian, sandwich(bread, meat))

    def _weighted(self, jacobian: Jacobian, block: slice) -> Array:
        return jacobian(self.observations.points(block)) * np.sqrt(self.working_weights[block, None])

    def _reduced(self, jacobian: Jacobian) -> Array:
        """The R factor of the weighted Jacobian, with any last column."""
        obs = self.observations
        if self._solves_the_rows and obs.groups == 1:
            return jacobian.reduced()
        blocks = [slice(None)] if self.autoregression else obs.blocks(self.design.width)
        matrices = (np.pad(self._weighted(jacobian, block), [(0, 0), (0, 1)]) for block in blocks)
        return r_factor_of_blocks(
            map(self.autoregression.whiten, matrices) if self.autoregression else matrices
        )

    def linear(self, points: Points) -> tuple[Array, Array]:
        jacobian = self.covariance.jacobian(points)
        eta = jacobian[:, : self.design.width] @ self.solution.coef + points.offset
        return eta, self.covariance.se(jacobian)

    def linear_mean(self, points: Points) -> Array:
        return self.design.matrix(points) @ self.solution.coef + points.offset

    def contrasts(self, matrix: Array) -> pd.DataFrame:
        """Estimates, tests and 95% intervals for combinations of the solved coefficients."""
        from scipy.special import stdtr

        estimate = matrix[:, : self.design.width] @ self.solution.coef
        se = self.covariance.se(matrix)
        testable = (se > 0) & (self.estimator.tests and not self.exact)
        statistic = estimate / np.where(testable, se, np.nan)
        half_width = self.t_critical() * se
        columns = {"estimate": estimate, "se": se, "statistic": statistic}
        columns["p_value"] = 2 * stdtr(self.interval_df, -np.abs(statistic))
        return pd.DataFrame(columns | {"lower": estimate - half_width, "upper": estimate + half_width})

    def terms(self) -> pd.DataFrame:
        """Aliased terms are NaN. A smooth's own coefficients mean nothing singly and are left out."""
        design = self.design
        table = self.contrasts(design.reported)
        table.iloc[list(self.solution.zeroed), 0] = 0.0
        table.iloc[list(self.solution.aliased)] = np.nan
        if self.spec.estimated:  # whether the curve changes at a chosen knot is the break test's to say
            curve = np.arange(design.curve_width)
            at_knots = curve[curve % design.basis.size >= design.basis.knot_terms]
            table.loc[at_knots, ["statistic", "p_value"]] = np.nan
        table.insert(0, "term", design.names)
        shown = np.ones(design.width, dtype=bool)
        for part in design.parts:
            shown[part.columns] = part.penalty is None
        return table[shown].reset_index(drop=True)


def has_basis(fit: Fit) -> TypeGuard[BasisFit]:
    """Whether the fit has a design matrix and coefficients."""
    return SHAPES[fit.spec.model].has_basis
