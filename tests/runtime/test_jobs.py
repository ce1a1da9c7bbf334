import threading

import pytest

from knotlab import KnotlabError
from knotlab.limits import LIMITS
from knotlab.models.progress import checkpoint
from knotlab.runtime import jobs
from knotlab.runtime.cache import SMALLEST, Cache


def endless(stopped):
    def work():
        try:
            while not stopped.wait(0.001):
                checkpoint(0.5)
        finally:
            stopped.set()

    return work


def test_everyone_who_asks_shares_one_job():
    release, runs, key = threading.Event(), [], object()

    def work():
        runs.append(release.wait(10))
        return 42

    for student in range(30):
        with pytest.raises(jobs.Pending):
            jobs.result(key, work, "small", str(student), wait=0)
    release.set()
    assert jobs.result(key, work, "small", "0", wait=10) == 42
    assert runs == [True]


def test_a_job_that_nobody_asks_for_stops(monkeypatch):
    monkeypatch.setattr(jobs, "ABANDONED", (0.5, 0.5))
    stopped = threading.Event()
    with pytest.raises(jobs.Pending):
        jobs.result(object(), endless(stopped), "small", "a", wait=0)
    assert stopped.wait(10)


def test_a_job_past_its_deadline_is_refused(monkeypatch):
    monkeypatch.setattr(LIMITS, "job_seconds", 0.01)
    key = object()
    with pytest.raises(KnotlabError, match="longer than the server allows"):
        while True:
            try:
                jobs.result(key, endless(threading.Event()), "small", "a", wait=1)
            except jobs.Pending:
                continue


def test_one_browsers_large_jobs_leave_room_for_others():
    stopped = threading.Event()
    for _ in range(10):
        with pytest.raises(jobs.Pending):
            jobs.result(object(), endless(stopped), "large", "greedy", wait=0)
    assert jobs.result(object(), lambda: "done", "large", "other", wait=1.5) == "done"
    stopped.set()


def test_the_cache_is_bounded_in_bytes():
    cache = Cache(10 * SMALLEST)
    for key in range(8):
        cache.put(key, "value", 3 * SMALLEST)
    assert [key for key in range(8) if cache.peek(key)] == [5, 6, 7]
