"""The one route to every interval and p-value of a fit with coefficients.

It starts from the textbook's covariance, and allows in turn for the noise, for a penalty or φ that was chosen
from the data, and for knots that were. Nothing here is computed until an interval is asked for.
"""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from ..design.design import Design
from ..design.irls import POOLED_FROM
from ..design.jacobian import Contrast, Jacobian
from ..errors import ERRORS, meat_of
from ..errors.autoregression import Autoregression, Pairs
from ..errors.linearisation import Linearisation, Meat
from ..errors.modelled import df_of
from ..errors.new_rows import NewRows
from ..errors.noise import Noise
from ..estimators.base import Estimator
from ..observations import Observations, Points
from ..observations.observations import Rows
from ..solvers.least_squares import Solution, Solver, r_factor_of_blocks, solve
from ..spec import Spec
from .covariance import Covariance, lengths
from .intervals import Interval, averaged, ratio_of, t_critical
from .knot_places import Place, scan, united

MOST_OWN = 12  # with more knots of groups' own, intervals allow for their places to first order only
MOST_LINEARISED = 3  # with more chosen knots, the others stay where they are while one moves
# The numbers of rows in which a flexible curve hides correlation. Fewer cannot tell it from a missed bend.
HIDING = (20, 80)


class Solved(Protocol):
    """The part of a fit that its uncertainty is derived from."""

    observations: Observations
    spec: Spec
    design: Design
    estimator: Estimator
    free_solver: Solver
    solution: Solution
    held: Any

    @property
    def autoregression(self) -> Autoregression | None: ...
    @property
    def overdispersed(self) -> bool: ...
    @property
    def exact(self) -> bool: ...
    @property
    def dispersion(self) -> float: ...
    @property
    def interval_df(self) -> float: ...
    @property
    def df_residual(self) -> float: ...
    @property
    def eta(self) -> Array: ...
    @property
    def working_weights(self) -> Array: ...
    @property
    def working_residuals(self) -> Array: ...
    @property
    def innovations(self) -> Array: ...
    def linear_mean(self, points: Points) -> Array: ...


class Uncertainty:
    def __init__(self, fit: Solved, suspected: bool = False) -> None:
        self.fit, self.obs, self.suspected = fit, fit.observations, suspected
        # In a gesture, a GLM's band is not worth another pass over very many rows.
        hurried = fit.held and not self.obs.family.least_squares and self.obs.n >= POOLED_FROM
        free_knots = fit.spec.estimated if fit.estimator.searches and not hurried else ()
        self.jacobian = Jacobian(fit.design, fit.solution.coef, free_knots)

    @cached_property
    def textbook(self) -> Covariance:
        fit, bread = self.fit, self.fit.solution.cov_factor
        if fit.solution.sampling:
            factor = fit.solution.sampling(self._weighted(self.jacobian, slice(None)))
            return Covariance(self.jacobian, factor, 1.0, fit.interval_df)
        if not fit.estimator.intervals:
            bread = np.full((len(bread), 1), np.nan)
        elif self.jacobian.free_knots:
            bread = solve(self._reduced(self.jacobian)).cov_factor
        return Covariance(self.jacobian, bread, fit.dispersion, fit.interval_df)

    def _weighted(self, jacobian: Jacobian, rows: Rows) -> Array:
        return jacobian(self.obs.points(rows)) * np.sqrt(self.fit.working_weights[rows])[:, None]

    @cached_property
    def _working(self) -> Observations:
        """The rows of the fit's last least-squares problem."""
        fit, obs = self.fit, self.obs
        if obs.family.least_squares:
            return obs
        response = fit.eta + fit.working_residuals - (0 if obs.offset is None else obs.offset)
        return obs.with_response(response, fit.working_weights)

    def _reduced(self, jacobian: Jacobian) -> Array:
        """The R factor of the weighted [Jacobian, working response]."""
        design, autoregression = jacobian.design, self.fit.autoregression
        if autoregression:
            return jacobian.reduced(lambda curve: Pairs(design, curve).r_factor(autoregression.phi))
        if design.observations.family.least_squares:
            return jacobian.reduced(design.reduce) if jacobian.free_knots else design.reduced

        def block(rows: slice) -> Array:
            response = self._working.target[rows] * np.sqrt(self.fit.working_weights[rows])
            return np.column_stack([self._weighted(jacobian, rows), response])

        return r_factor_of_blocks(map(block, self.obs.blocks(design.width)))

    # The noise

    @property
    def has_intervals(self) -> bool:
        return self.fit.estimator.intervals and not self.fit.exact and self.fit.df_residual > 1e-9

    @property
    def has_noise(self) -> bool:
        """Whether there are least-squares residuals to learn it from."""
        fit = self.fit
        return fit.estimator.intervals and not (fit.exact or fit.solution.sampling) and fit.df_residual > 1e-9

    @cached_property
    def noise(self) -> Noise:
        fit, bread = self.fit, self.textbook.bread

        def q(rows: Rows) -> Array:
            if fit.autoregression:
                return self._whitened[rows] @ bread
            return self._weighted(self.jacobian, rows) @ bread

        return Noise(
            Linearisation(
                self.obs,
                fit.spec,
                bread.shape[1],
                q,
                fit.innovations,
                fit.dispersion,
                fit.df_residual,
                lambda points: fit.linear_mean(points),
                free_scale=self.obs.family.least_squares or fit.overdispersed,
                penalised=fit.estimator.penalised,
            ),
            self.suspected,
        )

    def beside(self, simpler: "Uncertainty") -> "Uncertainty":
        """For judging this fit against a simpler one, whose residuals show correlation more plainly."""
        hidden = ERRORS[self.fit.spec.errors].serial == "if seen" and HIDING[0] <= self.obs.n <= HIDING[1]
        return self._suspecting if hidden and simpler.has_noise and simpler.noise.correlated else self

    @cached_property
    def _suspecting(self) -> "Uncertainty":
        return Uncertainty(self.fit, suspected=True)

    @cached_property
    def _whitened(self) -> Array:
        assert self.fit.autoregression
        return self.fit.autoregression.whiten(self._weighted(self.jacobian, slice(None)))

    @cached_property
    def covariance(self) -> Covariance:
        """Under the fit's errors, with any penalty and φ as given and chosen knots to first order."""
        if not self.has_noise or (meat := meat_of(self.noise)) is None:
            return self.textbook
        if self.fit.estimator.penalised:  # a smooth's band also allows for its bias: the prior's share
            prior = (np.eye(len(meat.matrix)) - self.noise.fit.gram()) * self.fit.dispersion

            def with_prior(meat: Meat) -> Meat:
                return replace(
                    meat, matrix=meat.matrix + prior, at_least=meat.at_least and with_prior(meat.at_least)
                )

            meat = with_prior(meat)
        return replace(self.textbook, meat=meat)

    @cached_property
    def inflation(self) -> float:
        """The mean square of an interval's width over the textbook's, across the directions of the curve."""
        if self.covariance.meat is None or (width := self.fit.design.curve_width) < 2:
            return 1.0
        basis, sizes, _ = np.linalg.svd(self.textbook.bread[1:width], full_matrices=False)
        contrasts = np.pad(basis.T[sizes > 0], [(0, 0), (1, 0)])
        if self.fit.estimator.smooths:  # its other directions are all prior
            contrasts = self.jacobian(self.obs.points(self.obs.case_rows(50)))[:, :width]
            contrasts -= contrasts.mean(axis=0)
        own, plain = (c.interval(contrasts[:, 0], contrasts, 0.95) for c in (self.covariance, self.textbook))
        return float(np.mean(np.square(ratio_of(own.half_width, plain.half_width))))

    @cached_property
    def _new_rows(self) -> NewRows | None:
        errors = ERRORS[self.fit.spec.errors]
        if errors.uneven == "never" or self.fit.autoregression or not self.has_noise:
            return None
        return NewRows(self.noise, serial=errors.serial != "never")

    def new_row_reach(self, points: Points, weights: Array, sigma: float, level: float) -> Array:
        if self._new_rows:
            return self._new_rows.reach(points, weights, level)
        df: Array | float = self.fit.interval_df
        if self.fit.autoregression and self.alternatives:  # the errors' variance rises steeply with φ
            shares, logs = np.transpose([(weight, np.log(each.rss)) for weight, each in self.alternatives])
            mean = np.average(logs, weights=shares)
            sigma = np.sqrt(np.exp(mean) / self.fit.df_residual)
            df = df_of(2 / df + np.average((logs - mean) ** 2, weights=shares))
        return np.array([t_critical(df, level) * sigma / np.sqrt(weights)] * 2)

    # Choices made from the data

    @cached_property
    def alternatives(self) -> list[tuple[float, Solution]]:
        """The solutions under other penalties or values of φ, with their weights."""
        alternatives = self.fit.solution.alternatives
        found = alternatives() if alternatives and self.has_noise else []
        return [pair for pair in found if pair[0] > 1e-4 * max(weight for weight, _ in found)]

    def _averaged(self, given: Interval, matrix: Array, level: float) -> Interval:
        own, matrix = self.fit.solution, matrix[:, : self.fit.design.width]
        sd = ratio_of(given.half_width / t_critical(given.df, level), lengths(matrix, own.cov_factor), 0)
        weights, solutions = zip(*self.alternatives, strict=True)
        scales = [np.sqrt(each.rss / own.rss) if self.fit.autoregression else 1 for each in solutions]
        estimates = np.array([matrix @ each.coef for each in solutions])
        ses = np.array(
            [lengths(matrix, each.cov_factor) * s for each, s in zip(solutions, scales, strict=True)]
        )
        return averaged(given, np.array(weights), estimates, ses * sd, level)

    @cached_property
    def places(self) -> list[Place]:
        """The fit with each chosen knot in the other places that the data allow."""
        fit, chosen = self.fit, self.fit.spec.estimated
        if (
            not (chosen and self.has_noise)
            or fit.estimator.reads_rows
            or (fit.design.own and len(chosen) > MOST_OWN)
        ):
            return []
        linearised = len(chosen) <= MOST_LINEARISED and self.obs.groups == 1

        def places_of(index: int) -> list[Place]:
            others = [j for j in self.jacobian.free_knots if j != index and linearised]

            def solved(place: float) -> tuple[Jacobian, Solution]:
                jacobian = Jacobian(fit.design.moved(index, place, self._working), fit.solution.coef, ())
                solution = fit.free_solver(self._reduced(jacobian))
                if others:
                    jacobian = Jacobian(jacobian.design, solution.coef, others)
                    solution = fit.free_solver(self._reduced(jacobian))
                return jacobian, solution

            return scan(fit.design, index, solved, fit.dispersion * max(self.inflation, 1))

        return [place for index in chosen for place in places_of(index)]

    def interval(self, contrast: Contrast, level: float = 0.95, knots: bool = True) -> Interval:
        matrix = contrast(self.jacobian)
        found = self.covariance.interval(
            matrix[:, : self.fit.design.width] @ self.fit.solution.coef, matrix, level
        )
        if self.alternatives:
            found = self._averaged(found, matrix, level)
        if knots and self.places:
            sd = ratio_of(
                found.half_width / t_critical(found.df, level), lengths(matrix, self.textbook.bread), 0
            )
            found = united(found, self.places, contrast, sd, level)
        return found

    def held_interval(self, contrast: Contrast, before: "Uncertainty", level: float) -> Interval:
        """For a gesture: the textbook's, stretched as the noise stretched it `before`. It reads no rows."""
        matrix, earlier = contrast(self.jacobian), None
        estimate, se = matrix[:, : self.fit.design.width] @ self.fit.solution.coef, self.textbook.se(matrix)
        if before.covariance.meat and before.fit.design.width == self.fit.design.width:
            earlier = contrast(before.jacobian)
        if earlier is None or len(earlier) != len(matrix):
            return Interval.student(estimate, se * np.sqrt(before.inflation), self.fit.interval_df, level)
        then = before.covariance.interval(estimate, earlier, level)
        return Interval.student(estimate, se * ratio_of(then.se, before.textbook.se(earlier)), then.df, level)
