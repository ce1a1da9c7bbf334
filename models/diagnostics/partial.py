"""One predictor at a time: partial residuals, the term's own curve, and y with the other terms held."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..arrays import Array
from ..design.jacobian import Jacobian
from ..fits import Band, Fit, has_basis
from ..fits.intervals import Interval
from ..observations import Points
from ..observations.axis import as_numbers, is_dated
from ..observations.observations import Rows
from ..observations.terms import Factor, Season
from ..solvers.local_regression import Sites, bandwidth, local_fits

CURVE_POINTS = 200
CENTRED_ROWS = 5000


@dataclass(frozen=True)
class Partial:
    """On the scale of the linear predictor, with the term centred on its mean over the rows, as in R."""

    label: str
    x: Array  # of each sorted row: its value (days since 1970 if `dated`), or its place among `levels`
    residuals: Array
    grid: Array
    curves: list[Band]  # over `grid`; one for each group where each has its own curve in x
    levels: tuple[str, ...] = ()
    dated: bool = False


def predictors(fit: Fit) -> list[str]:
    """The labels of the terms that `partial_residuals` takes by index. x is the first."""
    return [part.label for part in fit.design.parts] if has_basis(fit) else [fit.observations.axis.label]


def partial_residuals(fit: Fit, index: int = 0) -> Partial:
    """The working residuals plus the term `index`, with that term's curve and 95% band."""
    if index == 0:
        return _of_x(fit)
    assert has_basis(fit)
    obs, columns = fit.observations, fit.design.parts[index].columns
    term, own = obs.terms[index - 1], obs.slices[index - 1]
    values = obs.frame[term.column]
    levels: tuple[str, ...] = ()
    if isinstance(term, Factor):
        x, grid, levels = term.codes(values), np.arange(len(term.levels)), tuple(term.levels)
    else:
        x = as_numbers(values) % term.period if isinstance(term, Season) else as_numbers(values)
        grid = np.linspace(x.min(), x.max(), CURVE_POINTS)
    contrasts = np.zeros((len(grid), fit.design.width))
    contrasts[:, columns] = term(pd.Series(levels or grid)) - obs.centre[own]
    curve = _band(fit.uncertainty.interval(lambda _: contrasts))
    residuals = fit.working_residuals + obs.z[:, own] @ fit.solution.coef[columns]
    dated = is_dated(values) and not levels and not isinstance(term, Season)
    return Partial(term.label, x[obs.order], residuals, grid, [curve], levels, dated)


def _band(found: Interval, shift: float = 0.0) -> Band:
    return Band(found.estimate + shift, found.se, found.lower + shift, found.upper + shift)


def _centred_curve(grid: Array, level: int, means: dict[Jacobian, Array], columns: Jacobian) -> Array:
    """The curve less its mean over the rows, with other terms left out. `means` keeps the columns' means."""
    design, obs = columns.design, columns.design.observations
    if columns not in means:  # for the knots' other places, a sample of the rows is close enough
        blocks: list[Rows] = [obs.case_rows(CENTRED_ROWS)] if means else list(obs.blocks(design.width))
        totals = [(len(matrix), matrix.sum(axis=0)) for matrix in (columns(obs.points(at)) for at in blocks)]
        means[columns] = np.sum([total for _, total in totals], axis=0) / sum(size for size, _ in totals)
    contrasts = columns(obs.along(grid, level)) - means[columns]
    contrasts[:, design.curve_width : design.width] = 0
    return contrasts


def _of_x(fit: Fit) -> Partial:
    obs = fit.observations
    grid = obs.axis.inverse_transform(np.linspace(obs.low, obs.high, CURVE_POINTS))
    grid = np.union1d(grid, [*(knots := fit.spec.knots or ()), *np.nextafter(knots, np.inf)])
    term = fit.eta - other_terms(fit, obs.points(), with_group=True)
    if has_basis(fit):
        means: dict[Jacobian, Array] = {}
        contrasts = (partial(_centred_curve, grid, level, means) for level in range(obs.groups))
        curves = [_band(fit.uncertainty.interval(contrast)) for contrast in contrasts]
    else:
        curves = [_band(fit.linear_interval(obs.along(grid), 0.95), -term.mean())]
    residuals = fit.working_residuals + term - term.mean()
    return Partial(obs.axis.name, obs.x, residuals, grid, curves, dated=obs.axis.dated)


def other_terms(fit: Fit, points: Points, with_group: bool) -> Array | float:
    """What the offset and the terms beside x add to each point's linear predictor."""
    obs = fit.observations
    if not has_basis(fit) or not obs.terms:
        return points.offset
    coef = fit.solution.coef[fit.design.curve_width :].copy()
    if not with_group and obs.group is not None and obs.group in obs.terms:
        coef[obs.slices[obs.terms.index(obs.group)]] = 0
    return points.z @ coef + points.offset


def adjusted_y(fit: Fit, points: Points, y: Array) -> Array:
    """`y` with the other terms at their means, no offset and the group's effect kept.

    A count is scaled by its rate ratio. A yes/no outcome stays as it is.
    """
    if fit.family.has_event:
        return y
    shift = other_terms(fit, points, with_group=False)
    return y - shift if fit.family.least_squares and not fit.spec.log_y else y * np.exp(-shift)


def smoothed(x: Array, y: Array, span: float = 0.5, points: int = 60) -> tuple[Array, Array]:
    """A local line through any pairs, at `points` even steps of x. Pairs that are not finite are skipped."""
    known = np.isfinite(x) & np.isfinite(y)
    order = np.flatnonzero(known)[np.argsort(x[known])]
    x, y = np.asarray(x[order], dtype=float), y[order]
    if len(x) < 4 or x[0] == x[-1]:
        return np.empty(0), np.empty(0)
    grid = np.linspace(x[0], x[-1], points)
    radius = bandwidth(x, max(4, int(span * len(x))), grid)
    return grid, local_fits(Sites.of(x, y, None), grid, radius, 1, spread=False)[0]


def quantile_bins(x: Array, bins: int) -> Array:
    """Where each bin starts among sorted x. Ties share a bin, and a few distinct values get one each."""
    firsts = np.flatnonzero(np.append(True, x[1:] > x[:-1]))
    return firsts if len(firsts) <= bins else np.unique(x.searchsorted(x[np.arange(bins) * len(x) // bins]))


def binned_means(x: Array, y: Array, weights: Array, bins: int = 20) -> tuple[Array, Array, Array]:
    """The mean x and y in quantile bins of sorted x, with that y's standard error for independent rows."""
    starts = quantile_bins(x, bins)
    totals, sizes = np.add.reduceat(weights, starts), np.diff(starts, append=len(x))
    centres, means = (np.add.reduceat(weights * values, starts) / totals for values in (x, y))
    squares = np.add.reduceat(np.square(weights * (y - np.repeat(means, sizes))), starts)
    return centres, means, np.sqrt(squares * sizes / np.where(sizes > 1, sizes - 1, np.nan)) / totals
