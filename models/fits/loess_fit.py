"""LOESS, as R's loess(surface = "direct") with the robustness passes of its lowess."""

import math

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array
from ..observations import Observations, Points
from ..shapes.loess import DEGREE, ITERATIONS, SPAN
from ..solvers.local_regression import Sites, bandwidth, local_fits
from ..spec import Spec
from .fit import Fit

EXACT_CELLS = 4_000_000  # different values × those in a window; beyond it the curve is interpolated
VERTICES = 150  # in a window


class LoessFit(Fit):
    def __init__(self, observations: Observations, spec: Spec) -> None:
        obs = self.observations = observations
        span, degree, iterations = SPAN.of(spec), DEGREE.of(spec), ITERATIONS.of(spec)
        self.spec, self.degree, self.neighbours = spec, degree, int(span * obs.n + 1e-7)
        if self.neighbours < degree + 2:
            raise KnotlabError(
                f"A span of {span:g} holds {formats.count(self.neighbours, 'row')}, and degree {degree} "
                f"needs {degree + 2}. Use a larger span or a lower degree, or add rows."
            )
        self.interpolated = span * len(obs.distinct) ** 2 > EXACT_CELLS
        self.vertices = self._vertices() if self.interpolated else obs.distinct
        radius = bandwidth(obs.t, self.neighbours, self.vertices)
        self.level = float(obs.y[0])
        self.robustness: Array | float = 1.0
        self.sites = obs.cached("sites", lambda: Sites.of(obs.t, obs.y - self.level, obs.w))
        for _ in range(iterations):
            curve = local_fits(self.sites, self.vertices, radius, degree, spread=False)[0]
            size = np.abs(obs.y - self.level - np.interp(obs.t, self.vertices, curve))
            size = size if obs.sqrt_w is None else size * obs.sqrt_w
            cutoff = 6 * np.median(size)
            if cutoff <= 1e-7 * size.mean():  # most rows lie on the curve
                break
            size /= cutoff  # Tukey's biweight, with the ends rounded off as in R
            self.robustness = np.select([size <= 0.001, size <= 0.999], [1, (1 - size**2) ** 2], 1e-12)
            self.sites = Sites.of(obs.t, obs.y - self.level, obs.w, self.robustness)
        self.radius = radius
        self.curve, _, self.own_weight = local_fits(self.sites, self.vertices, radius, degree, spread=False)

    @cached_property
    def variance(self) -> Array:
        return local_fits(self.sites, self.vertices, self.radius, self.degree)[1]

    def _vertices(self) -> Array:
        t = self.observations.t
        even = t.searchsorted(np.linspace(t[0], t[-1], 2 * VERTICES))
        return np.unique(
            t[np.r_[: len(t) : max(1, self.neighbours // VERTICES), even, np.maximum(even - 1, 0)]]
        )

    def _at_rows(self, values: Array) -> Array:
        return np.interp(self.observations.t, self.vertices, values)

    @cached_property
    def eta(self) -> Array:
        return self._at_rows(self.curve + self.level)

    @cached_property
    def leverage(self) -> Array:
        return self._at_rows(self.own_weight) * self.working_weights * self.robustness

    @cached_property
    def edf(self) -> float:
        return float(self.leverage.sum())

    @cached_property
    def df_residual(self) -> float:
        """δ₁ = tr (I − L)'(I − L), for the smoother matrix L."""
        return self.n - 2 * self.edf + float(self._at_rows(self.variance) @ self.working_weights)

    def linear(self, points: Points) -> tuple[Array, Array]:
        at, where = np.unique(points.t, return_inverse=True)
        values = np.array([np.interp(at, self.vertices, known) for known in (self.curve, self.variance)])
        direct = np.isfinite(at)
        if self.interpolated and len(at) > len(self.vertices) * 10:
            direct &= (at < self.vertices[0]) | (at > self.vertices[-1])
        if direct.any():
            radius = bandwidth(self.observations.t, self.neighbours, at[direct])
            values[:, direct] = local_fits(self.sites, at[direct], radius, self.degree)[:2]
        return values[0, where] + self.level, np.sqrt(values[1, where]) * math.sqrt(self.dispersion)
