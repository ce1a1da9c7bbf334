"""Shares a worker's processor and memory between the tasks of all browsers.

Every task starts at once, on a thread of its own, and is ranked by what it has cost so far. At each
checkpoint a task pauses unless it ranks first: cheap tasks come before dear ones, then the browser that has
lately used least, then that browser's cheapest task. A task that is about to need much memory reserves it,
and waits if others hold it.
"""

import gc
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from cachetools import TTLCache

from knotlab.limits import LIMITS, MB
from knotlab.models import progress

from .turns import is_crowded

# In seconds of processor time. A frame or a panel is instant, and a search of a class's table is cheap.
INSTANT, CHEAP = 0.03, 0.5
SLICE = 0.25  # how far a browser runs ahead of another before they swap
HALF_LIFE = 10  # seconds, of a browser's use
TICK = 0.005  # the least time between the checkpoints that count
SILENCE = 0.25  # a task with no checkpoint for so long holds up no other, since it may be waiting for one
# For the first fifth of each period the first dear task runs beside the cheap ones, so that it never starves.
PERIOD, DEAR_SHARE = 0.5, 0.2
# Memory is in two pools, so that large work leaves room for small. The tiniest needs no reservation.
SMALL_POOL, TINY = 0.25, 5 * MB


@dataclass(eq=False)
class Task:
    browser: str
    check: Callable[[], None]  # raises to stop the task
    background: bool = False  # it goes on after its request has been answered
    leaves_garbage: bool = True  # a frame's fit is in no cycle, and is freed at once
    done: float = 0.0  # the fraction that it last reported
    seconds: float = 0.0  # of processor time
    reserved: int = 0  # bytes
    wanted: int = 0  # bytes that it is waiting for
    paused: bool = False  # until it ranks first
    idle: bool = False  # it is waiting for something else
    started: float = field(default_factory=time.monotonic)
    seen: float = field(default_factory=time.monotonic)
    clock: float = 0.0
    wake: threading.Event = field(default_factory=threading.Event)


_lock = threading.Lock()
_tasks: set[Task] = set()
_released = 0  # bytes that ended tasks had reserved, since garbage was last collected
_use: TTLCache[str, tuple[float, float]] = TTLCache(10_000, 6 * HALF_LIFE)  # a browser's seconds, and when
_current: ContextVar[Task | None] = ContextVar("task", default=None)


@contextmanager
def running(task: Task) -> Iterator[None]:
    """The code inside is `task`, on this thread."""
    global _released
    task.clock, task.seen = time.thread_time(), time.monotonic()
    tokens = _current.set(task), progress.listener.set(lambda done: _checkpoint(task, done))
    with _lock:
        _tasks.add(task)
    try:
        yield
    finally:
        _current.reset(tokens[0])
        progress.listener.reset(tokens[1])
        with _lock:
            _account(task)
            _tasks.discard(task)
            held = _release(task)
            _released += held if task.leaves_garbage else 0
            _choose()


def charge(seconds: float) -> None:
    """A checkpoint that counts `seconds` of another process's work as the current task's."""
    if task := _current.get():
        task.clock -= seconds
    progress.checkpoint(0)


@contextmanager
def idle() -> Iterator[None]:
    """Around a short wait for another task, which then need not yield to this one."""
    task = _current.get()
    if task:
        with _lock:
            task.idle = True
            _choose()
    try:
        yield
    finally:
        if task:
            task.idle, task.seen = False, time.monotonic()


@contextmanager
def holding(lock: threading.RLock) -> Iterator[None]:
    """Take a lock that another task may hold for long, and may need this one's memory to release."""
    task, held = _current.get(), 0
    if not lock.acquire(blocking=task is None):
        assert task
        with _lock:
            held = _release(task)
        with idle():
            while not lock.acquire(timeout=SILENCE):
                task.check()
    try:
        reserve(held)
        yield
    finally:
        lock.release()


def is_small(size: int) -> bool:
    """Whether work of this size is admitted beside large work."""
    return size <= SMALL_POOL * LIMITS.work_mb * MB * 0.8


def reserve(size: float) -> None:
    """Have `size` bytes in all set aside for the current task, until it ends."""
    task = _current.get()
    if task is None or size <= max(task.reserved, TINY):
        return
    LIMITS.check(
        "job_mb",
        size / MB,
        f"This would need about {size / MB:,.0f} MB of the server's memory",
        "Use fewer rows, knots or covariates.",
    )
    with _lock:
        _release(task)  # or two tasks could each wait for what the other holds
        task.wanted = int(size)
        admitted = _admit(task)
    while not admitted:
        with idle():
            task.wake.wait(SILENCE)
            task.wake.clear()
            task.check()
            with _lock:
                admitted = _admit(task)
    _collect_garbage()


def _collect_garbage() -> None:
    """Fits and their rows refer to each other, and Python's collector counts objects, not their bytes."""
    global _released
    if _released > SMALL_POOL * LIMITS.work_mb * MB:
        _released = 0
        gc.collect()


def _checkpoint(task: Task, done: float) -> None:
    task.done = done
    if time.monotonic() - task.seen < TICK:
        return
    while True:
        with _lock:
            _account(task)
            task.paused, task.seen = False, time.monotonic()
            task.wake.clear()
            task.paused = task not in _choose() and task.seconds >= INSTANT
        task.check()
        if not task.paused:
            return
        task.wake.wait(SILENCE)


# The rest is called with the lock held.


def _account(task: Task) -> None:
    spent = time.thread_time() - task.clock
    task.clock, task.seconds = task.clock + spent, task.seconds + spent
    _use[task.browser] = _recent_use(task.browser) + spent, time.monotonic()


def _recent_use(browser: str) -> float:
    seconds, when = _use.get(browser, (0.0, 0.0))
    return seconds and seconds * 0.5 ** ((time.monotonic() - when) / HALF_LIFE)


def _choose() -> list[Task]:
    """The tasks that may run besides the instant ones. Any that is paused is woken."""
    now = time.monotonic()
    active = [task for task in _tasks if not task.idle and (task.paused or now - task.seen < SILENCE)]
    crowded = is_crowded()  # then requests come before all that nobody is waiting for
    dear = [task for task in active if task.seconds >= (INSTANT if crowded and task.background else CHEAP)]
    cheap = [task for task in active if task.seconds >= INSTANT and task not in dear]
    if (crowded or len(dear) < len(active)) and now % PERIOD >= PERIOD * DEAR_SHARE:
        dear = []
    use = {browser: _recent_use(browser) // SLICE for browser in {task.browser for task in cheap + dear}}

    def rank(task: Task) -> tuple[float, int, float]:
        return use[task.browser], int(math.log2(task.seconds / INSTANT)), task.started

    chosen = [min(tasks, key=rank) for tasks in (cheap, dear) if tasks]
    for task in chosen:
        if task.paused:
            task.wake.set()
    return chosen


def _admit(task: Task) -> bool:
    """Work that is larger than its pool runs there alone."""
    small = is_small(task.wanted)
    room = LIMITS.work_mb * MB * (SMALL_POOL if small else 1 - SMALL_POOL)
    holders = [other for other in _tasks if other.reserved and is_small(other.reserved) == small]
    if task.background and any(other.background and other.browser == task.browser for other in holders):
        room /= 2  # the rest is for requests, and for other browsers
    if holders and sum(other.reserved for other in holders) + task.wanted > room:
        return False
    waiting = {other.browser for other in _tasks if other.wanted and is_small(other.wanted) == small}
    waiting -= {other.browser for other in holders} - {task.browser}
    if _recent_use(task.browser) // SLICE > min(_recent_use(browser) // SLICE for browser in waiting):
        return False
    task.reserved, task.wanted = task.wanted, 0
    return True


def _release(task: Task) -> int:
    held, task.reserved, task.wanted = task.reserved, 0, 0
    for other in _tasks if held else ():
        if other.wanted:
            other.wake.set()
    return held
