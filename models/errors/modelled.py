"""Sandwiches whose meat comes from a model of the noise, which is steadier than squared residuals are."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from .linearisation import Meat
from .noise import Noise
from .serial import Process

FEWEST_DF = 2.0
SKEW = 0.25  # of the log variance's own variance, taken off its mean; a t distribution's scale takes off 0.5


def _forms(matrices: Array, contrasts: Array) -> Array:
    """c' M c, with a row for each matrix and a column for each contrast."""
    return np.array([np.einsum("ij,ij->i", contrasts @ matrix, contrasts) for matrix in matrices])


def _doubt_of_spread(scaled: Array, z: Array, covariance: Array) -> Callable[[Array], Array]:
    """The variance of the logarithm of a contrast's variance, for having estimated γ (the delta method)."""
    slopes = np.array([(scaled.T * column) @ scaled for column in z.T])

    def doubt(contrasts: Array) -> Array:
        gradient = _forms(slopes, contrasts)
        gradient /= np.maximum(gradient[0], 1e-300)
        return ((covariance @ gradient) * gradient).sum(axis=0)

    return doubt


def df_of(doubt: Array | float) -> Array:
    """The degrees of freedom of a χ² whose logarithm has about this variance."""
    return np.maximum(2 / np.maximum(doubt, 1e-12), FEWEST_DF)


def uneven(noise: Noise) -> Meat:
    """For independent rows, every one of which is in the sample."""
    spread = noise.spread
    assert spread
    scaled = noise.sample.q * np.exp(spread.z @ spread.gamma / 2)[:, None]
    doubt = _doubt_of_spread(scaled, spread.z, spread.covariance)
    return Meat(scaled.T @ scaled, "uneven", lambda contrasts: df_of(doubt(contrasts)))


class Correlated:
    """The standard errors are one typical process's. The others' scatter sets the degrees of freedom."""

    def __init__(self, noise: Noise) -> None:
        self.noise, series = noise, noise.series
        processes, self.weights = noise.processes
        self.scaled = series.q * noise.unit_sd[:, None]
        self.meats = np.array([process.covariance(self.scaled, series.units.gaps) for process in processes])
        # The typical process is a likely one, scaled to give the typical log variance of the fit's
        # parameters.
        sizes = np.log(self.meats.diagonal(axis1=1, axis2=2).clip(1e-300)).mean(axis=1)
        distance = sizes - self.weights @ sizes
        distance += SKEW * self.weights @ distance**2
        best = int((np.abs(distance) - 0.1 * np.log(self.weights)).argmin())
        factor, chosen = float(np.exp(-distance[best])), processes[best]
        self.process = Process(chosen.phi, chosen.white, chosen.scale * factor)
        self.between = self.meats[best] * factor

    def _within(self) -> Array:
        """What a term that varies inside the units adds, from the scores summed over each."""
        fit, series = self.noise.fit, self.noise.series
        scores = (
            fit.sums(series.units.index, fit.pearson) - series.q * series.units.series(fit.pearson)[:, None]
        )
        return scores.T @ scores

    def meat(self) -> Meat:
        noise, series = self.noise, self.noise.series
        within = 0.0 if series.units.are_rows else self._within()
        meats, weights, df_resid = self.meats + within, self.weights, len(series.span) - series.span.shape[1]
        of_spread = None
        if noise.spread and series.units.are_rows:
            z = noise.observations.timeline.arranged(noise.spread.z)
            of_spread = _doubt_of_spread(self.scaled, z, noise.spread.covariance)

        def df(contrasts: Array) -> Array:
            logs = np.log(_forms(meats, contrasts).clip(1e-300))
            doubt = weights @ np.square(logs - weights @ logs)
            return df_of(doubt + (of_spread(contrasts) if of_spread else 2 / df_resid))

        return Meat(self.between + within, "correlated", df, process=self.process)
