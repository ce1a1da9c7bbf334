"""Polynomials: solved on Chebyshev polynomials over the range of x, and reported as powers of x."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev

from ..arrays import Array
from ..axis import Axis
from ..least_squares import triangle_of_blocks
from ..parameters import Parameter
from .base import Basis, Shape

if TYPE_CHECKING:
    from ..observations import Observations

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def power(base: str, exponent: int) -> str:
    return base if exponent == 1 else base + str(exponent).translate(SUPERSCRIPTS)


class PolynomialBasis(Basis):
    degree: int

    def __init__(self, observations: "Observations", degree: int, orthogonal: bool) -> None:
        self.observations, self.degree, self.size, self.orthogonal = (
            observations,
            degree,
            degree + 1,
            orthogonal,
        )
        self.low, self.high = observations.low, observations.high

    def __call__(self, t: Array) -> Array:
        return chebyshev.chebvander((2 * t - self.low - self.high) / (self.high - self.low), self.degree)

    def names(self, axis: Axis) -> list[str]:
        if self.orthogonal:
            return [f"{axis.label}, orthogonal {j}" for j in range(1, self.size)]
        return [power(axis.label, j) for j in range(1, self.size)]

    def reported(self, axis: Axis) -> Array:
        if self.orthogonal:
            # R's poly(): columns of unit length, orthogonal over the rows, with a positive leading term.
            rows = self.observations
            blocks = (self(rows.t[block]) for block in rows.blocks(self.size))
            factor = rows.remembered(("orthogonal", self.degree), lambda: triangle_of_blocks(blocks))
            factor = factor * np.sign(factor.diagonal())[:, None]
            factor[0] /= factor[0, 0]
            return factor
        domain = [self.low + axis.origin, self.high + axis.origin]
        matrix = np.zeros((self.size, self.size))
        for j in range(self.size):
            matrix[: j + 1, j] = Chebyshev.basis(j, domain).convert(kind=Polynomial).coef
        return matrix


ORTHOGONAL = Parameter("orthogonal", "Orthogonal terms", "switch", advanced=True)

LINEAR = Shape("Linear", "One straight line.", lambda spec, rows, knots: PolynomialBasis(rows, 1, False))
QUADRATIC = Shape(
    "Quadratic",
    "A parabola: one smooth bend.",
    lambda spec, rows, knots: PolynomialBasis(rows, 2, spec.orthogonal),
    (ORTHOGONAL,),
)
POLYNOMIAL: Shape = Shape(
    "Polynomial",
    "Powers of x up to a degree. High degrees swing at the edges.",
    lambda spec, rows, knots: PolynomialBasis(rows, POLYNOMIAL.setting(spec, "degree"), spec.orthogonal),
    (Parameter("degree", "Degree", "whole", 1, 10, default=3), ORTHOGONAL),
)
