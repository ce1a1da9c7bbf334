"""LOESS, as R's loess(surface = "direct") with the robustness passes of its lowess."""

import math
from dataclasses import replace

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array
from ..design.knots import placed
from ..observations import Observations, Points
from ..shapes.loess import DEGREE, ITERATIONS, SPAN
from ..solvers.local_regression import Sites, bandwidth, local_fits
from ..spec import Spec
from .basis_fit import BasisFit
from .fit import Fit
from .intervals import Interval, ratio_of, t_critical
from .uncertainty import Uncertainty

EXACT_CELLS = 4_000_000  # different values × those in a window; beyond it the curve is interpolated
VERTICES = 150  # in a window
MOST_CASES = 1_000_000  # among which the nearest are counted, where rows stand for several
SPANS = (1.0, 0.85, 0.75, 0.6, 0.5, 0.4, 0.33, 0.27, 0.22, 0.18, 0.14, 0.1, 0.07, 0.05)
WORSE = 15  # than the best AICc so far, at which smaller spans are no longer tried
MOST_PROXY_KNOTS = 40
CLOSE = 1.3  # in RSS; a spline that misses more of the curve is fitted to the residuals instead
BIAS = 1.15  # about √(1 + bias² / variance) at the best span; benchmarks/intervals.py measures its coverage


class LoessFit(Fit):
    def __init__(self, observations: Observations, spec: Spec) -> None:
        obs = self.observations = observations
        degree, iterations = DEGREE.of(spec), ITERATIONS.of(spec)
        self.span = span = SPAN.of(spec) or obs.cached(("span", degree), lambda: _best_span(obs, spec))
        self.places = obs.t if obs.counts is None else obs.t[obs.case_rows(MOST_CASES)]
        self.spec, self.degree, self.neighbours = spec, degree, int(span * len(self.places) + 1e-7)
        if self.neighbours < degree + 2:
            raise KnotlabError(
                f"A span of {span:g} holds {formats.count(self.neighbours, 'row')}, and degree {degree} "
                f"needs {degree + 2}. Use a larger span or a lower degree, or add rows."
            )
        self.interpolated = span * len(obs.distinct) ** 2 > EXACT_CELLS
        self.vertices = self._vertices() if self.interpolated else obs.distinct
        radius = bandwidth(self.places, self.neighbours, self.vertices)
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

    @property
    def resolved_spec(self) -> Spec:
        return self.spec.updated(span=self.span)

    @cached_property
    def variance(self) -> Array:
        return local_fits(self.sites, self.vertices, self.radius, self.degree)[1]

    def _vertices(self) -> Array:
        t = self.places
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
        return (
            self.observations.cases
            - 2 * self.edf
            + float(self._at_rows(self.variance) @ self.working_weights)
        )

    def linear(self, points: Points) -> tuple[Array, Array]:
        at, where = np.unique(points.t, return_inverse=True)
        values = np.array([np.interp(at, self.vertices, known) for known in (self.curve, self.variance)])
        direct = np.isfinite(at)
        if self.interpolated and len(at) > len(self.vertices) * 10:
            direct &= (at < self.vertices[0]) | (at > self.vertices[-1])
        if direct.any():
            radius = bandwidth(self.places, self.neighbours, at[direct])
            values[:, direct] = local_fits(self.sites, at[direct], radius, self.degree)[:2]
        return values[0, where] + self.level, np.sqrt(values[1, where]) * math.sqrt(self.dispersion)

    # Intervals. The noise is judged through an equally flexible natural spline.

    @cached_property
    def _proxy(self) -> BasisFit | None:
        obs = self.observations
        if self.exact:
            return None
        count = max(min(round(self.edf) - 2, len(obs.distinct) // 2 - 1, MOST_PROXY_KNOTS), 0)
        spec = self.spec.updated(
            model="natural", knots=placed(obs, count), span=None, degree=None, iterations=None
        )
        try:
            spline = BasisFit(obs, spec)
            if spline.rss < CLOSE * self.rss:
                return spline
            return BasisFit(obs.with_response(self.residuals, obs.w), spec)
        except KnotlabError:
            return None

    @property
    def errors_sentence(self) -> str:
        return self._proxy.errors_sentence if self._proxy else ""

    @property
    def choices_sentences(self) -> list[str]:
        return [] if SPAN.of(self.spec) else [f"The span, {self.span:g}, was chosen by AICc."]

    @property
    def noise_source(self) -> Uncertainty | None:
        return self._proxy.uncertainty if self._proxy else None

    def linear_interval(self, points: Points, level: float, knots: bool = True) -> Interval:
        """A span that was chosen trades variance for bias, and its interval is wider by BIAS."""
        eta, se = self.linear(points)
        df: Array | float = self.interval_df
        if self._proxy and self._proxy.covariance.meat:
            found = self._proxy.linear_interval(points, level)
            se, df = se * ratio_of(found.se, self._proxy.linear(points)[1]), found.df
        return replace(Interval.student(eta, se * (1 if SPAN.of(self.spec) else BIAS), df, level), se=se)

    def new_row_reach(self, points: Points, weights: Array, level: float) -> Array:
        reach = t_critical(self.interval_df, level) * self.sigma / np.sqrt([weights, weights])
        if not (proxy := self._proxy) or not proxy.uncertainty.has_noise:
            return reach
        plain = t_critical(proxy.interval_df, level) * proxy.sigma / np.sqrt(weights)
        return reach * proxy.new_row_reach(points, weights, level) / plain


def _best_span(obs: Observations, spec: Spec) -> float:
    """By AICc (Hurvich, Simonoff and Tsai, 1998).

    In a series the residuals may follow AR(1), at the price of a parameter, or their noise would pass for
    wiggles.
    """
    best, least, n = SPANS[0], math.inf, obs.cases
    series = obs.counts is None and obs.timeline.order is None and obs.timeline.mostly_untied
    for span in SPANS:
        if span < SPANS[0] and span * min(n, 3 * len(obs.distinct)) < 3 * (DEGREE.of(spec) + 1):
            break
        fit = LoessFit(obs, spec.updated(span=span, iterations=None))
        if fit.exact or fit.edf > n - 4:
            return span if fit.exact else best
        score = n * math.log(fit.rss) + 2 * n * (fit.edf + 1) / (n - fit.edf - 2)
        if series and (phi := fit.pearson[1:] @ fit.pearson[:-1] / fit.rss + fit.edf / n) > 0:
            score += min(n * math.log(1 - min(phi, 0.99) ** 2) + math.log(n), 0)
        if score < least:
            best, least = span, score
        elif score > least + WORSE:
            break
    return best
