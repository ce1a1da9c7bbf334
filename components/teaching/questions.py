"""A step's question, as a student sees it in a lesson or in homework."""

from typing import Any

from dash import html

from knotlab.data.lessons.questions import Question
from knotlab.errors import KnotlabError
from knotlab.teaching.answers import AnswerKey

from ..blocks.widgets import Event, WritingBox, button, row

MOST_TEXT, MOST_NAME = 4000, 100  # characters


def checked_text(text: str, most: int = MOST_TEXT) -> str:
    if len(text := text.strip()) > most:
        raise KnotlabError(f"That is {len(text):,} characters; the limit is {most:,}. Shorten it.")
    return text


def writing_box(label: str, text: str, send: Event, lines: int = 1, hint: str = "") -> Any:
    return WritingBox(label=label, text=text, event=send, lines=lines, hint=hint)


def answer_controls(question: Question, given: str, send: Event) -> list[Any]:
    """For a number or a choice. A knot is answered on the plot."""
    if question.kind == "number":
        return [writing_box("Your answer", given, send, hint="Type, then Enter")]
    return [
        button(choice, send | {"value": choice}, "choice", **{"aria-pressed": str(choice == given).lower()})
        for choice in question.choices
    ]


def feedback(key: AnswerKey, given: str, revealed: bool, reveal: Event) -> list[Any]:
    why = f" {key.question.why}".rstrip()
    if given and key.accepts(given):
        return [verdict(f"Right.{why}", "right")]
    if revealed:
        return [verdict(f"The answer is: {str(key).rstrip('.')}.{why}")]
    wrong = (
        f"The knot at {key.written(given)} is too far off." if key.question.kind == "knot" else "Not quite."
    )
    return [
        verdict(f"{wrong} Try again.", "wrong") if given else None,
        button("Show the answer", reveal, "link"),
    ]


def verdict(text: str, kind: str = "") -> Any:
    return html.Span(text, id="feedback", className=kind, role="status")


def task_row(task: str, *parts: Any) -> Any:
    return row(html.P(task, className="task") if task else None, *parts, kind="wrap question")


def step_chips(events: dict[int, Event], shown: int) -> Any:
    """A button for each step's number. The one whose event names the step `shown` is pressed."""
    chips = [
        button(f"Step {number}", send, "choice", **{"aria-pressed": str(send["step"] == shown).lower()})
        for number, send in events.items()
    ]
    return html.Div(chips, className="chips")


def step_buttons(back: Event | None, onward: Event | None) -> list[Any]:
    """A clicker presses these: see assets/80-teaching.js."""
    return [
        button("Back", back or {}, id="step-back", disabled=back is None),
        button("Next", onward or {}, "primary" if onward else "", id="step-next", disabled=onward is None),
    ]
