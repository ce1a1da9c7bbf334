"""The fit of any shape that has a basis, for any outcome, estimator and errors."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from .arrays import Array
from .autoregression import Autoregression, autoregressive, log_information
from .covariance import Covariance, default_lag
from .design import Design
from .estimators import estimator_of
from .estimators.base import Solver
from .estimators.shrinkage import Shrinkage
from .families import FAMILIES, overdispersed
from .fit import Fit
from .irls import SeparationError, intercept_only, irls
from .least_squares import Solution, triangle
from .observations import Observations, Points
from .progress import checkpoint
from .spec import Spec

MOST_REFITS = 3000  # leave-one-out is not defined where it would take more


def solved(
    design: Design, solver: Solver, start: Array | None = None
) -> tuple[Solution, Array | None, Autoregression | None]:
    """The solution under the design's outcome and errors, with a GLM's linear predictor or the AR(1)."""
    if design.spec.family != "gaussian":
        return *irls(design, solver, start), None
    if design.spec.errors == "ar1":
        solution, autoregression = autoregressive(design, solver)
        return solution, None, autoregression
    return solver(design.reduced), None, None


class BasisFit(Fit):
    def __init__(self, observations: Observations, spec: Spec, start: Array | None = None) -> None:
        """`start` is the linear predictor of a similar fit to the same rows, which shortens a GLM's work."""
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
        self.solution, self._eta, self.autoregression = solved(design, self.solver, start)
        if self.autoregression:
            self.phi = self.autoregression.phi
        if self.solution.aliased and self.solution.aliased[0] < design.curve_width:
            raise design.unfittable()
        self.alpha = self.solution.settled.get("alpha", math.nan if spec.alpha is None else spec.alpha)

    @property
    def settled(self) -> Spec:
        return replace(self.spec, **self.solution.settled)

    @property
    def lag(self) -> int:
        return default_lag(self.n) if self.spec.lag is None else self.spec.lag

    @property
    def notes(self) -> list[str]:
        notes = []
        if aliased := [self.design.names[j] for j in self.solution.aliased]:
            notes.append(f"Dropped, because other terms already say the same: {formats.listing(aliased)}.")
        if self.spec.df and self.edf < self.spec.df * self.observations.groups - 0.05:
            notes.append(f"{self.observations.axis.name} has too few values for {self.spec.df:.3g} df.")
        if self.overdispersed and self.estimator.intervals:
            notes.append(
                f"{self.observations.y_name} varies {formats.number(self.dispersion, 2)} times as much as "
                "this outcome allows, so errors and bands are widened to match (quasi-likelihood)."
            )
        return notes

    @property
    def edf(self) -> float:
        return self.solution.edf + len(self.spec.estimated)

    @property
    def eta(self) -> Array:
        if self._eta is None:
            eta = np.concatenate([matrix @ self.solution.coef for _, matrix in self.design.blocks()])
            self._eta = eta if self.observations.offset is None else eta + self.observations.offset
        return self._eta

    @cached_property
    def leverage(self) -> Array:
        if self.autoregression:
            weighted = self.observations.weighted_rows(self.design.basis(self.observations.t), slice(None))
            return np.square(self.autoregression.whiten(weighted[:, :-1]) @ self.solution.root).sum(axis=1)
        spreads = (matrix @ self.solution.root for _, matrix in self.design.blocks())
        return np.concatenate([np.einsum("ij,ij->i", s, s) for s in spreads]) * self.working_weights

    @property
    def innovations(self) -> Array:
        pearson = super().innovations
        return self.autoregression.whiten(pearson) if self.autoregression else pearson

    @property
    def rss(self) -> float:
        return self.solution.rss if self.gaussian and not self.autoregression else super().rss

    def _deviance(self, mu: Array) -> float:
        rows = self.observations
        weights = 1.0 if rows.w is None else rows.w
        return float(FAMILIES[self.spec.family].glm.deviance(rows.y, mu, var_weights=weights))

    @cached_property
    def deviance(self) -> float:
        return self.rss if self.gaussian else self._deviance(self.fitted)

    @property
    def null_deviance(self) -> float:
        rows = self.observations
        if self.gaussian:
            return rows.tss
        return rows.remembered(
            "null deviance", lambda: self._deviance(self.response(intercept_only(self.design)))
        )

    @cached_property
    def pearson_dispersion(self) -> float:
        if self.df_residual <= 1e-9:
            return math.nan
        return float(self.working_weights @ self.working_residuals**2) / self.df_residual

    @cached_property
    def overdispersed(self) -> bool:
        """Single yes/no outcomes cannot be."""
        if self.gaussian or self.observations.binary:
            return False
        return overdispersed(self.pearson_dispersion * self.df_residual, self.df_residual)

    @property
    def dispersion(self) -> float:
        if self.solution.scale:
            return self.solution.scale[0]
        if not self.gaussian:
            return self.pearson_dispersion if self.overdispersed else 1.0
        return self.solution.rss / self.df_residual if self.df_residual > 1e-9 else math.nan

    @property
    def sigma(self) -> float:
        if self.autoregression and not self.restricted:
            return math.sqrt(self.solution.rss / self.n)
        return super().sigma

    @property
    def interval_df(self) -> float:
        if self.solution.scale:
            return self.solution.scale[1]
        return self.df_residual if self.gaussian or self.overdispersed else math.inf

    @property
    def restricted(self) -> bool:
        """Whether the likelihood is REML's, which cannot rank models with different terms."""
        return (
            self.autoregression is not None and self.spec.criterion == "reml" and not self.estimator.penalised
        )

    @cached_property
    def loglik(self) -> float:
        rows, solution = self.observations, self.solution
        if not self.gaussian:
            family = FAMILIES[self.spec.family]
            saturated = rows.remembered("saturated", lambda: family.loglik(rows.y, rows.y, rows.w))
            return saturated - self.deviance / 2
        if not self.autoregression:
            return super().loglik
        loglik = self.normal_loglik(solution.rss, self.n - self.restricted * solution.edf)
        if self.restricted:  # of the reported columns, as nlme's is
            units = np.log(np.abs(np.delete(self.design.reported.diagonal(), solution.aliased))).sum()
            loglik -= log_information(solution) / 2 - units
        return loglik - self.autoregression.log_determinant / 2

    @property
    def parameters(self) -> float:
        return super().parameters + (self.autoregression is not None)

    @cached_property
    def bic(self) -> float:
        return (
            -2 * self.loglik
            + math.log(max(self.n - self.restricted * self.solution.edf, 1)) * self.parameters
        )

    @property
    def loo_refits(self) -> bool:
        """Whether leaving a row out takes a refit."""
        return not (self.gaussian and self.estimator.linear)

    @cached_property
    def loo_errors(self) -> Array:
        if self.autoregression:  # its neighbours would give a left-out row away
            return np.full(self.n, np.nan)
        return self._refitted_errors() if self.loo_refits else super().loo_errors

    def _refitted_errors(self) -> Array:
        rows = self.observations
        prior = np.ones(self.n) if rows.w is None else rows.w
        alike = np.column_stack(
            [rows.t, rows.z, rows.y, rows.target, prior, *([] if rows.by is None else [rows.by])]
        )
        _, first, kind = np.unique(alike, axis=0, return_index=True, return_inverse=True)
        if len(first) > MOST_REFITS or len(first) * self.n > 2 * MOST_REFITS**2:
            return np.full(self.n, np.nan)
        matrix, errors = self.design.matrix(rows.points()), np.empty(len(first))
        solver, detail = self.solution.held or self.solver, self.solution.detail
        for done, row in enumerate(first):
            checkpoint(done / len(first))
            weights = np.where(np.arange(self.n) == row, 0, prior)
            if isinstance(detail, Shrinkage):
                solver = detail.without(prior[row])
            if self.gaussian:
                reduced = triangle(np.column_stack([matrix, rows.target]) * np.sqrt(weights)[:, None])
                errors[done] = rows.target[row] - matrix[row] @ solver(reduced).coef
                continue
            try:
                eta = irls(self.design, solver, self.eta, weights)[1]
            except SeparationError:
                return np.full(self.n, np.nan)
            errors[done] = rows.y[row] - self.response(eta[row : row + 1])[0]
        return errors[kind]

    @cached_property
    def covariance(self) -> Covariance:
        return Covariance(self)

    def linear(self, points: Points) -> tuple[Array, Array]:
        jacobian = self.covariance.jacobian(points)
        return jacobian[:, : self.design.width] @ self.solution.coef + points.offset, self.covariance.se(
            jacobian
        )

    def linear_mean(self, points: Points) -> Array:
        return self.design.matrix(points) @ self.solution.coef + points.offset

    def contrasts(self, matrix: Array) -> pd.DataFrame:
        """Estimates, tests and 95% intervals for combinations of the solved coefficients."""
        from scipy.special import stdtr

        estimate = matrix[:, : self.design.width] @ self.solution.coef
        se = self.covariance.se(matrix)
        testable = (se > 0) & (self.estimator.tests and not self.exact)
        statistic = estimate / np.where(testable, se, np.nan)
        reach = self.quantile() * se
        columns = {"estimate": estimate, "se": se, "statistic": statistic}
        columns["p_value"] = 2 * stdtr(self.interval_df, -np.abs(statistic))
        return pd.DataFrame(columns | {"lower": estimate - reach, "upper": estimate + reach})

    def terms(self) -> pd.DataFrame:
        """Aliased terms are NaN. A smooth's own coefficients mean nothing singly and are left out."""
        design = self.design
        table = self.contrasts(design.reported)
        table.iloc[list(self.solution.zeroed), 0] = 0.0
        table.iloc[list(self.solution.aliased)] = np.nan
        if self.spec.estimated:  # whether the curve changes at a chosen knot is the break test's to say
            curve = np.arange(design.curve_width)
            table.loc[
                curve[curve % design.basis.size >= design.basis.knot_terms], ["statistic", "p_value"]
            ] = np.nan
        table.insert(0, "term", design.names)
        shown = np.ones(design.width, dtype=bool)
        for part in design.parts:
            shown[part.columns] = part.penalty is None
        return table[shown].reset_index(drop=True)
