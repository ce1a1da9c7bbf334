"""Is there a break? The test, and its verdict in words."""

import math
from dataclasses import dataclass, replace

from knotlab import formats
from knotlab.errors import KnotlabError

from ..estimators import with_estimator
from ..fits import BasisFit, Fit, fit_basis, has_basis
from ..rules import search_refusal
from ..search.profile import maximum_likelihood
from .bootstrap import DRAWS
from .count_path import KnotCountPath
from .evidence import Evidence, at_knots
from .sharpness import Rival, smooth_rival

LEVEL = 0.05
SHARP = 2.0  # the margin in AIC by which breaks must beat every polynomial
SMOOTH = 4.0  # and a polynomial the breaks, which is larger because several polynomials try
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
    if reason := search_refusal(fit.spec):
        raise KnotlabError(reason)
    assert has_basis(fit)
    return fit


def _by_least_squares(fit: Fit) -> BasisFit:
    return searchable(fit_basis(fit.observations, with_estimator(fit.spec, None), fit))


def knots_supported(fit: Fit) -> bool:
    """Whether the best fit with this many estimated knots beats the best with one fewer."""
    count = len(fit.spec.estimated)
    return not count or KnotCountPath.under(_by_least_squares(fit)).evidence(count).p_value <= LEVEL


def break_test(fit: Fit, more: bool = False) -> BreakTest:
    """The estimated knots against none or, with `more`, one more against those that the fit has.

    Where every knot was fixed in advance, the test is of those knots at those places.
    """
    fit = searchable(fit)
    count, path = len(fit.spec.estimated), KnotCountPath.under(fit)
    statistic = "Largest likelihood ratio over the knot's places"
    if more or not fit.spec.knots:
        evidence = path.evidence(count + 1)
        null = path.fit(count)
        broken = path.fit_or_none(count + 1)
    elif count:
        evidence, null, broken = _any_of(path, count), path.fit(0), path.fit_or_none(count)
    else:
        null = KnotCountPath.of(fit.observations, replace(fit.spec, knots=())).fit(0)
        broken = maximum_likelihood(fit)
        evidence = at_knots(null, broken)
        statistic = "Likelihood ratio at the given knots"
    allowed = "unequal variance" + " and autocorrelation" * evidence.serial
    verdict, explanation = _judged(evidence, null, broken)
    method = f"{statistic}, by a wild bootstrap that allows for {allowed}"
    return BreakTest(evidence.statistic, evidence.p_value, method, verdict, explanation)


def _any_of(path: KnotCountPath, count: int) -> Evidence:
    """Bonferroni over the steps up to `count`, since breaks that are still missing can hide the first."""
    steps = []
    for step in range(1, count + 1):
        steps.append(path.evidence(step))
        if steps[-1].p_value <= 1 / (DRAWS + 1):
            break
    best = min(steps, key=lambda evidence: evidence.p_value)
    return replace(best, p_value=min(1.0, count * best.p_value))


def _judged(evidence: Evidence, null: BasisFit, broken: BasisFit | None) -> tuple[str, str]:
    obs, basis = null.observations, null.design.basis
    x, y, held = obs.axis.label, obs.y_label, len(null.design.knots)
    smooth = basis.continuous and (basis.degree or 0) > 1
    plain = {1: "A constant level", 2: "A straight line"}.get(basis.size, "One polynomial")
    plain = f"The curve with {formats.count(held, 'knot')}" if held else plain
    p = f"p = {formats.p_value(evidence.p_value)}"
    if broken and evidence.p_value <= LEVEL:
        found = f"{plain} does not describe {y} against {x} ({p})."
        if smooth:
            return "bend", f"A smooth bend. {found} Only a piecewise or step model can show a sharp break."
        return _sharp_or_smooth(smooth_rival(null, broken), found, null, broken)
    if math.isnan(evidence.statistic):
        return "unclear", f"Too little data to tell. The rows leave no room to test a further knot in {x}."
    if evidence.df_resid < FEWEST_DF and not null.exact:
        cause = "neighbouring rows are too alike" if evidence.phi > 0.5 else "there are too few rows"
        quiet = f"The test finds no {'further ' * bool(held)}break in {y} ({p}), but {cause} to rule one out."
        return "unclear", f"Too little data to tell. {quiet}"
    quiet = f"{'Another' if held else 'A'} knot in {x} fits {y} no better than chance would ({p})."
    if held or basis.size <= 2:
        return "line", f"{plain} is enough. {quiet}"
    if _curved(null):
        return "bend", f"A smooth bend: {y} is not straight in {x}, but one polynomial is enough. {quiet}"
    return "line", f"A straight line is enough. {quiet}"


def _curved(null: BasisFit) -> bool:
    """Whether one hinge improves on a straight line."""
    spec = null.spec.updated(model="piecewise", degree=None)
    return KnotCountPath.of(null.observations, spec).evidence(1).p_value <= LEVEL


def _sharp_or_smooth(rival: Rival, found: str, null: BasisFit, broken: BasisFit) -> tuple[str, str]:
    axis, knots = null.observations.axis, broken.spec.knots or ()
    places = f"{axis.name} = {formats.listing(map(axis.show, knots))}"
    breaks = f"a break at {places}" if len(knots) == 1 else f"breaks at {places}"
    names = {1: "a sloping line", 2: "a parabola", 3: "a cubic"}
    curve = names.get(rival.degree, f"a polynomial of degree {rival.degree}")
    curve = f"adding {curve}" if null.spec.knots else curve
    by = f"by {formats.number(min(abs(rival.margin), 1e6), 2)}{' or more' * (abs(rival.margin) > 1e6)} in AIC"
    if rival.margin > SHARP:
        return (
            "break",
            f"A sharp break. {found} The model with {breaks} beats the best smooth rival, {curve}, {by}.",
        )
    beaten = f"{curve.capitalize()} beats {breaks} {by}"
    if rival.degree == 1 and rival.margin < 0 and not null.spec.knots:
        return "line", f"A straight line is enough. {found} {beaten}."
    if rival.margin < -SMOOTH:
        return "bend", f"A smooth bend. {found} {beaten}."
    return "unclear", (
        f"Too little data to tell a sharp break from a smooth bend. {found} "
        f"The model with {breaks} fits about as well as {curve}."
    )
