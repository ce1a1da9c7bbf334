"""What leaves the page for homework: the students' link, and three kinds of file."""

import io
import re
from collections.abc import Callable
from typing import IO

from flask import Response

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.data import store
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.export.tables import write_csv
from knotlab.limits import LIMITS
from knotlab.storage.links import to_token
from knotlab.teaching import hand_ins, teachers_file
from knotlab.teaching.assignments import homework_of, issue
from knotlab.teaching.marking import marks_of

from ..blocks.widgets import Event


def file_name(stem: str, ending: str) -> str:
    """Without the characters that some file system refuses."""
    return re.sub(r'[\s\x00-\x1f<>:"/\\|?*]+', " ", stem)[:80].strip(" .") + ending


def assign(lab: Lab, sent: Event) -> dict[str, str]:
    analysis = issue(homework_of(lab.analysis, teacher=True).assignment, lab.browser)
    starts = [step.start for step in homework_of(analysis, teacher=False).assignment.steps]
    said = "Link copied."
    if uploads := [start for start in starts if start.source.kind == "upload"]:
        columns = dict.fromkeys(name for start in uploads for name in lab.of(start).table.frame)
        expires = min(store.find(start.source.key, lab.browser).expires for start in uploads)
        said += (
            f" Anyone with it can see {formats.listing(columns)} until {expires}; each visit extends that to "
            f"{LIMITS.store_days} days ahead."
        )
    return {"link": to_token(analysis, lab.browser), "said": f"{said} To mark it, keep the teacher's file."}


WRITERS: dict[str, Callable[[Lab, IO[bytes]], object]] = {
    "teacher": lambda lab, file: teachers_file.write(
        homework_of(lab.analysis, True).assignment, lab.browser, file
    ),
    "hand_in": lambda lab, file: file.write(hand_ins.to_bytes(lab.analysis, lab.browser)),
    "gradebook": lambda lab, file: write_csv(
        marks_of(homework_of(lab.analysis, True), lab.browser).gradebook(), file
    ),
}


def homework_file(lab: Lab, sent: Event) -> Response:
    """A hand-in needs no table, so it can be made even after the link has expired."""
    if (kind := str(sent.get("kind"))) not in WRITERS:
        raise KnotlabError(OUT_OF_DATE)
    WRITERS[kind](lab, file := io.BytesIO())
    headers = {"Content-Disposition": "attachment", "Cache-Control": "no-store"}
    return Response(file.getvalue(), mimetype="application/octet-stream", headers=headers)
