"""A fit as plain arithmetic: a polynomial for each stretch of x, plus the other terms.

Any basis of piecewise polynomials gives its pieces by interpolation, so no shape writes its own equation.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.polynomial.chebyshev import chebvander

from ..arrays import Array
from ..design.compression import chebyshev_points
from ..fits import BasisFit, Fit, has_basis
from ..observations.terms import Term

ROUNDING = 1e-13  # of a piece's height: a term that adds less is rounding error
FULL_PRECISION = 17


@dataclass(frozen=True)
class Piece:
    """Σ coefficients[j] × ((X − centre) / scale)^j for low < x ≤ high, where X is x or log(x)."""

    low: float
    high: float
    coefficients: tuple[float, ...]
    centre: float = 0.0
    scale: float = 1.0

    def __call__(self, x: Array) -> Array:
        return Polynomial(self.coefficients)((x - self.centre) / self.scale)


@dataclass(frozen=True)
class Addend:
    """The coefficient of column `index` of another term; None for a smooth, which has no short form."""

    term: Term
    index: int
    coefficient: float | None


@dataclass(frozen=True)
class Equation:
    curves: dict[str | None, list[Piece]]  # by group; no pieces where the curve has no closed form
    addends: list[Addend]


def equation(fit: Fit, digits: int = FULL_PRECISION) -> Equation:
    """With coefficients rounded to `digits`, in powers of x wherever that form reproduces the curve."""
    if not has_basis(fit):
        return Equation({None: []}, [])
    obs, design = fit.observations, fit.design
    addends, constant = other_terms(fit, digits)
    levels = obs.group.levels if obs.group and obs.groups > 1 else [None]
    curves = {
        level: [] if design.basis.degree is None else _pieces(fit, j, constant, digits)
        for j, level in enumerate(levels)
    }
    return Equation(curves, addends)


def other_terms(fit: BasisFit, digits: int) -> tuple[list[Addend], float]:
    """The terms beside the curve, and what writing them uncentred adds to its constant."""
    obs, others = fit.observations, fit.solution.coef[fit.design.curve_width :]
    addends, constant = [], 0.0
    for term, columns in zip(obs.terms, obs.slices, strict=True):
        if term.penalty is not None:
            addends.append(Addend(term, 0, None))
            continue
        constant -= obs.centre[columns] @ others[columns]
        addends += [Addend(term, j, _rounded(b, digits)) for j, b in enumerate(others[columns]) if b]
    return addends, constant


def round_date(days: float, width: float) -> float:
    """The start of the year, month or day in which `days` falls, for a stretch of `width` days."""
    if width < 1:
        return round(days, 1 - math.floor(math.log10(width)))
    unit = "Y" if width > 730 else "M" if width > 60 else "D"
    return float(np.datetime64(math.floor(days), "D").astype(f"M8[{unit}]").astype("M8[D]").astype(int))


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _pieces(fit: BasisFit, level: int, constant: float, digits: int) -> list[Piece]:
    obs, design, basis = fit.observations, fit.design, fit.design.basis
    unit, coef = chebyshev_points(basis.degree or 0), fit.solution.coef[: design.curve_width]
    knots = np.array(fit.spec.knots or ())[design.on_curve(level)]
    inner = design.knots[design.on_curve(level)]
    if not len(knots):  # a smooth's breaks are its own
        inner = basis.breaks[(basis.breaks > obs.low) & (basis.breaks < obs.high)]
        knots = obs.axis.inverse_transform(inner)
    edges, bounds = [obs.low, *inner, obs.high], [float(obs.x[0]), *knots.tolist(), float(obs.x[-1])]
    points = obs.along(np.full(len(unit), obs.x[-1]), level)
    interpolation = np.linalg.inv(chebvander(unit, len(unit) - 1))

    def through(low: float, high: float) -> Chebyshev:
        t = (low + high) / 2 + (high - low) / 2 * unit
        found = interpolation @ (design.curve(replace(points, t=t)) @ coef + constant)
        size = np.flatnonzero(np.abs(found) > ROUNDING * np.abs(found).max()).max(initial=0) + 1
        return Chebyshev(found[:size], domain=[low, high])

    series = [through(low, high) for low, high in pairwise(edges)]
    # A natural spline does not continue its end piece beyond the data, so that stretch is a piece too.
    for end, outward in ((0, -1), (-1, 1)):
        reach = abs(edges[end] - edges[end - outward])
        beyond = through(*sorted([edges[end], edges[end] + outward * reach])) if basis.degree == 3 else None
        if beyond is not None and beyond.degree() < series[end].degree() and beyond.degree() <= 1:
            series.insert(len(series) * -end, beyond)
            bounds.insert(len(bounds) * -end, outward * math.inf)
        else:
            bounds[end] = outward * math.inf
    spread = math.sqrt(obs.tss / obs.total_weight) if fit.family.least_squares else 1.0
    tolerance = max(10.0 ** (3 - digits), 1e-10) * spread
    return [
        _piece(fit, one, *ends, digits, tolerance) for one, ends in zip(series, pairwise(bounds), strict=True)
    ]


def _piece(fit: BasisFit, series: Chebyshev, low: float, high: float, digits: int, tolerance: float) -> Piece:
    axis = fit.observations.axis
    start, stop = series.domain
    size = math.floor(math.log10(stop - start))
    first, middle = (
        round_date(t + axis.origin, stop - start) if axis.dated else round(t + axis.origin, 1 - size)
        for t in (start, (start + stop) / 2)
    )
    t, dust = np.linspace(start, stop, 25), ROUNDING * np.abs(series.coef).max()
    tolerance = max(tolerance, 4 * np.spacing(np.abs(series.coef).sum()))  # no form is closer than rounding
    for centre, scale in [*([] if axis.dated else [(0.0, 1.0)]), (first, 1.0), (middle, 10.0**size)]:
        powers = series.convert(
            kind=Polynomial, domain=np.array([-scale, scale]) + (centre - axis.origin)
        ).coef
        farthest = max(abs(end + axis.origin - centre) for end in (start, stop)) / scale
        kept = (b if abs(b) * farthest**j > dust else 0.0 for j, b in enumerate(map(float, powers)))
        piece = Piece(low, high, tuple(_rounded(b, digits) for b in kept), centre, scale)
        if np.abs(piece(t + axis.origin) - series(t)).max() <= tolerance:
            break
    return piece
