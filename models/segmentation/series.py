"""A regression's rows as one short series of about equal noise, on which many segmentations can be tried."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .cells import cell_starts
from .noise import WILD, local_scale, pseudo_residuals, typical_size, without_spikes

MOST_CELLS = 700
FEWEST_TIMES = 30  # with fewer different x, tied rows are replicates, and their scatter is the noise
FEWEST_TO_CLEAN = 10


@dataclass(frozen=True)
class Values:
    """The weighted mean of the rows at each different t."""

    t: Array
    y: Array
    weights: Array
    starts: Array  # the first row of each

    @classmethod
    def of(cls, t: Array, y: Array, weights: Array | None) -> "Values":
        rises = t[1:] > t[:-1]
        weights = np.ones(len(t)) if weights is None else weights
        if rises.all():
            return cls(t, y, weights, np.arange(len(t)))
        starts = np.flatnonzero(np.append(True, rises))
        mass = np.add.reduceat(weights, starts)
        return cls(t[starts], np.add.reduceat(weights * y, starts) / mass, mass, starts)


class Series:
    """A cell is one value of t or, in a long series, a run of them. Its y is their weighted mean."""

    def __init__(
        self, t: Array, y: Array, weights: Array | None, measured: bool, uneven: bool, cases: int
    ) -> None:
        """From sorted rows. Unless they are `measured`, the weights are a GLM's and already give the noise.

        Where the noise may be `uneven`, each cell is weighted by the local scale too. The rows stand
        for so many `cases`.
        """
        self.row_weights, values = weights, Values.of(t, y, weights)
        count = len(values.t)
        self.replicated = count < min(FEWEST_TIMES, 0.9 * len(t))
        self.stride = math.ceil(count / MOST_CELLS)
        if not measured and count >= FEWEST_TIMES:  # a cell needs a few events for its mean to be near normal
            self.stride = max(self.stride, min(math.ceil(2 / values.weights.mean()), count // 15))
        cleans = measured and not self.replicated and count >= FEWEST_TO_CLEAN

        if self.stride == 1:
            self.first = np.arange(count)  # the first value of each cell
        else:
            if cleans:
                values = self._cleaned(values, 2 * WILD)
            self.first = cell_starts(values.y, self.stride) if measured else np.arange(0, count, self.stride)
        self.mass = np.add.reduceat(values.weights, self.first)
        self.values = values
        self.t, self.y = self._mean(values.t), self._mean(values.y)
        self.size = len(self.t)
        scale = local_scale(self.y, self.mass) if cleans and uneven else 1.0
        if cleans and self.stride == 1:
            self.y = self._cleaned(values, WILD * scale).y
        self.sqrt_weights = np.sqrt(self.mass) / scale

        # What a segment's length is counted in, up to each cell; and replicates' scatter about their means
        self.position = np.append(self.first, count)
        self.pure_error, self.n = 0.0, self.size
        if self.replicated:
            self.position = np.append(values.starts, len(t))
            squares = np.square(y - np.repeat(values.y, np.diff(self.position)))
            self.pure_error, self.n = float(squares.sum() if weights is None else squares @ weights), cases

    @staticmethod
    def _cleaned(values: Values, limit: Array | float) -> Values:
        start = len(values.y) // 2 - 2000 if len(values.y) > 4000 else 0
        middle = slice(start, start + 4000)
        noise = typical_size(pseudo_residuals(values.y[middle], values.weights[middle]))
        cleaned = without_spikes(values.y, limit * noise / np.sqrt(values.weights))
        return Values(values.t, cleaned, values.weights, values.starts)

    def _mean(self, of_values: Array) -> Array:
        if self.stride == 1:
            return of_values
        return np.add.reduceat(self.values.weights * of_values, self.first) / self.mass

    def mean_of_rows(self, columns: Array) -> Array:
        """Each cell's weighted mean of these columns."""
        weighted = columns if self.row_weights is None else columns * self.row_weights[:, None]
        return np.add.reduceat(weighted, self.values.starts[self.first]) / self.mass[:, None]
