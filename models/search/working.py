"""Every outcome and error structure as one least-squares problem, exact at a given fit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..errors import ERRORS
from ..errors.autoregression import Autoregression
from ..estimators import with_estimator
from ..fits import BasisFit, fit_basis
from ..observations import Observations
from ..observations.families import FAMILIES
from ..spec import Spec


@dataclass(frozen=True)
class WorkingProblem:
    """Minimise (response − Xb)' Ω (response − Xb). Ω is diagonal, or tridiagonal under AR(1) errors."""

    response: Array
    weights: Array | None
    autoregression: Autoregression | None = None

    @classmethod
    def plain(cls, observations: Observations) -> "WorkingProblem":
        return cls(observations.target, observations.w)

    @classmethod
    def at(cls, fit: BasisFit) -> "WorkingProblem":
        """The problem whose sum of squares changes as `objective` does near `fit`."""
        obs = fit.observations
        if fit.autoregression:
            if not fit.autoregression.follows_x:
                raise KnotlabError(
                    "Under AR(1) errors, knots are searched for only in one series that x orders. "
                    "Use automatic errors, which allow for the same correlation."
                )
            return cls(obs.target, fit.working_weights * _volume(fit), fit.autoregression)
        if fit.family.least_squares:
            return cls.plain(obs)
        offset = 0.0 if obs.offset is None else obs.offset
        return cls(fit.eta - offset + fit.working_residuals, np.maximum(fit.working_weights, 1e-300))

    def whiten(self, columns: Array) -> Array:
        weighted = columns if self.weights is None else (columns.T * np.sqrt(self.weights)).T
        return self.autoregression.whiten(weighted) if self.autoregression else weighted

    def precision(self) -> tuple[Array, Array | None]:
        """The diagonal of Ω, and the entries next to it."""
        weights = np.ones(len(self.response)) if self.weights is None else self.weights
        if not self.autoregression:
            return weights, None
        rho = self.autoregression.phi**self.autoregression.gaps
        inverse = 1 / (1 - rho**2)
        diagonal = np.append(1, inverse) + np.append(rho**2 * inverse, 0)
        return diagonal * weights, -rho * inverse * np.sqrt(weights[1:] * weights[:-1])


def _volume(fit: BasisFit) -> float:
    return math.exp(fit.autoregression.log_determinant / fit.n) if fit.autoregression else 1.0


def objective(fit: BasisFit) -> float:
    """What a search minimises: the RSS, the deviance, or for AR(1) errors the whitened RSS × |R|^(1/n)."""
    return fit.solution.rss * _volume(fit) if fit.family.least_squares else fit.deviance


def is_least_squares(spec: Spec) -> bool:
    """Whether the working problem is the same for all knots."""
    return FAMILIES[spec.family].least_squares and not ERRORS[spec.errors].solve_correlated


def unpenalised(spec: Spec, knots: Iterable[float]) -> Spec:
    """The free maximum-likelihood model on these knots, taken as given."""
    spec = with_estimator(spec, None).updated(criterion=None, monotone=None, through=None, boundary=None)
    return replace(spec.with_knots(knots), find_knots=None, knots_from="given", fixed=())


def fitted_or_none(observations: Observations, spec: Spec, near: BasisFit | None = None) -> BasisFit | None:
    """None where the rows do not determine the curve."""
    try:
        return fit_basis(observations, spec, near)
    except KnotlabError:
        return None


def to_x(observations: Observations, t: Array) -> Array:
    """From t to the units of x, with a value of the data coming back exactly."""
    index = observations.t.searchsorted(t).clip(max=observations.n - 1)
    return np.where(observations.t[index] == t, observations.x[index], observations.axis.inverse_transform(t))


def group_numbers(observations: Observations) -> Array:
    """Which of the separate curves each row belongs to."""
    if observations.by is None:
        return np.zeros(observations.n, int)
    return (observations.by[:, 1:] @ np.arange(1, observations.groups)).astype(int)


def tidy(observations: Observations, t: Array) -> Array:
    """Knots in the units of x, without the last digits, which depend on the order of tied rows."""
    x = to_x(observations, t)
    index = observations.x.searchsorted(x).clip(1, observations.n - 1)
    below, above = observations.x[index - 1], observations.x[index]
    digits = (8 - math.floor(math.log10(gap or 1)) for gap in above - below)
    rounded = np.array([round(knot, places) for knot, places in zip(x.tolist(), digits, strict=True)])
    return np.where((below < rounded) & (rounded < above) & (x != above), rounded, x)
