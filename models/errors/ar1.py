"""AR(1) errors, by generalised least squares."""

from knotlab import formats

from ..observations.families import FAMILIES
from ..spec import Spec
from .autoregression import CRITERION, solve_autoregressive
from .base import ErrorModel


def _refusal(spec: Spec) -> str | None:
    if not FAMILIES[spec.family].least_squares:
        return "AR(1) errors need a Gaussian outcome. Use Newey–West errors."
    if CRITERION.of(spec) == "gcv":
        return "GCV takes correlated errors for wiggles. Use REML with AR(1) errors."
    return None


AR1 = ErrorModel(
    "AR(1)",
    lambda spec, n, phi: f"Errors follow an AR(1) process, with φ = {formats.number(phi, 3)}.",
    solve_correlated=solve_autoregressive,
    parameters=(CRITERION,),
    serial="always",
    refusal=_refusal,
)
