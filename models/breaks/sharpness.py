"""Whether a fit's breaks describe the rows better than a smooth curve does."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..fits import BasisFit
from ..solvers.least_squares import orthonormal
from .binned_series import BinnedSeries

AIC_PENALTY = 2.0  # for each parameter, as in AIC
LUCK = 3.0  # on each searched knot after the first, which gains more from noise than two parameters do
SHARP = 2.0  # the margin in AIC by which breaks must beat every smooth rival to be called sharp
ROUNDING = (0.25, 0.45)  # of the gap to the nearest other knot: the SDs of the kernels that round a corner
LINE, ROUNDED = "a sloping line", "a curve with rounded corners"


@dataclass(frozen=True)
class Rival:
    name: str  # of the curve that is added to the model without the breaks
    margin: float  # its AIC less that of the breaks


def curve_name(degree: int) -> str:
    return {1: LINE, 2: "a parabola", 3: "a cubic"}.get(degree, f"a polynomial of degree {degree}")


def rounded_corners(t: Array, knots: Array, share: float, sloped: bool) -> Array:
    """Each knot's step, and its hinge or bell, after smoothing with a normal kernel.

    Each is the other's derivative in the knot's place, so together they let the knot move to first order.
    """
    from scipy.special import ndtr

    gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
    u = (t[:, None] - knots) / (share * np.minimum(gaps[:-1], gaps[1:]))
    step, bell = ndtr(u), np.exp(-u * u / 2) / np.sqrt(2 * np.pi)
    return np.column_stack([step, u * step + bell if sloped else bell])


def _rivals(bins: BinnedSeries, null: BasisFit, broken: BasisFit) -> Iterator[tuple[str, Array]]:
    """Polynomials of up to about the breaks' size, and for several breaks, which may trace a bump, those
    same breaks rounded off.
    """
    groups, degree = bins.obs.groups, null.design.basis.degree or 0
    highest = degree + int((broken.edf - null.edf) / groups) + 2
    powers = bins.polynomials(min(highest, max(bins.size // (2 * groups), 2)))
    for each in range(1, powers.shape[1]):
        yield curve_name(each), powers[:, : each + 1]
    knots = np.setdiff1d(broken.design.knots, null.design.knots)
    if len(knots) > 1 and broken.spec.estimated and not broken.spec.get("flat"):
        for share in ROUNDING:
            yield ROUNDED, rounded_corners(bins.t, knots, share, sloped=degree > 0)


def smooth_rival(null: BasisFit, broken: BasisFit) -> Rival:
    """The smooth curve that comes nearest to `broken`, with sums of squares scaled for the errors' structure.

    A line is preferred when it beats the breaks and no curve is clearly better.
    """
    bins, obs = BinnedSeries(broken), broken.observations
    residuals = bins.series(broken.working_residuals)
    curve = broken.eta - obs.z @ broken.solution.coef[broken.design.curve_width :]
    response = bins.series(curve if obs.offset is None else curve - obs.offset) + residuals
    base = bins.model(null)
    extra = broken.edf - null.edf
    names, added, misfits = [""], [extra], [residuals]  # of the breaks, and then of each rival
    for name, curve_columns in _rivals(bins, null, broken):
        columns = orthonormal(np.column_stack([base, bins.curve(curve_columns)]))
        if columns.shape[1] > base.shape[1]:
            names.append(name)
            added.append(columns.shape[1] - base.shape[1])
            misfits.append(response - columns @ (columns.T @ response))
    if len(names) == 1:
        return Rival("a smooth curve", 0.0)
    # The errors' structure is read from whichever fits best.
    df_resid = np.maximum(bins.size - base.shape[1] - np.array(added), 1)
    best = int((np.square(misfits).sum(axis=1) / df_resid).argmin())
    white = bins.whiten(
        np.transpose(misfits), bins.excess_correlation(misfits[best], bins.size - df_resid[best])
    )
    noise = np.square(white[:, best]) * bins.size / df_resid[best] + 1e-100
    excess = np.square(white).sum(axis=0) - np.square(white[:, 0]).sum()
    further = max(len(broken.spec.estimated) - len(null.spec.estimated) - 1, 0)
    penalties = AIC_PENALTY * (np.array(added) - extra) - LUCK * further * (np.array(names) != ROUNDED)
    margins = excess / noise.mean() + penalties
    rival = 1 + int(margins[1:].argmin())
    if names[1] == LINE and margins[1] < min(margins[rival] + 3 * AIC_PENALTY, 0):
        rival = 1
    apart = np.square(white[:, rival] - white[:, 0]) + 1e-100
    variance = max(noise.mean(), np.average(noise, weights=apart))
    return Rival(names[rival], float(excess[rival] / variance + penalties[rival]))
