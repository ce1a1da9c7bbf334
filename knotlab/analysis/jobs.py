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
# A job is abandoned after half its age without a request, within these seconds: with several workers, the
# requests for an old job may go to the others for a while.
ABANDONED = (2.0, 10.0)
FRAME_SECONDS = 3
SMALL_TABLE = 5000  # rows
JOBS_A_BROWSER = {"small": 8, "large": 2, "fit": 2}

# Small tables and first fits have queues of their own, so neither waits behind a large search.
_LANES = {lane: futures.ThreadPoolExecutor(3, "job") for lane in JOBS_A_BROWSER}
_jobs: dict[Hashable, "Job"] = {}
_lock = threading.Lock()


class Pending(Exception):
    """The result is not there yet."""

    def __init__(self, done: float = 0.0) -> None:
        self.done = done


class _Stopped(Exception):
    """Not a refusal, which the work might catch and carry on from. It has a message past a deadline."""


def _check_age(started: float, seconds: float) -> None:
    if time.monotonic() - started > seconds:
        raise _Stopped(f"This took longer than the server allows, {seconds:g} s. Use fewer knots or rows.")


def briefly(compute: Callable[[], T]) -> T:
    """`compute()` on this thread, with the short deadline of a frame."""
    started = time.monotonic()
    before = progress.listener.set(lambda done: _check_age(started, FRAME_SECONDS))
    try:
        return compute()
    except _Stopped:
        raise KnotlabError("This model is too slow to follow the pointer. Let go to fit it.") from None
    finally:
        progress.listener.reset(before)


@dataclass
class Job:
    key: Hashable
    lane: str
    browser: str
    asked: float = field(default_factory=time.monotonic)
    started: float = 0.0
    done: float = 0.0
    future: "futures.Future[Any]" = field(init=False)

    def checkpoint(self, done: float) -> None:
        self.done, now = done, time.monotonic()
        patience = min(max((now - self.started) / 2, ABANDONED[0]), ABANDONED[1])
        if now - self.asked > patience or not threading.main_thread().is_alive():
            raise _Stopped
        _check_age(self.started, LIMITS.job_seconds)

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


def result(key: Hashable, compute: Callable[[], T], lane: str, browser: str, wait: float, size: int = 0) -> T:
    """The result if it comes within `wait` seconds; otherwise `Pending`. A full queue is also `Pending`."""
    if (value := CACHE.peek(key)) is not None:
        return value
    if progress.listener.get():  # already inside a job
        return CACHE.get(key, compute, lambda value: size)
    with _lock:
        if (job := _jobs.get(key)) is None:
            queue = [other.browser for other in _jobs.values() if other.lane == lane]
            if len(queue) >= LIMITS.jobs or queue.count(browser) >= JOBS_A_BROWSER[lane]:
                raise Pending
            job = _jobs[key] = Job(key, lane, browser)
            job.future = _LANES[lane].submit(job.run, compute, size)
        job.asked = time.monotonic()
    if futures.wait([job.future], wait).done and (value := job.future.result()) is not None:
        return value
    raise Pending(job.done)
