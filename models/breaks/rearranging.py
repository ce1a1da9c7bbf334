"""Where a knot may lie when the others are free to go anywhere, as weak knots are.

A confidence set lets the other knots move to first order only. This adds the places that need them far away.
"""

from collections.abc import Iterator

import numpy as np

from ..fits import BasisFit
from ..search.scan import whole_scan
from ..search.sums import RunningSums
from ..search.working import WorkingProblem, fitted_or_none, objective, to_x
from .count_path import KnotCountPath

MOST_KNOTS = 5
NEEDED = 5  # critical values lost with one knot fewer, beyond which every knot stays near its place
NEIGHBOUR_PLACES = 8


def rearranged_places(fit: BasisFit, index: int, critical_value: float) -> list[tuple[float, float]]:
    """Stretches of t for knot `index`, which keeps its rank. Knots of mixed kinds are not rearranged."""
    obs, count, kinds = fit.observations, len(fit.spec.estimated), set(fit.design.basis.jumps_at.tolist())
    if not 1 < count <= MOST_KNOTS or not critical_value or len(kinds) > 1:
        return []
    jumps = kinds.pop()
    spec = fit.spec.updated(jump=jumps or None, jumps=None) if fit.spec.get("jump") else fit.spec
    fewer = KnotCountPath.under(obs, spec).fit_or_none(count - 1)
    if fewer is None or objective(fewer) - objective(fit) > NEEDED * critical_value:
        return []
    pieces, limit = [], objective(fit) + critical_value
    for others in (fewer, *_with_a_neighbour_moved(fit, fewer, index)):
        low, high = [obs.low, *others.design.knots, obs.high][index : index + 2]
        if objective(others) <= limit:  # the knot may do nothing, anywhere
            pieces.append((low, high))
            continue
        sums = RunningSums(others.design, WorkingProblem.at(others), not jumps)
        at, errors = whole_scan(sums)
        at = at[(at > low) & (at < high) & (objective(others) - (sums.rss - errors) <= limit)]
        if len(at):
            pieces.append((float(at[0]), float(at[-1])))
    return pieces


def _with_a_neighbour_moved(fit: BasisFit, fewer: BasisFit, index: int) -> Iterator[BasisFit]:
    """Fits like `fewer`, with the other knots of `fit`, of which one neighbour of `index` is elsewhere."""
    obs, knots = fit.observations, np.delete(fit.design.knots, index)
    for neighbour in {index - 1, index + 1} & set(fit.spec.estimated):
        moved = min(neighbour, index)  # its rank without knot `index`
        low, _, high = [obs.low, *knots, obs.high][moved : moved + 3]
        for place in np.linspace(low, high, NEIGHBOUR_PLACES + 2)[1:-1]:
            places = to_x(obs, np.where(np.arange(len(knots)) == moved, place, knots))
            if others := fitted_or_none(obs, fewer.spec.with_knots(places.tolist())):
                yield others
