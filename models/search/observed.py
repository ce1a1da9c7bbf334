"""Holding found knots to values of x that occur, so that in a yearly series they fall on whole years."""

import math
from functools import cache
from itertools import product

import numpy as np

from knotlab.errors import KnotlabError

from ..design.design import Design
from ..observations import Observations
from ..progress import checkpoint
from ..spec import Spec
from .refits import loss_of, needs_refits
from .working import fitted_or_none, unpenalised

MOST_TOGETHER = 6  # knots for which every way of rounding is tried


def on_observed_values(obs: Observations, held: Spec, found: Spec) -> Spec:
    """`found` with each knot that `held` lacks on a neighbouring value of x, and then moved while that helps.

    A jump goes to the last value before it, which divides the rows in the same way.
    """
    knots, kept = found.knots or (), held.knots or ()
    free = [j for j, knot in enumerate(knots) if knot not in kept]
    if not free:
        return found
    values, jumps = np.unique(obs.axis.drawn(obs.x)), Design(obs, found).jumps_at[free]
    below = values.searchsorted([knots[j] for j in free], "right") - 1
    fewest = (found.min_points or 2) - 1  # a bend's own value serves the segments on both sides

    def spec_at(places: tuple[int, ...]) -> Spec:
        return found.with_knots([*kept, *values[list(places)].tolist()])

    @cache
    def loss(places: tuple[int, ...]) -> float:
        checkpoint(0)
        if np.diff([0, *places, len(values) - 1]).min() < max(fewest, 1) or set(values[list(places)]) & set(
            kept
        ):
            return math.inf
        spec = spec_at(places) if needs_refits(held) else unpenalised(found, spec_at(places).knots or ())
        return loss_of(fit) if (fit := fitted_or_none(obs, spec)) else math.inf

    ways = [(0,) if jump else (0, 1) for jump in jumps]
    steps = np.array(list(product(*ways)) if len(free) <= MOST_TOGETHER else [0 * jumps, ~jumps])
    best = min((tuple((below + step).tolist()) for step in steps), key=loss)
    moves = [sign * row for row in np.eye(len(free), dtype=int)[~jumps] for sign in (1, -1)]
    while moves and loss(near := min((tuple((best + move).tolist()) for move in moves), key=loss)) < loss(
        best
    ):
        best = near
    if math.isinf(loss(best)):
        raise KnotlabError(
            f"These knots have no room on the observed values of {obs.axis.name}. "
            "Search for fewer, or let them fall between values."
        )
    return spec_at(best)
