"""Natural cubic splines, in the basis of R's ns(): straight lines beyond the outer knots."""

import math

import numpy as np

from ..arrays import Array
from ..observations import Observations
from ..observations.axis import Axis
from ..spec import Spec
from ..spec.parameters import Parameter
from .base import Basis, Shape
from .bspline import bsplines


class NaturalBasis(Basis):
    degree = 3

    def __init__(self, knots: Array, low: float, high: float) -> None:
        """`low` and `high` are the outer knots. A knot that is tried beyond one changes places with it."""
        low, *inner, high = np.sort([low, *knots, high])
        knots = np.array(inner)
        self.breaks, self.size, self.low, self.high = knots, len(knots) + 2, low, high
        self._splines = bsplines(knots, 3, low, high)
        # Keep the combinations of B-splines that have no curvature at either end.
        curvature = self._splines([low, high], nu=2)[:, 1:]
        combinations = np.zeros((len(knots) + 4, self.size))
        combinations[:, 0] = 1
        combinations[1:, 1:] = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
        self._splines.c = combinations

    def __call__(self, t: Array) -> Array:
        inside = np.clip(t, self.low, self.high)
        columns = self._splines(inside)
        if (beyond := t != inside).any():
            columns[beyond] += (t - inside)[beyond, None] * self._splines(inside[beyond], nu=1)
        return columns

    def names(self, axis: Axis) -> list[str]:
        return [f"N{j}({axis.label})" for j in range(1, self.size)]


BOUNDARY = Parameter(
    "boundary", "Outer knots", "number", -math.inf, advanced=True, several=True, positions=True
)


def _basis(spec: Spec, obs: Observations, knots: Array) -> Basis:
    if (boundary := BOUNDARY.of(spec)) is None:
        return NaturalBasis(knots, obs.low, obs.high)
    basis = NaturalBasis(knots, *obs.axis.transform(boundary))
    basis.breaks = np.array([t for t in (basis.low, *basis.breaks, basis.high) if obs.low < t < obs.high])
    return basis


def _refusal(spec: Spec) -> str | None:
    if (boundary := BOUNDARY.of(spec)) is None:
        return None
    if not isinstance(boundary, tuple) or len(boundary) != 2 or boundary[0] >= boundary[1]:
        return "boundary takes the two outer knots, the lower first."
    if spec.log_x and boundary[0] <= 0:
        return "On log x, the outer knots must be above 0. Move them, or turn the log off."
    if spec.placement == "harrell":
        return "Harrell's placement sets the outer knots too. Leave out boundary."
    return None


NATURAL = Shape(
    "Natural spline",
    "A cubic spline that runs straight at both ends.",
    _basis,
    (BOUNDARY,),
    default_knots=3,
    searchable=True,
    df_without_knots=lambda spec: 1,
    refusal=_refusal,
)
