"""Moving through a lesson. Each set-up keeps the work that the student did on it."""

from dataclasses import replace
from typing import Any

from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import new_analysis, sample_source
from knotlab.analysis.setup_keys import check_setup
from knotlab.analysis.state import Analysis, Progress
from knotlab.data.lessons import Lesson, errors_located, lesson
from knotlab.data.samples import sample

from .answers import check_question

INHERITED = ("x", "y", "read")


def checked_lesson(key: str) -> Lesson:
    """Every step is checked at once, so that a slip in the last does not wait for the class to reach it."""
    found = lesson(key)
    for place, step in enumerate(found.steps):
        with errors_located(found.file, place):
            check_setup(step.setup or {})
            if step.table:
                sample(step.table)
            if step.question:
                check_question(step.question)
    return found


def setting_step(found: Lesson, place: int) -> int:
    """The step whose set-up is in force, or −1 if the lesson has so far kept the student's own analysis."""
    return max((j for j, step in enumerate(found.steps[: place + 1]) if step.sets_up), default=-1)


def start_of(found: Lesson, place: int, lab: Lab) -> Analysis:
    """The analysis as the lesson sets it up. A set-up inherits from those before it on the same table."""
    if (last := setting_step(found, place)) < 0:
        return lab.analysis.alone
    table, own = None, lab.analysis
    setup: dict[str, Any] = {"x": own.x, "y": own.y}
    for step in (step for step in found.steps[: last + 1] if step.sets_up):
        kept = {name: setup[name] for name in INHERITED if name in setup and step.table in (None, table)}
        table = step.table or table
        setup = kept | dict(sample(table).setup if step.setup is None and table else step.setup or {})
    with errors_located(found.file, last):
        return new_analysis(sample_source(table) if table else own.source, setup, lab.browser)


def at_step(lab: Lab, key: str, place: int, afresh: bool = False) -> Analysis:
    found, now = checked_lesson(key), lab.analysis
    place = max(0, min(place, len(found.steps) - 1))
    progress, work = Progress(), {}
    if now.view.lesson and now.view.lesson[0] == key:
        progress = now.progress
        work = dict(progress.work) | {setting_step(found, now.view.lesson[1]): now.alone}
    kept = work.pop(setting_step(found, place), None)
    analysis = start_of(found, place, lab) if afresh or kept is None else kept
    progress = replace(progress, hide=found.steps[place].hide, work=tuple(sorted(work.items())))
    return replace(analysis, progress=progress).with_view(lesson=(key, place), challenge="off")
