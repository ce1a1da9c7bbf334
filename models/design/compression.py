"""Stand-in rows: a refit whose cost does not depend on the number of rows.

Between two knots every basis function is a polynomial of degree d, so it equals its interpolant through
d + 1 points: B(t) = L(t) B(points). For a run of sorted rows, the R factor of [L(t), covariates, y] times
B(points) therefore gives a few rows with the same cross-products as the real ones, for any knots outside
the run. The runs form a tree, and any stretch of rows is a few nodes plus the real rows at its ends.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ..arrays import Array, crossed
from ..observations import Observations, Points

FAN_OUT = 4
FEWEST_LEAVES = 16  # below this, the real rows are as quick as stand-ins
BATCH_CELLS = 200_000  # leaves are factored in batches that stay in the processor's cache

# From a function that gives L at each of the rows' values of t, and those rows, to their weighted columns
WeightedRows = Callable[[Callable[[Array], Array], slice], Array]


def leaf_size(width: int) -> int:
    return max(64, 4 * width)


def chebyshev_points(degree: int) -> Array:
    """The degree + 1 points of (−1, 1) through which interpolation is best conditioned."""
    return np.cos(np.pi * (np.arange(degree + 1) + 0.5) / (degree + 1))


def _r_factors(stack: Array) -> Array:
    return np.asarray(np.linalg.qr(stack, mode="r"))


def is_worth_a_tree(rows: int, width: int, breaks: Array) -> bool:
    return rows >= leaf_size(width) * max(FEWEST_LEAVES, 2 * len(breaks))


class Tree:
    """Of rows that are `copies` blocks of L(t), and then `others` columns that no knot changes."""

    def __init__(self, t: Array, degree: int, copies: int, others: int, weighted_rows: WeightedRows) -> None:
        self.t, self.order, self.copies = t, degree + 1, copies
        self.local = self.order * copies
        self.width = self.local + others
        self.leaf = leaf_size(self.width)
        self._unit = chebyshev_points(degree)
        self._to_lagrange = np.linalg.inv(np.polynomial.chebyshev.chebvander(self._unit, degree))

        leaves = len(self.t) // self.leaf
        runs = self.t[: leaves * self.leaf].reshape(leaves, self.leaf)
        low, high = runs[:, 0], runs[:, -1]
        step = max(1, BATCH_CELLS // (self.leaf * self.width))
        batches = [slice(i, min(i + step, leaves)) for i in range(0, leaves, step)]
        factors = [
            np.concatenate([self._leaves(weighted_rows, runs[batch], batch.start) for batch in batches])
        ]
        points = [self._points(low, high)]
        while (parents := len(low) // FAN_OUT) > 0:
            used = parents * FAN_OUT
            low, high = low[:used:FAN_OUT], high[FAN_OUT - 1 : used : FAN_OUT]
            spans = np.repeat(low, FAN_OUT), np.repeat(high, FAN_OUT)
            rows = self._rebased(factors[-1][:used], self._lagrange(points[-1][:used], *spans))
            factors.append(_r_factors(rows.reshape(parents, -1, self.width)))
            points.append(self._points(low, high))
        self.starts = np.cumsum([0, *map(len, factors)]).tolist()
        self.factors, self.points = np.concatenate(factors), np.concatenate(points)

    def _points(self, low: Array, high: Array) -> Array:
        low, high = low[:, None], high[:, None]
        return np.clip((low + high) / 2 + (high - low) / 2 * self._unit, low, high)

    def _lagrange(self, t: Array, low: Array, high: Array) -> Array:
        """Each node's Lagrange polynomials at its row of `t`."""
        half = np.where(high > low, (high - low) / 2, 1.0)
        unit = (t - ((low + high) / 2)[:, None]) / half[:, None]
        return np.polynomial.chebyshev.chebvander(unit, self.order - 1) @ self._to_lagrange

    def _leaves(self, weighted_rows: WeightedRows, runs: Array, first: int) -> Array:
        def lagrange(t: Array) -> Array:
            return self._lagrange(t.reshape(runs.shape), runs[:, 0], runs[:, -1]).reshape(-1, self.order)

        block = weighted_rows(lagrange, slice(first * self.leaf, (first + len(runs)) * self.leaf))
        return _r_factors(block.reshape(len(runs), self.leaf, self.width))

    def _rebased(self, factors: Array, values: Array) -> Array:
        """Nodes' rows in terms of other functions, given by their `values` at the nodes' points."""
        nodes = len(factors)
        local = factors[:, :, : self.local].reshape(nodes, self.width * self.copies, self.order) @ values
        local = local.reshape(nodes, self.width, self.copies * values.shape[2])
        return np.concatenate([local, factors[:, :, self.local :]], axis=2)

    def cover(self, breaks: Array, after: int = 0) -> tuple[list[int], Array]:
        """The nodes that no break cuts, and the real rows that remain, with those `after` each break."""
        # Rows on a break form a stretch of their own, so a basis may count them to either side.
        below, through = self.t.searchsorted(breaks, "left"), self.t.searchsorted(breaks, "right")
        beyond = np.minimum(through + after, len(self.t))
        cuts = sorted({0, *below.tolist(), *through.tolist(), *beyond.tolist(), len(self.t)})
        nodes: list[int] = []
        rows = []
        for start, stop in pairwise(cuts):
            first, last = -(-start // self.leaf), stop // self.leaf
            if first >= last:
                rows.append(np.arange(start, stop))
                continue
            rows += [np.arange(start, first * self.leaf), np.arange(last * self.leaf, stop)]
            for base in self.starts:
                up_first, up_last = -(-first // FAN_OUT), last // FAN_OUT
                if up_first >= up_last:
                    nodes += range(base + first, base + last)
                    break
                nodes += range(base + first, base + up_first * FAN_OUT)
                nodes += range(base + up_last * FAN_OUT, base + last)
                first, last = up_first, up_last
        return nodes, np.concatenate(rows)


class RowTree(Tree):
    """Of the observations, with a block of L(t) for each separate curve."""

    def __init__(self, obs: Observations, degree: int) -> None:
        def weighted_rows(lagrange: Callable[[Array], Array], rows: slice) -> Array:
            return obs.weighted_rows(crossed(lagrange(obs.t[rows]), obs.points(rows).by), rows)

        super().__init__(obs.t, degree, obs.groups, obs.z.shape[1] + 1, weighted_rows)

    def rows(self, observations: Observations, curve: Callable[[Points], Array], breaks: Array) -> Array:
        """Rows with the cross-products of the weighted [curve, covariates, y].

        In each group, the columns of `curve` must be polynomials in t between the breaks.
        """
        nodes, real = self.cover(breaks)
        factors, t, by = self.factors[nodes], self.points[nodes], None
        if observations.by is not None:  # each node's points, once in each group
            codes = np.eye(self.copies)
            codes[:, 0] = 1
            t = np.repeat(t, self.copies, axis=0)
            by = np.vstack(
                [observations.by[real], np.tile(np.repeat(codes, self.order, axis=0), (len(nodes), 1))]
            )
        t = np.append(self.t[real], t)
        values = curve(Points(t, np.empty((len(t), 0)), by))
        at_points = values[len(real) :].reshape(len(nodes), self.copies, self.order, values.shape[1])
        at_points[:, 1:] -= at_points[:, :1]  # a group's block is its difference from the baseline
        local = factors[:, :, : self.local] @ at_points.reshape(len(nodes), self.local, values.shape[1])
        stand_ins = np.concatenate([local, factors[:, :, self.local :]], axis=2)
        own = observations.weighted_rows(values[: len(real)], real)
        return np.concatenate([own, stand_ins.reshape(-1, own.shape[1])])


class PairTree(Tree):
    """Of the rows `later`, each beside the row before it, for errors that carry over. It has one curve."""

    def __init__(self, obs: Observations, degree: int, later: Array) -> None:
        def weighted_rows(lagrange: Callable[[Array], Array], rows: slice) -> Array:
            now, before = (
                obs.weighted_rows(lagrange(obs.t[at]), at) for at in (later[rows], later[rows] - 1)
            )
            local, others = slice(degree + 1), slice(degree + 1, None)
            return np.hstack([now[:, local], before[:, local], now[:, others], before[:, others]])

        self.later = later
        super().__init__(obs.t[later], degree, 2, 2 * (obs.z.shape[1] + 1), weighted_rows)

    def rows(self, obs: Observations, curve: Callable[[Points], Array], breaks: Array) -> Array:
        """Rows with the cross-products of the weighted [curve, covariates, y] of each pair of rows."""
        nodes, real = self.cover(breaks, after=1)  # the first pair after a break may span it
        t, at = self.points[nodes].ravel(), self.later[real]
        values = curve(Points(t, np.empty((len(t), 0))))
        values = values.reshape(len(nodes), self.order, values.shape[1])
        local = np.split(self.factors[nodes, :, : self.local], 2, axis=2)
        others = np.split(self.factors[nodes, :, self.local :], 2, axis=2)
        stand_ins = np.concatenate([local[0] @ values, others[0], local[1] @ values, others[1]], axis=2)
        own = np.hstack([obs.weighted_rows(curve(obs.points(rows)), rows) for rows in (at, at - 1)])
        return np.concatenate([own, stand_ins.reshape(-1, own.shape[1])])
