"""The right answer to a question, and whether a student's is near enough."""

import contextlib
import math
from dataclasses import dataclass, replace

from knotlab import formats
from knotlab.analysis.knots import searched
from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import axis_of
from knotlab.analysis.state import Analysis
from knotlab.data.lessons.questions import Question
from knotlab.errors import KnotlabError
from knotlab.models.fits import has_basis
from knotlab.models.observations.axis import Axis
from knotlab.models.rules import search_refusal

BEST_KNOT = "knot"
SCORES = {"r2": "R²", "rmse": "RMSE"}
TERM = "term "  # followed by the coefficient's place in the table, from 0
ROUNDING = 1e-9  # so that an answer on the very edge of the tolerance is right


def parse_number(text: str, what: str = "") -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(value := formats.typed_number(text)):
            return value
    raise KnotlabError(f"{what}“{text[:40]}” is not a number. Type one without units, such as 12.5.")


def tolerance_of(question: Question, answer: float) -> float:
    if not (text := question.tolerance.strip()):
        return 0.0
    amount = abs(parse_number(text.removesuffix("%"), "The tolerance "))
    return amount / 100 * abs(answer) if text.endswith("%") else amount


def check_question(question: Question) -> None:
    """Refuse a question that no answer could satisfy, as far as that shows without its table."""
    if question.kind == "choice":
        if len(set(question.choices)) < 2:
            raise KnotlabError("The question needs at least two choices.")
        if question.answer not in question.choices:
            raise KnotlabError("The question's answer is none of its choices. Choose the right one.")
    elif question.kind != "text":
        if not (question.answer or question.measure):
            raise KnotlabError("The question has no answer. Give the right one.")
        if question.kind == "number" and not question.measure:
            parse_number(question.answer, "The answer ")
        if not tolerance_of(question, 1) and (question.measure or question.kind == "knot"):
            raise KnotlabError("The question has no tolerance, so nobody could be right. Give one.")


def measures(lab: Lab) -> dict[str, str]:
    """The figures of the selected model that can be a right answer, with their names."""
    card, fit = lab.selected
    terms = fit.terms()["term"] if has_basis(fit) else []
    found = {f"{TERM}{j}": f"Coefficient of {name}" for j, name in enumerate(terms)} | SCORES
    one_knot = len(card.spec.knots or ()) == 1 and not search_refusal(card.spec)
    return found | ({BEST_KNOT: "The knot's best place"} if one_knot else {})


def measure_value(lab: Lab, measure: str) -> float:
    card, fit = lab.selected
    if measure not in measures(lab):
        raise KnotlabError("The step's model does not have the figure that was asked for. Choose another.")
    if measure == BEST_KNOT:
        return (searched(lab, replace(card, locked=()), 1).spec.knots or (math.nan,))[0]
    if measure in SCORES:
        return fit.summary().value(measure)
    return float(fit.terms()["estimate"].iloc[int(measure.removeprefix(TERM))])


@dataclass(frozen=True)
class AnswerKey:
    """A question with its right answer worked out."""

    question: Question
    value: float = math.nan
    axis: Axis | None = None  # on which a knot's place is read

    @classmethod
    def of(cls, question: Question, start: Lab) -> "AnswerKey":
        """`start` is the step as it was set up, so nothing that the student does changes the answer."""
        if question.kind in ("choice", "text"):
            return cls(question)
        on_x = question.kind == "knot" or question.measure == BEST_KNOT
        key = cls(question, axis=axis_of(start.selection.frame[start.analysis.x]) if on_x else None)
        value = measure_value(start, question.measure) if question.measure else key.read(question.answer)
        return cls(question, value, key.axis)

    def read(self, answer: str) -> float:
        """A dragged knot is kept as a number, also among dates."""
        if self.axis is None:
            return parse_number(answer)
        with contextlib.suppress(ValueError):
            if self.question.kind == "knot":
                return self.axis.position(float(answer))
        return self.axis.position(answer)

    @property
    def tolerance(self) -> float:
        return tolerance_of(self.question, self.value)

    def accepts(self, answer: str) -> bool:
        if self.question.kind == "choice":
            return answer == self.question.answer
        try:
            return abs(self.read(answer) - self.value) <= self.tolerance * (1 + ROUNDING)
        except KnotlabError:
            return False

    def written(self, answer: str) -> str:
        """A student's answer, for people to read."""
        with contextlib.suppress(KnotlabError):
            if self.question.kind == "knot" and self.axis:
                return self.axis.show(self.read(answer))
        return answer

    def __str__(self) -> str:
        if self.question.kind in ("choice", "text"):
            return self.question.answer
        return self.axis.show(self.value) if self.axis else formats.number(self.value, 6)


def placed_knot(work: Analysis, start: Analysis) -> str:
    """The answer to "place the knot". The step's model gives it, or else the selected one, once moved."""
    first = start.selected
    if first is None or (work.source.unedited, work.x) != (start.source.unedited, start.x):
        return ""
    cards = [card for card in work.cards if card.id == first.id] + ([work.selected] if work.selected else [])
    moved = (c.spec.knots for c in cards if c and c.spec.knots and c.spec.knots != first.spec.knots)
    return next((repr(knots[0]) for knots in moved if len(knots) == 1), "")
