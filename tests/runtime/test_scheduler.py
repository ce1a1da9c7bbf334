"""Who runs, and who has memory. Shares are counted in steps of work, never in seconds."""

import gc
import threading
import weakref

import pytest

from knotlab import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.runtime import jobs, scheduler
from knotlab.runtime.cache import SMALLEST, Cache
from tests.servers import wait_until


def steps_while(works, condition):
    before = [work.steps for work in works]
    wait_until(condition)
    return [work.steps - steps for work, steps in zip(works, before, strict=True)]


def test_cheap_work_runs_ahead_of_any_amount_of_dear_work(start, monkeypatch):
    monkeypatch.setattr(scheduler, "CHEAP", 5)
    dear = [start(f"heavy {j % 3}", cost=5) for j in range(12)]
    cheap = start("heavy 0", cost=0.1)
    wait_until(lambda: sum(work.task.paused for work in dear) >= 11)
    *others, own = steps_while([*dear, cheap], lambda: cheap.task.seconds > 0.8)
    assert 0 < sum(others) < own / 2


def test_browsers_share_equally_however_many_jobs_they_have(start, monkeypatch):
    monkeypatch.setattr(scheduler, "SLICE", 0.02)
    many, one = [start("many", cost=1) for _ in range(8)], start("one", cost=8)
    *theirs, own = steps_while([*many, one], lambda: one.task.seconds > 8.5)
    assert 0.5 < sum(theirs) / own < 2


def test_a_task_with_no_checkpoint_holds_up_no_other(start):
    release = threading.Event()
    with pytest.raises(jobs.Pending):
        jobs.result(object(), lambda: (scheduler.charge(0.1), release.wait(60)), "silent", 0)
    later = start("later", cost=0.4)
    wait_until(lambda: later.steps > 100)
    release.set()


def test_work_waits_for_memory_and_small_work_does_not(start, monkeypatch):
    monkeypatch.setattr(LIMITS, "work_mb", 400)
    first = start("a", memory=200 * MB)
    wait_until(lambda: first.steps)
    second, small = start("b", memory=200 * MB), start("c", memory=50 * MB)
    wait_until(lambda: second.task.wanted and small.steps)
    assert second.steps == 0
    first.stop.set()
    wait_until(lambda: second.steps)


def test_one_browser_leaves_memory_for_others(start, monkeypatch):
    monkeypatch.setattr(LIMITS, "work_mb", 400)
    own = [start("greedy", memory=20 * MB) for _ in range(6)]
    wait_until(lambda: all(work.task.reserved or work.task.wanted for work in own))
    other = start("other", memory=50 * MB)
    wait_until(lambda: other.steps)
    assert sum(work.task.reserved for work in own) == 40 * MB


def test_work_that_no_wait_would_admit_is_refused(start, monkeypatch):
    monkeypatch.setattr(LIMITS, "job_mb", 100)
    with pytest.raises(KnotlabError, match="about 150 MB of the server's memory; the limit is 100 MB"):
        start("a", memory=150 * MB).ask(wait=60)


def test_waiting_for_a_shared_value_frees_the_memory_that_it_needs(start, monkeypatch):
    monkeypatch.setattr(LIMITS, "work_mb", 400)
    cache, reserved, computing = Cache(10 * SMALLEST), threading.Event(), threading.Event()

    def compute():
        computing.set()
        reserved.wait(60)
        scheduler.reserve(250 * MB)
        return 42

    def wait_for_it():
        scheduler.reserve(250 * MB)
        reserved.set()
        computing.wait(60)
        return cache.get("key", compute)

    with pytest.raises(jobs.Pending):
        jobs.result(object(), lambda: cache.get("key", compute), "a", 0)
    assert jobs.result(object(), wait_for_it, "b", 60) == 42


def test_cycles_that_large_work_left_are_freed_before_more_starts(start, monkeypatch):
    def large():
        scheduler.reserve(200 * MB)
        left.append(weakref.ref(cycle := threading.Event()))
        cycle.itself = cycle
        return left[0]() is None

    monkeypatch.setattr(LIMITS, "work_mb", 400)
    left = []
    gc.disable()
    try:
        assert [jobs.result(object(), large, "a", 60) for _ in range(2)] == [False, True]
    finally:
        gc.enable()
