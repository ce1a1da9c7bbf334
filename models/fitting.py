"""From rows and a checked spec to a fit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from knotlab.errors import KnotlabError

from .basis_fit import BasisFit
from .fit import Fit
from .knots import checked_knots, knots_of
from .observations import Observations
from .shapes import SHAPES
from .spec import Spec


def fit_model(observations: Observations, spec: Spec, near: Fit | None = None) -> Fit:
    """`near` is a similar fit, from which a GLM starts if it has the same rows."""
    shape = SHAPES[spec.model]
    if shape.fitter:
        return shape.fitter(observations, spec)
    if spec.find_knots is not None:
        from .search import with_found_knots

        spec = with_found_knots(observations, spec)
    if shape.knotted:
        spec = replace(spec, knots=knots_of(observations, spec), n_knots=None, df=None, placement=None)
    warm = near is not None and near.observations is observations and not near.gaussian
    return BasisFit(observations, spec, near.eta if near and warm else None)


def refit(observations: Observations, spec: Spec) -> Fit:
    """A model of the same rows, whose variables may differ. Their columns must be in the rows' frame."""
    if spec.variables != observations.spec.variables:
        observations = Observations(observations.frame, observations.axis.name, observations.y_name, spec)
    return fit_model(observations, spec)


def with_knots(fit: Fit, knots: Iterable[Any]) -> Fit:
    """The same model on knots that are fixed in advance."""
    if not SHAPES[fit.spec.model].knotted:
        raise KnotlabError(f"A {fit.spec.model} model has no knots to move. Fit a piecewise or spline model.")
    spec = replace(fit.spec, knots=checked_knots(fit.observations, knots), knots_from="given", fixed=())
    return BasisFit(fit.observations, spec, None if fit.gaussian else fit.eta)
