"""What the residuals show about the noise. Each check and model is computed when it is first read.

The levels of the checks leave the textbook's figures in about nine clean samples in ten. They were chosen
with benchmarks/intervals.py.
"""

from dataclasses import dataclass

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from .autoregression import Autoregression
from .linearisation import Linearisation
from .serial import Process, Units, durbin_watson, posterior, shared_within
from .spread import Curve, Sample, Spread, causes, glejser, orthonormal

LEVELS = {30: 0.095, 100: 0.08}  # of the two checks together, by the number of rows
SERIAL_SHARE = 0.7  # of it, in evenly spaced or dated rows; in others, the check of the spread has this
SUSPECTED = 0.4  # the level of a check once there is other evidence of what it looks for
FEWEST_DF = 6  # below which residuals show nothing
FEWEST_UNTIMED = 19  # neighbours. In fewer, where x is no time, a run of residuals is a missed bend
FITTED = 0.1  # the share of a direction that a smoother must fit for it to count among its parameters
WANDERING = 0.9  # a φ that a series of ordinary length cannot tell from a random walk's


@dataclass(frozen=True)
class Series:
    """The fit over the units of time."""

    units: Units
    q: Array
    span: Array  # an orthonormal basis of what the fit took out of the residuals
    residuals: Array


def _free(q: Array, residuals: Array, penalised: bool) -> tuple[Array, Array]:
    """The span of the fit's parameters, and the residuals beside it.

    A smoother fits a share of every direction, and takes correlated noise for wiggles. So only its smoothest
    directions count, and what it took out of the others is put back.
    """
    vectors, values, _ = np.linalg.svd(q, full_matrices=False)
    count = int((values > 1e-6).sum())
    if penalised:
        count = min(int((values**2 > FITTED).sum()), max(10, len(q) // 8, int((values**2 > 0.999).sum())))
        shares, rest = np.minimum(values[count:] ** 2, 0.999), vectors[:, count:]
        residuals = residuals + rest @ (residuals @ rest * shares / (1 - shares))
    span = vectors[:, :count]
    return span, residuals - span @ (residuals @ span)


class Noise:
    def __init__(self, fit: Linearisation, suspected: bool = False) -> None:
        """Correlation is `suspected` if a simpler model shows it, since a flexible one hides it."""
        self.fit, self.observations, self.suspected = fit, fit.observations, suspected
        self._level = float(np.interp(self.observations.cases, list(LEVELS), list(LEVELS.values())))
        self.readable = fit.df_resid >= FEWEST_DF and bool(fit.pearson.any())

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.fit)

    # Whether neighbouring rows are alike

    @cached_property
    def units(self) -> Units | None:
        """None where the rows are no series: x is not time, and its values repeat."""
        obs = self.observations
        if obs.counts is not None or obs.cluster is not None or not self.readable:
            return None
        timeline = obs.timeline
        if not (obs.time is not None or obs.axis.dated or timeline.mostly_untied):
            return None
        units = Units.of(timeline)
        return units if units.linked.sum() >= (FEWEST_DF if obs.looks_timed else FEWEST_UNTIMED) else None

    @property
    def _serial_level(self) -> float:
        if self.units is None:
            return 0.0
        return self._level * (SERIAL_SHARE if self.observations.looks_timed else 1 - SERIAL_SHARE)

    @cached_property
    def series(self) -> Series:
        fit, units = self.fit, self.units
        assert units
        if units.are_rows:
            q = self.observations.timeline.arranged(fit.q(slice(None)))
        else:
            q = fit.sums(units.index, np.ones(len(units.index))) / np.sqrt(units.sizes)[:, None]
        return Series(units, q, *_free(q, units.series(fit.pearson), fit.penalised))

    def _serial_p(self, sd: Array | None = None) -> float:
        """With the rows divided by `sd`."""
        units, residuals = self.units, self.fit.pearson
        if units is None:
            return 1.0
        residuals = residuals if sd is None else residuals / sd
        if sd is None and len(residuals) > 20 * len(units.sizes) > 1000 * self.fit.width:
            # The fit takes a negligible share of so many units, and the design need not be read.
            span, series = np.empty((len(units.sizes), 0)), units.series(residuals)
        else:
            span, series = self.series.span, self.series.residuals
            if sd is not None:
                scale = self.unit_sd
                span = orthonormal(span / scale[:, None])
                series = series / scale - span @ (series / scale @ span)
        p_value = durbin_watson(span, series, units.linked)
        if len(residuals) < 1.5 * len(units.sizes):
            return p_value
        return 2 * min(p_value, shared_within(units, residuals, series, span.shape[1]))

    @cached_property
    def _seems_correlated(self) -> bool:
        return self._serial_p() < self._serial_level

    @cached_property
    def correlated(self) -> bool:
        """Uneven noise can both hide correlation and mimic it, so it is evened out first."""
        if self.suspected and self.units is not None:
            return self._serial_p(self.row_sd if self.spread else None) < SUSPECTED
        if self.spread is None or self.units is None:
            return self._seems_correlated
        return self._serial_p(self.row_sd) < (3 if self._seems_correlated else 2) * self._serial_level

    # Whether the noise is of one size

    @cached_property
    def _whitening(self) -> Autoregression | None:
        """By the residuals' own lag-one correlation, where they seem to have one."""
        if not (self.units and self.units.are_rows and self._seems_correlated):
            return None
        e = self.series.residuals
        phi = float((e[1:] * e[:-1]) @ self.units.linked / (e @ e))
        return Autoregression(np.clip(phi, 0, 0.95), self.units.gaps, self.observations.timeline)

    def _whitened(self, rows: Array) -> Array:
        return self._whitening.whiten(rows) if self._whitening else rows

    @cached_property
    def _spread_tests(self) -> dict[str, tuple[float, bool]]:
        if not (self.readable and self.fit.free_scale):
            return {}
        return glejser(self.sample, self._whitened(self.sample.residuals))

    @cached_property
    def uneven_in(self) -> list[str]:
        """What the spread changes with. Once the rows seem correlated, less evidence will do."""
        level = 1.5 * self._level if self._seems_correlated else self._level - self._serial_level
        overdispersed = not self.observations.family.least_squares
        return causes(self._spread_tests, SUSPECTED if overdispersed else level)

    @property
    def spread_p_value(self) -> float:
        """Of the clearest source, times the number tried."""
        return min((p for p, _ in self._spread_tests.values()), default=1.0) * max(len(self._spread_tests), 1)

    @cached_property
    def spread(self) -> Spread | None:
        if not self.uneven_in:
            return None
        sample = self.sample
        span, residuals = np.empty((len(sample.rows), 0)), sample.residuals / np.sqrt(sample.unexplained)
        if sample.refitted:
            span, residuals = _free(sample.q, sample.residuals, self.fit.penalised)
        return Spread(sample, self._spread_tests, span, residuals, self._whitened)

    @cached_property
    def row_sd(self) -> Array:
        """Of each row's weighted error, up to the scale of any process."""
        obs, spread = self.observations, self.spread
        if spread is None:
            return np.ones(obs.n)
        weights = np.ones(obs.n) if obs.counts is not None else obs.prior_weights
        return np.concatenate(
            [spread.sd(obs.points(at), weights[at]) for at in obs.blocks(len(spread.gamma))]
        )

    @cached_property
    def unit_sd(self) -> Array:
        assert self.units
        return np.sqrt(np.bincount(self.units.index, self.row_sd**2) / self.units.sizes)

    # The process over time

    @cached_property
    def processes(self) -> tuple[list[Process], Array]:
        """The posterior of the process that the noise follows, once divided by its spread."""
        series, sd = self.series, self.unit_sd
        return posterior(series.span / sd[:, None], series.residuals / sd, series.units.gaps)

    @property
    def has_process(self) -> bool:
        """Whether the units of time leave enough residuals to estimate one from."""
        if self.units is None or len(self.units.sizes) - self.series.span.shape[1] < 3:
            return False
        return bool(np.linalg.norm(self.series.residuals) > 1e-9 * np.linalg.norm(self.fit.pearson))

    @property
    def wanders(self) -> bool:
        processes, weights = self.processes
        return bool(weights @ [process.phi > WANDERING for process in processes] > 0.5)

    @cached_property
    def misshapen(self) -> bool:
        """Whether clear correlation goes once the curve may bend, as a natural spline with 4 df does."""
        series, obs = self.series, self.observations
        if obs.time is not None or len(series.residuals) < 30:
            return False
        t = np.bincount(series.units.index, obs.t) / series.units.sizes
        span = orthonormal(np.column_stack([series.span, Curve(t, 5, raw=True)(t) / np.sqrt(len(t))]))
        rest, linked = series.residuals - span @ (series.residuals @ span), series.units.linked
        before, after = (
            durbin_watson(series.span, series.residuals, linked),
            durbin_watson(span, rest, linked),
        )
        return before < 0.001 and after > 0.02
