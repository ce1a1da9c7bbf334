"""Natural cubic splines, in the basis of R's ns(): straight lines beyond the ends of the data."""

import numpy as np

from ..arrays import Array
from ..observations.axis import Axis
from .base import Basis, Shape
from .bspline import bsplines


class NaturalBasis(Basis):
    degree = 3

    def __init__(self, knots: Array, low: float, high: float) -> None:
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


NATURAL = Shape(
    "Natural spline",
    "A cubic spline that runs straight at both ends.",
    lambda spec, obs, knots: NaturalBasis(knots, obs.low, obs.high),
    default_knots=3,
    searchable=True,
    df_without_knots=lambda spec: 1,
)
