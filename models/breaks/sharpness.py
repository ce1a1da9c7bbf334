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
    rivals = []
    for degree in range(1, powers.shape[1]):
        columns = orthonormal(np.column_stack([base, units.curve(powers[:, : degree + 1])]))
        if (added := columns.shape[1] - base.shape[1]) == 0:
            continue
        pair = np.column_stack([residuals, response - columns @ (columns.T @ response)])
        better = int(np.square(pair).sum(axis=0).argmin())
        spare = max(units.size - base.shape[1] - (extra, added)[better], 1)
        phi = units.excess_correlation(pair[:, better], units.size - spare)
        white = units.whiten(pair, phi)
        apart, noise = np.square(white[:, 1] - white[:, 0]), np.square(white[:, better])
        variance = max(noise.mean(), apart @ noise / max(apart.sum(), 1e-300)) * units.size / spare
        difference = np.diff(np.square(white).sum(axis=0))[0] / max(variance, 1e-300)
        rivals.append(Rival(degree, float(difference + CHARGE * (added - extra))))
    best = min(rivals, key=lambda rival: rival.margin, default=Rival(0, 0.0))
    line = [
        rival for rival in rivals if rival.degree == 1 and rival.margin < min(best.margin + 3 * CHARGE, 0)
    ]
    return line[0] if line else best
