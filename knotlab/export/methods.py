"""A fit in words: its methods paragraph, and what is known about its estimated knots."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.models.breaks import Breakpoint, BreakTest, break_test, breakpoints
from knotlab.models.errors import ERRORS, by_subject
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit, has_basis
from knotlab.models.observations.families import FAMILIES
from knotlab.models.observations.observations import HARMONICS
from knotlab.models.shapes import SHAPES

ORIGINS = {
    "placeholder": "left at the start, and not chosen from the data",
    "dragged": "placed by hand while looking at the data",
    "searched": "found by a search of the data",
}
SANDWICHES = {
    "hc3": "robust (HC3)",
    "uneven": "a sandwich over a smooth model of the variance",
    "correlated": "a sandwich over AR(1) plus independent noise",
    "cr1": "cluster-robust (CR1)",
    "cr2": "cluster-robust (CR2)",
}


@dataclass(frozen=True)
class Breaks:
    fit: Fit
    points: list[Breakpoint] = field(default_factory=list)
    test: BreakTest | None = None
    reason: str = ""  # why estimated knots have no interval or test

    @classmethod
    def of(cls, fit: Fit) -> "Breaks":
        if not fit.spec.estimated:
            return cls(fit)
        try:
            return cls(fit, breakpoints(fit), break_test(fit))
        except KnotlabError as error:
            return cls(fit, reason=str(error))

    def _set(self, point: Breakpoint) -> str:
        show = self.fit.observations.axis.show
        return " or ".join(f"{show(low)} to {show(high)}" for low, high in point.pieces)

    def sentences(self) -> list[str]:
        axis = self.fit.observations.axis
        found = [
            f"Breakpoint{f' of {point.group}' if point.group else ''} "
            f"at {axis.name} = {axis.show(point.estimate)}; "
            f"95% confidence set {self._set(point)}. Method: {point.method}."
            + (" It rests on the limit of the fewest points in a segment." if point.on_limit else "")
            for point in self.points
        ]
        if found and self.fit.spec.knots_from == "dragged":
            found.append("These are the best places, which need not be where the knots were put by hand.")
        if test := self.test:
            found.append(f"Verdict: {test.verdict}. {test.explanation} Test: {test.method}.")
        return found + ([f"The knots have no interval or verdict here. {self.reason}"] if self.reason else [])

    def table(self) -> pd.DataFrame:
        values = self.fit.observations.axis.values
        ends = {k: values([getattr(p, k) for p in self.points]) for k in ("estimate", "lower", "upper")}
        table = pd.DataFrame({"knot": [point.index + 1 for point in self.points], **ends})
        if self.fit.spec.owners:
            table.insert(0, "group", [point.group for point in self.points])
        table["confidence_set"] = list(map(self._set, self.points))
        table["method"] = [point.method for point in self.points]
        if test := self.test:
            table = table.assign(verdict=test.verdict, p_value=test.p_value, test=test.method)
        return table


def _curve(fit: Fit) -> str:
    spec, rows, shape = fit.spec, fit.observations, SHAPES[fit.spec.model]
    outcome, link = rows.y_label, FAMILIES[spec.family].link
    if rows.event is not None:
        outcome = f"whether {rows.y_name} is {rows.event}"
    values = ((each, each.of(spec)) for each in shape.parameters)
    settings = [
        each.label.lower() + ("" if value is True else f" {each.choices[value] if each.choices else value}")
        for each, value in values
        if value is not None and value is not False
    ]
    return (
        f"We modelled {outcome} against {rows.axis.label} in {formats.count(fit.n, 'row')}"
        + (f", as a {spec.family.title()} outcome with a {link} link" if link else "")
        + f". The shape was {shape.label}"
        + (f" ({', '.join(settings)})." if settings else ".")
    )


def _knots(fit: Fit) -> list[str]:
    spec, found = fit.spec, []
    given = spec.given_knots
    chosen = tuple(knot for knot in spec.knots or () if knot not in given)
    for knots, origin in ((given, "fixed in advance"), (chosen, ORIGINS.get(spec.knots_from))):
        if knots:
            places = formats.listing(map(fit.observations.axis.show, knots), most=len(knots))
            subject = f"The knots at {places} were" if knots[1:] else f"The knot at {places} was"
            found.append(f"{subject} {origin}.")
    if spec.owners:
        found.append(f"Each group of {spec.group} had knots of its own.")
    if spec.monotone:
        found.append(f"The curve was constrained to be {spec.monotone}.")
    if spec.through:
        x, y = fit.observations.axis.show(spec.through[0]), formats.number(spec.through[1])
        found.append(f"The curve was constrained to pass through ({x}, {y}).")
    if spec.jumps:
        found.append(
            f"The curve jumps at {formats.listing(map(fit.observations.axis.show, spec.jumps), most=50)}."
        )
    if spec.estimated:
        found.append("Each knot chosen from the data counts as a parameter.")
    return found


def _terms(fit: Fit) -> list[str]:
    spec = fit.spec
    terms = [*spec.covariates, *(f"a smooth of {name}" for name in spec.smooth)]
    if spec.group:
        terms += [f"a {'curve' if spec.separate else 'level'} for each {spec.group}"]
    if spec.season:
        terms.append(
            f"a season of length {spec.season:g} ({formats.count(spec.harmonics or HARMONICS, 'harmonic')})"
        )
    if spec.lags:
        terms += [f"{formats.count(spec.lags, 'lag')} of {fit.observations.y_label}"]
    if spec.offset:
        terms += [f"the offset {spec.offset}"]
    if spec.exposure:
        terms += [f"the exposure {spec.exposure}"]
    return [f"The model also included {formats.listing(terms, most=len(terms))}."] if terms else []


def _estimation(fit: Fit) -> list[str]:
    spec, estimator = fit.spec, estimator_of(fit.spec)
    found = []
    if spec.weights:
        found.append(f"Rows were weighted by {spec.weights}.")
    if spec.counts:
        found.append(f"Each row stood for the number of cases in {spec.counts}.")
    if spec.se:
        found.append(f"Rows were weighted by their precision, from the standard errors in {spec.se}.")
    if not has_basis(fit):
        return [*found, *fit.choices_sentences, *_errors(fit)]
    if estimator.reads_rows:
        found.append(f"The estimator was {estimator.label}.")
    elif not estimator.penalised:
        plain = (
            "least squares" if fit.family.least_squares and not fit.autoregression else "maximum likelihood"
        )
        found.append(f"It was fitted by {'restricted ' if fit.restricted else ''}{plain}.")
    else:
        edf = formats.number(fit.edf, 3)
        found.append(f"The estimator was {estimator.label}, which left {edf} effective parameters.")
    for each in estimator.parameters:
        value = each.of(fit.resolved_spec)
        if each.internal:
            continue
        if each.choices:
            found.append(f"{each.label}: {each.choices[value]}.")
        elif isinstance(value, bool):
            found.append(f"{each.label}: {'yes' if value else 'no'}.")
        else:
            chosen = each.of(spec) is None
            text = formats.listing(map(formats.number, np.atleast_1d(value)), most=20)
            how = ", chosen by cross-validation" if chosen and estimator.has_path else ""
            found.append(f"{each.label}: {text}{how}.")
    return [*found, *fit.choices_sentences, *_errors(fit)]


def _errors(fit: Fit) -> list[str]:
    spec, meat = fit.spec, fit.covariance.meat if has_basis(fit) else None
    if not estimator_of(spec).intervals:
        return []
    errors = ERRORS[spec.errors]
    found = [errors.describe(spec, fit.n, fit.phi)] if errors.solve_correlated or not by_subject(spec) else []
    if meat and (errors.textbook or by_subject(spec)):
        found.append(
            f"Standard errors are {SANDWICHES[meat.method]}, with Satterthwaite's degrees of freedom."
        )
    elif errors.textbook and errors.uneven != "never" and not fit.errors_sentence:
        found.append("Neither was found, so the standard errors are the usual ones.")
    return found + ([fit.errors_sentence] if fit.errors_sentence else [])


def methods(fit: Fit) -> str:
    """A paragraph that says how the fit was made."""
    return " ".join([_curve(fit), *_knots(fit), *_terms(fit), *_estimation(fit), *fit.notes])
