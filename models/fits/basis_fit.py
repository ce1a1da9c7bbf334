"""The fit of a measurement on any basis, by any estimator. GLMs and correlated errors build on it."""

import math
import weakref
from dataclasses import replace
from typing import TypeGuard

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array
from ..design.constraints import constrained
from ..design.design import Design
from ..design.jacobian import Contrast
from ..errors import ERRORS, by_subject
from ..errors.autoregression import Autoregression
from ..estimators import estimator_of
from ..observations import Observations, Points
from ..shapes import SHAPES
from ..solvers.least_squares import Solution, Solver
from ..spec import Spec
from .covariance import Covariance
from .fit import Fit
from .intervals import Interval
from .leave_one_out import left_out_weight, refitted_errors
from .uncertainty import Uncertainty

DISCOUNTED = 0.25  # the weight under which a resistant fit is said to discount a row
MOST_ROW_REFITS = 200  # leave-one-out is not defined on more rows where each refit reads them all


class BasisFit(Fit):
    autoregression: Autoregression | None = None
    overdispersed = False  # whether a GLM's scale is estimated after all

    def __init__(
        self, observations: Observations, spec: Spec, near: Fit | None = None, held: Fit | None = None
    ) -> None:
        """`near` is a similar fit, from which an iterative one starts if it has the same rows."""
        self.observations, self.spec, self.held = observations, spec, held
        self.design = design = Design(observations, spec)
        self.estimator = estimator_of(spec)
        if observations.n < design.width and not self.estimator.penalised:
            if observations.n < design.basis.size:
                raise design.unfittable()
            raise KnotlabError(
                f"{formats.count(observations.n, 'row')} cannot carry {design.width} parameters. "
                "Use fewer terms, or the ridge estimator."
            )
        self.free_solver = self.estimator.prepare(design)
        self.solver = constrained(design, self.free_solver)
        self.solution = self._first_solution(near)
        if self.solution.aliased and self.solution.aliased[0] < design.basis.size:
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
        notes = super().notes
        if aliased := [self.design.names[j] for j in self.solution.aliased]:
            notes.append(f"Dropped, because other terms already say the same: {formats.listing(aliased)}.")
        if (kept := self.solution.row_weights) is not None and (ignored := int((kept < DISCOUNTED).sum())):
            notes.append(
                f"The fit gives little or no weight to {formats.count(ignored, 'row')} far from the curve."
            )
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

    @property
    def rss(self) -> float:
        return self.solution.rss

    @property
    def dispersion(self) -> float:
        if self.solution.scale:
            return self.solution.scale[0]
        return self.solution.rss / self.df_residual if self.df_residual > 1e-9 else math.nan

    @property
    def interval_df(self) -> float:
        return self.solution.scale[1] if self.solution.scale else self.df_residual

    @property
    def loglik(self) -> float:
        return super().loglik if self.estimator.has_likelihood else math.nan

    def rows(self) -> pd.DataFrame:
        """With the `weight` that a resistant fit gave each row."""
        table, kept = super().rows(), self.solution.row_weights
        return table if kept is None else table.assign(weight=self.observations.in_frame_order(kept))

    # Leaving a row out

    @property
    def loo_refits(self) -> bool:  # type: ignore[override]
        return not self.estimator.linear or self.spec.monotone is not None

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

        if self.estimator.reads_rows and obs.n > MOST_ROW_REFITS:
            return np.full(obs.n, np.nan)
        return refitted_errors(obs, error_without)

    def _solver_without(self, row: int) -> Solver:
        """With whatever was chosen from the data fixed."""
        if self.estimator.has_path:
            return self.solution.detail.without(left_out_weight(self.observations, row))
        return self.solution.fixed_solver or self.solver

    # Uncertainty

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(weakref.proxy(self))  # with no cycle, a drag's fits are freed at once

    @property
    def covariance(self) -> Covariance:
        return self.uncertainty.covariance

    @property
    def errors_sentence(self) -> str:
        obs = self.observations
        if not self.uncertainty.has_noise:
            return ""
        if obs.cluster is not None and by_subject(self.spec):
            subjects = f"{obs.cluster.max() + 1:,} subjects in {self.spec.cluster}"
            return f"Intervals and tests allow for the rows of one subject being alike ({subjects})."
        return ERRORS[self.spec.errors].explain(self.uncertainty.noise)

    @property
    def choices_sentences(self) -> list[str]:
        found = []
        if self.estimator.intervals and self.solution.alternatives:
            found.append(f"Intervals are averaged over {'φ' if self.autoregression else 'the penalty'}.")
        if self.estimator.intervals and self.spec.estimated:
            found.append("Intervals hold for every place of the chosen knots that the data allow.")
        return found

    @property
    def noise_source(self) -> Uncertainty:
        return self.uncertainty

    def linear(self, points: Points) -> tuple[Array, Array]:
        matrix = self.uncertainty.jacobian(points)
        eta = matrix[:, : self.design.width] @ self.solution.coef + points.offset
        return eta, self.uncertainty.textbook.se(matrix)

    def linear_interval(self, points: Points, level: float, knots: bool = True) -> Interval:
        found = self.uncertainty.interval(lambda columns: columns(points), level, knots)
        return replace(
            found, **{k: getattr(found, k) + points.offset for k in ("estimate", "lower", "upper")}
        )

    def new_row_reach(self, points: Points, weights: Array, level: float) -> Array:
        if not self.estimator.central:
            return np.full((2, len(points.t)), np.nan)
        return self.uncertainty.new_row_reach(points, weights, self.sigma, level)

    def linear_mean(self, points: Points) -> Array:
        return self.design.matrix(points) @ self.solution.coef + points.offset

    def contrasts(self, contrast: Contrast, level: float = 0.95) -> pd.DataFrame:
        """estimate, se, statistic, p_value, lower and upper, for combinations of the solved coefficients."""
        return pd.DataFrame(self.contrast_columns(contrast, level))

    def contrast_columns(
        self, contrast: Contrast, level: float = 0.95, tested: bool | Array = True
    ) -> dict[str, Array]:
        """The same as arrays. Rows that are not `tested` have no statistic or p-value."""
        if self.held and has_basis(self.held):
            found = self.uncertainty.held_interval(contrast, self.held.uncertainty, level)
        else:
            found = self.uncertainty.interval(contrast, level)
        return found.columns(tested & (self.estimator.tests and not self.exact))

    @property
    def _shown(self) -> Array:
        """The reported terms. A smooth's own coefficients mean nothing singly and are left out."""
        shown = np.ones(self.design.width, dtype=bool)
        for part in self.design.parts:
            shown[part.columns] = part.penalty is None
        return np.flatnonzero(shown)

    def terms(self) -> pd.DataFrame:
        """Aliased terms are NaN."""
        return self._terms.copy()

    @cached_property
    def _terms(self) -> pd.DataFrame:
        design, shown = self.design, self._shown
        # Whether the curve changes at a chosen knot is the break test's to say.
        tested = ~design.knot_columns[shown] if self.spec.estimated else True
        columns = self.contrast_columns(lambda columns: columns.design.reported[shown], tested=tested)
        columns["estimate"] = np.where(np.isin(shown, self.solution.zeroed), 0.0, columns["estimate"])
        aliased = np.isin(shown, self.solution.aliased)
        columns = {name: np.where(aliased, np.nan, values) for name, values in columns.items()}
        return pd.DataFrame({"term": [design.names[j] for j in shown], **columns})

    def vcov(self) -> pd.DataFrame:
        """The covariance of `terms()`, whose `se` is the root of its diagonal."""
        design, shown = self.design, self._shown
        factor = design.reported[shown] @ self.covariance.cov_factor[: design.width]
        factor[np.isin(shown, self.solution.aliased)] = np.nan
        names = [design.names[j] for j in shown]
        return pd.DataFrame(factor @ factor.T, names, names)


def has_basis(fit: Fit) -> TypeGuard[BasisFit]:
    """Whether the fit has a design matrix and coefficients."""
    return SHAPES[fit.spec.model].has_basis
