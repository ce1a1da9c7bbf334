"""From the teacher's assignment to the one that students get, and a student's way through it."""

import contextlib
import hashlib
import unicodedata
from dataclasses import replace

import numpy as np

from knotlab.analysis.knots import rounded, with_fitting_knots, with_knots
from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis, Assignment, AssignmentStep, Homework, Progress
from knotlab.errors import KnotlabError
from knotlab.storage.saving import Extract, for_link, share_copy, store_copy

from .answers import AnswerKey, check_question, placed_knot

START_DISTANCE = 2  # tolerances: how far from its answer a knot must start


def snapshot(lab: Lab) -> Analysis:
    """The view on screen, as a step's start.

    An upload is cut down here to what may leave, so that rows have the same positions in the teacher's
    table and the students'.
    """
    assert lab.table
    lab = lab.of(for_link(lab.analysis.alone).with_view(challenge="off"))
    return lab.analysis if lab.analysis.source.kind == "sample" else store_copy(Extract.of(lab), False)


def whole_table(start: Analysis, browser: str) -> Extract:
    return Extract.of(Lab(start.with_view(all_columns=True), browser))


def normalised_name(name: str) -> str:
    """Equal for two spellings of a name that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def start_for(assignment: Assignment, step: AssignmentStep, student: str, browser: str) -> Analysis:
    """A student's own draw depends on their name alone, so the teacher's file can make it again."""
    start, simulation = step.start, step.start.source.simulation
    if not (assignment.individual and simulation and student):
        return start
    digest = hashlib.sha256(f"{assignment.id} {simulation.seed} {normalised_name(student)}".encode()).digest()
    source = replace(start.source, simulation=replace(simulation, seed=int.from_bytes(digest[:4])))
    return with_fitting_knots(replace(start, source=source), browser)


def key_for(assignment: Assignment, step: AssignmentStep, student: str, browser: str) -> AnswerKey:
    assert step.question
    student = student if step.question.measure else ""
    return AnswerKey.of(step.question, Lab(start_for(assignment, step, student, browser), browser))


def checked_key(assignment: Assignment, step: AssignmentStep, browser: str) -> AnswerKey | None:
    if step.question is None:
        return None
    check_question(step.question)
    card = step.start.selected
    if step.question.kind == "knot" and not (card and len(card.spec.knots or ()) == 1):
        raise KnotlabError("To place a knot, the selected model needs exactly one. Change the step's view.")
    return key_for(assignment, step, "", browser)


def _with_knot_away(start: Analysis, key: AnswerKey, browser: str) -> Analysis:
    """The teacher will often have left the knot on the answer."""
    card, fit = Lab(start, browser).selected
    knots, rows = card.spec.knots or (), fit.observations
    if abs(knots[0] - key.value) <= START_DISTANCE * key.tolerance:
        quartiles = rounded(tuple(np.quantile(np.unique(rows.x), [0.25, 0.75]).tolist()), rows.axis.span)
        knots = (max(quartiles, key=lambda knot: abs(knot - key.value)),)
    return start.with_card(replace(with_knots(card, knots, "placeholder"), locked=()))


def revealed_answers(assignment: Assignment, browser: str) -> list[str]:
    """Where another model already has a knot on the place that a step asks for."""
    found = []
    for number, step in enumerate(assignment.steps, 1):
        with contextlib.suppress(KnotlabError):
            if not (key := checked_key(assignment, step, browser)) or key.axis is None:
                continue
            for other_number, other in enumerate(assignment.steps, 1):
                moved = other.start.selected if other.question and other.question.kind == "knot" else None
                knots = [k for card in other.start.cards if card != moved for k in card.spec.knots or ()]
                if other.start.x == step.start.x and any(abs(k - key.value) <= key.tolerance for k in knots):
                    found.append(f"Step {other_number} shows a knot on the answer to step {number}.")
    return found


def issue(assignment: Assignment, browser: str) -> Analysis:
    """What the students' link opens. Marked work leaves without its answers, tolerances and explanations."""
    if not assignment.steps:
        raise KnotlabError("The homework has no step yet. Set up a view, and press “Add as a step”.")
    steps = []
    for number, step in enumerate(assignment.steps, 1):
        try:
            key, start, question = checked_key(assignment, step, browser), step.start, step.question
            if key and key.question.kind == "knot":
                start = _with_knot_away(start, key, browser)
        except KnotlabError as error:
            raise KnotlabError(f"Step {number}: {error}") from None
        question = question.without_key() if question and assignment.marked else question
        steps.append(replace(step, start=start, question=question))
    for j, step in enumerate(steps):  # only once every step is sound is anything shared
        if step.start.source.kind == "upload":
            steps[j] = replace(step, start=share_copy(whole_table(step.start, browser)))
    homework = Homework(replace(assignment, steps=tuple(steps)), step=steps[0].id)
    return replace(steps[0].start, homework=homework, progress=Progress(steps[0].hide))


def homework_of(analysis: Analysis, teacher: bool) -> Homework:
    if analysis.homework is None or analysis.homework.teacher != teacher:
        remedy = "Open the teacher's file first" if teacher else "Open the students' link first"
        raise KnotlabError(f"No such homework is open. {remedy}.")
    return analysis.homework


def current_progress(analysis: Analysis, browser: str) -> Progress:
    """The student's progress, with the step on show put by. A knot is an answer as soon as it has moved."""
    homework, progress = homework_of(analysis, teacher=False), analysis.progress
    step = homework.assignment.step(homework.step)
    if step.question and step.question.kind == "knot":
        start = start_for(homework.assignment, step, homework.student, browser)
        progress = progress.with_answer(step.id, placed_knot(analysis, start))
    return replace(progress, work=tuple(sorted((dict(progress.work) | {step.id: analysis.alone}).items())))


def open_step(homework: Homework, progress: Progress, step_id: int, browser: str) -> Analysis:
    """The student's work on a step, or else its start."""
    step, work = homework.assignment.step(step_id), dict(progress.work)
    analysis = work.pop(step.id, None) or start_for(homework.assignment, step, homework.student, browser)
    progress = replace(progress, hide=step.hide, work=tuple(work.items()))
    return replace(analysis, homework=replace(homework, step=step.id), progress=progress)
