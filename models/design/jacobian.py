"""The derivatives of a fitted curve in its coefficients and in its estimated knots.

An estimated knot adds the column ∂curve/∂knot to the design, as in nonlinear least squares
(Muggeo, 2003). A knot at which the curve jumps converges too fast to add any.
"""

from collections.abc import Callable, Iterable

import numpy as np

from ..arrays import Array
from ..observations import Points
from ..solvers.least_squares import r_factor
from .design import Design

KNOT_STEP = 1e-6  # of the distance to the nearest other knot or end


class Jacobian:
    def __init__(self, design: Design, coef: Array, estimated: Iterable[int]) -> None:
        self.design, self.curve_coef = design, coef[: design.curve_width]
        self.free_knots = [j for j in estimated if design.basis.continuous or not design.jumps_at[j]]
        obs, knots = design.observations, design.knots
        self._moved: list[tuple[Design, float]] = []
        if not self.free_knots:
            return
        room = np.diff([obs.low, *np.sort(knots), obs.high])
        for j in self.free_knots:
            # Stepping back counts a row on the knot to the segment on its right.
            step = KNOT_STEP * (obs.high - obs.low if design.own else min(room[j], room[j + 1]))
            self._moved.append(
                (Design(obs, design.spec, knots=knots - step * (np.arange(len(knots)) == j)), step)
            )

    def __call__(self, points: Points) -> Array:
        """The design matrix at `points`, followed by a column for each free knot."""
        matrix = self.design.matrix(points)
        if not self.free_knots:
            return matrix
        return np.column_stack([matrix, *self._changes(points, matrix[:, : self.design.curve_width])])

    def _changes(self, points: Points, curve: Array) -> list[Array]:
        return [(curve - moved.curve(points)) @ self.curve_coef / step for moved, step in self._moved]

    def reduced(self, reduce: Callable[[Callable[[Points], Array]], Array]) -> Array:
        """The R factor of the weighted [Jacobian, y], given a way to `reduce` any curve."""
        design = self.design
        if not self.free_knots:
            return reduce(design.curve)

        def with_changes(points: Points) -> Array:
            curve = design.curve(points)
            return np.column_stack([curve, *self._changes(points, curve)])

        order = list(range(design.width + len(self.free_knots) + 1))
        knots = slice(design.curve_width, design.curve_width + len(self.free_knots))
        order = order[: knots.start] + order[knots.stop : -1] + order[knots] + order[-1:]
        return r_factor(reduce(with_changes)[:, order])


# Linear combinations of the coefficients, one to a row, as a function of a model's columns. That way they can
# be made again with the knots elsewhere. The curve at `points` is `lambda columns: columns(points)`.
Contrast = Callable[[Jacobian], Array]
