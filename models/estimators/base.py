"""What an estimator declares."""

from collections.abc import Callable
from dataclasses import dataclass

from ..arrays import Array
from ..design import Design
from ..least_squares import Solution
from ..parameters import Parameter

# From the triangle of the weighted [X y] to a solution. A GLM calls it in every iteration.
Solver = Callable[[Array], Solution]


@dataclass(frozen=True)
class Estimator:
    label: str
    prepare: Callable[[Design], Solver]
    parameters: tuple[Parameter, ...] = ()
    penalised: bool = False  # it can fit more terms than rows
    tests: bool = True  # p-values are valid
    intervals: bool = True  # standard errors and bands are valid
    linear: bool = True  # fitted values are linear in y, so leaving a row out needs no refit
    families: tuple[str, ...] = ("gaussian", "binomial", "poisson")
    errors: tuple[str, ...] = ()  # besides independent ones
    offered: bool = True  # False if a shape brings it and the user cannot choose it
