import pytest

from knotlab.runtime import jobs, scheduler
from tests.runtime.work import Work
from tests.servers import wait_until


@pytest.fixture
def start(monkeypatch):
    """Starts `Work`, on a worker where no other is under way, and stops it after the test."""
    started = []
    wait_until(lambda: not scheduler._tasks)
    scheduler._use.clear()
    monkeypatch.setattr(jobs, "ABANDONED", (60, 60))

    def begin(*arguments, **options):
        started.append(work := Work(*arguments, **options))
        work.ask()
        return work

    yield begin
    for work in started:
        work.stop.set()
    wait_until(lambda: not scheduler._tasks)
