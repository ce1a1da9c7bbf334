"""Quick requests take turns in a worker, which is faster than passing the interpreter's lock to and fro."""

import threading
import time

LONGEST_TURN = 0.1  # seconds, so that one slow request cannot stop the others
CROWD = 3  # requests
_lock = threading.Lock()
_waiting = 0
_last: "Turn | None" = None


def is_crowded() -> bool:
    """Whether requests are queueing."""
    return _waiting >= CROWD


class Turn:
    """Entering it waits for those that came before."""

    def __init__(self) -> None:
        self.arrived = self._began = time.perf_counter()
        self._begun, self._ended = threading.Event(), threading.Event()

    def __enter__(self) -> "Turn":
        global _last, _waiting
        with _lock:
            before, _last, _waiting = _last, self, _waiting + 1
        if before and not before._ended.wait(LONGEST_TURN):
            before._begun.wait()
            before._ended.wait(before._began + LONGEST_TURN - time.perf_counter())
        with _lock:
            _waiting -= 1
        self._began = time.perf_counter()
        self._begun.set()
        return self

    def __exit__(self, *raised: object) -> None:
        self.end()

    def end(self) -> None:
        """Ending it early lets others run beside this request."""
        self._ended.set()
