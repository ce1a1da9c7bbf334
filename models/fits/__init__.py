"""The fits, and the choice among them for a spec."""

from collections.abc import Callable

from ..errors import ERRORS
from ..observations import Observations
from ..spec import Spec
from .basis_fit import BasisFit, has_basis
from .fit import Band, Fit
from .glm_fit import GlmFit
from .gls_fit import GlsFit
from .loess_fit import LoessFit

__all__ = ["DIRECT_FITS", "Band", "BasisFit", "Fit", "fit_basis", "has_basis"]

DIRECT_FITS: dict[str, Callable[[Observations, Spec], Fit]] = {"loess": LoessFit}  # of shapes with no basis


def fit_basis(
    observations: Observations, spec: Spec, near: Fit | None = None, held: Fit | None = None
) -> BasisFit:
    """For a spec whose knots are in place. `near` is a similar fit, which shortens a GLM's work.

    `held` is the fit before a gesture, of which this is a frame.
    """
    if not observations.family.least_squares:
        return GlmFit(observations, spec, near, held)
    if ERRORS[spec.errors].solve_correlated:
        return GlsFit(observations, spec, near, held)
    return BasisFit(observations, spec, near, held)
