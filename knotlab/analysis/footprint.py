"""How much memory a piece of work may need, in bytes, so that the scheduler can admit it.

The factors are rounded up from the peaks that `python -m benchmarks memory` traces and checks them against.
"""

import numpy as np
import pandas as pd

from knotlab.limits import LIMITS
from knotlab.models.errors import ERRORS
from knotlab.models.errors.linearisation import KEPT_CELLS
from knotlab.models.errors.spread import MOST_CASES
from knotlab.models.fits import Fit
from knotlab.models.observations import Observations
from knotlab.models.observations.axis import is_quantity
from knotlab.models.search.refits import needs_refits
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec

FLOAT = 8
VIEW_FLOATS = 25  # for each row, to select, sort or draw it
BASIS_SIZE = 16  # of a smoother whose size is not given
# A text file's bytes, cells and values are all held at once. Other formats are compressed.
TEXT_FILE, PACKED_FILE = 16, 100


def of_view(rows: int) -> int:
    return FLOAT * VIEW_FLOATS * rows


def of_variables(frame: pd.DataFrame, spec: Spec) -> int:
    """The columns beside the curve, and a copy. What passes the limit on cells is never built."""
    factors = [name for name in spec.covariates if not is_quantity(frame[name])] + [*spec.columns_in("group")]
    width = len(spec.covariates) + sum(frame[name].nunique() for name in factors)
    width += BASIS_SIZE * len(spec.smooth) + spec.lags
    return of_view(len(frame)) + 2 * FLOAT * min(width * len(frame), LIMITS.cells)


def of_using_fit(rows: Observations, spec: Spec) -> int:
    """Its errors and influence come from a few copies of the design matrix."""
    return FLOAT * rows.n * max(VIEW_FLOATS, 8 * (_curve_width(spec) * rows.groups + rows.z.shape[1]))


def of_frame(rows: Observations, spec: Spec) -> int:
    """A plain least-squares refit uses stand-in rows, and needs nothing to speak of."""
    plain = rows.family.least_squares and SHAPES[spec.model].has_basis and not needs_refits(spec)
    return 0 if plain and not ERRORS[spec.errors].solve_correlated else of_using_fit(rows, spec)


def of_fitting(rows: Observations, spec: Spec) -> int:
    return of_view(rows.n) + of_using_fit(rows, spec)


def of_job(rows: Observations, spec: Spec) -> int:
    """The dearest are a knot's landscape, above all with separate curves, and cross-validation."""
    curve = max(_curve_width(spec), 8) * (2 * rows.groups if rows.groups > 1 else 1)
    return FLOAT * rows.n * (60 + 6 * curve + 8 * rows.z.shape[1])


def kept_by_rows(rows: Observations) -> int:
    """In the cache, with the stand-in rows and searches that its fits leave there."""
    return 30_000 + 400 * min(rows.n, 1200) + 64 * rows.n + 2 * rows.z.nbytes


def kept_by_fit(fit: Fit) -> int:
    """In the cache, once its intervals are read: the checks of the noise, and its knots' other places."""
    rows, width = (
        fit.observations,
        _curve_width(fit.spec) * fit.observations.groups + fit.observations.z.shape[1],
    )
    cells = 4 * rows.n * width if rows.n * width <= KEPT_CELLS else MOST_CASES * width
    places = len(fit.spec.estimated) * (170_000 + 300 * width**2)
    return 15_000 + 60 * rows.n + 100 * min(rows.n, MOST_CASES) + FLOAT * cells + places


def _curve_width(spec: Spec) -> int:
    """Without building the basis, which may itself be dear."""
    shape = SHAPES[spec.model]
    searched = spec.find_knots if isinstance(spec.find_knots, int) else 0
    knots = max(spec.count_beside(()) + searched, spec.n_knots or 0, int(spec.df or 0))
    if shape.has_knots:
        return 2 + (spec.get("degree") or 1) + knots * (2 if spec.get("jump") else 1)
    if shape.estimator != "least_squares":
        return int(np.max(spec.get("k") or BASIS_SIZE))
    return 1 + (spec.get("degree") or 2)
