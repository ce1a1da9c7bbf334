"""B-splines with the ends of the data as boundary knots, as R's bs(). The end pieces continue beyond them."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..observations.axis import Axis
from ..spec.parameters import Parameter
from .base import Basis, Shape


def bsplines(knots: Array, degree: int, low: float, high: float) -> Any:
    """All the B-splines on these knots, as one SciPy spline with a value for each."""
    from scipy.interpolate import BSpline

    padded = np.concatenate([[low] * (degree + 1), knots, [high] * (degree + 1)])
    return BSpline.construct_fast(padded, np.eye(len(knots) + degree + 1), degree)


class BSplineBasis(Basis):
    plain_terms = False

    def __init__(self, knots: Array, degree: int, low: float, high: float) -> None:
        self.breaks, self.degree, self.size = knots, degree, len(knots) + degree + 1
        self._splines = bsplines(knots, degree, low, high)

    def __call__(self, t: Array) -> Array:
        columns = self._splines(t)
        columns[:, 0] = 1  # the B-splines sum to one, so the intercept takes the place of the first
        return columns

    def names(self, axis: Axis) -> list[str]:
        return [f"B{j}({axis.label})" for j in range(1, self.size)]


DEGREE = Parameter("degree", "Degree", "whole", 1, 5, default=3)
BSPLINE = Shape(
    "B-spline",
    "Polynomial pieces, joined smoothly at knots.",
    lambda spec, obs, knots: BSplineBasis(knots, DEGREE.of(spec), obs.low, obs.high),
    (DEGREE,),
    default_knots=3,
    searchable=True,
    df_without_knots=DEGREE.of,
)
