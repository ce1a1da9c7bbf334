"""Marking a class's hand-ins against the teacher's assignment."""

from dataclasses import dataclass

import pandas as pd

from knotlab.analysis.state import Assignment, AssignmentStep, Homework
from knotlab.data import store
from knotlab.errors import KnotlabError, TooSlowError
from knotlab.models.progress import checkpoint, portion
from knotlab.runtime import jobs

from . import hand_ins
from .answers import AnswerKey
from .assignments import checked_key, key_for, normalised_name
from .hand_ins import HandIn

HAND_IN_BYTES = 30_000  # in memory, for the cache's account


@dataclass(frozen=True)
class Answer:
    given: str  # empty if there is none
    key: AnswerKey
    right: bool | None  # None for free text, which the teacher reads

    def __str__(self) -> str:
        return self.key.written(self.given)


@dataclass(frozen=True)
class Marked:
    file: str
    hand_in: HandIn
    answers: dict[int, Answer]  # by the step's id
    total: float


@dataclass(frozen=True)
class Marks:
    questions: dict[int, AssignmentStep]  # by the step's number, from 1
    students: list[Marked]  # in the order of their names
    problems: list[tuple[str, str]]  # a file, and what is wrong with it

    @property
    def out_of(self) -> float:
        steps = self.questions.values()
        return sum(step.points for step in steps if step.question and step.question.kind != "text")

    def of(self, student: str) -> Marked:
        for each in self.students:
            if each.hand_in.student == student:
                return each
        raise KnotlabError(f"There is no hand-in from {student} any more. Choose one from the table.")

    def gradebook(self) -> pd.DataFrame:
        """A row for each student. A step of free text has its answers and no marks."""

        def text(values: list[str]) -> pd.Series:
            return pd.Series(values, dtype="str")

        students = self.students
        columns = {"Student": text([each.hand_in.student for each in students])}
        columns |= {"Total": pd.Series([each.total for each in students], dtype=float)}
        columns |= {"Out of": pd.Series([self.out_of] * len(students), dtype=float)}
        for number, step in self.questions.items():
            answers = [each.answers[step.id] for each in students]
            if step.question and step.question.kind != "text":
                columns[f"Step {number}"] = pd.Series(
                    [step.points * bool(a.right) for a in answers], dtype=float
                )
            columns[f"Step {number} answer"] = text(list(map(str, answers)))
        columns["Made (UTC)"] = text([f"{each.hand_in.made:%Y-%m-%d %H:%M}" for each in students])
        return pd.DataFrame(columns | {"File": text([each.file for each in students])})


def marks_of(homework: Homework, browser: str) -> Marks:
    """As a job, since each student's own table may need its own search."""
    key = "marks", browser, homework.assignment, homework.hand_ins
    size = HAND_IN_BYTES * 300 * len(homework.hand_ins)
    with jobs.time_left() as wait:
        return jobs.result(key, lambda: _mark_class(homework, browser), browser, wait, size)


def _latest_hand_ins(
    homework: Homework, browser: str, problems: list[tuple[str, str]]
) -> list[tuple[str, HandIn]]:
    """Each student's last hand-in, with its file's name."""
    found, count = [], 0
    for key in homework.hand_ins:
        try:
            upload = store.find(key, browser)
        except KnotlabError:
            problems.append(("Earlier files", "They are no longer on this server. Drop them again."))
            continue
        for name, text in hand_ins.files_in(upload):
            checkpoint(0.0)
            hand_ins.check_count(count := count + 1)
            try:
                found.append((name, hand_ins.read(text, homework.assignment)))
            except KnotlabError as error:
                problems.append((name, f"{error} It is not marked."))
    latest: dict[str, tuple[str, HandIn]] = {}
    for name, hand_in in sorted(found, key=lambda each: (each[1].made, -len(each[0])), reverse=True):
        if (person := normalised_name(hand_in.student)) in latest:
            kept, other = latest[person]
            how = "the same as" if hand_in == other else "earlier than"
            problems.append(
                (name, f"Repeated: {hand_in.student}'s hand-in is {how} {kept}, which is marked.")
            )
        else:
            latest[person] = name, hand_in
    return [latest[person] for person in sorted(latest)]


def _mark_hand_in(
    assignment: Assignment, keys: dict[int, AnswerKey], file: str, hand_in: HandIn, browser: str
) -> Marked:
    answers = {}
    for step_id, key in keys.items():
        step, given = assignment.step(step_id), hand_in.answers.get(step_id, "")
        if hand_in.individual and key.question.measure and step.start.source.simulation:
            key = key_for(hand_in.as_issued(assignment), step, hand_in.student, browser)
        right = None if key.question.kind == "text" else bool(given) and key.accepts(given)
        answers[step_id] = Answer(given, key, right)
    total = sum(assignment.step(step_id).points for step_id, answer in answers.items() if answer.right)
    return Marked(file, hand_in, answers, total)


def _mark_class(homework: Homework, browser: str) -> Marks:
    assignment, keys = homework.assignment, {}
    questions = {number: step for number, step in enumerate(assignment.steps, 1) if step.question}
    for number, step in questions.items():
        try:
            if key := checked_key(assignment, step, browser):
                keys[step.id] = key
        except KnotlabError as error:
            raise KnotlabError(f"Step {number} cannot be marked. {error}") from None
    problems: list[tuple[str, str]] = []
    students, latest = [], _latest_hand_ins(homework, browser, problems)
    for j, (file, hand_in) in enumerate(latest):
        with portion(j, len(latest)):
            try:
                students.append(_mark_hand_in(assignment, keys, file, hand_in, browser))
            except TooSlowError:
                raise
            except KnotlabError as error:
                problems.append((file, f"{error} It is not marked."))
            if set(hand_in.answers) - set(keys):
                problems.append(
                    (file, "It answers a step that has since gone or changed table. The rest count.")
                )
    return Marks(questions, students, problems)
