"""A step function. Each step includes its right edge, as R's cut() does."""

from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..observations.axis import Axis
from .base import Basis, Shape


class StepBasis(Basis):
    degree = 0
    continuous = False

    def __init__(self, knots: Array) -> None:
        self.breaks, self.size = knots, len(knots) + 1
        self._rows = np.eye(self.size)
        self._rows[:, 0] = 1

    def __call__(self, t: Array) -> Array:
        return self._rows[self.breaks.searchsorted(t)]

    def names(self, axis: Axis) -> list[str]:
        edges = [(axis.show(knot), *axis.signs(knot)) for knot in axis.inverse_transform(self.breaks)]
        inner = [
            f"{low} {'<' if after == '>' else '≤'} {axis.name} {before} {high}"
            for (low, _, after), (high, before, _) in pairwise(edges)
        ]
        return inner + [f"{axis.name} {after} {edge}" for edge, _, after in edges[-1:]]


STEP = Shape(
    "Step",
    "A constant level between knots.",
    lambda spec, obs, knots: StepBasis(knots),
    default_knots=2,
    searchable=True,
    knots_by_group=True,
    interrupted=lambda spec: spec,
)
