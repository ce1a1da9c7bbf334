"""What an error model declares, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass

from ..arrays import Array
from ..design.design import Design
from ..observations import Observations
from ..solvers.least_squares import Solution, Solver
from ..spec import Spec
from ..spec.parameters import Parameter, no_refusal
from .autoregression import Autoregression


@dataclass(frozen=True)
class Linearisation:
    """A fit as a weighted least-squares problem. Rows are in the order of x."""

    observations: Observations
    spec: Spec
    q: Array  # the weighted design, in coordinates where the information is the identity
    pearson: Array  # the weighted residuals
    dispersion: float


@dataclass(frozen=True)
class ErrorModel:
    label: str
    # The sentence for a methods paragraph, given the spec, the number of rows and any fitted φ
    describe: Callable[[Spec, int, float], str]
    # The covariance of q' × errors. Without it, that is the dispersion times the identity.
    meat: Callable[[Linearisation], Array] | None = None
    # For errors that change the estimates too: generalised least squares
    solve_correlated: Callable[[Design, Solver], tuple[Solution, Autoregression]] | None = None
    parameters: tuple[Parameter, ...] = ()
    # What tests and sets for breaks allow for: "never", "if seen" in the residuals, or "always"
    uneven: str = "if seen"
    serial: str = "if seen"
    reach: Callable[[Spec, int], int] = lambda spec, n: 0  # rows over which errors may correlate in any way
    textbook: bool = False  # on well-behaved rows it gives `lm`'s figures, so every estimator takes it
    refusal: Callable[[Spec], str | None] = no_refusal
