"""Running sums that give the cross-products of a knot's columns, wherever it lies, without reading the rows.

A knot at k adds the truncated power (t − k)₊^d to a curve of degree d, once for each group, and the lower
powers too where the curve may jump. Since polynomials are in the model already, (k − t)₊^d adds the same, so
each column faces the nearer end. That keeps it short, and its sums are of positive terms.
"""

from math import comb

import numpy as np

from ..arrays import Array, crossed
from ..design.design import Design
from ..progress import checkpoint
from ..solvers.least_squares import r_factor_of_blocks, solve
from .columns import Columns, shifted, times
from .working import WorkingProblem, group_numbers

MOST_SUMS = 30_000_000  # beyond this, neighbouring values of x share a cell


class RunningSums:
    """For `continuous` knots or jumps, added to the model `design` and any `nuisance` columns."""

    def __init__(
        self, design: Design, working: WorkingProblem, continuous: bool, nuisance: Array | None = None
    ) -> None:
        obs, basis = design.observations, design.basis
        assert basis.degree is not None
        self.degree, self.continuous, self.groups = basis.degree, continuous, obs.groups
        self.powers = basis.powers
        if continuous != basis.continuous:  # among knots that bend and knots that jump
            self.powers = (self.degree,) if continuous else tuple(range(self.degree, -1, -1))
        self.differentiable = continuous and len(self.powers) == 1  # so Gauss–Newton steps apply
        self.width = len(self.powers) * self.groups
        self.low, self.high = obs.low, obs.high
        # A basis that lacks some polynomials has a flat end, or else runs straight at both.
        flat = basis.flat_end
        self.natural = not flat and design.basis_at(np.empty(0)).size <= self.degree

        diagonal, beside = working.precision()
        loads = self._directions(design, working, nuisance)
        weighted = loads if working.weights is None and beside is None else loads * diagonal
        if beside is not None:
            weighted[:, 1:] += loads[:, :-1] * beside
            weighted[:, :-1] += loads[:, 1:] * beside

        order, groups = self.degree + 1, self.groups
        stride = -(-len(obs.distinct) * order * groups * (len(loads) + order * groups) // MOST_SUMS)
        self.cells = values = obs.distinct
        if stride > 1:
            firsts = np.arange(0, len(values), stride)
            self.cells = np.add.reduceat(values, firsts) / np.diff(firsts, append=len(values))
        self.middles = (values[stride - 1 : -1 : stride] + values[stride::stride]) / 2
        middle = int(self.cells.searchsorted((self.low + self.high) / 2).clip(max=len(self.cells) - 1))
        self.pivot = {"first": 0, "last": len(self.cells) - 1, None: middle}[flat]

        self.links: Array | None = None  # [group, group, cell]: Ω between a cell and the next
        size = len(self.cells)
        if size == obs.n and groups == 1:
            self.links = None if beside is None else np.append(beside, 0)[None, None]
            self._accumulate(weighted[None], diagonal[None, None])
            return
        cell = np.append(0, np.cumsum(obs.t[1:] > obs.t[:-1])) // stride
        group = group_numbers(obs)

        def summed(index: Array, terms: Array, *shape: int) -> Array:
            return np.bincount(index, terms, int(np.prod(shape)) * size).reshape(*shape, size)

        totals = np.stack([summed(group * size + cell, load, groups) for load in weighted], axis=1)
        within = summed(group * (groups + 1) * size + cell, diagonal, groups, groups)
        if beside is not None:
            pair, same = (group[:-1] * groups + group[1:]) * size + cell[:-1], cell[1:] == cell[:-1]
            inner = summed(pair, beside * same, groups, groups)
            within = within + inner + inner.swapaxes(0, 1)
            self.links = summed(pair, beside * ~same, groups, groups)
        self._accumulate(totals, within)

    def _directions(self, design: Design, working: WorkingProblem, nuisance: Array | None) -> Array:
        """The model's orthonormal directions and then the residuals, one to a row."""
        obs = design.observations
        parts = [] if nuisance is None else [nuisance]
        model = design.width + sum(part.shape[1] for part in parts)
        if self.natural:  # a natural spline's knot brings a share of one of these cubics with it
            levels = np.eye(self.groups)[group_numbers(obs)]
            parts += [crossed(end[:, None] ** 3, levels) for end in (self.high - obs.t, obs.t - self.low)]
        parts.append(working.response[:, None] - working.response[0])  # so that a large mean costs no digits
        matrix = np.empty((design.width + sum(part.shape[1] for part in parts), obs.n))
        blocks = list(obs.blocks(len(matrix)))
        for block in blocks:
            checkpoint(block.start / obs.n)
            columns = [design.matrix(obs.points(block)), *(part[block] for part in parts)]
            np.concatenate([each.T for each in columns], out=matrix[:, block])
        white = working.whiten(matrix.T)
        reduced = r_factor_of_blocks(white[block] for block in blocks)
        solution = solve(reduced)
        kept = np.delete(np.arange(len(matrix) - 1), solution.aliased)
        self.signs = -np.ones(len(kept))
        self.added = int((kept >= model).sum())
        self.rss = solution.rss
        if self.natural:
            coordinates = (reduced[:, :-1] @ solution.cov_factor[:, len(kept) - self.added :]).T @ reduced
            self.cubics = coordinates[:, model:-1].T.reshape(2, self.groups, self.added)
            self.cubic_score = coordinates[:, -1]
            self.rss += float(self.cubic_score @ self.cubic_score)
            self.signs = np.append(self.signs, np.ones(self.added))
        self.df = obs.cases - len(kept) + self.added
        mixing = np.block([[solution.cov_factor, -solution.coef[:, None]], [np.zeros(len(kept)), 1]])
        for block in blocks:
            checkpoint(block.start / obs.n)
            matrix[: len(kept) + 1, block] = mixing.T @ matrix[:, block]
        return matrix[: len(kept) + 1]

    def _accumulate(self, totals: Array, within: Array) -> None:
        """For each cell, sums over it and the cells between it and its end, in powers of the distance."""
        order = self.degree + 1
        self.loads = np.zeros((order, *totals.shape))
        self.moments = np.zeros((order, order, *within.shape))
        for half, inward in ((slice(self.pivot), 1), (slice(self.pivot + 1, None), -1)):
            loads, moments = self.loads[..., half][..., ::inward], self.moments[..., half][..., ::inward]
            step = np.abs(np.diff(self.cells[half][::inward]))
            links = None
            if self.links is not None:  # from each cell to the one before it in this order
                links = self.links[..., half][..., :-1][..., ::inward]
                links = links.swapaxes(0, 1) if inward == 1 else links
            steps = [step**r if r > 1 else step for r in range(2 * order - 1)]
            loads[0], moments[0, 0] = totals[..., half][..., ::inward], within[..., half][..., ::inward]
            for r in range(order):
                for a in range(r):
                    loads[r, ..., 1:] += times(comb(r, a), steps[r - a] * loads[a, ..., :-1])
                np.cumsum(loads[r], axis=-1, out=loads[r])
                for s in range(r + 1):
                    change = moments[r, s, ..., 1:]
                    for a, b in list(np.ndindex(r + 1, s + 1))[:-1]:
                        change += times(
                            comb(r, a) * comb(s, b), steps[r + s - a - b] * moments[a, b, ..., :-1]
                        )
                    if links is not None and s == 0:
                        change += (links.swapaxes(0, 1) + (r == 0) * links) * step**r
                    np.cumsum(moments[r, s], axis=-1, out=moments[r, s])
                    if s < r:
                        moments[s, r] = moments[r, s].swapaxes(0, 1)
                checkpoint((r + 1) / order)

    def columns(self, at: Array, derivative: bool = False, gaps: Array | None = None) -> Columns:
        """With `derivative`, each column is followed by its derivative in the knot, over −side × degree.

        `gaps` spares the look-up of the last cell at or before each knot.
        """
        powers = (self.degree, self.degree - 1) if derivative else self.powers
        right = at >= self.cells[self.pivot]
        side = 2 * right - 1
        cell = (right + (self.cells.searchsorted(at, "right") - 1 if gaps is None else gaps)).clip(
            0, len(self.cells) - 1
        )
        distance = np.abs(self.cells[cell] - at)
        loads, moments = self.loads.take(cell, axis=-1), self.moments.take(cell, axis=-1)
        halves = np.array([shifted(moments, distance, power) for power in powers]).swapaxes(0, 1)
        tails = np.array([shifted(halves, distance, s) for s in range(self.degree + 1)])
        products = np.array([shifted(loads, distance, power) for power in powers])
        explained, score = products[:, :, :-1], products[:, :, -1]
        if self.natural:
            length = np.where(right, self.high - at, at - self.low)
            shares = np.stack([length, np.full(at.shape, 1 / 3)][: len(powers)]) / (self.high - self.low)
            cubics = np.moveaxis(self.cubics[right.astype(int)], (2, 3), (0, 1))
            rest = explained[:, :, explained.shape[2] - self.added :] - shares[:, None, None] * cubics
            explained = np.concatenate([explained, rest], axis=2)
            score = score + np.einsum("agp...,p->ag...", rest, self.cubic_score)
        rim = None
        if self.links is not None:
            links = self.links.take(cell - right, axis=-1)
            links = np.where(right, links.swapaxes(0, 1), links)
            outside = self.cells.take(cell - side, mode="clip")
            rim = np.stack([links * distance**power for power in powers]), outside
        width = len(powers) * self.groups
        explained, score = explained.reshape(width, -1, *at.shape), score.reshape(width, *at.shape)
        return Columns(at, side, powers, tails, explained, self.signs, score, rim)
