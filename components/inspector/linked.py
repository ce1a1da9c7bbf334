"""Plots with a point for each row, in which a selected row is marked in all."""

from typing import Any

import numpy as np

from knotlab.analysis.lab import Lab
from knotlab.models.arrays import Array
from knotlab.models.diagnostics.partial import smoothed
from knotlab.models.fits import Fit
from knotlab.models.observations.axis import Axis

from ..blocks import figures, palette
from ..blocks.density import Density, Scale
from ..blocks.figures import Trace

MOST_POINTS = 600
CELLS = (80, 45)


def row_points(
    lab: Lab,
    fit: Fit,
    x: Array,
    y: Array,
    rows: Any = slice(None),
    axis: Axis | None = None,
    shown: Array | None = None,
) -> list[Trace]:
    """The sorted `rows`, with rings round the selected ones.

    Unless told which are `shown`, crowds are shaded.
    """
    positions = lab.selection.used[fit.observations.order[rows]]
    shading: list[Trace] = []
    x, y = _without_rounding(x), _without_rounding(y)
    if shown is None:
        shown, shading = sparse_and_shading(x, y, palette.POINT, axis)
    marked = np.flatnonzero(np.isin(positions, lab.view.picked))[:MOST_POINTS]
    points, rings = (
        make(figures.along(axis, x[at]) if axis else x[at], y[at], customdata=positions[at].tolist())
        for make, at in ((figures.points, shown), (figures.picked, marked))
    )
    points["marker"] |= figures.marker_for(len(x))
    return [points, rings, *shading]


def _without_rounding(values: Array) -> Array:
    """Values that differ by rounding alone, as equal leverages do, would leave an axis with no ticks."""
    constant = len(values) and np.ptp(values) <= 1e-12 * np.abs(values).max()
    return np.full(len(values), values[0]) if constant else values


def sparse_and_shading(
    x: Array, y: Array, colour: str, axis: Axis | None = None
) -> tuple[Array, list[Trace]]:
    if len(x) <= MOST_POINTS:
        return np.arange(len(x)), []
    density = Density(x, y, Scale.over(x, CELLS[0]), Scale.over(y, CELLS[1]), MOST_POINTS)
    return density.sparse, density.shading(colour, axis)


def evenly_along(quantiles: Array) -> Array:
    """The ranks to draw on a Q–Q plot: evenly along its axis, which in the tails is every row."""
    if len(quantiles) <= MOST_POINTS:
        return np.arange(len(quantiles))
    return np.unique(quantiles.searchsorted(np.linspace(quantiles[0], quantiles[-1], MOST_POINTS)))


def trend(x: Array, y: Array, axis: Axis | None = None) -> Trace:
    at = np.random.default_rng(0).choice(len(x), min(len(x), 20_000), replace=False)
    grid, smooth = smoothed(x[at], y[at])
    return figures.line(figures.along(axis, grid) if axis else grid, smooth, palette.POINT, "dash", 1.5)


def shading_note(fit: Fit) -> str:
    return "Shading stands for crowded rows." if fit.n > MOST_POINTS else ""
