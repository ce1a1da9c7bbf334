"""Setting homework: the teacher's actions, and the Steps page."""

import secrets
from dataclasses import replace
from typing import Any, Literal

from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis, Assignment, AssignmentStep, Homework
from knotlab.data.lessons.questions import Hidden, Kind, Question
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.settings import SETTINGS
from knotlab.teaching import teachers_file
from knotlab.teaching.answers import BEST_KNOT, AnswerKey, measures, parse_number, tolerance_of
from knotlab.teaching.assignments import checked_key, homework_of, revealed_answers, snapshot

from ..blocks.events import Edit
from ..blocks.widgets import button, command, event, field, note, row, section, select, switch
from .files import file_name
from .questions import MOST_NAME, checked_text, step_chips, writing_box

STEPS_TAB, MARKS_TAB = "steps", "marks"
KINDS = {
    None: "None",
    "number": "A number",
    "choice": "A choice",
    "knot": "Place the knot",
    "text": "Free text",
}
MODES = {True: "Marked: no feedback", False: "Practice: feedback at once"}
HIDING = {
    "search": "Hide the knot search and its error",
    "scores": "Hide R² and the other scores",
    "equation": "Hide the equation and predictions",
    "truth": "Hide the simulator and its true curve",
}
KNOT_TOLERANCE = 0.03  # of the range of x, until the teacher sets another


def _with_assignment(lab: Lab, assignment: Assignment, **changes: Any) -> Analysis:
    homework = replace(homework_of(lab.analysis, teacher=True), assignment=assignment, **changes)
    return replace(lab.analysis, homework=homework)


def _assignment(lab: Lab) -> Assignment:
    return homework_of(lab.analysis, teacher=True).assignment


def _start(lab: Lab) -> Analysis:
    start = snapshot(lab)
    return start.with_view(tab="fit") if start.view.tab in (STEPS_TAB, MARKS_TAB) else start


def new_homework(lab: Lab) -> Analysis:
    homework = Homework(Assignment(secrets.token_hex(8)), teacher=True)
    return replace(lab.analysis.alone, homework=homework).with_view(tab=STEPS_TAB, challenge="off")


def open_teachers_file(lab: Lab, key: str) -> Analysis:
    assignment = teachers_file.open_upload(key, lab.browser)
    start, step = (
        (assignment.steps[0].start, assignment.steps[0].id) if assignment.steps else (lab.analysis, 0)
    )
    return replace(start.alone, homework=Homework(assignment, True, step)).with_view(tab=STEPS_TAB)


def set_homework(lab: Lab, name: Literal["title", "marked", "individual"], value: bool | str) -> Analysis:
    setting: Any = (
        (checked_text(str(value), MOST_NAME) or Assignment.title) if name == "title" else bool(value)
    )
    return _with_assignment(lab, replace(_assignment(lab), **{name: setting}))


def add_step(lab: Lab) -> Analysis:
    assignment = _assignment(lab)
    count = len(assignment.steps) + 1
    LIMITS.check("steps", count, f"The homework would have {count} steps", "Split it in two.")
    start = _start(lab)
    hide: tuple[Hidden, ...] = (
        ("truth",) if start.source.simulation and not (start.view.truth or start.view.fan) else ()
    )
    step = AssignmentStep(assignment.last_id + 1, start, hide=hide)
    assignment = replace(assignment, steps=(*assignment.steps, step), last_id=step.id)
    return _with_assignment(lab, assignment, step=step.id, student="").with_view(tab=STEPS_TAB)


def show_step(lab: Lab, step: int) -> Analysis:
    after = _with_assignment(lab, _assignment(lab), step=step, student="")
    return _assignment(lab).step(step).start.in_place_of(after).with_view(tab=STEPS_TAB)


def replace_view(lab: Lab, step: int) -> Edit:
    """On another simulation or other columns, earlier answers are to another question."""
    assignment, start = _assignment(lab), _start(lab)
    old = assignment.step(step)
    same = [(each.source.simulation, each.x, each.y) for each in (start, old.start)]
    new = replace(old, start=start, id=old.id if same[0] == same[1] else assignment.last_id + 1)
    steps = tuple(new if each is old else each for each in assignment.steps)
    assignment = replace(assignment, steps=steps, last_id=max(new.id, assignment.last_id))
    return Edit(
        _with_assignment(lab, assignment, step=new.id), "The step now starts from the view on screen."
    )


def move_step(lab: Lab, step: int, by: Literal[-1, 1]) -> Analysis:
    assignment = _assignment(lab)
    steps = list(assignment.steps)
    place = steps.index(assignment.step(step))
    steps.insert(max(place + by, 0), steps.pop(place))
    return _with_assignment(lab, replace(assignment, steps=tuple(steps)))


def remove_step(lab: Lab, step: int) -> Analysis:
    steps = tuple(each for each in _assignment(lab).steps if each.id != step)
    return _with_assignment(
        lab, replace(_assignment(lab), steps=steps), step=steps[-1].id if steps else 0, student=""
    )


def hide_on_step(lab: Lab, step: int, name: Hidden, value: bool) -> Analysis:
    found = _assignment(lab).step(step)
    hide = tuple(sorted({*found.hide, name} if value else set(found.hide) - {name}))
    return _with_assignment(lab, _assignment(lab).with_step(replace(found, hide=hide)))


def ask_on_step(lab: Lab, step: int, value: Kind | None) -> Analysis:
    found = _assignment(lab).step(step)
    question = Question(value) if value else None
    if value == "knot":
        start = lab.of(found.start)
        if BEST_KNOT not in measures(start):
            raise KnotlabError(
                "This step's model must have exactly one knot, as Piecewise can. "
                "Select such a model, and press “Use the view on screen”."
            )
        tolerance = formats.number(KNOT_TOLERANCE * start.selected[1].observations.axis.span, 1)
        question = Question("knot", measure=BEST_KNOT, tolerance=tolerance)
        found = replace(found, hide=tuple(sorted({*found.hide, "search"})))
    return _with_assignment(lab, _assignment(lab).with_step(replace(found, question=question)))


def write_step(
    lab: Lab,
    step: int,
    name: Literal["text", "points", "choices", "answer", "measure", "tolerance", "why"],
    value: str,
) -> Analysis:
    found, text = _assignment(lab).step(step), checked_text(value)
    if name == "text":
        found = replace(found, text=text)
    elif name == "points":
        if not 0 <= (points := parse_number(text)) <= 1000:
            raise KnotlabError(f"That is {text} points. Give from 0 to 1000.")
        found = replace(found, points=points)
    elif found.question:
        choices = tuple(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))
        setting: Any = choices if name == "choices" else text
        question = replace(found.question, **{name: setting})
        if name == "measure" and text:
            question = replace(question, answer="", tolerance=question.tolerance or "1%")
        tolerance_of(question, 1)
        if name == "answer" and text:
            AnswerKey.of(question, lab.of(found.start))
        found = replace(found, question=question)
    return _with_assignment(lab, _assignment(lab).with_step(found))


def _key_controls(lab: Lab, assignment: Assignment, step: AssignmentStep, question: Question) -> list[Any]:
    def write(name: str) -> Any:
        return event("write_step", step=step.id, name=name)

    if question.kind == "text":
        return [note("Free text is not marked. It goes into the table and the gradebook for you to read.")]
    if question.kind == "choice":
        options: dict[str | None, str] = {None: "Choose…"} | {choice: choice for choice in question.choices}
        parts = [
            writing_box("Choices, one on each line", "\n".join(question.choices), write("choices"), 3),
            field(select("Right answer", question.answer, options, write("answer"))),
        ]
    else:
        found = measures(lab.of(step.start))
        found = {name: text for name, text in found.items() if question.kind == "number" or name == BEST_KNOT}
        parts = [
            field(select("Right answer", question.measure, {"": "One that I type"} | found, write("measure")))
        ]
        if not question.measure:
            parts.append(writing_box("Answer", question.answer, write("answer")))
        parts.append(
            writing_box("Tolerance", question.tolerance, write("tolerance"), hint="such as 0.5 or 2%")
        )
    parts.append(writing_box("Points", f"{step.points:g}", write("points")))
    if not assignment.marked:
        parts.append(writing_box("Explanation, shown with the answer", question.why, write("why"), 2))
    return [*parts, _key_note(lab, assignment, step)]


def _key_note(lab: Lab, assignment: Assignment, step: AssignmentStep) -> Any:
    try:
        key = checked_key(assignment, step, lab.browser)
    except KnotlabError as error:
        return note(str(error), "problem")
    if key is None or key.question.kind == "choice":
        return None
    days = " days" if key.axis and key.axis.dated else ""
    text = f"Right: {key} ± {formats.number(key.tolerance, 3)}{days}."
    if assignment.individual and step.start.source.simulation:
        own = key.question.measure
        text += (
            " Each student's is worked out from their own table."
            if own
            else " It is the same for every table."
        )
    if key.question.kind == "knot":
        text += " Students find the knot well away from there."
    return note(text)


def _table_note(lab: Lab, step: AssignmentStep) -> Any:
    if step.start.source.kind != "upload":
        return None
    try:
        frame = lab.of(step.start).table.frame
    except KnotlabError:
        return note("This step's table is no longer on the server. Open the teacher's file again.", "problem")
    return note(
        f"Students get {formats.listing(frame)} in {formats.count(len(frame), 'row')}. For more, turn on "
        "“Include every column and row” on the Export tab before adding a step."
    )


def _step_form(lab: Lab, assignment: Assignment, step: AssignmentStep) -> list[Any]:
    at, place = {"step": step.id}, assignment.steps.index(step)
    hiding = {name: text for name, text in HIDING.items() if name != "truth" or step.start.source.simulation}
    return [
        writing_box("Text and question", step.text, event("write_step", **at, name="text"), 3),
        field(select("Answer with", step.question and step.question.kind, KINDS, event("ask_on_step", **at))),
        *(_key_controls(lab, assignment, step, step.question) if step.question else []),
        *(
            switch(text, name in step.hide, event("hide_on_step", **at, name=name))
            for name, text in hiding.items()
        ),
        _table_note(lab, step),
        row(
            button("Use the view on screen", event("replace_view", **at), "link"),
            button("Earlier", event("move_step", **at, by=-1), "link", disabled=place == 0),
            button("Later", event("move_step", **at, by=1), "link", disabled=step is assignment.steps[-1]),
            button("Remove step", event("remove_step", **at), "link"),
            kind="wrap",
        ),
    ]


def _hand_out_section(lab: Lab, assignment: Assignment) -> Any:
    name = file_name(assignment.title, teachers_file.ENDING)
    parts = [
        writing_box("Title", assignment.title, event("set_homework", name="title")),
        field(select("Kind", assignment.marked, MODES, event("set_homework", name="marked"))),
    ]
    if any(step.start.source.simulation for step in assignment.steps):
        text = "A different simulated table for each student"
        parts.append(switch(text, assignment.individual, event("set_homework", name="individual")))
    return section(
        "Hand it out",
        *parts,
        *(note(text, "problem") for text in revealed_answers(assignment, lab.browser)),
        row(
            button(
                "Save the teacher's file", command("download", route="homework", kind="teacher", name=name)
            ),
            button("Copy the students' link", command("share", route="assign")),
            button("Try it as a student", command("rehearse"), "link"),
            kind="wrap",
        ),
        note(
            "The teacher's file holds the answers. Keep it to yourself: it is all you need to edit and mark."
        ),
    )


def steps_page(lab: Lab) -> list[Any]:
    homework = homework_of(lab.analysis, teacher=True)
    assignment = homework.assignment
    if not assignment.steps:
        how = "Choose a table, and set up what students should see. Then press “Add as a step”."
        reopen = button("Open a teacher's file", command("choose")) if SETTINGS.uploads else None
        return [section("Set homework", html.P(how), reopen)]
    events = {number: event("show_step", step=step.id) for number, step in enumerate(assignment.steps, 1)}
    form = _step_form(lab, assignment, assignment.step(homework.step))
    return [
        html.Section([step_chips(events, homework.step), *form], className="block"),
        _hand_out_section(lab, assignment),
    ]
