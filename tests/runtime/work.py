"""Work for the queue's tests, which counts its steps and runs until it is told to stop."""

import contextlib
import threading

from knotlab.models.progress import checkpoint
from knotlab.runtime import jobs, scheduler


class Work:
    def __init__(self, browser, memory=0, cost=0.0):
        """`cost` is the processor time that it counts as having had."""
        self.browser, self.memory, self.cost = browser, memory, cost
        self.steps, self.stop, self.ended = 0, threading.Event(), threading.Event()

    def __call__(self):
        try:
            scheduler.reserve(self.memory)
            scheduler.charge(self.cost)
            while not self.stop.is_set():
                self.steps += 1
                sum(range(2000))
                checkpoint(0.5)
            return "done"
        finally:
            self.ended.set()

    def ask(self, wait=0.0):
        with contextlib.suppress(jobs.Pending):
            return jobs.result(self, self, self.browser, wait)

    @property
    def task(self):
        return jobs._jobs[self].task
