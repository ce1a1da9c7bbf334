"""Whether a fit's breaks describe the rows better than a smooth curve does."""

from dataclasses import dataclass

import numpy as np

from ..fits import BasisFit
from ..solvers.least_squares import orthonormal
from .binned_series import BinnedSeries

AIC_PENALTY = 2.0  # for each parameter, as in AIC
LUCK = 3.0  # on each searched knot after the first, which gains more from noise than two parameters do
SHARP = 2.0  # the margin in AIC by which breaks must beat every polynomial to be called sharp


@dataclass(frozen=True)
class Rival:
    degree: int  # of the polynomial that is added to the model without the breaks
    margin: float  # its AIC less that of the breaks


def curve_name(degree: int) -> str:
    return {1: "a sloping line", 2: "a parabola", 3: "a cubic"}.get(
        degree, f"a polynomial of degree {degree}"
    )


def smooth_rival(null: BasisFit, broken: BasisFit) -> Rival:
    """The polynomial that comes nearest to `broken`, with sums of squares scaled for the errors' structure.

    A line is preferred when it beats the breaks and no curve is clearly better.
    """
    bins, obs = BinnedSeries(broken), broken.observations
    residuals = bins.series(broken.working_residuals)
    curve = broken.eta - obs.z @ broken.solution.coef[broken.design.curve_width :]
    response = bins.series(curve if obs.offset is None else curve - obs.offset) + residuals
    base = bins.model(null)
    extra = broken.edf - null.edf
    highest = (null.design.basis.degree or 0) + int(extra / obs.groups) + 2
    powers = bins.polynomials(min(highest, max(bins.size // (2 * obs.groups), 2)))
    degrees, added, misfits = [0], [extra], [residuals]  # of the breaks, and then of each polynomial
    for degree in range(1, powers.shape[1]):
        columns = orthonormal(np.column_stack([base, bins.curve(powers[:, : degree + 1])]))
        if columns.shape[1] > base.shape[1]:
            degrees.append(degree)
            added.append(columns.shape[1] - base.shape[1])
            misfits.append(response - columns @ (columns.T @ response))
    if len(degrees) == 1:
        return Rival(0, 0.0)
    # The errors' structure is read from whichever fits best.
    df_resid = np.maximum(bins.size - base.shape[1] - np.array(added), 1)
    best = int((np.square(misfits).sum(axis=1) / df_resid).argmin())
    white = bins.whiten(
        np.transpose(misfits), bins.excess_correlation(misfits[best], bins.size - df_resid[best])
    )
    noise = np.square(white[:, best]) * bins.size / df_resid[best] + 1e-100
    excess = np.square(white).sum(axis=0) - np.square(white[:, 0]).sum()
    further = max(len(broken.spec.estimated) - len(null.spec.estimated) - 1, 0)
    penalties = AIC_PENALTY * (np.array(added) - extra) - LUCK * further
    margins = excess / noise.mean() + penalties
    rival = 1 + int(margins[1:].argmin())
    if degrees[1] == 1 and margins[1] < min(margins[rival] + 3 * AIC_PENALTY, 0):
        rival = 1
    apart = np.square(white[:, rival] - white[:, 0]) + 1e-100
    variance = max(noise.mean(), np.average(noise, weights=apart))
    return Rival(degrees[rival], float(excess[rival] / variance + penalties[rival]))
