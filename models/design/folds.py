"""The folds of cross-validation. They depend only on the rows and the seed, so all models share them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.polynomial.chebyshev import chebval, chebvander

from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array, crossed
from ..observations import Observations
from ..shapes.base import Basis
from ..solvers.least_squares import r_factor
from ..spec.parameters import Parameter
from .compression import chebyshev_points
from .design import Design

FOLDS = Parameter("folds", "Folds", "whole", 2, 200, default=10)


@dataclass(frozen=True)
class Folds:
    """Fold k is tested on block k, and trained on the other blocks or, looking forward, the earlier ones.

    Looking forward, the first half of the rows is block −1, which only trains.
    """

    block: Array  # of each sorted row
    count: int
    forward: bool

    @classmethod
    def of(cls, obs: Observations, folds: int = 10, seed: int = 1, forward: bool = False) -> "Folds":
        """A subject's rows stay together. Fewer rows or subjects than folds give a fold for each."""
        folds = FOLDS.checked(folds)

        def build() -> "Folds":
            if not forward:
                units = obs.order if obs.cluster is None else np.unique(obs.cluster, return_inverse=True)[1]
                count = min(folds, size := int(units.max()) + 1)
                if size < 2:
                    raise KnotlabError(
                        "Cross-validation needs several subjects. Add some, or leave out cluster."
                    )
                blocks = np.random.default_rng(seed).permutation(size) % count
                return cls(blocks.astype(np.int16)[units], count, False)
            times, distinct = (obs.t, obs.distinct) if obs.time is None else (obs.time, np.unique(obs.time))
            if len(distinct) < 2:
                raise KnotlabError("Cross-validation in time needs several times. Add rows at other times.")
            later = distinct[len(distinct) // 2 :]
            starts = [part[0] for part in np.array_split(later, min(folds, len(later)))]
            return cls(np.searchsorted(starts, times, "right") - 1, len(starts), True)

        return obs.cached(("folds", folds, seed, forward), build)

    @cached_property
    def blocks(self) -> list[Array]:
        """The sorted rows of each block. A block that only trains comes last."""
        return [np.flatnonzero(self.block == k) for k in [*range(self.count), *[-1] * self.forward]]

    def trains(self, fold: int, blocks: Array) -> Array:
        return blocks < fold if self.forward else blocks != fold

    def training(self, fold: int) -> Array:
        """Whether each sorted row trains the fold."""
        return self.trains(fold, self.block)

    def training_r_factor(self, fold: int, r_factors: list[Array]) -> Array:
        blocks = np.arange(-self.forward, self.count)
        return r_factor(np.vstack([r_factors[k] for k in blocks[self.trains(fold, blocks)]]))


class FoldRows:
    """Stand-in rows for every fold and its own basis, from one pass. compression.py gives the idea.

    The breaks and ends of all the bases cut x into cells, in which each basis is a polynomial. The rows of
    one block in one cell are replaced by the R factor of [Chebyshev polynomials, covariates, y].
    """

    def __init__(self, obs: Observations, folds: Folds, designs: list[Design]) -> None:
        self.folds, self.groups, t = folds, obs.groups, obs.t
        degree = max(design.basis.degree or 0 for design in designs)
        ends = [(design.observations.low, design.observations.high) for design in designs]
        breaks = np.concatenate([*ends, *(design.basis.breaks for design in designs)])
        cuts = np.unique([0, *t.searchsorted(breaks, "left"), *t.searchsorted(breaks, "right"), obs.n])
        low, high, unit = t[cuts[:-1], None], t[cuts[1:] - 1, None], chebyshev_points(degree)
        middle, half = (low + high) / 2, (high - low) / 2
        self.points = np.clip(middle + half * unit, low, high)
        self.interpolation = np.linalg.inv(chebvander(unit, degree))
        u = (t - np.repeat(middle, np.diff(cuts))) / np.repeat(np.where(half > 0, half, 1), np.diff(cuts))
        self.observations, self.cuts, self.u = obs, cuts, u
        pieces, labels = [], []
        for block, at in enumerate(folds.blocks):
            matrix = obs.weighted_rows(crossed(chebvander(u[at], degree), obs.points(at).by), at)
            for cell, (start, stop) in enumerate(pairwise(at.searchsorted(cuts).tolist())):
                if stop > start:
                    piece = matrix[start:stop]
                    pieces.append(r_factor(piece) if len(piece) > piece.shape[1] else piece.copy())
                    labels.append((block if block < folds.count else -1, cell))
        self.rows = np.concatenate(pieces)
        self.block, self.cell = np.repeat(labels, [len(piece) for piece in pieces], axis=0).T

    def _series(self, basis: Basis) -> Array:
        """Each function's Chebyshev coefficients in each cell."""
        return self.interpolation @ basis(self.points.ravel()).reshape(*self.points.shape, basis.size)

    def training_r_factor(self, fold: int, basis: Basis) -> Array:
        used, order = self.folds.trains(fold, self.block), self.points.shape[1]
        rows, local = self.rows[used], self.groups * order
        curve = rows[:, :local].reshape(-1, self.groups, order) @ self._series(basis)[self.cell[used]]
        return r_factor(np.hstack([curve.reshape(len(rows), -1), rows[:, local:]]))

    def predicted(self, fold: int, design: Design, coef: Array) -> Array:
        """The linear predictor of the fold's test rows."""
        at = self.folds.blocks[fold]
        points = self.observations.points(at)
        series = self._series(design.basis) @ coef[: design.curve_width].reshape(self.groups, -1).T
        series = np.repeat(series.transpose(1, 2, 0), np.diff(at.searchsorted(self.cuts)), axis=2)
        curves = chebval(self.u[at], series, tensor=False)
        curve = curves[0] if points.by is None else (curves * points.by.T).sum(axis=0)
        return curve + points.z @ coef[design.curve_width :] + points.offset
