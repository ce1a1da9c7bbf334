"""Whether a fit's breaks describe the rows better than a smooth curve does."""

from dataclasses import dataclass

import numpy as np

from ..basis_fit import BasisFit
from .units import Units, orthonormal

CHARGE = 2.0  # for each parameter, as in AIC


@dataclass(frozen=True)
class Rival:
    degree: int  # of the polynomial that is added to the model without the breaks
    margin: float  # its AIC less that of the breaks


def smooth_rival(null: BasisFit, broken: BasisFit) -> Rival:
    """The polynomial that comes nearest to `broken`, with sums of squares scaled for the errors' structure.

    A line is preferred when it beats the breaks and no curve is clearly better.
    """
    units, rows = Units(broken), broken.observations
    residuals = units.series(broken.working_residuals)
    curve = broken.eta - rows.z @ broken.solution.coef[broken.design.curve_width :]
    response = units.series(curve if rows.offset is None else curve - rows.offset) + residuals
    base = units.model(null)
    extra = broken.edf - null.edf
    highest = (null.design.basis.degree or 0) + int(extra / rows.groups) + 2
    powers = units.polynomials(min(highest, max(units.size // (2 * rows.groups), 2)))
    degrees, added, misfits = [0], [extra], [residuals]  # of the breaks, and then of each polynomial
    for degree in range(1, powers.shape[1]):
        columns = orthonormal(np.column_stack([base, units.curve(powers[:, : degree + 1])]))
        if columns.shape[1] > base.shape[1]:
            degrees.append(degree)
            added.append(columns.shape[1] - base.shape[1])
            misfits.append(response - columns @ (columns.T @ response))
    if len(degrees) == 1:
        return Rival(0, 0.0)
    # The errors' structure is read from whichever fits best.
    spare = np.maximum(units.size - base.shape[1] - np.array(added), 1)
    best = int((np.square(misfits).sum(axis=1) / spare).argmin())
    white = units.whiten(
        np.transpose(misfits), units.excess_correlation(misfits[best], units.size - spare[best])
    )
    noise = np.square(white[:, best]) * units.size / spare[best] + 1e-100
    excess = np.square(white).sum(axis=0) - np.square(white[:, 0]).sum()
    charges = CHARGE * (np.array(added) - extra)
    margins = excess / noise.mean() + charges
    rival = 1 + int(margins[1:].argmin())
    if degrees[1] == 1 and margins[1] < min(margins[rival] + 3 * CHARGE, 0):
        rival = 1
    apart = np.square(white[:, rival] - white[:, 0]) + 1e-100
    variance = max(noise.mean(), np.average(noise, weights=apart))
    return Rival(degrees[rival], float(excess[rival] / variance + charges[rival]))
