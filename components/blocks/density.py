"""Every row on a plot, however many: crowded cells are shaded by count, and other rows are points."""

from dataclasses import dataclass

import numpy as np

from knotlab.models.arrays import Array
from knotlab.models.observations.axis import Axis

from . import palette
from .figures import Trace, along

UNCOVERED = 0.65  # the share of a cell that one point leaves white, so that shading takes up where points end


@dataclass(frozen=True)
class Scale:
    """One axis of a plot, cut into equal cells."""

    low: float  # a logarithm to base 10, on a log axis
    high: float
    cells: int
    log: bool = False

    @classmethod
    def over(cls, values: Array, cells: int, log: bool = False) -> "Scale":
        low, high = padded_range(values, log, 1e-6)
        return cls(low, high, cells, log)

    def cell_of(self, values: Array) -> Array:
        """-1 for a value that is not on the scale."""
        share = ((_log10(values) if self.log else values) - self.low) / (self.high - self.low)
        return np.where((share >= 0) & (share < 1), share * self.cells, -1).astype(np.int32)

    @property
    def edges(self) -> Array:
        edges = np.linspace(self.low, self.high, self.cells + 1)
        return 10**edges if self.log else edges


def _log10(values: Array) -> Array:
    return np.log10(np.where(values > 0, values, np.nan))


def padded_range(values: Array, log: bool, margin: float) -> list[float]:
    """As Plotly takes it: in logarithms, on a log axis."""
    values = values[np.isfinite(values) & (values > 0 if log else True)]
    ends = np.array([values.min(), values.max()]) if len(values) else np.array([1.0, 1.0])
    low, high = (np.log10(ends) if log else ends).tolist()
    room = margin * (high - low) or 1.0
    return [low - room, high + room]


class Density:
    """At most `most` rows are `sparse`: those of the emptiest cells. Rows outside the scales are left out."""

    def __init__(self, x: Array, y: Array, across: Scale, up: Scale, most: int) -> None:
        self.across, self.up = across, up
        columns, rows = across.cell_of(x), up.cell_of(y)
        self.cells = np.where((columns < 0) | (rows < 0), -1, rows * across.cells + columns)
        counts = np.bincount(self.cells + 1, minlength=across.cells * up.cells + 1)[1:]
        cells_by_count = np.bincount(np.minimum(counts, most + 1))
        rows_up_to = np.cumsum(cells_by_count * np.arange(len(cells_by_count)))
        self.crowded = counts > np.searchsorted(rows_up_to, most, "right") - 1
        self.sparse = np.flatnonzero(~np.append(self.crowded, True)[self.cells])
        self.fullest = int(counts.max())

    def shading(self, colour: str, axis: Axis | None = None, among: Array | None = None) -> list[Trace]:
        """The crowded cells, counting only the rows `among` if given."""
        cells = self.cells if among is None else self.cells[among]
        counts = np.bincount(cells + 1, minlength=len(self.crowded) + 1)[1:] * self.crowded
        if not counts.any():
            return []
        least = counts[counts > 0].min()
        faintest = palette.translucent(colour, round(1 - UNCOVERED ** float(least), 2))
        shades = [[0, faintest], [0.3, colour], [1, palette.darkened(colour)]]
        heatmap = {
            "type": "heatmap",
            "x": along(axis, self.across.edges) if axis else self.across.edges,
            "y": self.up.edges,
            "z": _log10(counts).round(2).reshape(self.up.cells, -1),
            "zmin": np.log10(least),
            "zmax": np.log10(self.fullest + 1),
            "colorscale": shades,
        }
        return [heatmap | {"showscale": False, "hoverinfo": "skip", "name": "Density"}]
