"""From rows and a checked spec to a fit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from knotlab.errors import KnotlabError

from .breaks.counts import Counting
from .design.knots import checked_knots, knots_of
from .fits import DIRECT_FITS, Fit, fit_basis
from .observations import Observations, variables_of
from .search.optimum import best_knots
from .shapes import SHAPES
from .spec import Spec


def fit_model(observations: Observations, spec: Spec, near: Fit | None = None) -> Fit:
    """`near` is a similar fit, from which a GLM starts if it has the same rows."""
    shape = SHAPES[spec.model]
    if not shape.has_basis:
        return DIRECT_FITS[spec.model](observations, spec)
    if spec.find_knots is not None:
        spec = search_knots(observations, spec)
    if shape.has_knots:
        spec = replace(spec, knots=knots_of(observations, spec), n_knots=None, df=None, placement=None)
    return fit_basis(observations, spec, near)


def search_knots(observations: Observations, spec: Spec) -> Spec:
    """`spec` with `find_knots` more knots than it has."""
    kept = checked_knots(observations, spec.knots or ())
    if spec.find_knots == "auto":
        counting = Counting(observations, spec)
        knots = counting.tried[counting.chosen].knots
    else:
        knots = best_knots(observations, replace(spec, knots=kept), int(spec.find_knots or 0)).knots or ()
    fixed = kept if spec.knots_from == "given" else spec.fixed
    return replace(spec, knots=knots, find_knots=None, knots_from="searched", fixed=fixed)


def refit(observations: Observations, spec: Spec) -> Fit:
    """A model of the same rows, whose variables may differ. Their columns must be in the rows' frame."""
    if variables_of(spec) != variables_of(observations.spec):
        observations = Observations(observations.frame, observations.axis.name, observations.y_name, spec)
    return fit_model(observations, spec)


def with_knots(fit: Fit, knots: Iterable[Any]) -> Fit:
    """The same model on knots that are fixed in advance."""
    if not SHAPES[fit.spec.model].has_knots:
        raise KnotlabError(f"A {fit.spec.model} model has no knots to move. Fit a piecewise or spline model.")
    spec = replace(fit.spec, knots=checked_knots(fit.observations, knots), knots_from="given", fixed=())
    return fit_basis(fit.observations, spec, fit)
