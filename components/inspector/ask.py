"""The Ask tab: plain questions about the selected curve, each answered in a sentence."""

import contextlib
from dataclasses import replace
from typing import Any

from dash import html

from knotlab.analysis.lab import Lab
from knotlab.analysis.questions import PROBES, Kind, Question
from knotlab.analysis.scheduling import LIVE_ROWS, run_job
from knotlab.analysis.state import Analysis, Card
from knotlab.analysis.titles import title_of
from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.inference.shape_tests import shape_tests
from knotlab.models.observations.axis import Axis
from knotlab.models.rules import checked

from ..blocks.events import with_fitted
from ..blocks.hiding import RESULTS, check_shown
from ..blocks.widgets import Text, button, chart, event, field, note, row, section, select, text_box
from ..controls.card_edits import added, like_selected
from ..controls.knots import move_knot
from ..plot.probes import Asking
from .subjects import subject_question
from .waiting import block

QUESTIONS: dict[Kind, str] = {
    "contrast": "How does one {x} compare with another?",
    "average_slope": "How fast does {y} change?",
    "peak": "Where is the peak?",
    "trough": "Where is the lowest point?",
    "inverse": "Which {x} gives this {y}?",
    "effect": "What did an intervention do?",
}
CHART = "Every value against the reference, with the 95% band"


def ask(lab: Lab, value: Kind | None = None) -> Analysis:
    return lab.analysis.with_view(tab="ask", question=Question(value) if value else None)


def move_probe(lab: Lab, probe: int, value: float | str) -> Analysis:
    """A place at which the question has no answer is refused."""
    check_shown(lab, *RESULTS)
    question = lab.view.question  # the tab may have changed since the probe was taken
    if question is None or probe not in range(len(PROBES[question.kind])):
        raise KnotlabError("That probe's question has been closed. Ask it again on the Ask tab.")
    asking = Asking(lab, question)
    axis = Axis(lab.analysis.y) if asking.probes[probe].horizontal else asking.rows.axis
    probes = list(asking.question.probes)
    probes[probe] = axis.position(value)
    asking.question = replace(asking.question, probes=tuple(probes))
    assert asking.answer
    return lab.analysis.with_view(question=asking.question)


def set_intervention(lab: Lab, value: float | str) -> Analysis:
    """Move the selected model's intervention, or add a model that has one."""
    card, fit = lab.selected
    if card.spec.intervention is not None:
        return with_fitted(lab, move_knot(lab, card.id, card.spec.intervention, value))
    spec = checked(
        replace(like_selected(lab, "piecewise"), intervention=fit.observations.axis.position(value))
    )
    after = lab.of(added(lab, spec))
    after.fit(spec)
    return after.analysis


def _sentences(asking: Asking) -> dict[str, list[list[str]]]:
    found = asking.answer
    return {"answer": [[text] for text in found.sentences], "answer notes": [[text] for text in found.notes]}


def live_answer(lab: Lab, figure: bool) -> dict[str, Any]:
    with contextlib.suppress(KnotlabError):
        if asking := Asking.on_show(lab):
            drawn = figure and asking.question.kind == "contrast"
            return _sentences(asking) | ({CHART: {"figure": asking.contrast_figure()}} if drawn else {})
    return {}


def live(lab: Lab) -> dict[str, Any]:
    """While a model changes. On many rows its intervals may need them all, and wait for the release."""
    return live_answer(lab, figure=True) if lab.selected[1].n <= LIVE_ROWS else {}


def _shape_tests(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    shown = Asking(lab, Question("contrast")).fit
    return [html.P(test.text) for test in run_job(lab, "shape tests", shown.spec, lambda: shape_tests(shown))]


def _intervention_box(asking: Asking) -> Any:
    axis, first = asking.rows.axis, asking.first
    example = f"such as {axis.show(asking.rows.x[asking.rows.n // 2])}"
    shown = None if first is None else axis.show(first)
    return field(text_box(f"First treated {axis.name}", shown, event("set_intervention"), example))


def _answered(lab: Lab, asking: Asking) -> list[Any]:
    kind = asking.question.kind
    boxes = [_intervention_box(asking)] if kind == "effect" else []
    if kind == "effect" and asking.first is None:
        about = (
            "Say when it began. That adds a model which may jump and turn there, beside the trend before it."
        )
        return [html.P(about), *boxes]
    boxes += [
        field(
            text_box(each.name, each.label, event("move_probe", probe=each.index), live=f"probe-{each.index}")
        )
        for each in asking.probes
    ]
    try:
        texts = _sentences(asking)
    except KnotlabError as error:
        return [note(str(error), "problem"), *boxes]
    return [
        Text(id="answer", text=texts["answer"], live="answer", className="answer"),
        Text(text=texts["answer notes"], live="answer notes", className="note"),
        *boxes,
        note("Type a value, or drag its line on the plot.") if asking.probes else None,
        chart(CHART, asking.contrast_figure()) if kind == "contrast" else None,
    ]


def view(lab: Lab) -> list[Any]:
    a, asking = lab.analysis, Asking.on_show(lab)
    questions = {kind: text.format(x=a.x, y=a.y) for kind, text in QUESTIONS.items()}
    title = title_of(a, lab.selected[0])
    if asking is None:
        buttons = [button(text, event("ask", value=kind)) for kind, text in questions.items()]
        return [section(f"Ask the {title} curve", row(*buttons, kind="questions"))]
    menu = select("Question", asking.question.kind, questions | {None: "No question"}, event("ask"))
    blocks = [
        *subject_question(lab),
        section(f"Ask the {title} curve", menu, *_answered(lab, asking), live=True),
    ]
    if asking.question.kind == "contrast":
        blocks.append(block(lab, f"Does {a.x} matter, and is the curve straight?", _shape_tests))
    return blocks
