"""The noise in a new row, for its prediction interval: the local spread, and the skew of the residuals."""

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from ..observations import Points
from .modelled import df_of
from .noise import Noise

SKEW_LEVEL = 0.02  # of the test that the residuals are symmetric
FEWEST_CASES = 20  # whose quantiles say anything about the tails


class NewRows:
    def __init__(self, noise: Noise, serial: bool) -> None:
        """With `serial`, it allows for correlated residuals being smaller than the noise is."""
        self.noise, self.scale, self.doubt = noise, 1.0 if noise.spread else noise.fit.dispersion, 0.0
        if serial and noise.correlated and noise.has_process and noise.series.units.are_rows:
            processes, weights = noise.processes
            logs = np.log([process.scale for process in processes])
            self.scale, self.doubt = np.exp(weights @ logs), weights @ np.square(logs - weights @ logs)

    @cached_property
    def skewed_residuals(self) -> Array | None:
        """Standardised by their spread; None unless their skewness is beyond chance."""
        from scipy.special import chdtrc

        noise, sample = self.noise, self.noise.sample
        z = sample.residuals / np.sqrt(sample.unexplained)
        z = (z / noise.spread.sd(sample.points, sample.weights) if noise.spread else z)[
            sample.unexplained > 1e-6
        ]
        if (n := len(z)) < FEWEST_CASES or not z.std():
            return None
        z = (z - z.mean()) / z.std()
        variance = 6 * (n - 2) / ((n + 1) * (n + 3))
        if noise.correlated:  # Σ ρ³ over the lags, for AR(1) noise (Lomnicki, 1961)
            e = noise.series.residuals
            cube = min(max(e[1:] @ e[:-1] / (e @ e), 0), 0.99) ** 3
            variance *= (1 + cube) / (1 - cube)
        return z if chdtrc(1, np.mean(z**3) ** 2 / variance) < SKEW_LEVEL else None

    def reach(self, points: Points, weights: Array, level: float) -> Array:
        """How far below and above its mean a new row of each weight may lie."""
        from scipy.special import ndtri, stdtrit

        spread, variance, df = self.noise.spread, self.scale / weights, self.noise.fit.df_resid
        doubt = 2 / df
        if spread:
            z = spread.columns(points, weights)
            variance, doubt = (
                variance * spread.sd(points, weights) ** 2,
                ((z @ spread.covariance) * z).sum(axis=1),
            )
        reach = np.sqrt(variance) * stdtrit(
            df_of(doubt + self.doubt) if spread or self.doubt else df, (1 + level) / 2
        )
        if (residuals := self.skewed_residuals) is None:
            return np.array([reach, reach])
        tail = max((1 - level) / 2, 1 / (len(residuals) + 1))
        ends = np.quantile(residuals, [tail, 1 - tail], method="weibull")  # the (n + 1) p-th smallest
        return np.abs(ends / ndtri(tail))[:, None] * reach
