"""Plots with a point for each row, in which a selected row is marked in all."""

from typing import Any

import numpy as np

from knotlab.analysis.lab import Lab
from knotlab.models.arrays import Array
from knotlab.models.diagnostics.partial import smoothed
from knotlab.models.fits import Fit
from knotlab.models.observations.axis import Axis

from ..blocks import figures, palette
from ..blocks.figures import Trace
from ..plot.points import thinned

MOST_POINTS = 500


def row_points(
    lab: Lab, fit: Fit, x: Array, y: Array, rows: Any = slice(None), axis: Axis | None = None
) -> list[Trace]:
    """The points of the sorted `rows`, with rings round the selected ones."""
    positions = lab.selection.used[fit.observations.order[rows]]
    shown, marked = (
        thinned(x, y, most=MOST_POINTS),
        np.flatnonzero(np.isin(positions, lab.view.picked))[:MOST_POINTS],
    )
    return [
        make(figures.along(axis, x[at]) if axis else x[at], y[at], customdata=positions[at].tolist())
        for make, at in ((figures.points, shown), (figures.picked, marked))
    ]


def trend(x: Array, y: Array, axis: Axis | None = None) -> Trace:
    at = np.random.default_rng(0).choice(len(x), min(len(x), 20_000), replace=False)
    grid, smooth = smoothed(x[at], y[at])
    return figures.line(figures.along(axis, grid) if axis else grid, smooth, palette.POINT, "dash", 1.5)


def sampling_note(fit: Fit) -> str:
    return (
        f"Each plot shows a sample of {MOST_POINTS} rows, with the extremes." if fit.n > MOST_POINTS else ""
    )
