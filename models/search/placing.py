"""The best places for a given number of knots. A short segment must be paid for with evidence."""

import math
from dataclasses import replace

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError

from ..design.design import Design, knot_places
from ..design.knots import check_count
from ..fits import BasisFit, fit_basis
from ..observations import Observations
from ..spec import Spec
from .optimum import Search
from .segments import SegmentRule
from .working import fitted_or_none, objective, unpenalised

# On −2 log likelihood, so that a spike through noise seldom wins a short segment.
SHORT_PRICE = 6.0  # plus 2 log(the usual least length / its length)


def best_knots(observations: Observations, spec: Spec, count: int, continuous: bool | None = None) -> Spec:
    """The unpenalised model with `count` knots added to those of `spec`, where they fit best.

    The search runs under the loosest rule. An answer that breaks a stricter rule must beat that rule's own.
    """
    held = Design(observations, unpenalised(spec, spec.knots or ()))
    if not count:
        return held.spec
    check_count(len(held.knots) + count)
    usual = SegmentRule.of(held, count, continuous)
    loosest = usual.loosened(held)
    between = (
        round(math.sqrt(usual.least * loosest.least)) if usual.least > 8 * loosest.least else usual.least
    )
    best = Search(held, count, loosest).best()
    for least in sorted({between, usual.least} - {loosest.least}):
        added = np.setdiff1d(knot_places(observations, best), held.knots) if best else None
        shortest = 0 if added is None else usual.shortest(added)
        if shortest < least and (rival := Search(held, count, replace(usual, least=least)).best()):
            if best and _evidence(observations, best, rival) > SHORT_PRICE + 2 * math.log(least / shortest):
                break
            best = rival
    if best is None:
        raise _refusal(held, count, loosest)
    return best


def refined(fit: BasisFit) -> BasisFit:
    """`fit` with every knot moved to the nearest optimum, under no segment rule."""
    held = Design(fit.observations, unpenalised(replace(fit.spec, min_points=1), ()))
    if len(set(fit.design.jumps_at)) > 1 or fit.design.own:
        return fit
    rule = SegmentRule.of(held, len(fit.design.knots), fit.design.basis.continuous)
    return Search(held, len(fit.design.knots), rule).refine(fit.design.knots, fit)


def _evidence(obs: Observations, short: Spec, usual: Spec) -> float:
    """The likelihood ratio of two sets of knots, without the row that favours the first most."""
    fits = [fit_basis(obs, spec) for spec in (short, usual)]
    loudest = (np.square(fits[1].innovations) - np.square(fits[0].innovations)).argmax()
    rest = obs.view(np.arange(obs.n) != loudest)
    first, second = (fitted_or_none(rest, spec) for spec in (short, usual))
    if first is None or second is None or second.exact or first.df_residual <= len(short.knots or ()):
        return 0.0
    if not obs.family.least_squares:
        return (second.deviance - first.deviance) / first.dispersion
    return first.df_residual * math.log(objective(second) / max(objective(first), 1e-300))


def _refusal(held: Design, count: int, rule: SegmentRule) -> KnotlabError:
    name, knots = held.observations.axis.name, formats.count(count, "knot")
    if rule.packed(count) is None:
        remedy = "Search for fewer knots" + (", or lower min_points." if held.spec.min_points else ".")
        return KnotlabError(
            f"{name} has {len(rule.values):,} different values, too few to add {knots} with "
            f"{rule.least:,} in each segment. {remedy}"
        )
    return KnotlabError(
        f"No places for {knots} were found at which the model can be fitted: some segment has too few values "
        f"of {name}, or only one outcome. Search for fewer knots, or use a simpler model."
    )
