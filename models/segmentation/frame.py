"""From a model's rows to the problem of segmenting them, and from a segmentation back to a spec."""

from dataclasses import replace

import numpy as np

from knotlab.limits import LIMITS

from ..arrays import Array
from ..design.design import Design
from ..errors import ERRORS
from ..fits import BasisFit, fit_basis
from ..search.working import tidy
from ..solvers.least_squares import orthonormal
from ..spec import Spec
from .criterion import CORRELATIONS, Knot, Problem, Segmentation
from .series import Series

NEARBY = 4  # cells to each side, among whose values a jump finds its exact place


def can_segment(design: Design) -> bool:
    """Whether the model is one curve of level or straight segments."""
    return design.basis.degree in (0, 1) and design.observations.groups == 1


class Frame:
    """The knots of `held` stay. A GLM is linearised at `near`, by default the fit of `held`."""

    def __init__(self, held: Design, near: BasisFit | None = None) -> None:
        self.held, obs = held, held.observations
        measured, errors = obs.family.least_squares, ERRORS[held.spec.errors]
        y, weights = obs.target, obs.w
        if obs.terms or not measured:
            near = near or fit_basis(obs, held.spec)
            curve = near.design.basis(obs.t) @ near.solution.coef[: near.design.curve_width]
            y, weights = curve + near.working_residuals, near.working_weights

        # Hinges face right, so a curve whose last segment is level is segmented from right to left.
        self.sign = -1 if held.basis.flat_end == "last" else 1
        order = slice(None, None, self.sign)
        weights = None if weights is None else weights[order]
        series = Series(
            self.sign * obs.t[order],
            (y - y[0])[order],
            weights,
            measured,
            errors.uneven != "never",
            obs.cases,
        )
        self.end, self.span = series.t[-1], series.t[-1] - series.t[0]

        base = held.basis(self.sign * series.t)
        if obs.terms:
            base = np.column_stack([base, self._covariates(series, obs.z[order])])
        size = np.square(series.y * series.sqrt_weights).sum() + obs.total_weight * (1e-5 * y[0]) ** 2
        self.problem = Problem(
            series,
            (series.t - self.end) / self.span,
            orthonormal(base) if obs.terms or len(held.knots) else base,
            sloped=held.basis.degree == 1,
            kinds=(False, True) if held.spec.get("jump") == "auto" else (not held.basis.continuous,),
            correlations=CORRELATIONS[:1] if series.replicated or errors.serial == "never" else CORRELATIONS,
            held=self._scaled(held.knots),
            min_points=held.spec.min_points,
            most_knots=min(LIMITS.knots - len(held.knots), series.size),
            floor=1e-18 * size + 1e-300,  # rounding, so that exact data have a criterion too
        )

    @staticmethod
    def _covariates(series: Series, z: Array) -> Array:
        """Those that vary mostly between cells. The rest are adjusted for in the rows alone."""
        means = series.mean_of_rows(z)
        whole = np.square(z).sum(axis=0) if series.row_weights is None else series.row_weights @ np.square(z)
        share = series.mass @ np.square(means) / np.maximum(whole, 1e-300)
        return means[:, np.argsort(-share, kind="stable")[: min((share > 0.5).sum(), series.size // 2)]]

    def _scaled(self, t: Array) -> Array:
        return (self.sign * t - self.end) / self.span

    def knots_of(self, spec: Spec) -> list[Knot]:
        """Those of `spec` that are not held."""
        design = Design(self.held.observations, spec)
        added = ~np.isin(design.knots, self.held.knots)
        return list(
            map(Knot, self._scaled(design.knots[added]).tolist(), design.basis.jumps_at[added].tolist())
        )

    def spec_of(self, fit: Segmentation) -> Spec:
        """The held model with the segmentation's knots."""
        places = fit.places * self.span + self.end
        for j in np.flatnonzero(fit.jumps).tolist():
            places[j] = self._exact_jump(fit, j)
        spec, knots = self.held.spec, tidy(self.held.observations, self._on_values(self.sign * places))
        jumps = knots[fit.jumps].tolist() if len(fit.problem.kinds) > 1 else []
        spec = spec.with_knots([*(spec.knots or ()), *knots.tolist()])
        return replace(spec, jumps=tuple(sorted([*spec.jumps, *jumps])))

    def _on_values(self, t: Array) -> Array:
        """A place that only rounding keeps from a value of t goes back to it."""
        values = self.held.observations.t
        nearest = values[values.searchsorted(t - 1e-10 * self.span).clip(max=len(values) - 1)]
        return np.where(np.abs(nearest - t) <= 1e-10 * self.span, nearest, t)

    def _exact_jump(self, fit: Segmentation, index: int) -> float:
        """Halfway between the two values at which the curves to either side part best."""
        series, t, edges = fit.problem.series, fit.problem.t, fit.edges
        values, cell = series.values, int(t.searchsorted(fit.places[index], "right"))
        cut = series.first[cell]
        if series.stride > 1:
            own = edges.searchsorted(cell)
            first = max(cell - NEARBY, (edges[own - 1] + cell + 1) // 2)
            end = min(cell + NEARBY, (cell + edges[own + 1]) // 2)
            near = slice(series.position[first], series.position[end])
            (slope, level), at = fit.changes[index], (values.t[near] - self.end) / self.span
            change = level + slope * (at - fit.places[index])
            fitted = fit.weighted[:, :-1] @ fit.coef / series.sqrt_weights
            without = fitted - (t > fit.places[index]) * (level + slope * (t - fit.places[index]))
            losses = (
                values.weights[near] * change * (2 * (values.y[near] - np.interp(at, t, without)) - change)
            )
            if not fit.problem.min_points:
                cut = near.start + int(np.append(0, np.cumsum(losses)).argmin())
        return float(values.t[cut - 1] + values.t[cut]) / 2
