"""The columns of one group's own knots: truncated powers in its rows, and zero elsewhere."""

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..observations import Observations, Points
from ..shapes.base import Basis
from ..shapes.pieces import TruncatedPowers
from ..spec import Spec

SHARED = -1


def owners_of(obs: Observations, spec: Spec) -> Array:
    """For each knot, the number of the group that it belongs to, or `SHARED`."""
    owners, levels = dict(spec.owners), obs.group.levels if obs.group else []
    if absent := [level for level in owners.values() if level not in levels]:
        raise KnotlabError(
            f"A knot belongs to the group {absent[0]}, which has no rows. Search for knots again."
        )
    return np.array([levels.index(owners[k]) if k in owners else SHARED for k in spec.knots or ()], dtype=int)


def group_of(points: Points) -> Array:
    """The number of each point's separate curve; NaN for a level that was never seen."""
    assert points.by is not None
    return points.by[:, 1:] @ np.arange(1, points.by.shape[1])


class OwnKnots:
    def __init__(self, basis: Basis, knots: Array, owners: Array) -> None:
        self.truncated = TruncatedPowers(knots, basis.powers, basis.flat_end == "last")
        self.owner_of_column, self.size = np.repeat(owners, len(basis.powers)), self.truncated.size

    def __call__(self, points: Points) -> Array:
        return self.truncated(points.t) * (group_of(points)[:, None] == self.owner_of_column)

    def names(self, obs: Observations) -> list[str]:
        assert obs.group
        levels = (obs.group.levels[owner] for owner in self.owner_of_column)
        terms = self.truncated.names(obs.axis)
        return [f"{term} × {obs.group.column}: {level}" for term, level in zip(terms, levels, strict=True)]
