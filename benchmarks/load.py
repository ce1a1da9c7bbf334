"""Others' frames during heavy work, and memory over many visits, on the image's two workers and limits.

A student here has a table of 300 rows with four models, keeps one frame in flight and asks for at most 60 a
second. Every loop is bounded in time.
"""

import asyncio
import contextlib
import json
import re
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

import numpy as np
import orjson
import psutil

from knotlab.components.page import PANELS
from tests.servers import GUNICORN, ROOT, Server, dash_update, serving, wait_until

from .tables import table
from .timing import Result, duration

SECONDS = 6
CLASSROOM = dict(re.findall(r"((?:KNOTLAB_MAX|MALLOC|ARROW)_\w+)=(\w+)", (ROOT / "Dockerfile").read_text()))


class Student:
    def __init__(self, server: Server, number: int) -> None:
        self.port, self.number, self.token = server.port, number, None
        self.stream: Any = None
        self.knot: float | None = None

    async def post(self, path: str, body: Any, kind: str = "json") -> bytes:
        self.stream = self.stream or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.stream
        data = body if isinstance(body, bytes) else orjson.dumps(body)
        head = f"POST /{path} HTTP/1.1\r\nHost: localhost\r\nCookie: knotlab={self.number:032}\r\n"
        writer.write(
            f"{head}Content-Type: application/{kind}\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data
        )
        headers = await reader.readuntil(b"\r\n\r\n")
        assert headers.startswith(b"HTTP/1.1 200"), headers
        return await reader.readexactly(int(headers.partition(b"Content-Length: ")[2].partition(b"\r")[0]))

    async def update(self, **request: Any) -> dict[str, Any]:
        body = dash_update(PANELS, token=self.token, **request)
        return json.loads(await self.post("_dash-update-component", body))["response"]["reply"]["data"]

    async def edit(self, action: str, **arguments: Any) -> None:
        while "pending" in (reply := await self.update(event={"action": action, **arguments})):
            await asyncio.sleep(0.05)
        assert "token" in reply, reply
        self.token, self.knot = reply["token"], None

    async def upload(self, content: bytes) -> None:
        await self.edit(
            "open_upload", key=json.loads(await self.post("api/upload", content, "octet-stream"))["key"]
        )

    async def panels(self) -> None:
        waiting = [panel.name for panel in PANELS]
        while True:
            answers = (await self.update(panels=dict.fromkeys(waiting)))["panels"]
            if not (waiting := [name for name in answers if answers[name]["pending"]]):
                return
            await asyncio.sleep(0.15)

    async def frame(self, knot: float) -> None:
        while self.knot is None:
            scene = (await self.update(panels={"scene": None}))["panels"]["scene"].get("view")
            self.knot = scene and scene["models"]["3"]["knots"][0]["x"]
        event = {"action": "move_knot", "card": 3, "knot": self.knot, "value": knot}
        body = {"token": self.token, "event": event}
        while b'"pending"' in (start := (await self.post("api/frame", body))[:100]):
            pass  # this worker has yet to fit the models
        assert b'"drawing"' in start, start

    async def plain_frame(self, knot: float) -> None:
        body = {"output": "plot.figure", "outputs": {"id": "plot", "property": "figure"}}
        await self.post(
            "_dash-update-component", body | {"inputs": [{"id": "knot", "property": "data", "value": knot}]}
        )


async def drag(frame: Callable[[float], Awaitable[None]], seed: int) -> list[float]:
    random, delays, end = np.random.default_rng(seed), [], time.perf_counter() + SECONDS
    while (began := time.perf_counter()) < end:
        await frame(int(random.integers(40, 160)) / 20)  # one of the 200 stops, as on the page
        delays.append(time.perf_counter() - began)
        await asyncio.sleep(max(1 / 60 - delays[-1], 0))
    return delays


async def seated(server: Server, count: int, first: int = 0) -> list[Student]:
    students = [Student(server, first + j) for j in range(count)]
    content = [table(300, seed=student.number).to_csv(index=False).encode() for student in students]
    await asyncio.gather(*map(Student.upload, students, content))
    return students


async def dragging(frames: list[Callable[[float], Awaitable[None]]]) -> str:
    delays = await asyncio.gather(*map(drag, frames, range(len(frames))))
    rates, late = [len(own) / SECONDS for own in delays], float(np.percentile(np.concatenate(delays), 95))
    return f"{np.mean(rates):.2g} a second (slowest {min(rates):.2g}), 95% within {duration(late)}"


async def heavy(server: Server) -> str:
    """While 30 drag, one more uploads the largest table allowed and searches it for 8 knots."""
    students, content = await seated(server, 30), table(250_000, covariates=5).to_csv(index=False).encode()

    async def work(student: Student = Student(server, 999)) -> None:  # noqa: B008
        await student.upload(content)
        for count in range(8, 0, -1):
            await student.edit("find_knots", card=4, value=count)

    task = asyncio.create_task(work())
    result = await dragging([student.frame for student in students])
    assert not task.done(), task.result()
    task.cancel()
    return result


async def everyone_searches(server: Server) -> tuple[float, str]:
    students, others = await seated(server, 30, 200), await seated(server, 5, 300)

    async def search(student: Student) -> float:
        began = time.perf_counter()
        await student.edit("find_knots", card=3, value="auto")
        spent = time.perf_counter() - began
        await student.panels()
        return spent

    watching = asyncio.create_task(dragging([student.frame for student in others]))
    return max(await asyncio.gather(*map(search, students))), await watching


async def visits(server: Server, first: int, count: int) -> None:
    """Each is a new browser that draws a table of its own, moves a knot and sees the panels."""

    async def visit(number: int) -> None:
        student = Student(server, number)
        await student.edit("open_sample", value="hinge")
        await student.edit("simulate", name="n", value=2000 + number)
        await student.edit("add_knot", card=3)
        await student.panels()
        student.stream[1].close()

    for batch in range(first, first + count, 10):
        await asyncio.gather(*map(visit, range(batch, batch + 10)))


def ready(server: Server) -> Server:
    """Wait until both workers listen, or the first would get the whole class."""
    children = psutil.Process(server.process.pid).children
    wait_until(
        lambda: sum(any(c.status == "LISTEN" for c in worker.net_connections()) for worker in children()) == 2
    )
    return server


def memory(server: Server) -> float:
    master = psutil.Process(server.process.pid)
    total = 0
    for process in [master, *master.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):  # one that read a workbook
            total += process.memory_full_info().pss
    return total / 1e6


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder, serving(folder, GUNICORN, **CLASSROOM) as server:
        asyncio.run(visits(ready(server), 0, 50))  # the workers have loaded their libraries
        yield Result("30 dragging during the largest upload and search", asyncio.run(heavy(server)))
        slowest, words = asyncio.run(everyone_searches(server))
        yield Result(
            "30 press Auto at once, each on their own table",
            f"last answer after {duration(slowest)}; 5 others drag at {words}",
        )
        sizes = []
        for first in range(0, 1000, 250):
            asyncio.run(visits(server, 1000 + first, 250))
            sizes.append(memory(server))
        words = ", ".join(f"{size:,.0f}" for size in sizes) + " MB"
        yield Result(
            "Memory after 250, 500, 750 and 1,000 more visits", words, "", "under 2 GB", max(sizes) < 2000
        )
