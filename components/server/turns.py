"""A frame's turn holds Flask's work too, which is most of the cost of one that is already fitted."""

from typing import Any

from flask import Flask, request

from knotlab.runtime.turns import Turn

_KEY = "knotlab.turn"


def take_turns(server: Flask, path: str) -> None:
    answer = server.wsgi_app

    def in_turn(environ: dict[str, Any], start_response: Any) -> Any:
        if environ["PATH_INFO"] != path:
            return answer(environ, start_response)
        with Turn() as environ[_KEY]:
            return answer(environ, start_response)

    server.wsgi_app = in_turn  # type: ignore[method-assign]


def own_turn() -> Turn:
    return request.environ[_KEY]
