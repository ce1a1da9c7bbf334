"""The answer to a question, in sentences that could go in a paper."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.analysis.questions import Kind, Question
from knotlab.models.fits import Fit
from knotlab.models.inference import crossings, differences
from knotlab.models.inference.crossings import Solution, Solutions
from knotlab.models.inference.scales import is_logarithmic
from knotlab.models.inference.slopes import slope_unit

TIME_UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
MOST_LISTED = 5  # solutions in a sentence


@dataclass(frozen=True)
class Answer:
    sentences: list[str]  # one for each curve
    notes: list[str] = field(default_factory=list)
    solutions: list[Solutions] = field(default_factory=list)  # for each curve, where the answer is an x

    def __str__(self) -> str:
        return " ".join([*self.sentences, *self.notes])


def _places(estimate: float, lower: float, upper: float) -> int:
    """Decimals that give the interval's width two digits, and the largest figure three."""
    sizes = [abs(each) for each in (estimate, lower, upper) if math.isfinite(each)]
    places = 2 - math.floor(math.log10(max(sizes, default=1) or 1))
    if 0 < upper - lower < math.inf:
        places = max(places, min(1 - math.floor(math.log10(upper - lower)), places + 9))
    return places


def _with_interval(estimate: str, lower: str, upper: str) -> str:
    return estimate if formats.MISSING in lower else f"{estimate} (95% CI {lower} to {upper})"


def amount(
    estimate: float, lower: float, upper: float, unit: str = "", per: str = "", sign: bool = True
) -> str:
    """ "+1.25% per year (95% CI 0.91% to 1.60%)"."""
    places = _places(estimate, lower, upper)

    def shown(value: float) -> str:
        return (formats.decimals(value, max(places, 0)) if places < 9 else formats.number(value)) + unit

    plus = "+" if sign and estimate > 0 else ""
    return _with_interval(plus + shown(estimate) + per, shown(lower), shown(upper))


def _ratio(row: Any, words: str = "") -> str:
    width = row.upper - row.lower
    digits = min(max(3, 1 - math.floor(math.log10(width))), 9) if 0 < width < math.inf else 3
    estimate, *ends = (
        formats.number(each, digits, True) for each in (row.ratio, row.ratio_lower, row.ratio_upper)
    )
    return _with_interval(estimate + words, *ends)


def height_name(fit: Fit) -> str:
    """What the curve gives, on the scale of y."""
    obs, spec = fit.observations, fit.spec
    if fit.family.has_event:
        return f"the probability of {obs.y_name}" + (f" = {obs.event}" if obs.event is not None else "")
    name = f"{obs.y_name} per unit of {spec.exposure}" if spec.exposure else obs.y_name
    return f"the {spec.get('quantile'):g} quantile of {name}" if spec.get("quantile") else name


def _changing(fit: Fit) -> str:
    """What a difference or a percentage is of."""
    return height_name(fit).replace("the probability", "the odds", fit.family.has_event)


def _at(fit: Fit, x: float) -> str:
    axis = fit.observations.axis
    return axis.show(x) if axis.dated else f"{axis.name} = {axis.show(x)}"


def _of_groups(fit: Fit, sentences: list[str], heights: bool = False) -> list[str]:
    """Each sentence, which starts in lower case, after the name of its group."""
    obs = fit.observations
    if obs.group and differences.curve_count(obs, heights) > 1:
        return [
            f"For {obs.group.column} = {level}, {text}"
            for level, text in zip(obs.group.levels, sentences, strict=False)
        ]
    own_name = sentences[0].startswith((obs.y_name + " ", obs.axis.name + " "))
    return sentences if own_name else [sentences[0][0].upper() + sentences[0][1:]]


def _other_terms(fit: Fit, heights: bool = False) -> list[str]:
    obs = fit.observations
    return [term.label for term in obs.terms if not (heights and term is obs.group)]


def _from_table(
    fit: Fit, table: pd.DataFrame, probes: tuple[float, ...], phrase: Callable[[Any], str]
) -> Answer:
    obs, others = fit.observations, _other_terms(fit)
    adjusted = f", adjusted for {formats.listing(others)}" if others else ""
    sentences = _of_groups(fit, [f"{phrase(row)}{adjusted}." for row in table.itertuples()])
    notes = list(filter(None, [differences.no_interval_reason(fit)]))
    if len(table) == 1 and table["lower"].iloc[0] < 0 < table["upper"].iloc[0]:
        notes.append("The interval includes no change at all, so even the direction is uncertain.")
    if (table["upper"] == table["lower"]).any() and len(set(probes)) > 1 and not notes:
        notes.append("An interval with no width comes from the model's shape, and not from the data.")
    if outside := [x for x in probes if not obs.x[0] <= x <= obs.x[-1]]:
        notes.append(f"{_at(fit, outside[0])} is outside the data, so this rests on the curve's shape alone.")
    elif obs.group and obs.groups > 1:
        ranges = fit.remembered(
            "ranges", lambda: pd.Series(obs.x).groupby(obs.group_codes).agg(["min", "max"])
        )
        slack = 0.05 * obs.axis.span
        short = ranges.index[(ranges["min"] > min(probes) + slack) | (ranges["max"] < max(probes) - slack)]
        if len(short):
            notes.append(
                f"This goes beyond the rows of {formats.listing(obs.group.levels[j] for j in short)}."
            )
    return Answer(sentences, notes)


def _contrast(fit: Fit, x: float, reference: float) -> Answer:
    def phrase(row: Any) -> str:
        start, at = f"compared with {_at(fit, reference)}", f"at {_at(fit, x)}"
        if fit.family.ratio:
            outcome = (
                height_name(fit).removeprefix("the probability of ")
                if fit.family.has_event
                else fit.observations.y_name
            )
            return f"{start}, the {fit.family.ratio} for {outcome} {at} is {_ratio(row)}"
        if is_logarithmic(fit):
            return f"{start}, {height_name(fit)} {at} is {_ratio(row, ' times as high')}"
        return f"{start}, {height_name(fit)} {at} differs by {amount(row.estimate, row.lower, row.upper)}"

    return _from_table(
        fit, differences.contrast(fit, np.array([x]), np.array([reference])), (x, reference), phrase
    )


def per_unit(fit: Fit) -> str:
    axis = fit.observations.axis
    named = axis.name.casefold().removesuffix("s")
    return named if named in TIME_UNITS and not (axis.dated or axis.log) else slope_unit(fit.observations)[0]


def _average_slope(fit: Fit, start: float, end: float) -> Answer:
    start, end = sorted((start, end))
    axis, per = fit.observations.axis, f" per {per_unit(fit)}"

    def phrase(row: Any) -> str:
        name, size = _changing(fit), amount(row.estimate, row.lower, row.upper, per=per)
        if hasattr(row, "percent"):
            size = amount(row.percent, row.percent_lower, row.percent_upper, "%", per)
        elif is_logarithmic(fit):
            name = f"the logarithm of {name}"
        return f"from {_at(fit, start)} to {axis.show(end)}, the average change in {name} is {size}"

    return _from_table(
        fit, differences.average_slope(fit, np.array([start]), np.array([end])), (start, end), phrase
    )


def _effect(fit: Fit, x: float) -> Answer:
    table, obs = differences.effect(fit, np.array([x])), fit.observations
    first, verb = fit.spec.intervention or 0.0, "differ" if fit.family.has_event else "differs"

    def phrase(row: Any) -> str:
        if is_logarithmic(fit):
            size = amount(row.percent, row.percent_lower, row.percent_upper, "%")
        else:
            size = amount(row.estimate, row.lower, row.upper)
            expected = differences.counterfactual(fit, np.array([x]), row.Index)[0]
            parallel = obs.group is not None and obs.groups == 1
            if expected > 0 and obs.y.min() >= 0 and not parallel and obs.offset is None:
                size += f", or {amount(100 * row.estimate / expected, math.nan, math.nan, '%')}"
        return (
            f"{'on' if obs.axis.dated else 'at'} {_at(fit, x)}, {_changing(fit)} "
            f"{verb} from the trend before {obs.axis.show(first)} by {size}"
        )

    found = _from_table(fit, table, (x,), phrase)
    caveat = (
        "This is the intervention's effect if its date was known in advance and nothing else changed then."
    )
    return Answer(found.sentences, [*found.notes, caveat])


def _place(fit: Fit, solution: Solution) -> str:
    axis, ends = fit.observations.axis, (solution.lower, solution.upper)
    places = max(_places(solution.estimate, *ends), 2 - math.floor(math.log10(axis.span)))

    def shown(x: float) -> str:
        return axis.show(
            x if axis.dated or (solution.at_knot and x == solution.estimate) else round(x, places)
        )

    if math.isnan(solution.lower):
        return shown(solution.estimate)
    if all(map(math.isinf, ends)):
        return f"{shown(solution.estimate)} (95% CI: anywhere in the data)"
    lower = shown(solution.lower) if math.isfinite(solution.lower) else "from below the data"
    upper = shown(solution.upper) if math.isfinite(solution.upper) else "beyond the data"
    return f"{shown(solution.estimate)} (95% CI {lower} to {upper})"


def _places_of(fit: Fit, found: list[Solution]) -> str:
    axis = fit.observations.axis
    listed = formats.listing((_place(fit, each) for each in found), most=MOST_LISTED)
    return f"on {listed}" if axis.dated else f"at {axis.name} = {listed}"


def _held(fit: Fit) -> Iterator[str]:
    if others := _other_terms(fit, heights=True):
        yield f"Heights are for the average of {formats.listing(others)}."


def _turn(fit: Fit, kind: str, most: int) -> Answer:
    noun, extreme, sign = ("peak", "highest", 1) if kind == "max" else ("trough", "lowest", -1)
    obs, name = fit.observations, height_name(fit)
    every = [crossings.peak(fit, kind, group) for group in range(min(obs.groups, most))]
    curves = [crossings.without_ripples(curve, kind) for curve in every]
    parallel = obs.group is not None and obs.groups == 1

    def phrase(curve: Solutions) -> str:
        heights = sign * curve.heights
        top = np.flatnonzero(heights >= heights.max() - 1e-9 * np.ptp(heights))
        start = obs.axis.show(curve.x[top[0]])
        where = f"at the {'start' if top[0] == 0 else 'end'} of the data, {start}"
        if not curve.found:
            if crossings.is_level(heights):
                return f"{name} has no {noun}: the curve is level."
            where = where if len(top) == 1 else "along a level stretch"
            return f"{name} has no {noun} inside the data: the curve is {extreme} {where}."
        best = max(curve.found, key=lambda each: sign * each.height)
        text = f"{name} has {formats.count(len(curve.found), noun)}, {_places_of(fit, curve.found)}."
        if len(curve.found) == 1:
            height = "" if parallel else f", where the curve is {formats.number(best.height, 3)}"
            text = f"{name} has a {noun} {_places_of(fit, curve.found)}{height}."
        else:
            text += f" The {extreme} is the one at {_place(fit, best).partition(' (')[0]}."
        if heights[[0, -1]].max() > sign * best.height + 1e-9 * np.ptp(heights):
            text += f" The curve is {extreme.removesuffix('st')}r still {where}."
        return text

    found = [each for curve in curves for each in curve.found]
    notes = list(filter(None, [differences.no_interval_reason(fit)])) if found else []
    if len(found) < sum(len(curve.found) for curve in every):
        notes.append("Small ripples are not counted.")
    if any(each.at_knot and math.isnan(each.lower) for each in found):
        notes.append(
            f"A {noun} on a knot that was not estimated has no interval. Search for the knots to get one."
        )
    if any(math.isinf(each.lower) or math.isinf(each.upper) for each in found):
        notes.append(f"Where an interval is open, the data do not show that there is a {noun} at all.")
    return Answer(
        _of_groups(fit, list(map(phrase, curves))), [*notes, *_held(fit)] if found else notes, curves
    )


def _inverse(fit: Fit, y: float, most: int) -> Answer:
    obs, name, target = fit.observations, height_name(fit), formats.number(y, 6)
    count = min(differences.curve_count(obs, heights=True), most)
    curves = [crossings.inverse(fit, y, group) for group in range(count)]

    def phrase(curve: Solutions) -> str:
        if curve.found:
            times = {1: "", 2: " twice,"}.get(len(curve.found), f" in {len(curve.found)} places,")
            text = f"{name} reaches {target}{times} {_places_of(fit, curve.found)}."
        elif crossings.is_level(curve.heights):
            text = f"{name} is level at {formats.number(curve.heights[0])}, whatever {obs.axis.name} is."
        else:
            low, high = (formats.number(each, 4) for each in (curve.heights.min(), curve.heights.max()))
            text = f"{name} does not reach {target} inside the data: the curve runs from {low} to {high}."
        if curve.elsewhere:
            places = 2 - math.floor(math.log10(obs.axis.span))
            ends = np.clip(curve.elsewhere, curve.x[0], curve.x[-1])
            ends = ends if obs.axis.dated or obs.axis.log else ends.round(places)
            shown = [map(obs.axis.show, pair) for pair in ends]
            stretches = (f"near {low}" if low == high else f"from {low} to {high}" for low, high in shown)
            also = "also " if curve.found else ""
            text += f" Its band {also}allows {target} {formats.listing(stretches, most=3)}."
        return text

    found = [each for curve in curves for each in curve.found]
    notes: list[str] = []
    if any(math.isnan(each.lower) and not each.at_knot for each in found):
        notes += filter(None, [differences.no_interval_reason(fit)])
    if any(each.at_knot for each in found):
        notes.append(f"The curve jumps past {target} at a knot that was not estimated.")
    return Answer(_of_groups(fit, list(map(phrase, curves)), heights=True), [*notes, *_held(fit)], curves)


# Each takes a fit, the question's probes, and the most curves to answer for.
ANSWERS: dict[Kind, Callable[..., Answer]] = {
    "contrast": lambda fit, x, reference, most: _contrast(fit, x, reference),
    "average_slope": lambda fit, start, end, most: _average_slope(fit, start, end),
    "effect": lambda fit, x, most: _effect(fit, x),
    "peak": lambda fit, most: _turn(fit, "max", most),
    "trough": lambda fit, most: _turn(fit, "min", most),
    "inverse": _inverse,
}


def answer(fit: Fit, question: Question, most: int | None = None) -> Answer:
    """For every curve, or for the first `most`."""
    count = differences.curve_count(fit.observations, heights=question.kind == "inverse")
    found, most = ANSWERS[question.kind](fit, *question.probes, most=most or count), most or count
    rest = [f"These are the first {most} of {count} groups."] if count > most else []
    return Answer(found.sentences[:most], found.notes + rest, found.solutions)


def plateau_sentences(fit: Fit) -> list[str]:
    """The height of a level first or last segment, for each curve. Empty if there is none."""
    if not (fit.spec.get("flat") and fit.spec.knots):
        return []
    where = "before the threshold" if fit.spec.get("flat") == "first" else "on the plateau"
    sentences = [
        f"{where}, {height_name(fit)} is {amount(estimate, lower, upper, sign=False)}."
        for estimate, lower, upper in differences.plateau(fit)[["estimate", "lower", "upper"]].to_numpy()
    ]
    return [*_of_groups(fit, sentences, heights=True), *_held(fit)]
