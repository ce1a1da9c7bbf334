"""Quick requests take turns in a worker, which is faster than passing the interpreter's lock to and fro."""

import threading
import time

LONGEST_TURN = 0.1  # seconds, so that one slow request cannot stop the others
_lock = threading.Lock()
_last: "Turn | None" = None


class Turn:
    """Entering it waits for those that came before."""

    def __init__(self) -> None:
        self.arrived = self._began = time.perf_counter()
        self._begun, self._ended = threading.Event(), threading.Event()

    def __enter__(self) -> "Turn":
        global _last
        with _lock:
            before, _last = _last, self
        if before and not before._ended.wait(LONGEST_TURN):
            before._begun.wait()
            before._ended.wait(before._began + LONGEST_TURN - time.perf_counter())
        self._began = time.perf_counter()
        self._begun.set()
        return self

    def __exit__(self, *raised: object) -> None:
        self.end()

    def end(self) -> None:
        """Ending it early lets others run beside this request."""
        self._ended.set()
