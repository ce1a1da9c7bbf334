"""The evidence for a break: the largest likelihood ratio over a knot's places, and its simulated p-value."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..fits import BasisFit
from ..search.optimum import Search
from ..search.placing import SHORT_PRICE
from ..search.segments import SegmentRule
from ..shapes.base import Basis
from .binned_series import BinnedSeries
from .bootstrap import LikelihoodRatio
from .subjects import subject_test

HINGE_PLACES, JUMP_PLACES = 30, 100
MOST_COLUMNS = 600
LR_PENALTY = 8.0  # on the ratio of the searched fit, whose freedom the simulation has only to first order
PHI_MARGIN = 2.0  # standard errors above the broken fit's correlation, beyond which none is simulated


@dataclass(frozen=True)
class Evidence:
    statistic: float = math.nan  # with a p-value of 1, where there is nothing to test with
    p_value: float = 1.0
    phi: float = 0.0  # between neighbouring units in the simulation
    df_resid: float = 0.0  # how many independent residuals the units are worth
    allows_for: str = "unequal variance"


def one_more(null: BasisFit, broken: BasisFit) -> Evidence:
    """For one more knot than `null` has, wherever the segment rule allows. `broken` is the best such fit."""
    bins, residuals = _linearised(null, broken)
    continuous = null.design.basis.continuous
    if null.spec.get("jump") == "auto":  # the further knot is of the kind that `broken` has one more of
        continuous = len(broken.spec.jumps) <= len(null.spec.jumps)
    search = Search(null.design, 1, SegmentRule.of(null.design, 1, continuous))
    design, rule, values = null.design, search.rule, np.unique(bins.t)
    places = values if rule.continuous else (values[1:] + values[:-1]) / 2
    places = places[rule.allows(places)]
    most = HINGE_PLACES if rule.continuous else JUMP_PLACES
    most = min(most, max(MOST_COLUMNS // (2 * bins.obs.groups), 5))
    if len(places) > most:
        places = places[np.linspace(0, len(places) - 1, most).round().astype(int)]
    if not len(places):
        return Evidence()
    if null.observations.cluster is not None:
        return _by_subjects(null, map(search.basis_with, places))
    bases = [search.basis_with(place)(bins.t) for place in places]
    # A bend is an alternative too, or its misfit under every knot would pass for autocorrelation.
    lowest, added = design.basis_at(np.empty(0)).size, bases[0].shape[1] - design.basis.size
    bend = np.column_stack([design.basis(bins.t), bins.polynomials(lowest + added - 1)[:, lowest:]])
    return _evidence(null, broken, bins, residuals, [*bases, bend])


def at_knots(null: BasisFit, broken: BasisFit) -> Evidence:
    """For the knots of `broken`, which were fixed in advance."""
    if null.observations.cluster is not None:
        return _by_subjects(null, [broken.design.basis])
    bins, residuals = _linearised(null, broken)
    return _evidence(null, broken, bins, residuals, [broken.design.basis(bins.t)])


def _by_subjects(null: BasisFit, bases: Iterable[Basis]) -> Evidence:
    if null.exact:
        return Evidence(0.0, allows_for="subjects")
    statistic, p_value, subjects = subject_test(null, bases)
    return Evidence(statistic, p_value, df_resid=subjects, allows_for="subjects")


def _linearised(null: BasisFit, broken: BasisFit) -> tuple[BinnedSeries, Array]:
    """The units, and the rows' residuals from `null`.

    A GLM is linearised halfway between the fits. At `null`, a strong break would no longer look like one.
    """
    if null.family.least_squares:
        return BinnedSeries(null), null.working_residuals
    obs, family = null.observations, null.family.glm
    change = (broken.eta - null.eta) / 2
    mu = family.link.inverse(null.eta + change)
    variance = np.maximum(family.variance(mu), 1e-15)
    return BinnedSeries(null, variance if obs.w is None else variance * obs.w), change + (
        obs.y - mu
    ) / variance


def _evidence(
    null: BasisFit, broken: BasisFit, bins: BinnedSeries, residuals: Array, bases: list[Array]
) -> Evidence:
    model, added = bins.model(null), bins.curve(np.stack(bases))
    width = added.shape[2] - null.design.curve_width
    df_resid = bins.size - model.shape[1] - width
    if null.exact:
        return Evidence(0.0, df_resid=df_resid)
    if df_resid < 2:
        return Evidence()
    added /= np.maximum(np.linalg.norm(added, axis=1, keepdims=True), 1e-300)
    vectors, values, _ = np.linalg.svd(added - model @ (model.T @ added), full_matrices=False)
    added = vectors[values[:, width - 1] > 1e-9, :, :width]
    series = bins.series(residuals)
    series -= model @ (model.T @ series)
    if not len(added) or not series.any():
        return Evidence()

    ratio = LikelihoodRatio(bins, model, added)
    without, within = ratio.deviances(series[:, None])
    scores = series @ added
    best = np.square(scores).sum(axis=1).argmax()
    left = series - added[best] @ scores[best]
    searched = bins.series(residuals - (broken.eta - null.eta))
    least = ratio.deviance(searched) + LR_PENALTY
    if broken.spec.estimated:  # the simulation has no short segments
        added_knots = broken.design.knots[list(broken.spec.estimated)]
        rule = SegmentRule.of(broken.design, 0)
        least += SHORT_PRICE * (replace(rule, held=np.empty(0)).shortest(added_knots) < rule.least)
    if least < within.min():  # as when the other knots moved far to make room
        left = searched
    observed = float(without.min() - min(within.min(), least))

    highest = bins.correlation(left, bins.size - df_resid + 1) + PHI_MARGIN / math.sqrt(bins.size)
    drawn = int(min(without.argmin(), np.abs(bins.correlations - highest).argmin()))
    block = math.ceil((bins.errors.reach(null.spec, null.n) + 1) * bins.size / null.n)
    p_value = ratio.p_value(series, observed, int(without.argmin()), drawn, block)
    phi = float(bins.correlations[drawn])
    allows_for = "unequal variance and autocorrelation" if len(bins.correlations) > 1 else "unequal variance"
    return Evidence(observed, p_value, phi, df_resid * (1 - phi) / (1 + phi), allows_for)
