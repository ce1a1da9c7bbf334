"""Who is asking: each browser's secret, its network, and whether the page that posts is the lab's own."""

import contextlib
import hashlib
import ipaddress
import re
import secrets

from flask import Flask, Response, g, redirect, request
from werkzeug.wrappers import Response as AnyResponse

from knotlab.settings import SETTINGS

COOKIE = "knotlab"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers keep one
_SECRET = re.compile(r"[\w-]{32}", re.ASCII)
_HTTPS = re.compile(r'(^|proto="?)https\b', re.IGNORECASE)
FOREIGN = "Only the lab's own page may post here. A proxy must pass on the Host header."


def browser() -> str:
    """The secret that owns this browser's uploads."""
    if "browser" not in g:
        sent = request.cookies.get(COOKIE, "")
        g.browser = sent if _SECRET.fullmatch(sent) else secrets.token_urlsafe(24)
    return g.browser


def network() -> str:
    """Sixteen bits of a hash of the address: enough to tell visitors apart, and too few to name one.

    A visitor can write X-Forwarded-For too, so only the entries of the host's own proxies are believed.
    """
    hops = [*filter(None, request.headers.get("X-Forwarded-For", "").split(",")), request.remote_addr or ""]
    address = hops[max(len(hops) - 1 - SETTINGS.proxies, 0)].strip()
    with contextlib.suppress(ValueError):  # one IPv6 visitor has a whole /64
        parsed = ipaddress.IPv6Address(address)
        address = str(parsed.ipv4_mapped or parsed.packed[:8].hex())
    return hashlib.sha256(address.encode()).hexdigest()[:4]


def _is_https() -> bool:
    """Whoever claims so falsely only loses their own cookies."""
    said = (request.headers.get(name, "") for name in ("X-Forwarded-Proto", "Forwarded", "Origin"))
    return request.is_secure or any(map(_HTTPS.search, said))


def keep(response: AnyResponse, name: str, value: str) -> None:
    """Set a cookie. Inside another site's frame a browser keeps only a partitioned one, which needs HTTPS."""
    framed = bool(SETTINGS.embed) and request.headers.get("Sec-Fetch-Dest") == "iframe"
    scope = {"samesite": "None" if framed else "Lax", "partitioned": framed, "secure": framed or _is_https()}
    response.set_cookie(name, value, COOKIE_SECONDS, path=SETTINGS.prefix, httponly=True, **scope)  # type: ignore[arg-type]


def _is_from_own_page() -> bool:
    """Browsers send Sec-Fetch-Site only to HTTPS and loopback, but always Origin. Programs send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    if (origin := request.headers.get("Origin")) is None:
        return True
    host = request.headers.get("X-Forwarded-Host", request.headers.get("Host", "")).partition(",")[0].lower()
    return origin.lower().partition("://")[2] == host


def _admit() -> AnyResponse | None:
    if request.method == "POST" and not _is_from_own_page():
        return Response(FOREIGN, 403, mimetype="text/plain")
    if request.path + "/" == SETTINGS.prefix:  # with no scheme or host, which only the browser knows
        return redirect(SETTINGS.prefix, 308)
    return None


def _remember(response: Response) -> Response:
    if request.path == SETTINGS.prefix:
        keep(response, COOKIE, browser())
    return response


def guard(server: Flask) -> None:
    server.before_request(_admit)
    server.after_request(_remember)
