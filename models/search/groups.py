"""One group of a model with a curve for each, as a model of its own, to search and test its knots."""

from dataclasses import dataclass

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.own_knots import SHARED, group_of
from ..fits import BasisFit, fit_basis
from ..observations import Observations
from ..spec import Spec
from ..spec.roles import ROLES

OTHER_TERMS = " other terms"  # a column's name, which the reader would have stripped of its blank


@dataclass(frozen=True)
class Group:
    level: str
    obs: Observations
    spec: Spec  # with the knots of this group's curve

    def fit(self) -> BasisFit:
        return fit_basis(self.obs, self.spec)


def group_of_fit(fit: BasisFit, number: int) -> Group:
    """The terms that the groups share are held as `fit` has them, in an offset."""
    obs, spec = fit.observations, fit.spec
    assert obs.group
    rows: Array = np.flatnonzero(group_of(obs.points()) == number)
    frame, x = obs.frame.iloc[obs.order[rows]], obs.x[rows]
    dropped = dict.fromkeys([*(role.name for role in ROLES.values() if role.predictor), "exposure"])
    dropped |= dict.fromkeys(
        ["separate", "shared_knots", "baseline", "season", "harmonics", "lags", "owners"]
    )
    if obs.cluster is not None and len(np.unique(obs.cluster[rows])) < 3:
        dropped["cluster"] = None
    on_curve = (knot for knot, on in zip(spec.knots or (), fit.design.on_curve(number), strict=True) if on)
    own = spec.with_knots(knot for knot in on_curve if x[0] < knot < x[-1]).updated(**dropped)
    if obs.terms or obs.offset is not None:
        offset = obs.z[rows] @ fit.solution.coef[fit.design.curve_width :] + obs.points(rows).offset
        frame, own = frame.assign(**{OTHER_TERMS: offset}), own.updated(offset=OTHER_TERMS)
    own = own.updated(event=obs.event, fixed=tuple(knot for knot in own.fixed if knot in (own.knots or ())))
    return Group(obs.group.levels[number], Observations(frame, obs.axis.name, obs.y_name, own), own)


def groups_with_knots(fit: BasisFit) -> list[Group]:
    """In the order of the levels."""
    return [group_of_fit(fit, int(number)) for number in np.unique(fit.design.owners) if number != SHARED]


def on_its_own_curve(fit: BasisFit, index: int) -> tuple[BasisFit, int]:
    """The fit in which knot `index` is studied, and its index there: its group's, where it has one."""
    if not fit.design.own:
        return fit, index
    knot, owner = (fit.spec.knots or ())[index], int(fit.design.owners[index])
    if owner == SHARED:
        raise KnotlabError(
            "This knot is shared while others are the groups' own. Remove it, or share them all."
        )
    group = group_of_fit(fit, owner)
    if knot not in (group.spec.knots or ()):
        raise KnotlabError(f"This knot lies outside the rows of {group.level}. Move it inside them.")
    return group.fit(), (group.spec.knots or ()).index(knot)


def with_own_knots(spec: Spec, found: dict[str, list[float]]) -> Spec:
    """`spec` with each level's knots added. Knots are known by place, so equal ones move a hair apart."""
    owners, taken = dict(spec.owners), set(spec.knots or ())
    for level, knots in found.items():
        for knot in knots:
            while knot in taken:
                knot = float(np.nextafter(knot, np.inf))
            owners[knot] = level
            taken.add(knot)
    return spec.with_knots(taken).updated(owners=tuple(sorted(owners.items())))
