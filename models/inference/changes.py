"""Where does the trend change, and is that real? One answer, about the data and not about a model's knots."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..breaks import Breakpoint, breakpoints
from ..breaks.count_path import KnotCountPath
from ..breaks.description import best_description
from ..breaks.detection import STRICT, SURE, Detection, detect
from ..breaks.sharpness import Rival, smooth_rival
from ..fits import BasisFit, fit_basis
from ..observations import Observations
from ..search.groups import groups_with_knots
from ..spec import Spec
from .group_knots import knot_test
from .nested import HypothesisTest
from .slopes import slope_curve

# Margins of the criterion, after the knot's price
STRONG, MODERATE = 2 * SURE, SURE / 2
WANDERS = 0.93  # the φ from which a series is said to wander
# Short random walks get changes in a third of runs, but at margins under NO_WALK and with this φ or more.
NEAR_WALK, NO_WALK = 0.72, 25.0
HINT = 0.05  # the p-value below which a change that was not taken is still mentioned


@dataclass(frozen=True)
class Change:
    """Sizes are on the scale of the linear predictor. Where curves share a knot, they are the first's."""

    place: Breakpoint
    jumps: bool
    level_change: float
    slope_before: float
    slope_after: float
    margin: float

    @property
    def evidence(self) -> str:
        return "strong" if self.margin >= STRONG else "moderate" if self.margin >= MODERATE else "weak"


@dataclass(frozen=True)
class Changes:
    fit: BasisFit  # the best description
    changes: tuple[Change, ...]
    phi: float  # of what the description leaves over
    wanders: bool  # whether the series drifts like a random walk, with or without its changes
    coarse: bool  # whether only large changes were looked for
    tested_singly: bool  # whether knots were tested one by one, with no criterion to propose them
    rival: Rival | None = None  # the smooth curve that comes nearest to the changes
    may_wander: bool = False  # whether a random walk with no change could look the same
    knots_differ: HypothesisTest | None = None  # where each group has its own
    hint: tuple[float, float] | None = None  # the place and p-value of a change that is too weak to count


def find_changes(obs: Observations, spec: Spec) -> Changes:
    """With the other terms, outcome and errors of `spec`. `obs` must be those of `general_model(spec)`."""
    found = best_description(obs, spec)
    fit = fit_basis(obs, found.spec)
    if found.detection is None:
        return _of_groups(fit)
    path, proposal = found.detection.path, found.detection.proposal
    coarse, wanders = bool(proposal and proposal.coarse), found.phi >= WANDERS and not fit.exact
    if not found.spec.knots:
        hint = None
        if found.straight and not wanders and (p_value := path.evidence(1).p_value) <= HINT:
            hint = (path.best(1).knots or ())[0], p_value
        return Changes(fit, (), found.phi, wanders, coarse, proposal is None, hint=hint)
    changes = tuple(
        _change(fit, *each) for each in zip(breakpoints(fit), _margins(found.detection), strict=True)
    )
    may_wander = bool(proposal and proposal.null.phi >= NEAR_WALK and proposal.margin < NO_WALK)
    may_wander = may_wander and obs.looks_timed
    return Changes(
        fit, changes, found.phi, wanders, coarse, proposal is None, smooth_rival(path.fit(0), fit), may_wander
    )


def _of_groups(fit: BasisFit) -> Changes:
    changes = []
    for group in groups_with_knots(fit) if fit.design.own else ():
        own, detection = group.fit(), detect(KnotCountPath.under(group.obs, group.spec))
        margins = (
            _margins(detection)
            if detection.count == len(group.spec.estimated)
            else [0.0] * len(group.spec.estimated)
        )
        changes += [
            _change(own, replace(place, group=group.level), margin)
            for place, margin in zip(breakpoints(own), margins, strict=True)
        ]
    return Changes(
        fit, tuple(changes), 0.0, False, False, False, knots_differ=knot_test(fit) if changes else None
    )


def _margins(detection: Detection) -> list[float]:
    if detection.proposal:
        return detection.proposal.margins()
    p_value = detection.path.evidence(detection.count).p_value
    return [STRONG if p_value <= STRICT else MODERATE] * detection.count


def _change(fit: BasisFit, place: Breakpoint, margin: float) -> Change:
    obs, index = fit.observations, place.index
    left, knot, right = np.array([obs.low, *fit.design.knots, obs.high])[index : index + 3]
    sides = np.array([place.estimate, math.nextafter(place.estimate + 1e-12 * obs.axis.span, math.inf)])
    before, after = fit.linear_mean(obs.along(sides))
    slopes = slope_curve(fit, obs.axis.inverse_transform([(left + knot) / 2, (knot + right) / 2])).fit
    jumps = bool(fit.design.basis.jumps_at[index])
    return Change(
        place, jumps, float(after - before) if jumps else 0.0, float(slopes[0]), float(slopes[1]), margin
    )
