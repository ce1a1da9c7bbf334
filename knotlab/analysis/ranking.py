"""Which of several fits is best, by a criterion that uneven or correlated noise cannot win."""

import math
from collections.abc import Sequence

import numpy as np

from knotlab.models.fits import Fit
from knotlab.models.validation.cross_validation import CrossValidation

TIE = 2.0  # a smaller lead is too close to call
FAR = 1.25  # a ratio of squared errors; one wild fold can give it, and still be a single standard error


def leader(fits: Sequence[Fit]) -> Fit:
    return min(fits, key=lambda fit: -math.inf if fit.exact else fit.summary().aicc)


def inflation(fits: Sequence[Fit]) -> float:
    """How many times the textbook's the variance of a curve is, under the noise.

    It is judged from the fit with the lowest AICc, which leaves the least shape in its residuals. It is at
    most n, since all the rows together are worth at least one.
    """
    best, simplest = leader(fits), min(fits, key=lambda fit: fit.edf)
    if not (source := best.noise_source):
        return 1.0
    if best is not simplest and simplest.noise_source:
        source = source.beside(simplest.noise_source)
    factor = min(source.inflation, best.n)
    return max(factor, 1) if best.family.least_squares else factor * best.dispersion


def predicts_worse(own: CrossValidation, rival: CrossValidation) -> bool:
    """Whether the rival's cross-validated error is far lower, or lower by two standard errors of the gap."""
    if own.error > FAR * rival.error:
        return True
    gaps = own.fold_errors - rival.fold_errors if len(own.fold_errors) == len(rival.fold_errors) > 1 else None
    if gaps is None or not np.isfinite(gaps).all():
        return False
    return bool(gaps.mean() > 2 * gaps.std(ddof=1) / math.sqrt(len(gaps)))


def scores(fits: Sequence[Fit], inflation: float) -> list[float]:
    """AICc, with each fit's misfit beyond the leader's divided by the noise's `inflation`.

    Such noise lets any extra parameter gain that many times what AICc charges for it. This is QAICc (Burnham
    and Anderson, 2002), with a measurement's misfit taken in RSS and not in its logarithm.
    """
    if not fits or (best := leader(fits)).exact:
        return [-math.inf if fit.exact else fit.summary().aicc for fit in fits]
    n, gaps = best.observations.cases, 2 * (best.loglik - np.array([fit.loglik for fit in fits]))
    fair = n * np.log1p(np.expm1(gaps / n) / inflation) if best.family.least_squares else gaps / inflation
    return [fit.summary().aicc + change for fit, change in zip(fits, (fair - gaps).tolist(), strict=True)]
