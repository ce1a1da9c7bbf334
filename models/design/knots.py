"""Placing knots by count, and checking knots that were given."""

import math
from collections.abc import Iterable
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


def placed(observations: Observations, count: int, placement: str | None = None) -> tuple[float, ...]:
    """`count` knots at quantiles of x, or evenly spaced.

    Where ties would put quantiles on an end or leave a segment empty, each different x counts once.
    """
    check_count(count)
    shares = np.arange(1, count + 1) / (count + 1)
    x = observations.axis.drawn(observations.x)
    if observations.counts is not None:
        x = x[observations.case_rows(MOST_CASES)]
    if placement == "even":
        low, high = observations.low, observations.high
        return tuple(observations.axis.inverse_transform(low + shares * (high - low)).tolist())
    knots = _quantiles(x, shares)
    if count and (knots[0] <= x[0] or not np.diff([*x.searchsorted(knots, "right"), len(x)]).all()):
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


def knots_of(observations: Observations, spec: Spec) -> tuple[float, ...]:
    """The knots that a spec gives by position, by count or by degrees of freedom."""
    shape = SHAPES[spec.model]
    if spec.knots is not None:
        return checked_knots(observations, spec.knots)
    count = shape.default_knots if spec.n_knots is None else spec.n_knots
    if spec.df is not None:
        least = shape.df_without_knots(spec)
        if spec.df < least:
            raise KnotlabError(
                f"df is {spec.df:g}, but this curve has {least} with no knots. Give {least} or more."
            )
        count = int(spec.df) - least
    return placed(observations, count or 0, spec.placement)
