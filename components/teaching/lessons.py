"""Guided lessons, shown above the plot, and the Learn menu."""

from dataclasses import replace
from typing import Any

from dash import dcc, html

from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import on_blank_table, on_sample
from knotlab.analysis.state import Analysis
from knotlab.data.lessons import Lesson, lesson, lesson_files
from knotlab.errors import KnotlabError
from knotlab.teaching.answers import AnswerKey, parse_number, placed_knot
from knotlab.teaching.lessons import at_step, setting_step, start_of

from ..blocks.panels import Panel, Screen
from ..blocks.widgets import button, event, note, row, select
from .authoring import new_homework
from .challenge import challenge_view, start_challenge
from .marks import teacher_view
from .questions import answer_controls, feedback, step_buttons, task_row
from .student import student_view

ACTIVITIES = {
    ":points": "Draw your own points",
    ":simulator": "Simulator: bias and variance",
    ":challenge": "Challenge: beat the search",
    ":homework": "Set or mark homework",
}


def picker(lab: Lab, screen: Screen) -> Any:
    titles: dict[str | None, str] = {None: "Learn…"}
    for key in lesson_files():
        try:
            titles[key] = lesson(key).title
        except KnotlabError:  # choosing it says what is wrong with it
            titles[key] = key
    return select("Learn", None, titles | ACTIVITIES, event("learn"))


def learn(lab: Lab, value: str, step: int = 0, afresh: bool = False) -> Analysis:
    if lab.analysis.homework:
        raise KnotlabError(
            "That would take the place of your homework. Download your file, and close it first."
        )
    if value == ":homework":
        return new_homework(lab)
    if value == ":challenge":
        return start_challenge(lab)
    if value == ":points":
        return on_blank_table()
    if value == ":simulator":
        return on_sample("wave", lab.browser).with_view(truth=True, fan=True)
    return at_step(lab, value, step, afresh)


def close_lesson(lab: Lab) -> Analysis:
    return lab.analysis.alone


def _current_step(lab: Lab) -> tuple[str, Lesson, int]:
    if lab.view.lesson is None:
        raise KnotlabError("The lesson has been closed. Choose it again under Learn.")
    key, place = lab.view.lesson
    return key, (found := lesson(key)), max(0, min(place, len(found.steps) - 1))


def answer_lesson(lab: Lab, step: int, value: str = "") -> Analysis:
    """A question on a knot takes the knot's place as its answer."""
    _, found, place = _current_step(lab)
    question = found.steps[place].question
    if question and question.kind == "knot":
        if not (value := placed_knot(lab.analysis, start_of(found, place, lab))):
            raise KnotlabError("The knot is where it started. Drag it first.")
    elif question and question.kind == "number" and value.strip():
        parse_number(value)
    return replace(lab.analysis, progress=lab.analysis.progress.with_answer(step, value.strip()))


def reveal_answer(lab: Lab, step: int) -> Analysis:
    progress = lab.analysis.progress
    return replace(lab.analysis, progress=replace(progress, revealed=tuple({*progress.revealed, step})))


def question_parts(lab: Lab, found: Lesson, place: int) -> list[Any]:
    if (question := found.steps[place].question) is None:
        return []
    progress, send = lab.analysis.progress, event("answer_lesson", step=place)
    given, on_plot = dict(progress.answers).get(place, ""), question.kind == "knot"
    key = AnswerKey.of(question, lab.of(start_of(found, place, lab)) if on_plot else lab)
    return [
        *([button("Check my knot", send)] if on_plot else answer_controls(question, given, send)),
        *feedback(key, given, place in progress.revealed, event("reveal_answer", step=place)),
    ]


def lesson_view(lab: Lab, close: Any) -> list[Any]:
    key, found, place = _current_step(lab)
    step, last = found.steps[place], len(found.steps) - 1
    back, again, onward = (event("learn", value=key, step=place + by) for by in (-1, 0, 1))
    buttons = row(
        button("Reset", again | {"afresh": True}, "link", "Set this step up again")
        if setting_step(found, place) >= 0
        else None,
        *step_buttons(back if place else None, onward if place < last else None),
        close,
    )
    return [
        row(html.H2(f"{found.title} · {place + 1} of {last + 1}"), buttons, kind="spread wrap"),
        dcc.Markdown(step.text, className="prose"),
        task_row(step.task, *question_parts(lab, found, place)),
    ]


def view(lab: Lab, screen: Screen) -> list[Any]:
    close = button("Close", event("close_lesson"))
    try:
        if homework := lab.analysis.homework:
            close = button("Close", event("close_homework"))
            return (teacher_view if homework.teacher else student_view)(lab, homework)
        if lab.view.challenge != "off":
            close = button("Close", event("show", name="challenge", value="off"))
            return challenge_view(lab)
        return lesson_view(lab, close) if lab.view.lesson else []
    except KnotlabError as error:
        return [row(note(str(error), "problem"), close, kind="spread")]


MENU = Panel("learn", picker)
PANEL = Panel("lesson", view, fallback=lambda error: [])
