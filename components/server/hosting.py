"""What every response needs: security headers, caching and compression of scripts, and discreet logs."""

import mimetypes

from cachetools import LRUCache
from dash import Dash
from flask import Response, request
from flask_compress import Compress
from werkzeug.exceptions import HTTPException, SecurityError

from knotlab.limits import MB
from knotlab.settings import SETTINGS

from ..blocks.faults import FAULT, log_fault

UNKNOWN_HOST = (
    "This server answers only as localhost. To reach it by another name, list that in KNOTLAB_HOSTS."
)
A_YEAR = "public, max-age=31536000, immutable"


class Scripts(LRUCache):
    """Compressed scripts, in the form of cache that Flask-Compress takes."""

    def __init__(self) -> None:
        super().__init__(16 * MB, len)

    def set(self, key: str, value: bytes) -> None:
        self[key] = value


def harden(app: Dash) -> None:
    """Call this once every callback is registered, since the policy lists their inline scripts."""
    server = app.server
    for kind, ending in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
        mimetypes.add_type(kind, ending)  # Windows' registry may say text/plain, which nosniff then blocks
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'self' "
    )
    server.config.update(
        MAX_CONTENT_LENGTH=4 * MB,  # an upload raises its own
        COMPRESS_REGISTER=False,
        COMPRESS_ALGORITHM=["gzip"],
        COMPRESS_ALGORITHM_STREAMING=["gzip"],
        COMPRESS_CACHE_BACKEND=Scripts,
        COMPRESS_CACHE_KEY=lambda request: request.path,
    )
    compress = Compress(server)

    @server.after_request
    def finish(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        if request.method == "POST":
            return response
        if response.mimetype == "text/html":
            response.headers["Content-Security-Policy"] = policy + SETTINGS.embed
            response.headers["Referrer-Policy"] = "same-origin"  # no-referrer would blank the form's Origin
            response.headers["Cache-Control"] = "no-store"
        elif response.status_code == 200 and response.mimetype.endswith(("javascript", "css")):  # type: ignore[union-attr]
            if "m" in request.args:  # Dash adds the file's modification time
                response.headers["Cache-Control"] = A_YEAR
            response.direct_passthrough = False
            response.make_sequence()
            return compress.after_request(response)
        return response

    @server.errorhandler(Exception)
    def fault(error: Exception) -> Response | HTTPException:
        if isinstance(error, SecurityError):
            return Response(UNKNOWN_HOST, 400, mimetype="text/plain")
        if isinstance(error, HTTPException):
            return error
        log_fault(error)
        return Response(FAULT, 500, mimetype="text/plain")
