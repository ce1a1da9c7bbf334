"""Penalised splines: the smoothing spline, and the GAM with its further smooths."""

import numpy as np

from ..arrays import Array
from ..observations import Observations
from ..observations.axis import Axis
from ..observations.smooths import BASIS, BASIS_SIZE, MOST_FUNCTIONS, basis_size, smooth_names
from ..observations.spline_bases import Spline
from ..spec import Spec
from ..spec.parameters import Parameter
from .base import Basis, Shape

THINNED_FUNCTIONS = 100  # of a smoothing spline with too many values of x for a knot at each
MANY_BREAKS = 200  # stand-in rows save nothing beyond this


class SmoothBasis(Basis):
    def __init__(self, observations: Observations, kind: str, k: int) -> None:
        self.observations, self.kind, self.key = observations, kind, ("smooth", kind, k)
        self.spline = observations.cached(self.key, lambda: Spline(observations.distinct, kind, k))
        self.size, self.breaks = self.spline.size + 1, self.spline.breaks
        self.degree = 3 if len(self.breaks) <= MANY_BREAKS else None
        self.penalty = np.eye(self.size)[2:]

    def __call__(self, t: Array) -> Array:
        return self.spline(t)

    def names(self, axis: Axis) -> list[str]:
        return smooth_names(axis.label, self.spline)

    def reported(self, axis: Axis) -> Array:
        """The smooth sums to zero over the rows, as in mgcv."""
        obs, matrix = self.observations, np.eye(self.size)
        matrix[0] = obs.cached(
            ("means", self.key),
            lambda: sum(self(obs.t[block]).sum(axis=0) for block in obs.blocks(self.size)) / obs.n,
        )
        return matrix


def _smoothing_basis(spec: Spec, obs: Observations, knots: Array) -> Basis:
    exact = len(obs.distinct) <= MOST_FUNCTIONS or (spec.df or 0) > THINNED_FUNCTIONS / 2
    return SmoothBasis(obs, "cr", MOST_FUNCTIONS if exact else THINNED_FUNCTIONS)


def _gam_refusal(spec: Spec) -> str | None:
    k, count = BASIS_SIZE.of(spec), 1 + len(spec.smooth)
    if isinstance(k, tuple) and len(k) not in (1, count):
        return f"Give one k, or one for x and each further smooth: {count} in all."
    return None


SMOOTHING = Shape(
    "Smoothing spline",
    "A knot at every x, with a penalty on bending.",
    _smoothing_basis,
    (Parameter("df", "Degrees of freedom", "number", 2, MOST_FUNCTIONS, slider=(2, 40)),),
    estimator="smoothing",
)
GAM = Shape(
    "GAM",
    "A sum of smooth curves, each as flexible as the data ask.",
    lambda spec, obs, knots: SmoothBasis(obs, BASIS.of(spec), basis_size(spec, 0)),
    (BASIS, BASIS_SIZE),
    further_smooths=True,
    estimator="smoothing",
    refusal=_gam_refusal,
)
