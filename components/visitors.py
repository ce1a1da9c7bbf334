"""Who is asking: each browser's secret, and the headers that keep its data to itself."""

import re
import secrets

from flask import Flask, Response, g, request

from knotlab.settings import SETTINGS

COOKIE = "knotlab"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers keep one
_SECRET = re.compile(r"[\w-]{32}", re.ASCII)


def browser() -> str:
    """The secret that owns this browser's uploads."""
    if "browser" not in g:
        sent = request.cookies.get(COOKIE, "")
        g.browser = sent if _SECRET.fullmatch(sent) else secrets.token_urlsafe(24)
    return g.browser


def guard(server: Flask) -> None:
    @server.after_request
    def remember(response: Response) -> Response:
        if response.mimetype == "text/html":
            response.set_cookie(
                COOKIE, browser(), COOKIE_SECONDS, path=SETTINGS.prefix, httponly=True, samesite="Lax"
            )
        return response
