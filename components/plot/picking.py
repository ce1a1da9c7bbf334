"""Points picked on a plot, and excluded by hand."""

from typing import Any

import numpy as np

from knotlab import formats
from knotlab.analysis.knots import on_other_rows
from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis
from knotlab.models.arrays import Array

from ..blocks.widgets import button, event
from .points import cloud_of


def inside(outline: list[tuple[float, float]], x: Array, y: Array) -> Array:
    """Which points lie within a closed outline, by the even-odd rule."""
    within = np.zeros(len(x), dtype=bool)
    for (x0, y0), (x1, y1) in zip(outline, [*outline[1:], outline[0]], strict=True):
        if y0 != y1:
            within ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return within


def pick(lab: Lab, value: list[int], toggle: bool = False) -> Analysis:
    chosen = {position for position in value if 0 <= position < len(lab.table.frame)}
    return lab.analysis.with_view(picked=tuple(sorted(chosen ^ set(lab.view.picked) if toggle else chosen)))


def lasso(lab: Lab, value: list[tuple[float, float]]) -> Analysis:
    """Pick every row within an outline on the main plot, also those that its sample does not draw."""
    cloud, rows = cloud_of(lab), lab.selection
    if len(value) < 3:
        return pick(lab, [])
    positions = np.concatenate([rows.used, rows.held_out, rows.excluded])
    x, y = cloud.x[positions], cloud.y(positions)
    (left, bottom), (right, top) = np.min(value, axis=0), np.max(value, axis=0)
    near = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
    return pick(lab, positions[near][inside(value[:: len(value) // 200 + 1], x[near], y[near])].tolist())


def exclude(lab: Lab, value: list[int] | None = None) -> Analysis:
    return on_other_rows(lab, excluded=tuple(sorted({*lab.analysis.excluded, *(value or lab.view.picked)})))


def restore(lab: Lab) -> Analysis:
    """The picked rows that were excluded or, if there are none, all excluded rows."""
    excluded, picked = set(lab.analysis.excluded), set(lab.view.picked)
    return on_other_rows(lab, excluded=tuple(sorted(excluded - picked)) if excluded & picked else ())


def picking_controls(lab: Lab) -> list[Any]:
    excluded, picked, found = set(lab.analysis.excluded), set(lab.view.picked), []
    if picked - excluded:
        found.append(
            button(f"Exclude {formats.count(len(picked - excluded), 'point')}", event("exclude"), "primary")
        )
    if excluded:
        found.append(
            button(f"Restore {formats.count(len(excluded & picked or excluded), 'point')}", event("restore"))
        )
    if picked:
        found.append(button("Deselect", event("pick", value=[])))
    return found
