"""Frames take turns within a worker, which is quicker than passing the interpreter's lock back and forth."""

import contextlib
import threading
from typing import Any

from flask import Flask, request

LONGEST_WAIT = 0.1  # seconds, so that one slow frame cannot stop the others
_KEY = "knotlab.turn"


def take_turns(server: Flask, path: str) -> None:
    lock, answer = threading.Lock(), server.wsgi_app

    def in_turn(environ: dict[str, Any], start_response: Any) -> Any:
        with contextlib.ExitStack() as turn:
            if environ["PATH_INFO"] == path and lock.acquire(timeout=LONGEST_WAIT):
                turn.callback(lock.release)
            environ[_KEY] = turn
            return answer(environ, start_response)

    server.wsgi_app = in_turn  # type: ignore[method-assign]


def own_turn() -> contextlib.ExitStack:
    """Closing it lets other frames run beside this one."""
    return request.environ[_KEY]
