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
BATCH_CELLS = 200_000  # leaves are factored in batches that stay in the processor's cache


def leaf_size(width: int) -> int:
    return max(64, 4 * width)


def chebyshev_points(degree: int) -> Array:
    """The degree + 1 points of (−1, 1) through which interpolation is best conditioned."""
    return np.cos(np.pi * (np.arange(degree + 1) + 0.5) / (degree + 1))


def _r_factors(stack: Array) -> Array:
    return np.asarray(np.linalg.qr(stack, mode="r"))


class Tree:
    def __init__(self, observations: Observations, degree: int) -> None:
        self.order = degree + 1
        self.groups = observations.groups
        self.local = self.order * self.groups
        self.width = self.local + observations.z.shape[1] + 1
        self.leaf = leaf_size(self.width)
        self.t = observations.t
        self._unit = chebyshev_points(degree)
        self._to_lagrange = np.linalg.inv(np.polynomial.chebyshev.chebvander(self._unit, degree))

        leaves = len(self.t) // self.leaf
        runs = self.t[: leaves * self.leaf].reshape(leaves, self.leaf)
        low, high = runs[:, 0], runs[:, -1]
        step = max(1, BATCH_CELLS // (self.leaf * self.width))
        batches = [slice(i, min(i + step, leaves)) for i in range(0, leaves, step)]
        factors = [
            np.concatenate([self._leaves(observations, runs[batch], batch.start) for batch in batches])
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

    def _leaves(self, observations: Observations, runs: Array, first: int) -> Array:
        rows = slice(first * self.leaf, (first + len(runs)) * self.leaf)
        local = self._lagrange(runs, runs[:, 0], runs[:, -1]).reshape(-1, self.order)
        block = observations.weighted_rows(crossed(local, observations.points(rows).by), rows)
        return _r_factors(block.reshape(len(runs), self.leaf, self.width))

    def _rebased(self, factors: Array, values: Array) -> Array:
        """Nodes' rows in terms of other functions, given by their `values` at the nodes' points."""
        nodes = len(factors)
        local = factors[:, :, : self.local].reshape(nodes, self.width * self.groups, self.order) @ values
        local = local.reshape(nodes, self.width, self.groups * values.shape[2])
        return np.concatenate([local, factors[:, :, self.local :]], axis=2)

    def cover(self, breaks: Array) -> tuple[list[int], Array]:
        """The nodes that no break cuts, and the real rows that remain."""
        # Rows on a break form a stretch of their own, so a basis may count them to either side.
        below, through = self.t.searchsorted(breaks, "left"), self.t.searchsorted(breaks, "right")
        cuts = sorted({0, *below.tolist(), *through.tolist(), len(self.t)})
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

    def rows(self, observations: Observations, curve: Callable[[Points], Array], breaks: Array) -> Array:
        """Rows with the cross-products of the weighted [curve, covariates, y].

        In each group, the columns of `curve` must be polynomials in t between the breaks.
        """
        nodes, real = self.cover(breaks)
        factors, t, by = self.factors[nodes], self.points[nodes], None
        if observations.by is not None:  # each node's points, once in each group
            codes = np.eye(self.groups)
            codes[:, 0] = 1
            t = np.repeat(t, self.groups, axis=0)
            by = np.vstack(
                [observations.by[real], np.tile(np.repeat(codes, self.order, axis=0), (len(nodes), 1))]
            )
        t = np.append(self.t[real], t)
        values = curve(Points(t, np.empty((len(t), 0)), by))
        at_points = values[len(real) :].reshape(len(nodes), self.groups, self.order, values.shape[1])
        at_points[:, 1:] -= at_points[:, :1]  # a group's block is its difference from the baseline
        local = factors[:, :, : self.local] @ at_points.reshape(len(nodes), self.local, values.shape[1])
        stand_ins = np.concatenate([local, factors[:, :, self.local :]], axis=2)
        own = observations.weighted_rows(values[: len(real)], real)
        return np.concatenate([own, stand_ins.reshape(-1, own.shape[1])])
