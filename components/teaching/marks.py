"""The Marks page, and the teacher's bar above the plot."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis, AssignmentStep, Homework
from knotlab.data import store
from knotlab.errors import KnotlabError
from knotlab.runtime.jobs import Pending
from knotlab.settings import SETTINGS
from knotlab.teaching.assignments import homework_of
from knotlab.teaching.marking import Answer, Marks, marks_of

from ..blocks import figures, palette
from ..blocks.events import Edit
from ..blocks.widgets import Column, Grid, Row, button, chart, command, event, note, row, section
from .authoring import MARKS_TAB
from .files import file_name
from .questions import step_buttons, step_chips, verdict
from .student import resume

SIGNS = {True: "✓", False: "✗", None: ""}
COLOURS = {True: palette.TRUTH, False: palette.colour(3)}
BINS = 40
MOST_SHOWN = 24  # characters of an answer in the table


def add_hand_ins(lab: Lab, key: str) -> Edit:
    if lab.analysis.homework and not lab.analysis.has_key:
        return resume(lab, key)
    if not lab.analysis.has_key:
        store.delete(key, lab.browser)
        raise KnotlabError(
            "To mark hand-ins, open the teacher's file first. To carry on with yours, open its link."
        )
    homework = homework_of(lab.analysis, teacher=True)
    homework = replace(homework, hand_ins=tuple(dict.fromkeys((*homework.hand_ins, key))))
    marks = marks_of(homework, lab.browser)
    notice = f"{formats.count(len(marks.students), 'student')} marked."
    if marks.problems:
        notice += f" {formats.count(len(marks.problems), 'file')} to look at: see the Marks page."
    return Edit(replace(lab.analysis, homework=homework).with_view(tab=MARKS_TAB), notice)


def clear_hand_ins(lab: Lab) -> Analysis:
    homework = homework_of(lab.analysis, teacher=True)
    return replace(lab.analysis, homework=replace(homework, hand_ins=(), student=""))


def show_answers(lab: Lab, step: int, student: str = "") -> Analysis:
    """A step as a student left it or, without one, as it was set."""
    homework = replace(homework_of(lab.analysis, teacher=True), step=step, student=student)
    found = homework.assignment.step(step)
    shown = found.start
    if student:
        shown = (
            marks_of(homework, lab.browser)
            .of(student)
            .hand_in.analysis(homework.assignment, found, lab.browser)
        )
    return replace(shown, homework=homework).with_view(tab=MARKS_TAB)


def _choices_plot(step: AssignmentStep, answers: list[Answer]) -> dict[str, Any]:
    assert step.question
    counts = dict.fromkeys(step.question.choices, 0) | Counter(answer.given for answer in answers)
    names = [figures.plain(choice[:MOST_SHOWN]) for choice in counts]
    colours = [COLOURS[choice == step.question.answer] for choice in counts]
    places = list(range(len(counts)))
    bars = {
        "type": "bar",
        "x": places,
        "y": list(counts.values()),
        "marker": {"color": colours},
        "hoverinfo": "y",
    }
    return figures.figure([bars], "", "Students", {"tickvals": places, "ticktext": names})


def _dot_plot(step: AssignmentStep, given: dict[str, Answer]) -> dict[str, Any] | None:
    """A dot for each student. Where their right answers differ, it shows how far off each is."""
    values = {}
    for student, answer in given.items():
        try:
            values[student] = answer.key.read(answer.given)
        except KnotlabError:  # it was given when the step asked for something else
            continue
    if not values:
        return None
    keys = [given[student].key for student in values]
    key, relative = keys[0], len({each.value for each in keys}) > 1
    x = np.array(list(values.values())) - ([each.value for each in keys] if relative else 0)
    centre, tolerance = 0.0 if relative else key.value, float(np.median([each.tolerance for each in keys]))
    # A wild answer stands at the edge, so that it does not squeeze the rest.
    half_width = (
        max(3 * tolerance, 3 * float(np.quantile(np.abs(x - centre), 0.75, method="lower")))
        or abs(centre)
        or 1.0
    )
    x = x.clip(centre - half_width, centre + half_width)
    stacks: Counter[int] = Counter()
    heights = []
    for place in np.floor((x - centre) / (2 * half_width) * BINS).astype(int).tolist():
        stacks[place] += 1
        heights.append(stacks[place])

    def along(at: Any) -> Any:
        return figures.along(key.axis, at) if key.axis and not relative else at

    dots = figures.points(
        along(x),
        heights,
        [COLOURS[bool(given[student].right)] for student in values],
        customdata=[event("show_answers", step=step.id, student=student) for student in values],
        hovertext=[figures.plain(f"{student}: {given[student]}") for student in values],
        hoverinfo="text",
    )
    dots["marker"]["opacity"] = 0.9
    low, high = along(np.array([centre - tolerance, centre + tolerance]))
    band = {"type": "rect", "x0": low, "x1": high, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    band |= {"fillcolor": palette.translucent(palette.TRUTH, 0.15), "line": {"width": 0}}
    title = "Answer minus the student's own right one" if relative else "Answer"
    return figures.figure(
        [dots], title, "Students", yaxis={"range": [0, max(*heights, 4) + 1]}, shapes=[band]
    )


def _class_answers(homework: Homework, marks: Marks) -> Any:
    number, step = next(
        (pair for pair in marks.questions.items() if pair[1].id == homework.step),
        next(iter(marks.questions.items())),
    )
    given = {each.hand_in.student: a for each in marks.students if (a := each.answers[step.id]).given}
    events = {n: event("show_answers", step=each.id) for n, each in marks.questions.items()}
    counted = f"{len(given):,} of {len(marks.students):,} answered"
    parts: list[Any]
    assert step.question
    if step.question.kind == "text":
        rows = [
            Row([name, a.given], event=event("show_answers", step=step.id, student=name))
            for name, a in given.items()
        ]
        columns = [Column("Student", text=True), Column("Answer", text=True)]
        parts = [
            note(f"{counted}."),
            Grid(id="essays", label="Answers", columns=columns, rows=rows, wide=True),
        ]
    else:
        choice = step.question.kind == "choice"
        plot = _choices_plot(step, list(given.values())) if choice else _dot_plot(step, given)
        right = sum(bool(answer.right) for answer in given.values())
        hint = "" if choice else " Click a dot for that student's analysis. Wild answers stand at the edge."
        parts = [
            chart(f"Answers to step {number}", plot) if plot else None,
            note(f"{counted}, {right:,} rightly.{hint}"),
        ]
    return section("The class's answers", step_chips(events, step.id), *parts)


def _table(homework: Homework, marks: Marks) -> Any:
    def cell(answer: Answer) -> str:
        text = str(answer) if len(str(answer)) <= MOST_SHOWN else f"{str(answer)[:MOST_SHOWN]}…"
        return f"{text} {SIGNS[answer.right]}".strip() if answer.given else formats.MISSING

    columns = [Column("Student", text=True), Column(f"Out of {marks.out_of:g}")]
    columns += [Column(f"Step {number}") for number in marks.questions]
    rows = [
        Row(
            [each.hand_in.student, f"{each.total:g}", *map(cell, each.answers.values())],
            "selected" if each.hand_in.student == homework.student else "",
            event=event("show_answers", step=homework.step, student=each.hand_in.student),
        )
        for each in marks.students
    ]
    return Grid(id="marks", label="Marks", columns=columns, rows=rows, wide=True)


def marks_page(lab: Lab) -> list[Any]:
    homework = homework_of(lab.analysis, teacher=True)
    if not SETTINGS.uploads:
        raise KnotlabError(
            "This server's host has turned uploads off. Mark on another, such as your own computer."
        )
    choose = button("Add hand-ins", command("choose", then=event("add_hand_ins")))
    if not homework.hand_ins:
        how = "Drop the students' hand-ins on the page, all at once or as a ZIP archive."
        return [section("Marks", html.P(how), choose)]
    marks, name = marks_of(homework, lab.browser), file_name(f"{homework.assignment.title} marks", ".csv")
    buttons = row(
        button(
            "Gradebook CSV", command("download", route="homework", kind="gradebook", name=name), "primary"
        ),
        choose,
        button("Clear", event("clear_hand_ins"), "link"),
        kind="wrap",
    )
    problems = html.Ul([html.Li([html.B(file), f": {why}"]) for file, why in marks.problems], id="unmarked")
    title = f"{formats.count(len(marks.students), 'student')} marked"
    return [
        section(title, buttons, problems if marks.problems else None, _table(homework, marks)),
        _class_answers(homework, marks) if marks.questions and marks.students else None,
    ]


def _student_bar(lab: Lab, homework: Homework) -> list[Any]:
    steps, step = homework.assignment.steps, homework.assignment.step(homework.step)
    place, marked = steps.index(step), marks_of(homework, lab.browser).of(homework.student)
    back, onward = (
        event("show_answers", step=steps[j].id, student=homework.student) if 0 <= j < len(steps) else None
        for j in (place - 1, place + 1)
    )
    parts: list[Any] = (
        []
        if step.id in marked.hand_in.work
        else [note("They left no work on this step, so it shows as it was set.")]
    )
    if answer := marked.answers.get(step.id):
        said = f"Their answer: {answer}" if answer.given else "No answer"
        kind = {True: "right", False: "wrong", None: ""}[answer.right]
        parts += [
            verdict(f"{said} {SIGNS[answer.right]}", kind),
            note(f"Right: {answer.key}") if kind else None,
        ]
    leave = button("Leave", event("show_answers", step=step.id))
    title = html.H2(
        [html.Span(homework.student, className="person"), f" · step {place + 1} of {len(steps)}"],
        id="teacher",
    )
    return [row(title, row(*step_buttons(back, onward), leave), kind="spread"), row(*parts, kind="wrap")]


def teacher_view(lab: Lab, homework: Homework) -> list[Any]:
    if homework.student:
        try:
            return _student_bar(lab, homework)
        except (KnotlabError, Pending):  # the Marks page says why
            pass
    assignment = homework.assignment
    title = f"Setting: {assignment.title} · {formats.count(len(assignment.steps), 'step')}"
    buttons = row(
        button("Add as a step", event("add_step"), "primary"), button("Close", event("close_homework"))
    )
    return [row(html.H2(title, id="teacher"), buttons, kind="spread")]
