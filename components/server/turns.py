"""Frames take turns within a worker, which is quicker than passing the interpreter's lock back and forth."""

import threading
import time
from typing import Any

from flask import Flask, request

LONGEST_TURN = 0.1  # seconds, so that one slow frame cannot stop the others
_KEY = "knotlab.turn"


class Turn:
    def __init__(self) -> None:
        self.arrived = self._began = time.perf_counter()
        self._begun, self._ended = threading.Event(), threading.Event()

    def begin(self, after: "Turn | None") -> None:
        if after and not after._ended.wait(LONGEST_TURN):
            after._begun.wait()
            after._ended.wait(after._began + LONGEST_TURN - time.perf_counter())
        self._began = time.perf_counter()
        self._begun.set()

    def end(self) -> None:
        """Ending it early lets other frames run beside this one."""
        self._ended.set()


def take_turns(server: Flask, path: str) -> None:
    """First come, first served."""
    lock, answer, last = threading.Lock(), server.wsgi_app, None

    def in_turn(environ: dict[str, Any], start_response: Any) -> Any:
        nonlocal last
        if environ["PATH_INFO"] != path:
            return answer(environ, start_response)
        own = environ[_KEY] = Turn()
        with lock:
            before, last = last, own
        own.begin(before)
        try:
            return answer(environ, start_response)
        finally:
            own.end()

    server.wsgi_app = in_turn  # type: ignore[method-assign]


def own_turn() -> Turn:
    return request.environ[_KEY]
