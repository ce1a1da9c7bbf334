"""Slow work, off the request's thread. Whoever wants a result asks for it again until it is there.

Everyone who asks for the same work shares one job. A job stops at its next checkpoint when nobody has
asked for it lately, which is how Cancel and a closed tab stop it, or when it passes its deadline.
"""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any, TypeVar

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.models import progress

from .cache import CACHE

T = TypeVar("T")
ABANDONED = 2.0  # seconds without a request
SMALL_TABLE = 5000  # rows. Small tables have a queue of their own, so a class never waits behind a large one.
JOBS_A_BROWSER = 8

_LANES = {small: futures.ThreadPoolExecutor(2, "job") for small in (True, False)}
_jobs: dict[Hashable, "Job"] = {}
_lock = threading.Lock()


class Pending(Exception):
    """The result is not there yet."""

    def __init__(self, done: float = 0.0) -> None:
        self.done = done


class _Stopped(Exception):
    pass


@dataclass
class Job:
    key: Hashable
    browser: str
    asked: float = field(default_factory=time.monotonic)
    started: float = 0.0
    done: float = 0.0
    future: "futures.Future[Any]" = field(init=False)

    def checkpoint(self, done: float) -> None:
        self.done, now = done, time.monotonic()
        if now - self.asked > ABANDONED or not threading.main_thread().is_alive():
            raise _Stopped
        if now - self.started > LIMITS.job_seconds:
            raise _Stopped(
                f"This took longer than the server allows, {LIMITS.job_seconds} seconds. Use fewer knots or rows."
            )

    def run(self, compute: Callable[[], Any], size: int) -> Any:
        self.started = time.monotonic()
        progress.listener.set(self.checkpoint)
        try:
            self.checkpoint(0)
            return CACHE.get(self.key, compute, lambda value: size)
        except _Stopped as stopped:
            if stopped.args:
                CACHE.put(self.key, KnotlabError(*stopped.args))
            return None
        finally:
            with _lock:
                del _jobs[self.key]


def result(key: Hashable, compute: Callable[[], T], rows: int, browser: str, wait: float, size: int = 0) -> T:
    """The result if it comes within `wait` seconds; otherwise `Pending`. A full queue is also `Pending`."""
    if (value := CACHE.peek(key)) is not None:
        return value
    with _lock:
        if (job := _jobs.get(key)) is None:
            if (
                len(_jobs) >= LIMITS.jobs
                or sum(j.browser == browser for j in _jobs.values()) >= JOBS_A_BROWSER
            ):
                raise Pending
            job = _jobs[key] = Job(key, browser)
            job.future = _LANES[rows <= SMALL_TABLE].submit(job.run, compute, size)
        job.asked = time.monotonic()
    if futures.wait([job.future], wait).done and (value := job.future.result()) is not None:
        return value
    raise Pending(job.done)
