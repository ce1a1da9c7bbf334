"""The largest likelihood ratio over a knot's places, calibrated by a wild bootstrap of AR(1) innovations.

φ is profiled out under both hypotheses. Taken from the null model alone, it would mistake a strong break for
autocorrelation and lose the power to find it.
"""

import numpy as np

from ..arrays import Array
from ..errors.autoregression import Autoregression
from ..progress import checkpoint
from ..search.working import WorkingProblem
from .binned_series import BinnedSeries

DRAWS = 1999
BATCH = 250
ENOUGH = 100  # exceedances after which the p-value is known well enough (Besag and Clifford, 1991)
PHI_PENALTY = 5.0  # × φ², on −2 log likelihood, so that a few rows do not plead autocorrelation too readily


class LikelihoodRatio:
    """The likelihood of a series under `model`, and with the best of `added` (places, units, columns)."""

    def __init__(self, bins: BinnedSeries, model: Array, added: Array) -> None:
        self.df = bins.size - model.shape[1]
        self.shape = len(bins.correlations), len(added), added.shape[2]
        self.whiteners = np.stack([bins.whiten(np.eye(bins.size), phi) for phi in bins.correlations])
        self.models, factors = np.linalg.qr(self.whiteners @ model)
        white = self.whiteners @ added.transpose(1, 0, 2).reshape(bins.size, -1)
        white -= self.models @ (self.models.mT @ white)
        white = white.mT.reshape(*self.shape, bins.size)
        if added.shape[2] > 1:
            white = np.linalg.qr(white.mT)[0].mT
        white /= np.linalg.norm(white, axis=-1, keepdims=True)
        self.gains = (white.reshape(len(white), -1, bins.size) @ self.whiteners).reshape(-1, bins.size)
        self.fits = self.models.mT @ self.whiteners
        errors = [Autoregression(phi, bins.gaps) for phi in bins.correlations]
        bands = [WorkingProblem(bins.t, None, each).precision() for each in errors]
        self.diagonal, self.beside = (np.array(band) for band in zip(*bands, strict=True))
        # REML's terms for the null model, which take most of the bias out of φ
        information = 2 * np.log(np.abs(np.einsum("pii->pi", factors))).sum(axis=1)
        self.penalty = (information + [each.log_determinant for each in errors])[:, None]
        self.penalty += PHI_PENALTY * bins.correlations[:, None] ** 2

    def deviance(self, residuals: Array) -> float:
        """−2 log likelihood of the residuals of some other fit, at their best φ."""
        squares = np.square(self.whiteners @ residuals).sum(axis=1, keepdims=True)
        return float((self.df * np.log(np.maximum(squares, 1e-300)) + self.penalty).min())

    def deviances(self, series: Array) -> tuple[Array, Array]:
        """−2 log likelihood (φ, series), without a break and with the best one."""
        total = self.diagonal @ np.square(series) + 2 * self.beside @ (series[1:] * series[:-1])
        without = np.maximum(total - np.square(self.fits @ series).sum(axis=1), 1e-14 * total + 1e-300)
        gains = np.square(self.gains @ series).reshape(*self.shape, -1)
        best = (gains.sum(axis=2) if self.shape[2] > 1 else gains[:, :, 0]).max(axis=1)
        within = np.maximum(without - best, 1e-12 * without)
        return self.df * np.log(without) + self.penalty, self.df * np.log(within) + self.penalty

    def p_value(self, series: Array, observed: float, phi: int, drawn: int, block: int) -> float:
        """Flip the signs of the null model's innovations, `block` at a time.

        They are taken under correlation number `phi`, and made into a series under number `drawn`.
        """
        model, innovations = self.models[phi], self.whiteners[phi] @ series
        innovations -= model @ (model.T @ innovations)
        innovations /= np.sqrt(np.maximum(1 - np.square(model).sum(axis=1), 1e-6))
        colour = np.linalg.inv(self.whiteners[drawn]) * innovations
        colour = np.add.reduceat(colour, np.arange(0, len(series), block), axis=1)
        random, draws, exceeded = np.random.default_rng(0), 0, 0
        while draws < DRAWS and exceeded < ENOUGH:
            checkpoint(draws / DRAWS)
            count = min(BATCH, DRAWS - draws)
            signs = 2.0 * random.integers(2, size=(colour.shape[1], count), dtype=np.int8) - 1
            without, within = self.deviances(colour @ signs)
            exceeded += int((without.min(axis=0) - within.min(axis=0) >= observed - 1e-9).sum())
            draws += count
        return (exceeded + 1) / (draws + 1)
