"""A curve's slope or curvature within each of its pieces, so that what happens at a knot can be seen."""

from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..fits import Fit

STEP = 1e-3  # of a piece's length. Differences this fine are exact for a cubic to about 1e-6.
ROUNDING = 1e-13  # of the curve's size: a difference below it is rounding error
PLACES = 150  # over the range of x


def derivatives(fit: Fit, order: int) -> list[tuple[Array, Array]]:
    """For each piece, values of x and the linear predictor's first or second derivative there.

    They are central differences along the axis's own scale, none of which reaches across a knot.
    """
    rows, found = fit.observations, []
    edges = np.unique(
        np.clip([rows.low, *rows.axis.transform(fit.spec.knots or ()), rows.high], rows.low, rows.high)
    )
    for start, stop in pairwise(edges):
        h, count = STEP * (stop - start), 2 + int(PLACES * (stop - start) / (rows.high - rows.low))
        t = np.linspace(start + 1.01 * h, stop - 1.01 * h, count)
        x = rows.axis.inverse_transform(np.concatenate([t - h, t, t + h]))
        before, at, after = fit.linear_mean(rows.along(x)).reshape(3, count)
        difference = (after - before) / 2 if order == 1 else after - 2 * at + before
        difference[np.abs(difference) < ROUNDING * np.abs(at).max()] = 0
        found.append((x[count:-count], difference / h**order))
    return found
