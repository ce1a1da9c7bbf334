"""Work off the request's thread. Whoever wants a result asks for it again until it is there.

A request's own work is one job, which runs once however long it takes. A slow result that several may want
is a job that they share. A job stops at its next checkpoint when nobody has asked for it lately, which is
how Cancel and a closed tab stop it, or when it passes its deadline. `scheduler.py` decides which one runs.
"""

import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from cachetools import TTLCache

from knotlab.errors import TooSlowError
from knotlab.limits import LIMITS

from . import scheduler
from .cache import RESULTS
from .turns import Turn

T = TypeVar("T")
# A job is abandoned after half its age without a request, within these seconds: with several workers, the
# requests for an old job may go to the others for a while.
ABANDONED = (2.0, 10.0)
FRAME_SECONDS = 3
PATIENCE = 0.2  # seconds that a request's job waits for shared jobs, in all
REQUEST_WAIT = 0.35  # seconds that a request waits for its own job, which is longer
CROWDED = 300  # jobs in a worker, beyond which a browser has two of each kind

_threads = futures.ThreadPoolExecutor(10_000, "job")  # made as needed, so that no job waits for a thread
_jobs: dict[Hashable, "Job"] = {}
# Only so that the page does not start the same job again after each edit. Others may have better luck.
_too_slow: TTLCache[Hashable, str] = TTLCache(4096, 120)
_lock = threading.Lock()
_at_door: Counter[str] = Counter()  # browsers whose requests are waiting there
_place: ContextVar[ExitStack | None] = ContextVar("place", default=None)  # closing it lets the next one in
_inline = ContextVar("inline", default=False)  # in a job that does any further slow work itself


class Pending(Exception):
    """The result is not there yet."""

    def __init__(self, done: float = 0.0) -> None:
        self.done = done


class _Stopped(Exception):
    """Not a refusal, which the work might catch or cache. It has a message past a deadline."""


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


@contextmanager
def frame_task(browser: str) -> Iterator[None]:
    """Work on the request's own thread, which a frame's short deadline keeps from holding it."""

    def check() -> None:
        if time.monotonic() - task.started > FRAME_SECONDS:
            raise _Stopped

    task = scheduler.Task(browser, check, leaves_garbage=False)
    try:
        with scheduler.running(task):
            yield
    except _Stopped:
        raise TooSlowError("This model is too slow to follow the pointer. Let go to fit it.") from None


@contextmanager
def serving(browser: str) -> Iterator[None]:
    """Around all the jobs of one request. It waits for a place, and gives that up if a job is not instant."""
    if _place.get():
        yield
        return
    with ExitStack() as place:
        with _lock:
            _at_door[browser] += 1
        place.enter_context(Turn())
        with _lock:
            _at_door.subtract([browser])
            if not _at_door[browser]:
                del _at_door[browser]
        with _setting(_place, place):
            yield


class Job:
    def __init__(self, compute: Callable[[], Any], browser: str, shared: bool, inline: bool) -> None:
        self.asked = time.monotonic()
        self.task = scheduler.Task(browser, self.check, background=shared)
        self.future = _threads.submit(self.run, compute, inline)

    def run(self, compute: Callable[[], Any], inline: bool) -> Any:
        with scheduler.running(self.task), _setting(_inline, inline):
            try:
                return compute()
            except Exception as error:  # it waits to be collected, and must not hold the work's arrays
                traceback.clear_frames(error.__traceback__)
                del compute
                raise

    def unasked(self) -> float:
        """The seconds since anyone wanted it. A request that a crowd holds up at the door may."""
        if self.task.browser in _at_door:
            self.asked = time.monotonic()
        return time.monotonic() - self.asked

    def is_instant(self) -> bool:
        task = self.task
        small = task.seconds < scheduler.INSTANT and not (task.reserved or task.wanted)
        return small and time.monotonic() - task.started < scheduler.SILENCE

    def check(self) -> None:
        """The deadline counts the job's own processor time, so a busy server brings it no nearer."""
        grace = min(max((time.monotonic() - self.task.started) / 2, ABANDONED[0]), ABANDONED[1])
        if self.unasked() > grace or not threading.main_thread().is_alive():
            raise _Stopped
        if self.task.seconds > (limit := LIMITS.job_seconds):
            raise _Stopped(f"This took longer than the server allows, {limit:g} s. Use fewer knots or rows.")


def _joined(key: Hashable, compute: Callable[[], Any], browser: str, shared: bool, inline: bool) -> Job:
    """The job for `key`, which is started if need be."""
    with _lock:
        if (job := _jobs.get(key)) is None:
            for old in [k for k, job in _jobs.items() if job.future.done() and job.unasked() > ABANDONED[1]]:
                del _jobs[old]
            busy = [other.task for other in _jobs.values() if not other.future.done()]
            own = sum((task.browser, task.background) == (browser, shared) for task in busy)
            if own >= (LIMITS.jobs if len(busy) < CROWDED else 2):
                raise Pending
            job = _jobs[key] = Job(compute, browser, shared, inline)
        job.asked = time.monotonic()
        return job


def _outcome(key: Hashable, job: Job, wait: float) -> Any:
    """A job keeps its outcome for the next request, whatever the cache has dropped."""
    if wait > 0:
        with scheduler.idle():
            futures.wait([job.future], wait)
    job.asked = time.monotonic()
    if not job.future.done():
        raise Pending(job.task.done)
    with _lock:
        if _jobs.get(key) is job:
            del _jobs[key]
    try:
        return job.future.result()
    except _Stopped as stopped:
        raise (TooSlowError(*stopped.args) if stopped.args else Pending()) from None


def result(key: Hashable, compute: Callable[[], T], browser: str, wait: float, size: int = 0) -> T:
    """The shared result if it comes within `wait` seconds of its job's start, and otherwise `Pending`."""

    def remembered() -> T:
        return RESULTS.get(key, compute, lambda value: size)

    if (value := RESULTS.peek(key)) is not None:
        return value
    if _inline.get():
        return remembered()
    with _lock:
        if message := _too_slow.get((browser, key)):
            raise TooSlowError(message)
    try:
        job = _joined(key, remembered, browser, shared=True, inline=True)
        return _outcome(key, job, job.task.started + wait - time.monotonic())
    except TooSlowError as refusal:
        with _lock:
            _too_slow[browser, key] = str(refusal)
        raise


def run_request(
    key: Hashable, answer: Callable[[], T], browser: str, wait: float = REQUEST_WAIT, inline: bool = True
) -> T:
    """`answer()` as this browser's job for `key`, if it ends within `wait` seconds, and otherwise `Pending`.

    The job holds all that it reads and fits, so it ends even when the cache is too busy to keep them. Unless
    `inline`, it leaves other slow work to shared jobs, and waits for those only as long as its `patience`.
    """
    key, until = (browser, key), time.monotonic() + wait
    with serving(browser):
        job = _joined(key, answer, browser, shared=False, inline=inline)
        while job.is_instant() and not futures.wait([job.future], scheduler.INSTANT).done:
            pass
        if not job.future.done() and (place := _place.get()):
            place.close()
        return _outcome(key, job, until - time.monotonic())
