"""One segmentation of a series under AR(1) noise, and the criterion by which segmentations compete.

    criterion = n log RSS − log(1 − φ²) + the price of φ + the price of each knot + that of short segments

The prices are on the scale of −2 log likelihood. They were set by simulation (benchmarks/changes.py), so that
a series with no change gets a knot in a few percent of runs.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from knotlab.lazy import cached_property

from ..arrays import Array
from ..solvers.least_squares import r_factor
from .series import Series

CORRELATIONS = np.array([0, 0.15, 0.3, 0.42, 0.53, 0.63, 0.72, 0.8, 0.87, 0.93, 0.97, 0.995])
PHI_PRICE = 1.0
# Of a knot: so much, plus so much × log(the number of values)
BEND_PRICE, STEP_PRICE, JUMP_PRICE = (3.0, 1.5), (4.0, 1.8), (6.5, 2.1)
SHORT, SHORT_PRICE = 10, 2.5  # a segment of fewer values costs this × log(SHORT / its length)
FEWEST_VALUES = 3
SMALL_SAMPLE = 0.7  # the knots' prices are multiplied by (n / residual df) to this power


class Knot(NamedTuple):
    at: float  # on the problem's scale of t
    jumps: bool


@dataclass(frozen=True)
class Problem:
    """What may be fitted to a series. t runs from −1 to 0, so that columns near the right end stay short."""

    series: Series
    t: Array
    base: Array  # the columns that every segmentation has
    sloped: bool  # whether a knot changes the slope
    kinds: tuple[bool, ...]  # the values that `Knot.jumps` may take
    correlations: Array
    held: Array  # knots that are part of `base`
    min_points: int | None
    most_knots: int
    floor: float = 0.0  # added to every RSS

    @cached_property
    def prices(self) -> tuple[float, float]:
        """Of a knot that bends, and of one that jumps."""
        log_n = math.log(self.series.position[-1])
        jump = JUMP_PRICE if self.sloped else STEP_PRICE
        return BEND_PRICE[0] + BEND_PRICE[1] * log_n, jump[0] + jump[1] * log_n

    def length_price(self, first: Array, end: Array) -> Array:
        """Of segments that run from cell `first` up to cell `end`. Infinite for one that is too short."""
        series = self.series
        length = series.position[end] - series.position[first]
        values = end - first if series.replicated else length
        allowed = (length >= FEWEST_VALUES) & (end - first > self.sloped) & (values >= (self.min_points or 1))
        return np.where(allowed, SHORT_PRICE * np.log(SHORT / np.clip(length, 1, SHORT)), np.inf)

    def edges(self, places: Array) -> Array:
        """The first cell of each segment, and then the number of cells."""
        cuts = self.t.searchsorted(np.sort(np.append(places, self.held)), "right")
        return np.concatenate([[0], cuts, [len(self.t)]])


def whiten(rows: Array, phi: float) -> Array:
    """AR(1) innovations (Prais and Winsten)."""
    if not phi:
        return rows
    white = rows.copy()
    white[1:] -= phi * rows[:-1]
    white[0] *= math.sqrt(1 - phi**2)
    return white


class Segmentation:
    """The least-squares fit of these knots at this φ. Its columns are the base, the hinges and the steps."""

    def __init__(self, problem: Problem, knots: list[Knot], phi: float) -> None:
        self.problem, self.knots, self.phi = problem, sorted(knots), phi
        self.places = np.array([knot.at for knot in self.knots])
        self.jumps = np.array([knot.jumps for knot in self.knots], dtype=bool)
        self.edges = problem.edges(self.places)
        self.price = self._price()
        self.criterion = math.inf
        if not math.isfinite(self.price):
            return
        series, past = problem.series, problem.t[:, None] - self.places
        hinges = [np.maximum(past, 0)] if problem.sloped else []
        columns = [problem.base, *hinges, past[:, self.jumps] > 0, series.y[:, None]]
        self.weighted = np.concatenate(columns, axis=1) * series.sqrt_weights[:, None]
        self.white = whiten(self.weighted, phi)
        self.r = r_factor(self.white)
        if (np.abs(self.r.diagonal()[:-1]) > 1e-9 * np.abs(self.r[:, :-1]).max(axis=0)).all():
            self.rss = self.r[-1, -1] ** 2 + series.pure_error + problem.floor
            self.criterion = float(self._misfit(self.rss, phi)) + self.price

    def _price(self) -> float:
        problem, count = self.problem, len(self.knots)
        parameters = problem.base.shape[1] + count * (1 + problem.sloped) + int(self.jumps.sum())
        df_resid = problem.series.n - parameters
        if count and (df_resid < 1 or count > problem.most_knots):
            return math.inf
        lengths = problem.length_price(self.edges[:-1], self.edges[1:])
        given = np.isin(self.edges, problem.edges(np.empty(0)))
        own = sum(problem.prices[knot.jumps] for knot in self.knots)
        if count > len(set(self.edges[~given])):  # two knots in one gap
            return math.inf
        small_sample = (problem.series.n / max(df_resid, 1)) ** SMALL_SAMPLE
        return own * small_sample + float(lengths[~(given[:-1] & given[1:])].sum())

    def _misfit(self, rss: Array | float, phi: Array | float) -> Array:
        return (
            self.problem.series.n * np.log(rss) - np.log1p(-np.square(phi)) + PHI_PRICE * (np.array(phi) > 0)
        )

    @property
    def score(self) -> float:
        """By which local minima compete: the criterion at its best φ, and for k knots 2 log k! less.

        Each knot must earn its price alone, but k of them can be placed in k! orders that are all one model.
        Bends get that allowance only up to three, since enough of them can trace a random walk.
        """
        count = min(len(self.knots), 3) if self.problem.sloped else len(self.knots)
        return self.best_phi[1] - 2 * math.lgamma(count + 1)

    @property
    def aic(self) -> float:
        """With each knot's place as one more parameter, and no price for having searched."""
        return self.best_phi[1] - self.price + 2 * (len(self.r) + len(self.knots))

    def with_knots(self, knots: list[Knot]) -> "Segmentation":
        return Segmentation(self.problem, knots, self.phi)

    @cached_property
    def r_inverse(self) -> Array:
        return lapack.dtrtri(self.r[:-1, :-1])[0]

    @cached_property
    def coef(self) -> Array:
        return self.r_inverse @ self.r[:-1, -1]

    @cached_property
    def columns_of_knots(self) -> Array:
        """(knots, 2): the column of each one's hinge and of its step, or −1 where it has none."""
        first, count, sloped = self.problem.base.shape[1], len(self.knots), self.problem.sloped
        hinges = first + np.arange(count) if sloped else np.full(count, -1)
        steps = np.where(self.jumps, first + count * sloped + np.cumsum(self.jumps) - 1, -1)
        return np.column_stack([hinges, steps])

    @property
    def changes(self) -> Array:
        """(knots, 2): each one's change of slope and of level."""
        return np.append(self.coef, 0)[self.columns_of_knots]

    @cached_property
    def best_phi(self) -> tuple[float, float]:
        """The φ that suits these knots best, and the criterion there."""
        grid = self.problem.correlations
        if len(grid) == 1 or not math.isfinite(self.criterion):
            return self.phi, self.criterion
        x, y = self.weighted[:, :-1], self.weighted[:, -1]
        rows = np.column_stack([x @ self.r_inverse, y - x @ self.coef])  # well conditioned
        whole, lagged, phi = rows.T @ rows, rows[1:].T @ rows[:-1], grid[:, None, None]
        inner = whole - np.outer(rows[0], rows[0]) - np.outer(rows[-1], rows[-1])
        gram = whole - phi * (lagged + lagged.T) + phi**2 * inner
        explained = (gram[:, -1:, :-1] @ np.linalg.solve(gram[:, :-1, :-1], gram[:, :-1, -1:]))[:, 0, 0]
        misfits = self._misfit(np.maximum(gram[:, -1, -1] - explained, 0) + self.problem.floor, grid)
        return float(grid[misfits.argmin()]), float(misfits.min()) + self.price
