"""What an error model declares."""

from collections.abc import Callable
from dataclasses import dataclass

from ..design.design import Design
from ..solvers.least_squares import Solution, Solver
from ..spec import Spec
from ..spec.parameters import Parameter, no_refusal
from .autoregression import Autoregression
from .linearisation import Meat
from .noise import Noise


@dataclass(frozen=True)
class ErrorModel:
    label: str
    # The sentence for a methods paragraph, given the spec, the number of rows and any fitted φ
    describe: Callable[[Spec, int, float], str]
    # The covariance of q' × errors, or None for the textbook's: the dispersion times the identity
    meat: Callable[[Noise], Meat | None] = lambda noise: None
    # For errors that change the estimates too: generalised least squares
    solve_correlated: Callable[[Design, Solver], tuple[Solution, Autoregression]] | None = None
    parameters: tuple[Parameter, ...] = ()
    # What intervals and tests allow for: "never", "if seen" in the residuals, or "always"
    uneven: str = "if seen"
    serial: str = "if seen"
    reach: Callable[[Spec, int], int] = lambda spec, n: 0  # rows over which errors may correlate in any way
    textbook: bool = False  # on well-behaved rows it gives `lm`'s figures, so every estimator takes it
    by_subject: bool = True  # with a column of subjects, its meat gives way to CR2
    explain: Callable[[Noise], str] = lambda noise: ""  # what it did that the user did not ask for
    refusal: Callable[[Spec], str | None] = no_refusal
