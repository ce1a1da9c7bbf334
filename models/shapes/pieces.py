"""Polynomial pieces of degree 2 or 3, as powers of x and truncated powers at each knot."""

from math import comb

import numpy as np

from ..arrays import Array
from ..observations.axis import Axis
from .base import Basis
from .polynomial import power


def knot_label(axis: Axis, knot: float) -> str:
    shown = axis.show(float(axis.inverse_transform(knot)))
    return f"log({shown})" if axis.log else shown


def distance_label(run: str, axis: Axis, knot: float) -> str:
    shown = knot_label(axis, knot)
    return f"{run} + {shown[1:]}" if shown.startswith("−") else f"{run} − {shown}"


def side_label(axis: Axis, knot: float, right: bool = True) -> str:
    x = float(axis.inverse_transform(knot))
    return f"{axis.name} {axis.signs(x)[right]} {axis.show(x)}"


class TruncatedPowers:
    """(t − k)₊ᵖ for each knot k and power p, or (k − t)₊ᵖ if they face left. The power 0 is a step."""

    def __init__(self, knots: Array, powers: tuple[int, ...], face_left: bool) -> None:
        self.knots, self.powers, self.face_left = knots, powers, face_left
        self.size = len(knots) * len(powers)

    def __call__(self, t: Array) -> Array:
        past = t[:, None] - self.knots
        on_side = (past <= 0) if self.face_left else (past > 0)
        distance = np.abs(past) * on_side
        return np.stack([distance**p if p else on_side for p in self.powers], axis=2).reshape(
            len(t), self.size
        )

    def names(self, axis: Axis) -> list[str]:
        def name(knot: float, p: int) -> str:
            if not p:
                return side_label(axis, knot, not self.face_left)
            if self.face_left:
                return power(f"({knot_label(axis, knot)} − {axis.label})₊", p)
            return power(f"({distance_label(axis.label, axis, knot)})₊", p)

        return [name(knot, p) for knot in self.knots for p in self.powers]


class PiecesBasis(Basis):
    """With a flat end, the constant stands for that segment, and the knots' terms face away from it."""

    degree: int

    def __init__(self, knots: Array, degree: int, continuity: int, flat: str | None) -> None:
        """`continuity` derivatives agree at a knot, and at −1 the curve may jump."""
        self.breaks, self.degree, self.continuous, self.flat_end = knots, degree, continuity >= 0, flat
        self.knot_terms = 1 if flat else degree + 1
        self._truncated = TruncatedPowers(knots, tuple(range(degree, continuity, -1)), flat == "last")
        self.size = self.knot_terms + self._truncated.size

    @property
    def powers(self) -> tuple[int, ...]:
        return self._truncated.powers

    def __call__(self, t: Array) -> Array:
        return np.hstack([np.vander(t, self.knot_terms, increasing=True), self._truncated(t)])

    def names(self, axis: Axis) -> list[str]:
        return [power(axis.label, j) for j in range(1, self.knot_terms)] + self._truncated.names(axis)

    def reported(self, axis: Axis) -> Array:
        matrix = np.eye(self.size)
        for j in range(self.knot_terms):
            matrix[: j + 1, j] = [comb(j, i) * (-axis.origin) ** (j - i) for i in range(j + 1)]
        return matrix
