"""What an estimator declares."""

from collections.abc import Callable
from dataclasses import dataclass

from ..arrays import Array
from ..design.design import Design
from ..solvers.least_squares import Solver, r_factor
from ..spec import Spec
from ..spec.parameters import Parameter, no_refusal


@dataclass(frozen=True)
class Estimator:
    label: str
    prepare: Callable[[Design], Solver]
    parameters: tuple[Parameter, ...] = ()
    reads_rows: bool = False  # its solver takes every weighted row of [X y], in place of their R factor
    penalised: bool = False  # it can fit more terms than rows
    searches: bool = False  # knots can be searched for under it
    tests: bool = True  # p-values are valid
    intervals: bool = True  # standard errors and bands are valid
    linear: bool = True  # fitted values are linear in y, so leaving a row out needs no refit
    has_likelihood: bool = True  # that of its family, so that AICc can rank it
    central: bool = True  # the curve runs through the middle of y, so new rows fall round it
    constrainable: bool = False  # it takes `monotone` and `through`
    fits_glms: bool = True
    any_errors: bool = False  # it takes every error model, and not only the textbook's
    has_path: bool = False  # its coefficients follow one setting: its solutions carry a `Shrinkage`
    smooths: bool = False  # it chooses roughness penalties: its solutions carry a `Smoothness`
    has_posterior: bool = False
    offered: bool = True  # False if a shape brings it and the user cannot choose it
    refusal: Callable[[Spec], str | None] = no_refusal

    def input_of(self, design: Design) -> Array:
        """What the solver takes for all of a design's rows."""
        return design.weighted_rows() if self.reads_rows else design.reduced

    def reduce(self, weighted_rows: Array) -> Array:
        """What the solver takes for these rows."""
        return weighted_rows if self.reads_rows else r_factor(weighted_rows)
