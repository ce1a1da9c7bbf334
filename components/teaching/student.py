"""Homework as a student does it, in the lesson's place above the plot."""

from dataclasses import replace
from typing import Any

from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import axis_of
from knotlab.analysis.setup import first_analysis
from knotlab.analysis.state import Analysis, AssignmentStep, Homework, Progress
from knotlab.data import store
from knotlab.errors import KnotlabError
from knotlab.teaching import hand_ins
from knotlab.teaching.answers import parse_number
from knotlab.teaching.assignments import (
    current_progress,
    homework_of,
    key_for,
    normalised_name,
    open_step,
    start_for,
)

from ..blocks.events import Edit
from ..blocks.widgets import button, command, event, note, row
from .files import file_name
from .questions import (
    MOST_NAME,
    answer_controls,
    checked_text,
    feedback,
    step_buttons,
    task_row,
    verdict,
    writing_box,
)


def give_name(lab: Lab, value: str) -> Edit:
    homework, name = (
        homework_of(lab.analysis, teacher=False),
        " ".join(checked_text(value, MOST_NAME).split()),
    )
    if not name:
        raise KnotlabError("Your teacher needs a name on your work. Type one.")
    named, assignment = replace(homework, student=name), homework.assignment
    own_table = assignment.individual and any(step.start.source.simulation for step in assignment.steps)
    if not own_table or normalised_name(name) == normalised_name(homework.student):
        return Edit(replace(lab.analysis, homework=named))
    notice = "Your table depends on your name, so you start again on a new one. Undo brings your work back."
    return Edit(
        open_step(named, Progress(), assignment.steps[0].id, lab.browser), notice if homework.student else ""
    )


def go_to_step(lab: Lab, step: int, afresh: bool = False) -> Analysis:
    progress = current_progress(lab.analysis, lab.browser)
    if afresh:
        progress = replace(progress, work=tuple(pair for pair in progress.work if pair[0] != step))
    return open_step(homework_of(lab.analysis, teacher=False), progress, step, lab.browser)


def answer_step(lab: Lab, step: int, value: str) -> Analysis:
    question, text = (
        homework_of(lab.analysis, teacher=False).assignment.step(step).question,
        checked_text(value),
    )
    if question and question.kind == "number" and text:
        parse_number(text)
    return replace(lab.analysis, progress=lab.analysis.progress.with_answer(step, text))


def resume(lab: Lab, key: str) -> Edit:
    """A student's own hand-in, dropped on the assignment, brings their work back."""
    homework = homework_of(lab.analysis, teacher=False)
    texts = [text for _, text in hand_ins.files_in(store.find(key, lab.browser))]
    store.delete(key, lab.browser)
    if len(texts) != 1:
        raise KnotlabError("To carry on, drop one hand-in. To mark several, open the teacher's file first.")
    hand_in, steps = hand_ins.read(texts[0], homework.assignment), homework.assignment.steps
    work = [
        (s.id, hand_in.analysis(homework.assignment, s, lab.browser)) for s in steps if s.id in hand_in.work
    ]
    progress = Progress(answers=tuple(hand_in.answers.items()), work=tuple(work))
    after = open_step(replace(homework, student=hand_in.student), progress, steps[0].id, lab.browser)
    return Edit(after, f"{hand_in.student}'s work is back.")


def close_homework(lab: Lab) -> Edit:
    after = lab.analysis.alone if lab.analysis.has_key else first_analysis(lab.browser)
    return Edit(after, "The homework is closed. Undo brings it back.")


def _answer_parts(lab: Lab, homework: Homework, step: AssignmentStep, given: str) -> list[Any]:
    question, assignment = step.question, homework.assignment
    if question is None:
        return []
    send = event("answer_step", step=step.id)
    if question.kind == "text":
        parts = [writing_box("Your answer", given, send, 2)]
    elif question.kind == "knot":
        place = given and axis_of(lab.table.frame[lab.analysis.x]).show(float(given))
        parts = [
            html.P(f"Your knot is at {place}." if given else "Drag the knot on the plot.", className="task")
        ]
    else:
        parts = answer_controls(question, given, send)
    if assignment.marked or question.kind == "text":
        return [*parts, verdict("Saved") if given else None]
    key = key_for(assignment, step, homework.student, lab.browser)
    return [
        *parts,
        *feedback(
            key, given, step.id in lab.analysis.progress.revealed, event("reveal_answer", step=step.id)
        ),
    ]


def student_view(lab: Lab, homework: Homework) -> list[Any]:
    assignment, a = homework.assignment, lab.analysis
    steps, step = assignment.steps, assignment.step(homework.step)
    name = writing_box("Your name", homework.student, event("give_name"))
    close = button("Close", event("close_homework"))
    if not homework.student:
        kind = "It is marked" if assignment.marked else "It is practice"
        about = f"{kind}, and has {formats.count(len(steps), 'step')}. "
        about += "Type your name as your teacher lists it, then Enter."
        return [row(html.H2(assignment.title), close, kind="spread"), task_row(about, name)]
    answers, place = dict(current_progress(a, lab.browser).answers), steps.index(step)
    asked = [each for each in steps if each.question]
    done = sum(each.id in answers for each in asked)
    back, onward = (
        event("go_to_step", step=steps[j].id) if 0 <= j < len(steps) else None for j in (place - 1, place + 1)
    )
    file = file_name(f"{homework.student} - {assignment.title}", hand_ins.ENDING)
    hand_in = button(
        f"Download hand-in ({done} of {len(asked)} answered)",
        command("download", route="homework", kind="hand_in", name=file),
        "" if onward else "primary",
        "Send this file to your teacher. Dropped on this page, it also brings your work back.",
    )
    reset = button("Reset", event("go_to_step", step=step.id, afresh=True), "link", "Set this step up again")
    start = start_for(assignment, step, homework.student, lab.browser)
    strayed = step.question and (a.source.unedited, a.x, a.y) != (start.source.unedited, start.x, start.y)
    return [
        row(
            html.H2(f"{assignment.title} · {place + 1} of {len(steps)}"),
            row(name, reset, *step_buttons(back, onward), hand_in, close, kind="wrap tight"),
            kind="spread wrap",
        ),
        html.P(step.text, className="prose as-typed"),  # anyone can make a link, so it is never markup
        note("The question is on other data than those on show. Press Reset.", "problem")
        if strayed
        else None,
        task_row("", *_answer_parts(lab, homework, step, answers.get(step.id, ""))),
    ]
