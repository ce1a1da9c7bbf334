"""Questions whose answer is an x: where the curve reaches a height, and where its slope is zero.

The interval is the stretch round the solution in which the confidence band holds that value (Fieller, 1954).
Only the range of the data is searched, and an interval that is still open at its end is infinite there.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError

from ..arrays import Array
from ..fits import Fit, has_basis
from ..observations import Observations
from .slopes import STEP, slope_curve

EVEN, DENSE = 200, 60  # points of the grid: evenly spaced, and at quantiles of x
FINER = 33  # points in a cell with a crossing; interpolating between them is right to about 1e-8 of the range
BESIDE_KNOT = 4 * STEP  # of the range
LEVEL = 1e-7  # of the steepest slope; less is rounding
RIPPLE = 0.04  # of a curve's height: a smaller rise or fall is not told of
TURNS = {"max": 1, "min": -1}  # the sign of the slope before it


@dataclass(frozen=True)
class Solution:
    estimate: float
    lower: float
    upper: float
    height: float = math.nan  # of the curve, on the scale of y
    at_knot: bool = False  # the curve turns or jumps there, at a knot that was not estimated


@dataclass(frozen=True)
class Solutions:
    """For one curve, in order of x."""

    found: list[Solution]
    elsewhere: list[tuple[float, float]]  # further stretches in which the band holds the value
    x: Array  # a grid over the curve's data
    heights: Array  # and the curve there, on the scale of y


def extent(obs: Observations, group: int) -> tuple[float, float]:
    """The first and last t in the rows of one curve."""
    if obs.groups == 1:
        return obs.low, obs.high
    return obs.cached(("extent", group), lambda: tuple(obs.t[obs.group_codes == group][[0, -1]]))


def turning_points(y: Array) -> list[int]:
    """The peaks and troughs that the curve reaches, and then leaves, by more than a ripple."""
    found, top, bottom, direction = [], 0, 0, 0
    heights, least = y.tolist(), RIPPLE * np.ptp(y)
    for j, height in enumerate(heights):
        top, bottom = j if height > heights[top] else top, j if height < heights[bottom] else bottom
        if direction >= 0 and height < heights[top] - least:
            if direction:
                found += [top]
            direction, bottom = -1, j
        elif direction <= 0 and height > heights[bottom] + least:
            if direction:
                found += [bottom]
            direction, top = 1, j
    return found


def without_ripples(curve: Solutions, kind: str) -> Solutions:
    """The most extreme of a curve's peaks, and those others that are `turning_points`."""
    if len(curve.found) < 2:
        return curve
    x, heights = np.array([(each.estimate, TURNS[kind] * each.height) for each in curve.found]).T
    grid = TURNS[kind] * curve.heights
    tops = [j for j in turning_points(grid) if grid[j] >= grid[j + 1] and grid[j] > grid[j - 1]]
    kept = {int(heights.argmax()), *(int(np.abs(x - curve.x[j]).argmin()) for j in tops)}
    return replace(curve, found=[each for j, each in enumerate(curve.found) if j in kept])


def _grid(fit: Fit, group: int) -> Array:
    """Of t, over the rows of a separate curve's group, with a point on each side of every knot."""
    obs = fit.observations
    t = obs.t if obs.groups == 1 else obs.t[obs.group_codes == group]
    knots, gap = obs.axis.transform(fit.spec.knots or ()), BESIDE_KNOT * (obs.high - obs.low)
    dense = t[np.linspace(0, len(t) - 1, DENSE).astype(int)]
    grid = np.concatenate([np.linspace(t[0], t[-1], EVEN), dense])
    grid = grid[np.abs(grid[:, None] - knots).min(axis=1, initial=np.inf) > gap]
    return np.unique(np.concatenate([grid, knots - gap, knots + gap]).clip(t[0], t[-1]))


def _cells(sides: Array) -> Array:
    """The first and last index of each change of sign. Zeros between them belong to the change."""
    signed = np.flatnonzero(sides)
    changes = np.flatnonzero(np.diff(sides[signed]))
    return np.column_stack([signed[changes], signed[changes + 1]])


def _zeros(grid: Array, values: Array, band: Callable[[Array], Array]) -> tuple[Array, Array, Array | None]:
    """Where the estimate is zero, its sign before each, and the stretches in which the band holds zero.

    `band` gives the estimate and both ends at any t, and `values` are those on the grid.
    """
    banded = bool(np.isfinite(values).all())

    def sides(row: int, each: Array) -> Array:
        return np.sign(each) if row == 0 else np.where(each > 0 if row == 1 else each >= 0, 1, -1)

    cells = [(row, *cell) for row in range(3 if banded else 1) for cell in _cells(sides(row, values[row]))]
    roots: list[list[float]] = [[], [], []]
    if cells:
        t = np.array([np.linspace(grid[first], grid[last], FINER) for _, first, last in cells])
        finer = band(t.ravel()).reshape(3, *t.shape)
        for j, (row, first, last) in enumerate(cells):
            each = np.concatenate([values[row, [first]], finer[row, j, 1:-1], values[row, [last]]])
            at = int(np.argmax(sides(row, each) != sides(row, each[:1])))
            share = each[at - 1] / (each[at - 1] - each[at])
            roots[row].append(t[j, at - 1] + share * (t[j, at] - t[j, at - 1]))
    before = np.array([np.sign(values[0, first]) for row, first, _ in cells if row == 0])
    if not banded:
        return np.array(roots[0]), before, None
    holds = (values[1] <= 0) & (values[2] >= 0)
    edges = [*([-np.inf] if holds[0] else []), *sorted(roots[1] + roots[2]), *([np.inf] if holds[-1] else [])]
    return np.array(roots[0]), before, np.reshape(edges, (-1, 2))


def _solutions(
    fit: Fit, group: int, grid: Array, roots: Array, stretches: Array | None, sharp: Array
) -> Solutions:
    """`sharp` says at which knots a solution is the knot's own doing."""
    obs, knots = fit.observations, np.array(fit.spec.knots or ())
    gap, found, used = BESIDE_KNOT * (obs.high - obs.low), [], set()

    def on_knot(t: float) -> Array:
        return np.flatnonzero(sharp & (np.abs(obs.axis.transform(knots) - t) <= gap))

    def as_x(t: float) -> float:
        if math.isinf(t):
            return t
        return float(knots[on[0]] if len(on := on_knot(t)) else obs.axis.inverse_transform(t))

    for root in roots:
        ends = [math.nan, math.nan]
        if stretches is not None and len(stretches):
            used.add(j := int(np.maximum(stretches[:, 0] - root, root - stretches[:, 1]).argmin()))
            ends = [min(stretches[j, 0], root), max(stretches[j, 1], root)]
        at_knot = any(index not in fit.spec.estimated for index in on_knot(root))
        estimate, lower, upper = map(as_x, (root, *ends))
        if at_knot and lower == upper:  # the model says so, and not the data
            lower = upper = math.nan
        found.append(Solution(estimate, lower, upper, at_knot=at_knot))
    x = obs.axis.inverse_transform(grid)
    heights = fit.response(fit.linear_mean(obs.along(np.append(x, [each.estimate for each in found]), group)))
    found = [
        replace(each, height=float(height)) for each, height in zip(found, heights[len(x) :], strict=True)
    ]
    others = [] if stretches is None else [ends for j, ends in enumerate(stretches) if j not in used]
    return Solutions(found, [(as_x(low), as_x(high)) for low, high in others], x, heights[: len(x)])


def is_level(heights: Array) -> bool:
    return bool(np.ptp(heights) <= 1e-12 * np.abs(heights).max())


def _jumps(fit: Fit) -> Array:
    count = len(fit.spec.knots or ())
    return fit.design.jumps_at[:count] if has_basis(fit) else np.zeros(count, bool)


def linked(fit: Fit, y: float) -> float:
    """The linear predictor at which the curve is y."""
    if fit.family.has_event and not 0 < y < 1:
        raise KnotlabError(
            f"The curve is a probability, never {formats.number(y)}. Give a y between 0 and 1."
        )
    if fit.spec.log_y or fit.family.link:
        if y <= 0:
            raise KnotlabError(f"This curve is always positive, never {formats.number(y)}. Give a y above 0.")
        return math.log(y / (1 - y) if fit.family.has_event else y)
    return y


def inverse(fit: Fit, y: float, group: int = 0, level: float = 0.95) -> Solutions:
    """Every x at which the curve passes y, with the other terms at their means."""
    obs, target = fit.observations, linked(fit, y)

    def band(t: Array) -> Array:
        found = fit.linear_interval(replace(obs.along(obs.axis.inverse_transform(t), group), t=t), level)
        return np.array([found.estimate, found.lower, found.upper])

    grid, values = fit.remembered(("band", group, level), lambda: (t := _grid(fit, group), band(t)))
    if is_level(values[0]):
        return _solutions(fit, group, grid, np.empty(0), None, _jumps(fit))
    roots, _, stretches = _zeros(grid, values - target, lambda t: band(t) - target)
    reached = np.abs(values[0, [0, -1]] - target) <= 1e-12 * np.ptp(values[0])  # at an end of the data
    ends = [t for t in grid[[0, -1]][reached] if not np.isclose(roots, t, 0, STEP * np.ptp(grid)).any()]
    return _solutions(fit, group, grid, np.sort(np.append(roots, ends)), stretches, _jumps(fit))


def peak(fit: Fit, kind: str = "max", group: int = 0, level: float = 0.95) -> Solutions:
    """Every local maximum or minimum inside the data."""
    if not isinstance(kind, str) or kind not in TURNS:
        raise KnotlabError(f"kind is {kind!r}. Choose max or min.")
    if _jumps(fit).any():
        raise KnotlabError("A curve that jumps has no turning point to estimate. Use one whose pieces meet.")
    obs = fit.observations

    def band(t: Array) -> Array:
        found = slope_curve(fit, obs.axis.inverse_transform(t), group, level)
        return np.array([found.fit, found.lower, found.upper])

    def solved() -> Solutions:
        values = band(grid := _grid(fit, group))
        may_turn = obs.tss > 0 and fit.spec.monotone is None
        values[np.abs(values) <= (LEVEL * np.abs(values[0]).max() if may_turn else np.inf)] = 0
        roots, before, stretches = _zeros(grid, values, band)
        knots = fit.spec.knots or ()
        sharp = np.full(len(knots), bool(knots) and has_basis(fit) and 1 in fit.design.basis.powers)
        return replace(
            _solutions(fit, group, grid, roots[before == TURNS[kind]], stretches, sharp), elsewhere=[]
        )

    return fit.remembered(("peak", kind, group, level), solved)
