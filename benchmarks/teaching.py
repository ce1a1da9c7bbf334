"""The server's share of a dragged point's frame, and of marking a class. Both are processor time."""

import contextlib
import io
import json
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from knotlab.analysis.knots import with_knots
from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import on_sample
from knotlab.analysis.state import Assignment, AssignmentStep, Homework, Progress
from knotlab.components.blocks.panels import Screen
from knotlab.components.blocks.widgets import event
from knotlab.components.server.frames import Frames
from knotlab.data import store
from knotlab.data.lessons.questions import Question
from knotlab.runtime import jobs
from knotlab.settings import SETTINGS
from knotlab.teaching import hand_ins
from knotlab.teaching.assignments import open_step
from knotlab.teaching.marking import marks_of

from .timing import Result

FRAMES, STUDENTS = 50, 300


def frame_seconds(sample: str) -> tuple[Lab, float]:
    lab = Lab(on_sample(sample, "").with_view(editing=True), "")
    x, y = lab.table.frame[[lab.analysis.x, lab.analysis.y]].iloc[3]
    frames, began = Frames(lab, sample, Screen()), time.process_time()
    for j in range(FRAMES):
        frames.at(event("move_point", row=3, value=f"{x} {y + j}"))
    return lab, (time.process_time() - began) / FRAMES


def marking_seconds(individual: bool) -> float:
    step = AssignmentStep(
        1, on_sample("hinge", ""), question=Question("knot", measure="knot", tolerance="0.3")
    )
    homework = Homework(Assignment("benchmark", individual=individual, steps=(step,)))
    works = (open_step(replace(homework, student=str(j)), Progress(), 1, "") for j in range(STUDENTS))
    works = (work.with_card(with_knots(work.card(3), [6.0])) for work in works)
    files = json.dumps([["file", hand_ins.to_bytes(work, "").decode()] for work in works]).encode()
    homework = replace(homework, hand_ins=(store.save(io.BytesIO(files), len(files), "list.json", "").key,))
    began = time.process_time()
    while True:
        with contextlib.suppress(jobs.Pending):
            jobs.run_request(individual, lambda: marks_of(homework, ""), "")
            return time.process_time() - began


def run() -> Iterator[Result]:
    for sample in ("quantity_sales", "sunspots"):
        lab, seconds = frame_seconds(sample)
        work = f"A dragged point's frame, {len(lab.table.frame)} rows and {len(lab.fits)} models"
        yield Result(work, f"{1000 * seconds:.0f} ms", target="16 ms", met=seconds < 0.016)
    with tempfile.TemporaryDirectory() as folder:
        SETTINGS.store = Path(folder)
        for individual, tables in ((False, "one table"), (True, "a knot search on each one's own table")):
            yield Result(f"Marking {STUDENTS} hand-ins, {tables}", f"{marking_seconds(individual):.2f} s")
