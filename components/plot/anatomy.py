"""How a curve is built, as coloured lines: its terms, and the slope and curvature of its pieces."""

import numpy as np

from knotlab.models.fits import Fit, has_basis
from knotlab.models.inference.derivatives import derivatives
from knotlab.models.inference.slopes import slope_unit

from ..blocks import palette
from .scene import Curve, vertices

MOST_TERMS = 30
UNEVEN = 20  # the ratio of sizes from which raw terms cannot share a scale


def can_draw_terms(fit: Fit) -> bool:
    return has_basis(fit) and 1 < fit.design.basis.size <= MOST_TERMS and not fit.design.own


def term_curves(fit: Fit, weighted: bool) -> tuple[list[Curve], str]:
    """The design matrix's columns in x, without the intercept, and their caption.

    Weighted terms start from zero at the left end, where a far origin would otherwise flatten them.
    """
    assert has_basis(fit)
    rows, basis, x = fit.observations, fit.design.basis, vertices(fit, beyond=False)[0]
    reported = basis.reported(rows.axis)
    terms = np.linalg.solve(reported.T, basis(rows.axis.transform(x)).T)[1:]
    sizes, caption = np.abs(terms).max(axis=1), "The columns of the design matrix."
    if weighted:
        terms = (terms - terms[:, :1]) * (reported @ fit.solution.coef[: basis.size])[1:, None]
        caption = "Each term times its coefficient, from the left end. They add up to the curve's rise."
    elif sizes.max() > UNEVEN * sizes.min():
        terms = (terms - terms.min(axis=1, keepdims=True)) / np.ptp(terms, axis=1, keepdims=True).clip(1e-300)
        caption = "The columns of the design matrix, each scaled from 0 to 1."
    names = enumerate(zip(basis.names(rows.axis), terms, strict=True))
    return [
        Curve(f"term{j}", palette.group_colour(j), "term", x, y.copy(), name=name) for j, (name, y) in names
    ], caption


def derivative_curves(fit: Fit, order: int) -> list[Curve]:
    size = slope_unit(fit.observations)[1] ** order
    pieces = enumerate(derivatives(fit, order))
    return [Curve(f"piece{j}", palette.group_colour(j), "piece", x, y * size) for j, (x, y) in pieces]
