"""Placing knots by count, and checking knots that were given."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS

from ..arrays import Array
from ..observations import Observations
from ..shapes import SHAPES
from ..spec import Spec

MOST_CASES = 1_000_000  # whose quantiles are taken, where rows stand for several


def check_count(count: int) -> None:
    LIMITS.check("knots", count, f"The model has {count:,} knots", "Use fewer.")


def _quantiles(ordered: Array, shares: Array) -> Array:
    """R's default quantiles, of values that are already sorted."""
    beyond, below = np.modf(shares * (len(ordered) - 1))
    low = ordered[below.astype(int)]
    return low + beyond * (ordered[below.astype(int) + 1] - low)


def placed(
    observations: Observations,
    count: int,
    placement: str | None = None,
    within: tuple[float, float] | None = None,
) -> tuple[float, ...]:
    """`count` knots at quantiles of x, at Harrell's or evenly spaced, for the rows `within` a range.

    Where ties would put quantiles on an end or leave a segment empty, each different x counts once.
    """
    check_count(count)
    shares = np.arange(1, count + 1) / (count + 1)
    if placement == "harrell":  # Regression Modeling Strategies, section 2.4.6
        outer = 0.1 if count <= 3 else 0.05 if count <= 6 else 0.025
        shares = np.linspace(outer, 1 - outer, count)
    x = observations.axis.drawn(observations.x)
    if observations.counts is not None:
        x = x[observations.case_rows(MOST_CASES)]
    if within and not len(x := x[x.searchsorted(within[0]) : x.searchsorted(within[1], "right")]):
        raise KnotlabError(f"No value of {observations.axis.name} lies between the outer knots. Move them.")
    if within and x[0] == x[-1]:
        x, placement = np.array(within), "even"
    if placement == "even":
        low, high = (
            observations.axis.transform(x[[0, -1]]) if within else (observations.low, observations.high)
        )
        return tuple(observations.axis.inverse_transform(low + shares * (high - low)).tolist())
    knots = _quantiles(x, shares)
    crowded = count and (knots[0] <= x[0] or not np.diff([*x.searchsorted(knots, "right"), len(x)]).all())
    if not np.diff(knots).all() if placement == "harrell" else crowded:  # an outer knot may be on an end
        knots = _quantiles(np.unique(x), shares)
    return tuple(knots.tolist())


def checked_knots(observations: Observations, knots: Iterable[Any]) -> tuple[float, ...]:
    """The knots as sorted numbers, each strictly inside the data."""
    axis, low, high = observations.axis, *observations.axis.drawn(observations.x[[0, -1]])
    positions = sorted(map(axis.position, knots))
    check_count(math.ceil(len(positions) / observations.groups))  # the limit is on each curve
    for knot in positions:
        if not low < knot < high:
            where = "on the edge of" if knot in (low, high) else "outside"
            raise KnotlabError(
                f"Knot {axis.show(knot)} is {where} {axis.name}'s range, "
                f"{axis.show(low)} to {axis.show(high)}. Move it inside."
            )
    for left, right in pairwise(positions):
        if left == right:
            raise KnotlabError(f"Two knots are both at {axis.show(left)}. Move or remove one.")
    return tuple(positions)


def check_outer_knots(observations: Observations, spec: Spec) -> None:
    low, high = spec.get("boundary") or (-math.inf, math.inf)
    if outside := [knot for knot in spec.knots or () if not low < knot < high]:
        show = observations.axis.show
        raise KnotlabError(
            f"Knot {show(outside[0])} is not between the outer knots, {show(low)} and {show(high)}. "
            "Move it inside, or move them."
        )


def with_positions(observations: Observations, spec: Spec) -> Spec:
    """`spec` with its knots by position, where it gives them by count or by degrees of freedom."""
    axis = observations.axis
    if (first := spec.intervention) is not None and not observations.x[0] < first < observations.x[-1]:
        raise KnotlabError(
            f"An intervention at {axis.show(first)} needs rows on both sides, and {axis.name} runs from "
            f"{axis.show(observations.x[0])} to {axis.show(observations.x[-1])}. Give a value between those."
        )
    if spec.knots is not None:
        knots = checked_knots(observations, spec.knots)
    elif spec.placement == "harrell":
        low, *inner, high = placed(observations, _count(spec) + 2, spec.placement)
        knots, spec = tuple(inner), spec.updated(boundary=(low, high))
    else:
        knots = placed(observations, _count(spec), spec.placement, spec.get("boundary"))
    spec = replace(spec, knots=knots, n_knots=None, df=None, placement=None)
    check_outer_knots(observations, spec)
    return spec


def _count(spec: Spec) -> int:
    shape = SHAPES[spec.model]
    count = shape.default_knots if spec.n_knots is None else spec.n_knots
    if spec.df is not None:
        least = shape.df_without_knots(spec)
        if spec.df < least:
            raise KnotlabError(
                f"df is {spec.df:g}, but this curve has {least} with no knots. Give {least} or more."
            )
        count = int(spec.df) - least
    return count or 0
