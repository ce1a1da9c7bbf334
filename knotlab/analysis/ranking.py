"""Which of several fits is best, by a criterion that uneven or correlated noise cannot win."""

import math
from collections.abc import Sequence

from knotlab.models.fits import Fit

TIE = 2.0  # a smaller lead is too close to call


def leader(fits: Sequence[Fit]) -> Fit:
    return min(fits, key=lambda fit: -math.inf if fit.exact else fit.summary().aicc)


def inflation(fits: Sequence[Fit]) -> float:
    """How many times the textbook's the variance of a curve is, under the noise.

    It is judged from the fit with the lowest AICc, which leaves the least shape in its residuals.
    """
    best, simplest = leader(fits), min(fits, key=lambda fit: fit.edf)
    own, other = ((fit.held or fit).noise_source for fit in (best, simplest))
    return max((own.beside(other) if other and best is not simplest else own).inflation, 1) if own else 1.0


def scores(fits: Sequence[Fit], inflation: float) -> list[float]:
    """AICc, with the misfit divided by the noise's `inflation`: QAICc (Burnham and Anderson, 2002).

    Such noise lets any extra parameter gain that many times what AICc charges for it.
    """
    return [
        -math.inf if fit.exact else fit.summary().aicc + 2 * fit.loglik * (1 - 1 / inflation) for fit in fits
    ]
