"""What a few students' heaviest work does to the others.

The server has the image's two workers and limits, on loopback. Every loop is bounded in time.
"""

import asyncio
import contextlib
import io
import itertools
import json
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from knotlab.analysis.state import Card
from knotlab.data import store
from knotlab.models.spec import Spec
from knotlab.settings import SETTINGS
from knotlab.storage.links import from_token, to_token
from tests.servers import GUNICORN, Server, serving

from .load import CLASSROOM, Student, memory, ready, visits
from .tables import table
from .timing import Result, duration, seconds

SECONDS = 8
LARGEST = 250_000
_numbers = itertools.count(10_000)
Load = Callable[[], Awaitable[None]]


def content(rows: int, covariates: int = 0) -> bytes:
    frame = table(rows, covariates).round(4)
    yes = np.random.default_rng(1).random(rows) < 1 / (1 + np.exp(1 - frame["y"] / 4))
    return frame.assign(yes=yes * 1, group=np.arange(rows) % 25).to_csv(index=False).encode()


def hinge(count: int, **options: Any) -> Spec:
    knots = tuple(np.linspace(0, 10, count + 2)[1:-1].round(3).tolist())
    return Spec.of(model="piecewise", knots=knots, knots_from="dragged", **options)


async def busy(server: Server, file: bytes, y: str, specs: list[Spec], search: bool = False) -> Load:
    """A student with these models, whose tab stays open on them or who presses Auto, again and again."""
    student = Student(server, next(_numbers))
    await student.upload(file)
    secret = f"{student.number:032}"
    cards = tuple(Card(j, spec) for j, spec in enumerate(specs, 1))
    analysis = replace(from_token(student.token, secret), x="x", y=y, cards=cards)

    async def load() -> None:
        for row in itertools.count():  # another exclusion, so that nothing is cached
            student.token = to_token(
                replace(analysis, excluded=(row,)).with_view(selected=1, validate=True), secret
            )
            with contextlib.suppress(AssertionError):  # a refusal is an answer too
                await (student.edit("find_knots", card=1, value="auto") if search else student.panels())
            await asyncio.sleep(0.2)

    return load


async def small_searches(server: Server) -> list[float]:
    """Eight students search the 13-row sample, each without another row so that they share no result."""

    async def search(student: Student) -> list[float]:
        await student.edit("open_sample", value="quantity_sales")
        secret, times, end = f"{student.number:032}", [], time.perf_counter() + SECONDS
        analysis = from_token(student.token, secret)
        while time.perf_counter() < end:
            await asyncio.sleep(np.random.default_rng(seed := next(_numbers)).uniform(0.5, 1.5))
            student.token = to_token(replace(analysis, excluded=(seed % 13,), seed=seed), secret)
            began = time.perf_counter()
            await student.edit("find_knots", card=3, value=1)
            times.append(time.perf_counter() - began)
        return times

    found = await asyncio.gather(*(search(Student(server, next(_numbers))) for _ in range(8)))
    return [each for times in found for each in times]


async def beside(server: Server, name: str, loads: list[Awaitable[Load]]) -> Result:
    async def watch() -> None:
        while True:
            peaks.append(await asyncio.to_thread(memory, server))
            await asyncio.sleep(0.2)

    peaks: list[float] = []
    tasks = [asyncio.ensure_future(watch())]
    tasks += [asyncio.ensure_future(load()) for load in await asyncio.wait_for(asyncio.gather(*loads), 60)]
    times = await asyncio.wait_for(small_searches(server), 3 * SECONDS)
    assert not any(task.done() for task in tasks), [task.result() for task in tasks if task.done()]
    for task in tasks:
        task.cancel()
    median = duration(float(np.median(times)))
    words = f"median {median}, slowest {duration(max(times))}; peak {max(peaks):,.0f} MB"
    return Result(
        f"Small searches beside {name}", words, "", "1 s, 2 GB", max(times) < 1 and max(peaks) < 2000
    )


async def slow_upload(server: Server) -> Load:
    async def load() -> None:
        _, writer = await asyncio.open_connection("127.0.0.1", server.port)
        writer.write(b"POST /api/upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2000000\r\n\r\n")
        with contextlib.closing(writer):
            for _ in range(200):
                writer.write(b"1,2\n" * 2500)
                await asyncio.sleep(0.1)

    return load


async def heavy_cases(server: Server) -> list[Result]:
    small, large, wide = content(5000), content(LARGEST), content(LARGEST, covariates=8)
    groups, logistic = hinge(6, group="group", separate=True), {"family": "binomial"}
    others = {"covariates": tuple(f"z{j}" for j in range(8))}
    cases: dict[str, Callable[[], list[Awaitable[Load]]]] = {
        "nothing": list,
        "two tabs of 25 separate groups": lambda: [
            busy(server, small, "y", [groups, groups.updated(jump=True)]) for _ in range(2)
        ],
        "four Autos on 250,000 logistic rows": lambda: [
            busy(server, large, "yes", [hinge(1, **logistic)], search=True) for _ in range(4)
        ],
        "three logistic models with 50 jumps on 250,000 rows": lambda: [
            busy(server, large, "yes", [hinge(50, jump=True, **logistic)]) for _ in range(3)
        ],
        "eight tabs of the largest table and models allowed": lambda: [
            busy(server, wide, "yes", [hinge(2, **logistic, **others), hinge(12, **logistic)], j % 2 == 0)
            for j in range(8)
        ],
        "30 uploads at 100 kB/s": lambda: [slow_upload(server) for _ in range(30)],
    }
    results = []
    for name, loads in cases.items():
        results.append(await beside(server, name, loads()))
        await asyncio.to_thread(until_idle, server)
    return results


def until_idle(server: Server) -> None:
    """Abandoned jobs stop within seconds."""
    workers = psutil.Process(server.process.pid).children()
    for _ in range(20):
        if sum(worker.cpu_percent(0.25) for worker in workers) < 10:
            return


def upload_among(count: int) -> Result:
    def save(number: int) -> None:
        store.save(io.BytesIO(b"1,2\n"), 4, "t.csv", str(number))

    with tempfile.TemporaryDirectory() as folder:
        before, SETTINGS.store = SETTINGS.store, Path(folder)
        for number in range(count):
            record = {"key": (key := f"{number:032x}"), "name": "", "size": 0, "digest": "", "owner": key}
            (SETTINGS.store / f"{key}.json").write_text(json.dumps(record))
            (SETTINGS.store / f"{key}.data").touch()
        spent = seconds(lambda: save(next(_numbers)))
        SETTINGS.store = before
    return Result(f"Storing an upload among {count:,}", duration(spent))


def run() -> Iterator[Result]:
    yield upload_among(6000)
    with tempfile.TemporaryDirectory() as folder, serving(folder, GUNICORN, **CLASSROOM) as server:
        asyncio.run(visits(ready(server), 0, 20))
        yield from asyncio.run(heavy_cases(server))
