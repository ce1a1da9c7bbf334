"""A student's hand-in: their answers and analyses, without any table. See docs/sharing.md."""

import datetime
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from knotlab.analysis.state import Analysis, Assignment, AssignmentStep
from knotlab.data import store
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.storage import links
from knotlab.storage.archives import archive_at
from knotlab.storage.saving import for_link

from .assignments import current_progress, homework_of, start_for

VERSION = 1
ENDING = ".knotlab-handin"
KIND = "knotlab hand-in"
WHAT = "hand-in"
MOST_BYTES = 1 * MB  # assets/85-homework.js sends a larger file's name alone


@dataclass(frozen=True)
class HandIn:
    assignment: str  # its id
    title: str
    student: str
    made: AwareDatetime
    individual: bool  # as the assignment was issued to this student
    answers: dict[int, str]  # by the step's id
    analysis_format: int
    work: dict[int, Any]  # analyses, which are read only when someone looks at them

    def as_issued(self, assignment: Assignment) -> Assignment:
        return replace(assignment, individual=self.individual)

    def analysis(self, assignment: Assignment, step: AssignmentStep, browser: str) -> Analysis:
        """The student's work on a step, on this server's copy of its table."""
        start = start_for(self.as_issued(assignment), step, self.student, browser)
        if step.id not in self.work:
            return start
        version = links.checked_version(self.analysis_format, WHAT)
        work = links.from_json(json.dumps(self.work[step.id]).encode(), version, WHAT)
        source = (
            start.source
            if start.source.edits.in_copy != work.source.edits.in_copy
            else replace(start.source, edits=work.source.edits)
        )
        return replace(for_link(work.alone), source=source)


_ADAPTER = TypeAdapter(HandIn)
_BUNDLE = TypeAdapter(list[tuple[str, str]])


def _checksum(content: Any) -> str:
    """It shows damage and casual editing. It is no signature."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def to_bytes(analysis: Analysis, browser: str) -> bytes:
    """Work on any table but the step's own stays behind."""
    homework, progress = homework_of(analysis, teacher=False), current_progress(analysis, browser)
    assignment, work = homework.assignment, {}
    if not homework.student:
        raise KnotlabError("The hand-in needs your name. Type it first.")
    for step_id, each in progress.work:
        start = start_for(assignment, assignment.step(step_id), homework.student, browser)
        if each.source.unedited == start.source.unedited:
            work[step_id] = json.loads(links.to_json(for_link(each)))
    made, answers = datetime.datetime.now(datetime.UTC), dict(progress.answers)
    hand_in = HandIn(
        assignment.id,
        assignment.title,
        homework.student,
        made,
        assignment.individual,
        answers,
        links.VERSION,
        work,
    )
    content = json.loads(_ADAPTER.dump_json(hand_in))
    file = {"kind": KIND, "format": VERSION, "hand_in": content, "sha256": _checksum(content)}
    if len(text := json.dumps(file, separators=(",", ":")).encode()) > MOST_BYTES:
        raise KnotlabError("The hand-in would pass 1 MB. Reset the steps on which you excluded many rows.")
    return text


def read(text: str, assignment: Assignment) -> HandIn:
    if KIND not in text[:200]:
        raise KnotlabError("This is not a knotlab hand-in.")
    try:
        file = json.loads(text.lstrip("\ufeff"))
        links.checked_version(file["format"], WHAT, VERSION)
        if file["sha256"] != _checksum(file["hand_in"]):
            raise KnotlabError("This hand-in was damaged or edited after it was made. Ask for it again.")
        hand_in = _ADAPTER.validate_python(file["hand_in"])
    except KnotlabError:
        raise
    except (LookupError, TypeError, ValueError, RecursionError):
        raise links.damaged_error(WHAT) from None
    if hand_in.assignment != assignment.id:
        raise KnotlabError(f"This is {hand_in.student}'s hand-in for other homework, “{hand_in.title}”.")
    return hand_in


def check_count(count: int) -> None:
    LIMITS.check("hand_ins", count, f"That is {count:,} files", "Mark them in smaller groups.")


def files_in(upload: store.Upload) -> Iterator[tuple[str, str]]:
    """The name and text of each file: in a ZIP archive, or in the page's list of dropped files."""
    if upload.name.lower().endswith(".zip"):
        with archive_at(upload.path, upload.name, "ZIP archive") as archive:
            members = [
                m for m in archive.infolist() if not (m.is_dir() or PurePosixPath(m.filename).name[0] == ".")
            ]
            check_count(len(members))
            for member in members:
                content = archive.read(member) if member.file_size <= MOST_BYTES else b""
                yield member.filename, content.decode(errors="replace")
        return
    try:
        yield from _BUNDLE.validate_json(upload.path.read_bytes())
    except ValidationError:
        raise KnotlabError(OUT_OF_DATE) from None
