"""The folds of cross-validation. They depend only on the rows and the seed, so all models share them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array
from .least_squares import triangle
from .observations import Observations
from .parameters import Parameter

FOLDS = Parameter("folds", "Folds", "whole", 2, 1000, default=10)


@dataclass(frozen=True)
class Folds:
    """Fold k is tested on block k, and trained on the other blocks or, looking forward, the earlier ones.

    Looking forward, the first half of the rows is block −1, which only trains.
    """

    block: Array  # of each sorted row
    count: int
    forward: bool

    @classmethod
    def of(cls, rows: Observations, folds: int = 10, seed: int = 1, forward: bool = False) -> "Folds":
        """Fewer rows than folds give a fold for each row."""
        folds = FOLDS.checked(folds)

        def build() -> "Folds":
            if not forward:
                count = min(folds, rows.n)
                blocks = np.resize(np.arange(count, dtype=np.int16), rows.n)
                return cls(np.random.default_rng(seed).permutation(blocks)[rows.order], count, False)
            later = rows.distinct[len(rows.distinct) // 2 :]
            starts = [part[0] for part in np.array_split(later, min(folds, len(later)))]
            return cls(np.searchsorted(starts, rows.t, "right") - 1, len(starts), True)

        return rows.remembered(("folds", folds, seed, forward), build)

    @cached_property
    def blocks(self) -> list[Array]:
        """The sorted rows of each block. A block that only trains comes last."""
        return [np.flatnonzero(self.block == k) for k in [*range(self.count), *[-1] * self.forward]]

    def training(self, fold: int) -> Array:
        return np.flatnonzero(self.block < fold if self.forward else self.block != fold)

    def training_blocks(self, fold: int) -> list[int]:
        return [-1, *range(fold)] if self.forward else [k for k in range(self.count) if k != fold]

    def training_triangle(self, fold: int, triangles: list[Array]) -> Array:
        return triangle(np.vstack([triangles[k] for k in self.training_blocks(fold)]))
