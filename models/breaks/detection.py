"""How many knots the rows support, and where: what `find_knots="auto"` gives.

The criterion of `segmentation` proposes. Where it wins narrowly, or loses narrowly, the break test decides.
"""

import math
from dataclasses import dataclass

from ..design.design import Design
from ..search.working import fitted_or_none
from ..segmentation.frame import can_segment
from ..segmentation.proposal import Proposal, propose
from ..spec import Spec
from .bootstrap import DRAWS
from .count_path import KnotCountPath

# Margins of the criterion, by simulation. With no change, SURE is taken to be passed in 1% of runs, and
# each further TAIL makes that e times rarer.
SURE, HOPELESS, TAIL = 8.0, -5.0, 3.0
# A long random walk, whose φ is WALK or more without knots, gives several bends margins of up to BEYOND_WALK.
# One bend is not held to that, since real ones in correlated noise would be missed.
WALK, BEYOND_WALK = 0.96, 16.0
SMOOTH = 4.0  # the margin in AIC by which a polynomial must beat breaks for the change to be called smooth
LEVEL = 0.02  # of the test of one more knot
AFTER_FAILURE = 0.005  # the same where the knot before failed, as it does on an S-shaped curve
STRICT = 0.001  # of strong evidence
MOST_TESTED = 10
PATIENCE = 2  # counts that are tested past the best BIC


@dataclass(frozen=True)
class Detection:
    path: KnotCountPath
    spec: Spec  # with the knots that were found marked as searched
    proposal: Proposal | None = None  # None where counts were tested one by one
    smooth_degree: int = 0  # of the polynomial that explains the proposed jumps away

    @property
    def count(self) -> int:
        return len(self.spec.estimated)

    @property
    def p_value(self) -> float:
        """Of finding so large a margin where nothing changes; 1 unless that alone settles it."""
        if self.proposal is None or not self.count or self.proposal.margin < _sure(self.path):
            return 1.0
        return max(0.01 * math.exp((_sure(self.path) - self.proposal.margin) / TAIL), 1 / (DRAWS + 1))


def _sure(path: KnotCountPath) -> float:
    """A short series says little about its φ, so it needs more."""
    return SURE + 70 / len(path.obs.distinct)


def has_proposal(path: KnotCountPath) -> bool:
    """Otherwise counts are tested one by one: for splines, a curve for each group, and subjects."""
    return path.obs.cluster is None and can_segment(Design(path.obs, path.spec))


def detect(path: KnotCountPath) -> Detection:
    return path.obs.cached(("detection", path.spec), lambda: _detect(path))


def _detect(path: KnotCountPath) -> Detection:
    if not has_proposal(path):
        return Detection(path, path.best(_tested_count(path)))
    proposal, none = propose(Design(path.obs, path.spec)), path.searched(path.spec)
    margin, count = proposal.margin, len(proposal.best.knots)
    if proposal.coarse:
        found = margin > 0
    elif count > 1 and proposal.null.phi >= WALK and proposal.best.problem.sloped:
        found = margin >= BEYOND_WALK
    elif margin >= _sure(path):
        found = True
    else:
        found = margin > (HOPELESS if count == 1 else 0) and path.evidence(1).p_value <= LEVEL
    if not found:
        return Detection(path, none, proposal)
    if True in proposal.best.problem.kinds and (rivals := proposal.smooth_rivals()):
        degree = min(rivals, key=lambda each: rivals[each].aic)
        if rivals[degree].aic < proposal.best.aic - SMOOTH:
            return Detection(path, none, proposal, degree)
    spec = path.searched(proposal.spec())
    if (
        not path.obs.family.least_squares and fitted_or_none(path.obs, spec) is None
    ):  # a segment has no events
        return Detection(path, path.best(_tested_count(path)))
    return Detection(path, spec, proposal)


def _tested_count(path: KnotCountPath) -> int:
    """The largest count, up to the one with the best BIC, whose last knot passes the break test."""
    best, least = 0, math.inf
    for count in range(MOST_TESTED + 1):
        fit = path.fit_or_none(count) if count else path.fit(0)
        if fit is None or (count and fit.df_residual < 1):
            break
        if fit.exact or fit.summary().bic < least:
            best, least = count, fit.summary().bic
        if fit.exact or count > max(best + PATIENCE - 1, PATIENCE):
            break
    chosen = 0
    for count in range(1, best + 1):
        if path.evidence(count).p_value <= (LEVEL if chosen == count - 1 else AFTER_FAILURE):
            chosen = count
    return chosen


def best_of_count(path: KnotCountPath, count: int) -> Spec:
    """Auto's knots where it finds so many, and otherwise the search's. So one count has one answer."""
    if has_proposal(path) and (found := detect(path)).count == count:
        return found.spec
    return path.best(count)
