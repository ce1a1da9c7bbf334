"""Slow work, off the request's thread. Whoever wants a result asks for it again until it is there.

Everyone who asks for the same work shares one job. A job stops at its next checkpoint when nobody has
asked for it lately, which is how Cancel and a closed tab stop it, or when it passes its deadline.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent import futures
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.models import progress

from .cache import RESULTS

T = TypeVar("T")
# A job is abandoned after half its age without a request, within these seconds: with several workers, the
# requests for an old job may go to the others for a while.
ABANDONED = (2.0, 10.0)
FRAME_SECONDS = 3
PATIENCE = 0.2  # seconds that one request waits for slow work, in all
SMALL_TABLE = 5000  # rows

# Work on small tables, work on large ones and whole requests each have a queue, so none waits behind
# another. One browser's large jobs cannot fill a queue's threads, so others always get a turn.
JOBS_A_BROWSER = {"small": 8, "large": 1, "request": 1}
_LANES = {lane: futures.ThreadPoolExecutor(2, "job") for lane in JOBS_A_BROWSER}
_jobs: dict[Hashable, "Job"] = {}
_lock = threading.Lock()
_hurried = ContextVar("hurried", default=False)  # on a request's own thread
_inline = ContextVar("inline", default=False)  # in a job that does any further slow work itself


class Pending(Exception):
    """The result is not there yet."""

    def __init__(self, done: float = 0.0) -> None:
        self.done = done


class _Deferred(Exception):
    pass


class _Stopped(Exception):
    """Not a refusal, which the work might catch and carry on from. It has a message past a deadline."""


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    before = variable.set(value)
    try:
        yield
    finally:
        variable.reset(before)


@dataclass
class Patience:
    """How long a request still waits for jobs, and whether it has given up on one."""

    deadline: float
    pending: bool = False


_patience: ContextVar[Patience | None] = ContextVar("patience", default=None)


@contextmanager
def patience(seconds: float = PATIENCE) -> Iterator[Patience]:
    """The jobs asked for inside share `seconds` of waiting."""
    shared = Patience(time.monotonic() + seconds)
    with _setting(_patience, shared):
        yield shared


@contextmanager
def time_left() -> Iterator[float]:
    """The seconds for which a job may be awaited. A `Pending` raised inside is noted for the request."""
    shared = _patience.get() or Patience(time.monotonic() + PATIENCE)
    try:
        yield max(shared.deadline - time.monotonic(), 0)
    except Pending:
        shared.pending = True
        raise


def _check_age(started: float, seconds: float) -> None:
    if time.monotonic() - started > seconds:
        raise _Stopped(f"This took longer than the server allows, {seconds:g} s. Use fewer knots or rows.")


def with_deadline(compute: Callable[[], T]) -> T:
    """`compute()` on this thread, with the short deadline of a frame."""
    started = time.monotonic()
    try:
        with _setting(progress.listener, lambda done: _check_age(started, FRAME_SECONDS)):
            return compute()
    except _Stopped:
        raise KnotlabError("This model is too slow to follow the pointer. Let go to fit it.") from None


@dataclass
class Job:
    lane: str
    browser: str
    asked: float = field(default_factory=time.monotonic)
    started: float = 0.0
    done: float = 0.0
    future: "futures.Future[Any]" = field(init=False)

    def checkpoint(self, done: float) -> None:
        self.done, now = done, time.monotonic()
        grace = min(max((now - self.started) / 2, ABANDONED[0]), ABANDONED[1])
        if now - self.asked > grace or not threading.main_thread().is_alive():
            raise _Stopped
        _check_age(self.started, LIMITS.job_seconds)

    def run(self, compute: Callable[[], Any], inline: bool) -> Any:
        self.started = time.monotonic()
        with _setting(progress.listener, self.checkpoint), _setting(_inline, inline):
            self.checkpoint(0)
            return compute()


def _collect(
    key: Hashable, compute: Callable[[], T], lane: str, browser: str, wait: float, inline: bool
) -> T:
    """Start or join the job. It keeps its outcome for the next request, whatever the cache has dropped."""
    with _lock:
        now = time.monotonic()
        for old in [k for k, job in _jobs.items() if job.future.done() and now - job.asked > ABANDONED[1]]:
            del _jobs[old]
        if (job := _jobs.get(key)) is None:
            queue = [
                other.browser for other in _jobs.values() if other.lane == lane and not other.future.done()
            ]
            if len(queue) >= LIMITS.jobs or queue.count(browser) >= JOBS_A_BROWSER[lane]:
                raise Pending
            job = _jobs[key] = Job(lane, browser)
            job.future = _LANES[lane].submit(job.run, compute, inline)
        job.asked = now
    if not futures.wait([job.future], wait).done:
        raise Pending(job.done)
    with _lock:
        if _jobs.get(key) is job:
            del _jobs[key]
    try:
        return job.future.result()
    except _Stopped as stopped:
        raise (KnotlabError(*stopped.args) if stopped.args else Pending()) from None


def result(key: Hashable, compute: Callable[[], T], lane: str, browser: str, wait: float, size: int = 0) -> T:
    """The shared result if it comes within `wait` seconds; otherwise `Pending`, as for a full queue."""

    def remembered() -> T:
        return RESULTS.get(key, compute, lambda value: size)

    if (value := RESULTS.peek(key)) is not None:
        return value
    if _inline.get():
        return remembered()
    try:
        return _collect(key, remembered, lane, browser, wait, inline=True)
    except KnotlabError as refusal:
        RESULTS.refuse(key, refusal)  # past the deadline too, so that the page does not start it again
        raise


def defer() -> None:
    """Call this before reading or fitting many rows. A request that gets here starts again as a job."""
    if _hurried.get():
        raise _Deferred


def run_or_defer(key: Hashable, answer: Callable[[], T], browser: str, wait: float, inline: bool = True) -> T:
    """`answer()` at once or, if it calls `defer`, as one job.

    That job holds all that it reads and fits until it ends, so it ends even when the cache is too busy to
    keep them. Unless `inline`, it leaves other slow work to jobs of its own, and does not wait for them.
    """
    if (browser, key) not in _jobs:
        try:
            with _setting(_hurried, True):
                return answer()
        except _Deferred:
            pass
    return _collect((browser, key), answer, "request", browser, wait, inline)
