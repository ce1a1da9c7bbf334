import threading
import weakref

import numpy as np
import pytest

from knotlab import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.runtime import jobs, scheduler, turns
from knotlab.runtime.cache import SMALLEST, Cache
from tests.runtime.work import Work
from tests.servers import wait_until


def test_everyone_who_asks_shares_one_job():
    release, runs, key = threading.Event(), [], object()

    def work():
        runs.append(release.wait(10))
        return 42

    for student in range(30):
        with pytest.raises(jobs.Pending):
            jobs.result(key, work, str(student), wait=0)
    release.set()
    assert jobs.result(key, work, "0", wait=10) == 42
    assert runs == [True]


def test_a_request_runs_once_however_often_it_is_asked_for():
    release, runs = threading.Event(), []

    def answer():
        runs.append(1)
        return jobs.result(object(), lambda: release.wait(60), "a", wait=0)

    for _ in range(3):
        with pytest.raises(jobs.Pending):
            jobs.run_request("edit", answer, "a", wait=0)
    release.set()
    assert (jobs.run_request("edit", answer, "a", wait=60), runs) == (True, [1])


@pytest.mark.parametrize("state", ["running", "paused", "waiting for memory"])
def test_a_job_that_nobody_asks_for_stops(start, monkeypatch, state):
    monkeypatch.setattr(LIMITS, "work_mb", 400)
    ahead = start("ahead", memory=200 * MB, cost=1)
    wait_until(lambda: ahead.steps)
    work = start("a", memory=200 * MB * ("memory" in state), cost=100 * (state == "paused"))
    jobs._jobs[work].asked -= 61
    assert work.ended.wait(60) and not ahead.ended.is_set()


def test_a_job_is_not_abandoned_while_its_browser_waits_at_the_door(start, monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_TURN", 60)
    work = start("a")
    earlier = turns.Turn().__enter__()
    waiting = threading.Thread(target=jobs.run_request, args=("poll", int, "a", 60))
    waiting.start()
    wait_until(lambda: "a" in jobs._at_door)
    jobs._jobs[work].asked -= 61
    wait_until(lambda: work.ended.is_set() or work.task.seconds > 0.1)
    earlier.end()
    waiting.join()
    assert not work.ended.is_set()


def test_slow_requests_leave_the_door_open(start):
    release = threading.Event()
    asking = [
        threading.Thread(target=jobs.run_request, args=(j, lambda: release.wait(60), str(j), 60))
        for j in range(6)
    ]
    for thread in asking:
        thread.start()
    wait_until(lambda: len(scheduler._tasks) == 6)
    assert jobs.run_request("quick", lambda: 42, "a", 60) == 42
    release.set()


def test_a_job_that_failed_lets_go_of_its_memory_before_it_is_collected():
    held, release = [], threading.Event()

    def work():
        matrix = np.zeros(10)
        held.append(weakref.ref(matrix))
        release.wait(60)
        raise KnotlabError("Refused.")

    with pytest.raises(jobs.Pending):
        jobs.result(work, work, "a", wait=0)
    release.set()
    wait_until(jobs._jobs[work].future.done)
    assert held[0]() is None


def test_a_timeout_refuses_only_the_browser_that_had_it(start, monkeypatch):
    monkeypatch.setattr(LIMITS, "job_seconds", 0.05)
    work = start("a")
    for _ in range(2):
        with pytest.raises(KnotlabError, match="longer than the server allows"):
            work.ask(wait=60)
    work.stop.set()
    work.browser = "b"
    assert work.ask(wait=60) == "done"
    assert jobs.result(work, work, "a", wait=0) == "done"


def test_a_frame_has_a_deadline(monkeypatch):
    monkeypatch.setattr(jobs, "FRAME_SECONDS", 0.01)
    with pytest.raises(KnotlabError, match="too slow to follow the pointer"), jobs.frame_task("a"):
        Work("a")()


def test_the_cache_is_bounded_in_bytes():
    cache = Cache(10 * SMALLEST)
    for key in range(8):
        cache.put(key, "value", 3 * SMALLEST)
    assert [key for key in range(8) if cache.peek(key)] == [5, 6, 7]


def test_a_value_that_a_job_still_holds_outlives_its_place_in_the_cache():
    cache = Cache(2 * SMALLEST)
    held = cache.get("held", lambda: np.zeros(1))
    for key in range(3):
        cache.get(key, lambda: np.zeros(1))
    assert cache.peek("held") is held and cache.peek(0) is None
