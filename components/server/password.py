"""The class password, and how fast it can be guessed.

Each worker lets a network have a burst of wrong passwords, which covers a class's typing. After that its
attempts, right or wrong, queue at a few a second. So a class that shares its address with a guesser waits a
moment and is not locked out, and a browser that is known to be signed in never waits.
"""

import hmac
import threading
import time

from cachetools import LRUCache
from flask import Flask, Response, redirect, request
from werkzeug.wrappers import Response as AnyResponse

from knotlab.settings import SETTINGS

from .visitors import browser, keep, network

COOKIE = "knotlab-pass"
BURST, FORGIVEN_IN = 30, 10  # wrong passwords, and the seconds after which each is forgotten
SPACING, LONGEST_WAIT = 0.5, 20  # seconds
SIGN_IN = """<!DOCTYPE html>
<html lang="en"><head><title>knotlab</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="assets/page.css"><link rel="icon" href="assets/favicon.svg"></head>
<body><main><form method="post" class="sheet block sign-in"><h1>knotlab</h1>
<label class="field">Class password <input type="password" name="password" autofocus></label>
{problem}<button class="primary">Open the lab</button></form></main></body></html>"""

WRONG = "That is not the password. Ask your teacher."
BUSY = "Too many wrong passwords are coming from your network. Try again in a minute."


class Attempts:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._forgiven: dict[str, float] = {}  # when a network's last wrong password will have been
        self._next_turn: dict[str, float] = {}
        self._signed_in: LRUCache[str, bool] = LRUCache(50_000)

    def check(self, given: str, proof: str, origin: str) -> bool | None:
        """Whether `given` is the browser's `proof`. None if the network's queue is too long to say."""
        right, now = hmac.compare_digest(given.encode(), proof.encode()), time.monotonic()
        with self._lock:
            if right and self._signed_in.get(proof):
                return True
            forgiven, turn = max(self._forgiven.get(origin, 0), now), now
            if forgiven - now > (BURST - 1) * FORGIVEN_IN:
                if (turn := max(self._next_turn.get(origin, 0), now) + SPACING) - now > LONGEST_WAIT:
                    return None
                self._next_turn[origin] = turn
            if not right:
                self._forgiven[origin] = min(forgiven + FORGIVEN_IN, now + 2 * BURST * FORGIVEN_IN)
        time.sleep(turn - now)
        if right:
            with self._lock:
                self._signed_in[proof] = True
        return right


def _proof(password: str) -> str:
    return hmac.new(password.encode(), browser().encode(), "sha256").hexdigest()


def _sign_in_page(problem: str, status: int = 200) -> Response:
    shown = problem and f'<p class="note problem" role="alert">{problem}</p>'
    return Response(SIGN_IN.format(problem=shown), status, mimetype="text/html")


def require_password(server: Flask) -> None:
    attempts = Attempts()

    @server.before_request
    def admit() -> AnyResponse | None:
        path = (
            request.path.removeprefix(SETTINGS.prefix) if request.path.startswith(SETTINGS.prefix) else None
        )
        if not SETTINGS.password or path == "health" or (path or "").startswith("assets/"):
            return None
        proof, typed = _proof(SETTINGS.password), path == "" and request.method == "POST"
        # Anyone can make the cookie of a guess, so a cookie is an attempt too.
        given = _proof(request.form.get("password", "")) if typed else request.cookies.get(COOKIE)
        right = attempts.check(given, proof, network()) if given else False
        if right and typed:
            response = redirect(SETTINGS.prefix, 303)  # the browser carries the link's fragment along
            keep(response, COOKIE, proof)
            return response
        if right:
            return None
        if path != "":
            return Response("Sign in first.", 401, mimetype="text/plain")
        return _sign_in_page(BUSY, 429) if right is None else _sign_in_page(WRONG if typed else "")
