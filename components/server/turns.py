"""Frames take turns within a worker, which is quicker than passing the interpreter's lock back and forth."""

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import Any

from flask import Flask, request

LONGEST_TURN = 0.1  # seconds, so that one slow frame cannot stop the others
_KEY = "knotlab.turn"


class Turns:
    """First come, first served."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = _Turn()
        self._last.begun.set()
        self._last.ended.set()

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        own = _Turn()
        with self._lock:
            before, self._last = self._last, own
        if not before.ended.wait(LONGEST_TURN):
            before.begun.wait()
            before.ended.wait(before.time + LONGEST_TURN - time.monotonic())
        own.time = time.monotonic()
        own.begun.set()
        try:
            yield
        finally:
            own.ended.set()


class _Turn:
    def __init__(self) -> None:
        self.begun, self.ended, self.time = threading.Event(), threading.Event(), 0.0


def take_turns(server: Flask, path: str) -> None:
    turns, answer = Turns(), server.wsgi_app

    def in_turn(environ: dict[str, Any], start_response: Any) -> Any:
        with contextlib.ExitStack() as turn:
            if environ["PATH_INFO"] == path:
                turn.enter_context(turns.take())
            environ[_KEY] = turn
            return answer(environ, start_response)

    server.wsgi_app = in_turn  # type: ignore[method-assign]


def own_turn() -> contextlib.ExitStack:
    """Closing it lets other frames run beside this one."""
    return request.environ[_KEY]
