"""Is there a break? The test, and its verdict in words."""

import math
from dataclasses import dataclass, replace

from knotlab import formats
from knotlab.errors import KnotlabError

from ..estimators import with_estimator
from ..fits import BasisFit, Fit, fit_basis, has_basis
from ..rules import break_test_refusal, search_refusal
from ..search.groups import groups_with_knots
from ..search.profile import maximum_likelihood
from .bootstrap import DRAWS
from .count_path import KnotCountPath
from .description import best_description
from .detection import MOST_TESTED, SMOOTH, STRICT, SURE, best_of_count, detect, has_proposal
from .evidence import Evidence, at_knots
from .sharpness import LINE, SHARP, smooth_rival

LEVEL = 0.05
SMALLEST_P = 1 / (DRAWS + 1)
ALIKE = 0.8  # a correlation between neighbours from which a quiet test says little
FEWEST_DF = 10  # independent residuals, below which a quiet test says little


@dataclass(frozen=True)
class BreakTest:
    statistic: float
    p_value: float
    method: str
    verdict: str  # "line", "bend", "break" or "unclear"
    explanation: str


def searchable(fit: Fit) -> BasisFit:
    """The fit, or a refusal if its knots cannot be searched for and tested."""
    if reason := break_test_refusal(fit.spec):
        raise KnotlabError(reason)
    assert has_basis(fit)
    return fit


def knots_supported(fit: Fit) -> bool:
    """Whether the data support as many knots as this fit has chosen from them, wherever it has put them."""
    count = len(fit.spec.estimated)
    if not count:
        return True
    if reason := search_refusal(with_estimator(fit.spec, None)):
        raise KnotlabError(reason)
    if has_basis(fit) and fit.design.own:
        supported = [knots_supported(group.fit()) for group in groups_with_knots(fit)]
        return 2 * sum(supported) > len(supported)
    path = KnotCountPath.under(fit.observations, fit.spec)
    if not path.spec.knots and best_description(fit.observations, fit.spec).straight:
        return False
    if has_proposal(path):
        return count <= detect(path).count
    return path.evidence(count).p_value <= LEVEL


def at_best_places(fit: BasisFit) -> BasisFit:
    """`fit` if a search placed its knots. Otherwise the search's answer for those not fixed in advance."""
    spec = fit.spec
    count = len(spec.knots or ()) - len(spec.given_knots)
    if spec.knots_from == "searched" or not count:
        return fit
    return fit_basis(fit.observations, best_of_count(KnotCountPath.under(fit.observations, spec), count))


def break_test(fit: Fit, more: bool = False) -> BreakTest:
    """The chosen knots against none or, with `more`, one more against those that the fit has.

    Where every knot was fixed in advance, the test is of those knots at those places.
    """
    fit = searchable(fit)
    if fit.design.own:
        return _in_any_group(fit, more)
    path = KnotCountPath.under(fit.observations, fit.spec)
    count = len(fit.spec.knots or ()) - len(fit.spec.given_knots)
    kind = "likelihood ratio" if fit.observations.cluster is None else "score statistic"
    statistic = f"Largest {kind} over the knot's places"
    broken: BasisFit | None
    if more or not fit.spec.knots:
        null, broken = path.fit(count), path.fit_or_none(count + 1)
        evidence = _with_detection(path.evidence(count + 1), path, count)
    elif count:
        null, broken = path.fit(0), maximum_likelihood(at_best_places(fit))
        evidence = _any_of(path, count)
    else:
        null = KnotCountPath.of(fit.observations, fit.spec.with_knots(())).fit(0)
        broken = maximum_likelihood(fit)
        evidence = at_knots(null, broken)
        statistic = f"{kind.capitalize()} at the given knots"
    if broken and evidence.p_value <= LEVEL:
        verdict, explanation = _judge_found(evidence, null, broken)
    else:
        verdict, explanation = _judge_quiet(evidence, null)
    method = f"{statistic}, by a wild bootstrap that allows for {evidence.allows_for}"
    return BreakTest(evidence.statistic, evidence.p_value, method, verdict, explanation)


def _in_any_group(fit: BasisFit, more: bool) -> BreakTest:
    """Bonferroni over the groups. The verdict is that of the group with the strongest evidence."""
    tests = {group.level: break_test(group.fit(), more) for group in groups_with_knots(fit)}
    level = min(tests, key=lambda each: (tests[each].p_value, tests[each].verdict != "break"))
    test, p_value = tests[level], min(1.0, len(tests) * tests[level].p_value)
    found = replace(test, p_value=p_value, method=f"{test.method}, in each group")
    if test.p_value <= LEVEL < p_value:
        among = f"{level} has some evidence of one, but among {len(tests)} groups that may be chance"
        return replace(found, verdict="unclear", explanation=f"No clear break. {among} ({_p(found)}).")
    return replace(found, explanation=f"{test.explanation} That is for {level}, the clearest of the groups.")


def _with_detection(evidence: Evidence, path: KnotCountPath, count: int) -> Evidence:
    """One knot cannot show changes that hide each other, so Auto's evidence for more knots counts too."""
    if evidence.p_value <= SMALLEST_P or not has_proposal(path):
        return evidence
    found = detect(path)
    if found.count <= count or found.proposal is None or (count and min(found.proposal.margins()) < SURE):
        return evidence
    return replace(evidence, p_value=min(evidence.p_value, found.p_value))


def _any_of(path: KnotCountPath, count: int) -> Evidence:
    """Bonferroni over the counts up to `count`, since breaks that are still missing can hide the first."""
    count = min(count, MOST_TESTED)
    best = _with_detection(path.evidence(1), path, 0)
    for further in range(2, count + 1):
        if best.p_value > SMALLEST_P:
            best = min(best, path.evidence(further), key=lambda evidence: evidence.p_value)
    return replace(best, p_value=min(1.0, count * best.p_value))


def _name_of(null: BasisFit) -> str:
    if held := len(null.design.knots):
        return f"The curve with {formats.count(held, 'knot')}"
    return {1: "A constant level", 2: "A straight line"}.get(null.design.basis.size, "One polynomial")


def _judge_found(evidence: Evidence, null: BasisFit, broken: BasisFit) -> tuple[str, str]:
    obs, basis = null.observations, null.design.basis
    found = f"{_name_of(null)} does not describe {obs.y_label} against {obs.axis.label} ({_p(evidence)})."
    if basis.continuous and (basis.degree or 0) > 1:
        return "bend", f"A smooth bend. {found} Only a piecewise or step model can show a sharp break."
    rival, knots = smooth_rival(null, broken), broken.spec.knots or ()
    places = f"{obs.axis.name} = {formats.listing(map(obs.axis.show, knots))}"
    breaks = f"a break at {places}" if len(knots) == 1 else f"breaks at {places}"
    curve = f"adding {rival.name}" if null.spec.knots else rival.name
    size = abs(rival.margin)
    by = f"by {formats.number(size, 2) if size < 1e6 else 'over a million'} in AIC"
    if rival.margin > SHARP:
        beats = f"The model with {breaks} beats the best smooth rival, {curve}, {by}."
        return "break", f"A sharp break. {found} {beats}"
    beaten = f"{curve.capitalize()} beats {breaks} {by}."
    if rival.name == LINE and rival.margin < 0 and not null.spec.knots:
        return "line", f"A straight line is enough. {found} {beaten}"
    if rival.margin < -SMOOTH:
        return "bend", f"A smooth bend. {found} {beaten}"
    alike = f"The model with {breaks} fits about as well as {curve}."
    return "unclear", f"A change, which may be sharp or smooth. {found} {alike}"


def _judge_quiet(evidence: Evidence, null: BasisFit) -> tuple[str, str]:
    """A quiet test does not show that the model without the knot fits."""
    obs, held = null.observations, len(null.design.knots)
    x, y = obs.axis.label, obs.y_label
    if math.isnan(evidence.statistic):
        return "unclear", f"No test is possible. The values of {x} leave no room to test a further knot."
    quiet = f"{'Another' if held else 'A'} knot in {x} fits {y} no better than chance would ({_p(evidence)})."
    if null.exact:
        return "line", f"{_name_of(null)} is enough. {quiet}"
    if not held and (degree := _degree_needed(null)) is not None:
        if degree > 1:
            return "bend", f"A smooth bend: {y} is not straight in {x}, but one polynomial is enough. {quiet}"
        return "line", f"A straight line is enough. {quiet}"
    if evidence.phi >= ALIKE or (evidence.phi > 0.5 and evidence.df_resid < FEWEST_DF):
        alike = f"{y} wanders: neighbouring rows are so alike that a break cannot be ruled out."
        return "unclear", f"No clear break. {quiet} But {alike}"
    if evidence.df_resid < FEWEST_DF:
        few = "rows" if obs.cluster is None else "subjects"
        return "unclear", f"Too few {few} to tell. {quiet} But so few cannot rule a break out."
    return "line", f"{_name_of(null)} is enough. {quiet}"


def _degree_needed(null: BasisFit) -> int | None:
    """For a model with no knots that is not itself a line: 1 if the rows are straight, 2 if they bend.

    None if it is a line, or a level that fits.
    """
    size = null.design.basis.size
    if size == 2:
        return None
    path = KnotCountPath.of(null.observations, null.spec.updated(model="piecewise", degree=None, flat=None))
    if path.evidence(1).p_value <= (LEVEL if size > 2 else STRICT):
        return 2
    if size > 2:
        return 1
    return 1 if at_knots(null, path.fit(0)).p_value <= LEVEL else None


def _p(evidence: Evidence | BreakTest) -> str:
    return f"p = {formats.p_value(evidence.p_value)}"
