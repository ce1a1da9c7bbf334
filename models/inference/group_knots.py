"""Whether groups change at different places."""

import math

from knotlab import formats

from ..breaks.common_knot import common_knot_test
from ..fits import Fit, has_basis
from ..rules import break_test_refusal
from ..search.groups import groups_with_knots
from .nested import HypothesisTest


def knot_test(fit: Fit) -> HypothesisTest:
    """The first knots against each other, then the second and so on, with Bonferroni's correction."""
    if not (has_basis(fit) and fit.design.own):
        return HypothesisTest(
            "The groups have no knots of their own. Search for knots with a curve for each group."
        )
    if reason := break_test_refusal(fit.spec):
        return HypothesisTest(reason)
    fits = [group.fit() for group in groups_with_knots(fit)]
    counts = {len(each.spec.knots or ()) for each in fits}
    if len(fits) < 2 or len(counts) > 1:
        return HypothesisTest(
            "The knots can be compared only if at least two groups have the same number each."
        )
    if any(each.observations.cluster is not None for each in fits):
        return HypothesisTest(
            "This test takes the rows of a group as one series, so it does not hold for subjects."
        )
    chosen = [j for j in range(counts.pop()) if all(j in each.spec.estimated for each in fits)]
    if not chosen:
        return HypothesisTest("These knots were fixed in advance, so there is nothing to test.")
    statistic, p_value = min((common_knot_test(fits, j) for j in chosen), key=lambda pair: pair[1])
    p_value = min(1.0, len(chosen) * p_value)
    finding = "change at different places" if p_value < 0.05 else "may well all change at the same place"
    method = "Likelihood ratio against a common knot, simulated"
    text = f"The groups of {fit.spec.group} {finding} (p = {formats.p_value(p_value)})."
    return HypothesisTest(text, method, statistic, math.nan, math.nan, p_value)
