"""From rows and a checked spec to a fit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from knotlab.errors import KnotlabError

from .breaks.searching import search_knots
from .design.knots import checked_knots, with_positions
from .fits import DIRECT_FITS, Fit, fit_basis
from .observations import Observations, variables_of
from .shapes import SHAPES
from .spec import Spec


def fit_model(observations: Observations, spec: Spec, held: Fit | None = None) -> Fit:
    """`held` is the fit before a gesture, of which this is a frame."""
    shape = SHAPES[spec.model]
    if not shape.has_basis:
        fit = DIRECT_FITS[spec.model](observations, spec)
        fit.held = held
        return fit
    if spec.find_knots is not None:
        spec = search_knots(observations, spec)
    if shape.has_knots:
        spec = with_positions(observations, spec)
    return fit_basis(observations, spec, near=held, held=held)


def observations_for(observations: Observations, spec: Spec) -> Observations:
    """The same rows for a model whose variables may differ. Their columns must be in the rows' frame."""
    if variables_of(spec) == variables_of(observations.spec):
        return observations
    return Observations(observations.frame, observations.axis.name, observations.y_name, spec)


def refit(observations: Observations, spec: Spec) -> Fit:
    return fit_model(observations_for(observations, spec), spec)


def with_knots(fit: Fit, knots: Iterable[Any]) -> Fit:
    """The same model on knots that are fixed in advance."""
    if not SHAPES[fit.spec.model].has_knots:
        raise KnotlabError(f"A {fit.spec.model} model has no knots to move. Fit a piecewise or spline model.")
    spec = replace(fit.spec.with_knots(checked_knots(fit.observations, knots)), knots_from="given", fixed=())
    return fit_basis(fit.observations, with_positions(fit.observations, spec), fit)
