"""What adding, moving or removing a knot would do to a segmentation, for every place at once."""

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from .criterion import Knot, Segmentation

LEAST_SHARE = 1e-10  # a column with less of its squared length to itself adds nothing


def _tail_sums(values: Array) -> Array:
    """Over the cells after each gap."""
    return np.cumsum(values[:0:-1], axis=0)[::-1]


class Moves:
    """A knot in the gap after cell i adds a step and a ramp, t − t[i], on the cells after the gap.

    Their cross-products with each other and with the fit are sums over those cells. Gains are on the scale of
    the criterion, to first order.
    """

    def __init__(self, fit: Segmentation) -> None:
        self.fit, self.problem, phi = fit, fit.problem, fit.phi
        t, sqrt_w = self.problem.t, self.problem.series.sqrt_weights
        q = fit.white[:, :-1] @ fit.r_inverse
        loads = np.column_stack([q, fit.white[:, -1] - q @ fit.r[:-1, -1]])
        if phi:
            loads[:-1] -= phi * loads[1:]
        loads *= sqrt_w[:, None]
        self.left = t[:-1]
        self.step = _tail_sums(loads)
        self.scale = fit.rss / self.problem.series.n

        def product(f: Array, g: Array) -> Array:
            inner = np.append(0, (f[1:] - phi * f[:-1]) * (g[1:] - phi * g[:-1]))
            return _tail_sums(inner) - inner[1:] + (f * g)[1:]

        self.raw = [product(sqrt_w, sqrt_w)]
        self.products = [self.step]
        if self.problem.sloped:
            mixed, ramps = product(sqrt_w, sqrt_w * t), product(sqrt_w * t, sqrt_w * t)
            self.raw += [
                mixed - self.left * self.raw[0],
                ramps - self.left * (2 * mixed - self.left * self.raw[0]),
            ]
            self.products.append(_tail_sums(loads * t[:, None]) - self.left[:, None] * self.step)
        explained = [each[:, :-1] for each in self.products]
        self.own = [raw - own for raw, own in zip(self.raw, self._inner(explained), strict=True)]
        self.scores = [each[:, -1] for each in self.products]

    @staticmethod
    def _inner(columns: list[Array]) -> list[Array]:
        """Step with step and, where there is a ramp, step with ramp and ramp with ramp."""
        return [np.einsum("ij,ij->i", a, b) for j, a in enumerate(columns) for b in columns[j:]]

    @np.errstate(divide="ignore", invalid="ignore")
    def _options(self, own: list[Array], scores: list[Array]) -> tuple[Array, Array]:
        """(kinds, gaps): the fall in the RSS of the best knot in each gap, and its place."""
        gap, falls, places = np.diff(self.problem.t), [], []
        step = np.where(own[0] > LEAST_SHARE * self.raw[0], scores[0] ** 2 / own[0], 0)
        if not self.problem.sloped:
            return step[None], (self.left + gap / 2)[None]
        determinant = own[0] * own[2] - own[1] ** 2
        level, slope = scores[0] * own[2] - scores[1] * own[1], scores[1] * own[0] - scores[0] * own[1]
        both = (level * scores[0] + slope * scores[1]) / determinant
        both = np.where((own[0] > 0) & (determinant > LEAST_SHARE * own[0] * self.raw[2]), both, 0)
        for jumps in self.problem.kinds:
            # Two free lines that cross inside the gap are its best hinge (Hudson, 1966).
            inside = (-level / slope > 0) & (-level / slope < gap) & (both > 0)
            hinge = np.where(own[2] > LEAST_SHARE * self.raw[2], scores[1] ** 2 / own[2], 0)
            falls.append(both if jumps else np.where(inside, both, hinge))
            places.append(self.left + (gap / 2 if jumps else np.where(inside, -level / slope, 0)))
        return np.array(falls), np.array(places)

    def _best_in_segments(
        self, falls: Array, places: Array, edges: Array, scale: float
    ) -> list[tuple[float, Knot]]:
        """For each segment between `edges`: the gain of its best new knot after its price, and that knot."""
        problem, cuts = self.problem, np.arange(1, len(self.problem.t))
        segment = edges.searchsorted(cuts, "right")
        first, end = edges[segment - 1], edges[segment]
        lengths = problem.length_price(first, cuts) + problem.length_price(cuts, end)
        gains = (
            falls / scale - lengths - np.array([problem.prices[jumps] for jumps in problem.kinds])[:, None]
        )
        kinds, best = gains.argmax(axis=0), gains.max(axis=0)
        found = []
        for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            gap = (
                start + int(best[start : stop - 1].argmax())
                if stop - 1 > start
                else min(start, len(best) - 1)
            )
            gain = float(best[gap]) if stop - 1 > start else -np.inf
            found.append((gain, Knot(float(places[kinds[gap], gap]), problem.kinds[kinds[gap]])))
        return found

    def additions(self, scale: float) -> list[tuple[float, Knot]]:
        """The best new knot of each segment with its gain, best first, if the noise has this variance."""
        options = self._options(self.own, self.scores)
        return sorted(self._best_in_segments(*options, self.fit.edges, scale), reverse=True)

    @cached_property
    def _directions(self) -> Array:
        return own_directions(self.fit)

    def relocations(self, parity: int) -> list[tuple[float, int, Knot]]:
        """For every other knot, the best one between its neighbours: (gain, index, new knot)."""
        fit, problem = self.fit, self.problem
        moving = np.arange(parity, len(fit.knots), 2)
        cuts = problem.t.searchsorted(fit.places[moving], "right")
        edges = problem.edges(np.delete(fit.places, moving))
        homes = edges.searchsorted(cuts) - 1
        owners = np.zeros(len(edges) - 1, int)
        owners[homes] = moving
        directions = self._directions[owners[edges.searchsorted(np.arange(1, len(problem.t)), "right") - 1]]
        freed = [np.einsum("ij,ikj->ik", each[:, :-1], directions) for each in self.products]
        signal = directions @ fit.r[:-1, -1]
        own = [a + b for a, b in zip(self.own, self._inner(freed), strict=True)]
        scores = [score + (part * signal).sum(axis=1) for score, part in zip(self.scores, freed, strict=True)]
        best = self._best_in_segments(*self._options(own, scores), edges, self.scale)
        lengths = problem.length_price(edges[homes], cuts) + problem.length_price(cuts, edges[homes + 1])
        now = np.square(self._directions[moving] @ fit.r[:-1, -1]).sum(axis=1) / self.scale - lengths
        return sorted(
            (
                (best[home][0] - gain + problem.prices[fit.knots[j].jumps], int(j), best[home][1])
                for j, home, gain in zip(moving, homes, now, strict=True)
            ),
            reverse=True,
        )

    def pulse(self) -> tuple[float, int, int]:
        """The run of cells whose residuals stand out most: the fall in the RSS, and the gaps at its ends."""
        sums, mass, phi = self.scores[0], _tail_sums(self.problem.series.sqrt_weights**2), self.fit.phi
        ends = 2 * phi * mass[0] / len(mass)
        best, width = (0.0, 0, 0), 1 if self.problem.series.stride > 1 else 3
        while width < len(sums) // 2:
            falls = (sums[:-width] - sums[width:]) ** 2 / (
                (1 - phi) ** 2 * (mass[:-width] - mass[width:]) + ends
            )
            start = int(falls.argmax())
            best, width = max(best, (float(falls[start]), start, start + width)), width + 1 + width // 3
        return best

    def steepest_gap(self) -> int:
        """Where a step would do most, whatever the kinds of knot."""
        return int((self.scores[0] ** 2 / np.maximum(self.own[0], LEAST_SHARE * self.raw[0])).argmax())


def own_directions(fit: Segmentation) -> Array:
    """(knots, 2, columns): orthonormal directions of the fit that only that knot gives it; zero for none."""
    first, second = np.vstack([fit.r_inverse, np.zeros(len(fit.r_inverse))])[fit.columns_of_knots.T]

    def unit(rows: Array) -> Array:
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)

    first = unit(first)
    return np.stack([first, unit(second - first * (first * second).sum(axis=1, keepdims=True))], axis=1)


def removal_costs(fit: Segmentation) -> Array:
    """For each knot, the rise in the criterion if it went and the others stayed."""
    rises = np.square(own_directions(fit) @ fit.r[:-1, -1]).sum(axis=1)
    prices = np.array(fit.problem.prices)[fit.jumps.astype(int)]
    return fit.problem.series.n * np.log1p(rises / fit.rss) - prices
