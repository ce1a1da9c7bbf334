"""A class that drags, releases and pauses, on the image's two workers. The students use the same cores.

Each has a table of 300 rows with four models. benchmarks/students.js plays them, in Playwright's Node.
"""

import asyncio
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import playwright
import psutil

from knotlab.components.page import PANELS
from knotlab.storage.links import from_token
from tests.servers import GUNICORN, Server, dash_update, serving

from .load import CLASSROOM, Student, dragging, ready, seated
from .tables import table
from .timing import Result

NODE = Path(playwright.__file__).parent / "driver" / "node"
SIZES = (30, 100, 300)
BUSY = {"drag": 3000, "pause": 3000, "seconds": 18}
ORDINARY = {"drag": 2000, "pause": 28_000, "seconds": 60}


async def prepared(server: Server, size: int, own_tables: bool) -> list[Student]:
    """They arrive ten at a time."""
    teacher, students = (await seated(server, 1))[0], []
    link = json.loads(await teacher.post("api/share", {"token": teacher.token}))["link"]
    for first in range(1, size + 1, 10):
        batch = (
            await seated(server, 10, first) if own_tables else [Student(server, first + j) for j in range(10)]
        )
        for student in batch:
            student.token = student.token or link
        await asyncio.gather(*(student.edit("select_model", card=3) for student in batch))
        students += batch
    return students


def knot_of(student: Student) -> float:
    return from_token(student.token, f"{student.number:032}").card(3).spec.knots[0]


def processor_seconds(server: Server) -> float:
    return sum(sum(worker.cpu_times()[:2]) for worker in psutil.Process(server.process.pid).children())


def lesson(size: int, own_tables: bool, pace: dict[str, int]) -> Result:
    with tempfile.TemporaryDirectory() as folder, serving(folder, GUNICORN, **CLASSROOM) as server:
        students = asyncio.run(prepared(ready(server), size, own_tables))
        plan = pace | {
            "port": server.port,
            "panels": [panel.name for panel in PANELS],
            "update": dash_update(PANELS),
        }
        plan["students"] = [
            {"cookie": f"{s.number:032}", "token": s.token, "knot": knot_of(s)} for s in students
        ]
        plan["arrival"] = 50 * size  # ms over which they open the page, before the measurement
        (Path(folder) / "plan.json").write_text(json.dumps(plan))
        command = [NODE, Path(__file__).with_name("students.js"), Path(folder) / "plan.json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as played:
            assert played.stdout and played.stdout.readline() == "begun\n"
            before = processor_seconds(server)
            found = json.loads(played.stdout.read())
        cost = (processor_seconds(server) - before) / len(found["rates"])
    rate = np.mean(found["rates"])
    delay, settled, complete = (np.percentile(found[name], 95) for name in ("delays", "settled", "complete"))
    return Result(
        f"{size} on {'their own tables' if own_tables else 'one link'}, "
        f"dragging {pace['drag'] / 1000:g} s in every {(pace['drag'] + pace['pause']) / 1000:g}",
        f"{rate:.0f} fits a second, 95% within {delay:,.0f} ms; 95% of releases settle in {settled:,.0f} ms "
        f"(slow parts {complete:,.0f}); {1000 * cost:.0f} ms of processor for each drag",
        target="50 a second, 300 ms",
        met=rate >= 50 and settled < 300,
    )


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        table(300).to_parquet(path := Path(folder) / "table.parquet")
        with serving(folder, [*GUNICORN, "benchmarks.baseline:server"], BASELINE_TABLE=str(path)) as plain:
            for size in SIZES:
                frames = [Student(ready(plain), j).plain_frame for j in range(size // 2)]
                yield Result(
                    f"{size}, of whom half are dragging", "", f"plain Dash: {asyncio.run(dragging(frames))}"
                )
    for own_tables in (False, True):
        yield from (lesson(size, own_tables, BUSY) for size in SIZES)
        yield lesson(max(SIZES), own_tables, ORDINARY)
