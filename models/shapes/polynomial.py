"""Polynomials: solved on Chebyshev polynomials over the range of x, and reported as powers of x."""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev

from ..arrays import Array
from ..observations import Observations
from ..observations.axis import Axis
from ..solvers.least_squares import r_factor_of_blocks
from ..spec.parameters import Parameter
from .base import Basis, Shape

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def power(base: str, exponent: int) -> str:
    return base if exponent == 1 else base + str(exponent).translate(SUPERSCRIPTS)


class PolynomialBasis(Basis):
    degree: int

    def __init__(self, observations: Observations, degree: int, orthogonal: bool) -> None:
        self.observations, self.orthogonal = observations, orthogonal
        self.degree, self.size = degree, degree + 1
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
            obs = self.observations
            blocks = (self(obs.t[block]) for block in obs.blocks(self.size))
            factor = obs.cached(("orthogonal", self.degree), lambda: r_factor_of_blocks(blocks))
            factor = factor * np.sign(factor.diagonal())[:, None]
            factor[0] /= factor[0, 0]
            return factor
        domain = [self.low + axis.origin, self.high + axis.origin]
        matrix = np.zeros((self.size, self.size))
        for j in range(self.size):
            matrix[: j + 1, j] = Chebyshev.basis(j, domain).convert(kind=Polynomial).coef
        return matrix


ORTHOGONAL = Parameter("orthogonal", "Orthogonal terms", "switch", default=False, advanced=True)
DEGREE = Parameter("degree", "Degree", "whole", 1, 10, default=3)

LINEAR = Shape("Linear", "One straight line.", lambda spec, obs, knots: PolynomialBasis(obs, 1, False))
QUADRATIC = Shape(
    "Quadratic",
    "A parabola: one smooth bend.",
    lambda spec, obs, knots: PolynomialBasis(obs, 2, ORTHOGONAL.of(spec)),
    (ORTHOGONAL,),
)
POLYNOMIAL = Shape(
    "Polynomial",
    "Powers of x up to a degree. High degrees swing at the edges.",
    lambda spec, obs, knots: PolynomialBasis(obs, DEGREE.of(spec), ORTHOGONAL.of(spec)),
    (DEGREE, ORTHOGONAL),
)
