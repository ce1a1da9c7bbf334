"""The largest likelihood ratio over a knot's places, calibrated by a wild bootstrap of AR(1) innovations.

φ is profiled out under both hypotheses. Taken from the null model alone, it would mistake a strong break for
autocorrelation and lose the power to find it.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..autoregression import Autoregression
from ..basis_fit import BasisFit
from ..design import Design
from ..progress import checkpoint
from ..search.segments import SegmentRule
from ..search.working import Working
from .units import Units

DRAWS = 1999
BATCH = 250
ENOUGH = 100  # exceedances after which the p-value is known well enough (Besag and Clifford, 1991)
HINGE_PLACES, JUMP_PLACES = 30, 100
MOST_COLUMNS = 600


@dataclass(frozen=True)
class Evidence:
    statistic: float  # NaN, with a p-value of 1, where there is nothing to test with
    p_value: float
    phi: float = 0.0  # between neighbouring units, with the break in the model
    spare: float = 0.0  # how many independent residuals the units are worth
    serial: bool = False  # whether autocorrelation was allowed for


def one_more(null: BasisFit, rule: SegmentRule) -> Evidence:
    """The evidence for one more knot than `null` has, anywhere that `rule` allows."""
    units, design = Units(null), null.design
    values = np.unique(units.t)
    places = values if rule.continuous else (values[1:] + values[:-1]) / 2
    places = places[rule.allows(places)]
    most = HINGE_PLACES if rule.continuous else JUMP_PLACES
    most = min(most, max(MOST_COLUMNS // (2 * units.rows.groups), 5))
    if len(places) > most:
        places = places[np.linspace(0, len(places) - 1, most).round().astype(int)]
    return _evidence(null, units, design, [np.sort(np.append(design.knots, place)) for place in places])


def at_knots(null: BasisFit, knots: Array) -> Evidence:
    """The evidence for knots that were fixed in advance."""
    return _evidence(null, Units(null), null.design, [knots])


def _evidence(null: BasisFit, units: Units, design: Design, alternatives: list[Array]) -> Evidence:
    model = units.model(null)
    if not alternatives:
        return Evidence(math.nan, 1.0)
    added = np.stack([units.curve(design.basis_at(knots)(units.t)) for knots in alternatives])
    width = added.shape[2] - design.curve_width
    spare = units.size - model.shape[1] - width
    if null.exact or spare < 2:
        return Evidence(0.0 if spare >= 2 else math.nan, 1.0, spare=spare)
    added /= np.maximum(np.linalg.norm(added, axis=1, keepdims=True), 1e-300)
    vectors, values, _ = np.linalg.svd(added - model @ (model.T @ added), full_matrices=False)
    added = vectors[values[:, width - 1] > 1e-9, :, :width]
    series = units.series(null.working_residuals)
    series -= model @ (model.T @ series)
    if not len(added) or not series.any():
        return Evidence(math.nan, 1.0)
    ratio = Ratio(units, model, added)
    without, within = ratio.deviances(series[:, None])
    observed, phi = float(without.min() - within.min()), float(units.correlations[within.argmin()])
    block = math.ceil((null.lag + 1) * units.size / null.n) if null.spec.errors == "newey_west" else 1
    p_value = ratio.p_value(series, observed, int(without.argmin()), block)
    return Evidence(observed, p_value, phi, spare * (1 - phi) / (1 + phi), len(units.correlations) > 1)


class Ratio:
    """The likelihoods of any series under the columns `model`, and with the best of `added` (places, units, columns)."""

    def __init__(self, units: Units, model: Array, added: Array) -> None:
        self.df, self.shape = (
            units.size - model.shape[1],
            (len(units.correlations), len(added), added.shape[2]),
        )
        self.whiteners = np.stack([units.whiten(np.eye(units.size), phi) for phi in units.correlations])
        self.models, factors = np.linalg.qr(self.whiteners @ model)
        white = self.whiteners @ added.transpose(1, 0, 2).reshape(units.size, -1)
        white -= self.models @ (self.models.mT @ white)
        white = white.mT.reshape(*self.shape, units.size)
        if added.shape[2] > 1:
            white = np.linalg.qr(white.mT)[0].mT
        white /= np.linalg.norm(white, axis=-1, keepdims=True)
        self.gains = (white.reshape(len(white), -1, units.size) @ self.whiteners).reshape(-1, units.size)
        self.fits = self.models.mT @ self.whiteners
        errors = [Autoregression(phi, units.gaps) for phi in units.correlations]
        bands = [Working(units.t, None, each).precision() for each in errors]
        self.diagonal, self.beside = (np.array(band) for band in zip(*bands, strict=True))
        # REML's terms for the null model, which take most of the bias out of φ
        information = 2 * np.log(np.abs(np.einsum("pii->pi", factors))).sum(axis=1)
        self.penalty = (information + [each.log_determinant for each in errors])[:, None]

    def deviances(self, series: Array) -> tuple[Array, Array]:
        """−2 log likelihood (φ, series), without a break and with the best one."""
        total = self.diagonal @ np.square(series) + 2 * self.beside @ (series[1:] * series[:-1])
        without = np.maximum(total - np.square(self.fits @ series).sum(axis=1), 1e-14 * total + 1e-300)
        gains = np.square(self.gains @ series).reshape(*self.shape, -1)
        best = (gains.sum(axis=2) if self.shape[2] > 1 else gains[:, :, 0]).max(axis=1)
        within = np.maximum(without - best, 1e-12 * without)
        return self.df * np.log(without) + self.penalty, self.df * np.log(within) + self.penalty

    def p_value(self, series: Array, observed: float, phi: int, block: int) -> float:
        """Flip the signs of the null model's innovations, `block` at a time, under its correlation number `phi`."""
        model, innovations = self.models[phi], self.whiteners[phi] @ series
        innovations -= model @ (model.T @ innovations)
        innovations /= np.sqrt(np.maximum(1 - np.square(model).sum(axis=1), 1e-6))
        colour = np.linalg.inv(self.whiteners[phi]) * innovations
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
