"""Who is asking: each browser's secret, and the class password."""

import hmac
import re
import secrets

from flask import Flask, Response, abort, g, redirect, request
from werkzeug.wrappers import Response as AnyResponse

from knotlab.settings import SETTINGS

COOKIE, PASS_COOKIE = "knotlab", "knotlab-pass"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers keep one
_SECRET = re.compile(r"[\w-]{32}", re.ASCII)
SIGN_IN = """<!DOCTYPE html>
<html lang="en"><head><title>knotlab</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="assets/page.css"><link rel="icon" href="assets/favicon.svg"></head>
<body><main><form method="post" class="sheet block sign-in"><h1>knotlab</h1>
<label class="field">Class password <input type="password" name="password" autofocus></label>
{problem}<button class="primary">Open the lab</button></form></main></body></html>"""


def browser() -> str:
    """The secret that owns this browser's uploads."""
    if "browser" not in g:
        sent = request.cookies.get(COOKIE, "")
        g.browser = sent if _SECRET.fullmatch(sent) else secrets.token_urlsafe(24)
    return g.browser


def _proof(password: str) -> str:
    return hmac.new(password.encode(), browser().encode(), "sha256").hexdigest()


def _keep(response: AnyResponse, name: str, value: str) -> None:
    """Inside another site's frame a browser keeps only a partitioned cookie, which needs HTTPS."""
    framed = bool(SETTINGS.embed) and request.headers.get("Sec-Fetch-Dest") == "iframe"
    secure = framed or request.headers.get("X-Forwarded-Proto") == "https"
    scope = {"samesite": "None" if framed else "Lax", "partitioned": framed, "secure": secure}
    response.set_cookie(name, value, COOKIE_SECONDS, path=SETTINGS.prefix, httponly=True, **scope)  # type: ignore[arg-type]


def _admit() -> AnyResponse | None:
    if request.method == "POST" and request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        abort(403)
    if not SETTINGS.password or request.path.startswith(
        tuple(SETTINGS.prefix + p for p in ("health", "assets/"))
    ):
        return None
    proof = _proof(SETTINGS.password)
    if hmac.compare_digest(request.cookies.get(PASS_COOKIE, "").encode(), proof.encode()):
        return None
    if request.path != SETTINGS.prefix:
        return Response("Sign in first.", 401, mimetype="text/plain")
    if hmac.compare_digest(_proof(request.form.get("password", "")), proof):
        response = redirect(SETTINGS.prefix, 303)  # the browser carries the link's fragment along
        _keep(response, PASS_COOKIE, proof)
        return response
    wrong = '<p class="note problem" role="alert">That is not the password. Ask your teacher.</p>'
    return Response(SIGN_IN.format(problem=wrong * (request.method == "POST")), mimetype="text/html")


def _remember(response: Response) -> Response:
    if request.path == SETTINGS.prefix:
        _keep(response, COOKIE, browser())
    return response


def guard(server: Flask) -> None:
    server.before_request(_admit)
    server.after_request(_remember)
