"""Every outcome and error structure as one least-squares problem, exact at a given fit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..autoregression import Autoregression
from ..basis_fit import BasisFit
from ..observations import Observations
from ..spec import Spec


@dataclass(frozen=True)
class Working:
    """Minimise (response − Xb)' Ω (response − Xb). Ω is diagonal, or tridiagonal under AR(1) errors."""

    response: Array
    weights: Array | None
    autoregression: Autoregression | None = None

    @classmethod
    def plain(cls, observations: Observations) -> "Working":
        return cls(observations.target, observations.w)

    @classmethod
    def at(cls, fit: BasisFit) -> "Working":
        """The problem whose sum of squares changes as `error_of` does near `fit`."""
        rows = fit.observations
        if fit.autoregression:
            return cls(rows.target, fit.working_weights * _volume(fit), fit.autoregression)
        if fit.gaussian:
            return cls.plain(rows)
        offset = 0.0 if rows.offset is None else rows.offset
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


def error_of(fit: BasisFit) -> float:
    """What a search minimises: the RSS, the deviance, or for AR(1) errors the whitened RSS × |R|^(1/n)."""
    return fit.solution.rss * _volume(fit) if fit.gaussian else fit.deviance


def is_plain(spec: Spec) -> bool:
    """Whether the working problem is the same for all knots."""
    return spec.family == "gaussian" and spec.errors != "ar1"


def unpenalised(spec: Spec, knots: Iterable[float]) -> Spec:
    """The maximum-likelihood model on these knots, taken as given."""
    spec = replace(spec, estimator=None, criterion=None, alpha=None, prior=None, components=None)
    return replace(spec, knots=tuple(sorted(knots)), find_knots=None, knots_from="given", fixed=())


def fitted_or_none(observations: Observations, spec: Spec, near: BasisFit | None = None) -> BasisFit | None:
    """None where the rows do not determine the curve."""
    try:
        return BasisFit(observations, spec, near.eta if near and not near.gaussian else None)
    except KnotlabError:
        return None


def to_x(observations: Observations, t: Array) -> Array:
    """From t to the units of x, with a value of the data coming back exactly."""
    index = observations.t.searchsorted(t).clip(max=observations.n - 1)
    return np.where(observations.t[index] == t, observations.x[index], observations.axis.outward(t))


def group_numbers(observations: Observations) -> Array:
    """Which of the separate curves each row belongs to."""
    if observations.by is None:
        return np.zeros(observations.n, int)
    return (observations.by[:, 1:] @ np.arange(1, observations.groups)).astype(int)
