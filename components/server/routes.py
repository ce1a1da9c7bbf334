"""What the page's script posts: a frame of a gesture, an upload, a share or a download."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import orjson
from flask import Blueprint, Response, request
from pydantic import TypeAdapter, ValidationError

from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import LIVE_ROWS, fitted_lab
from knotlab.data import store
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.runtime import jobs
from knotlab.runtime.jobs import Pending
from knotlab.settings import SETTINGS

from ..blocks.panels import SCREEN, Screen
from ..blocks.widgets import Event
from ..export.downloads import export
from ..export.sharing import share
from ..teaching.files import assign, homework_file
from .frames import Frames
from .turns import own_turn
from .update import lab_of
from .visitors import browser, network

AHEAD = TypeAdapter(list[float])
STALLED_UPLOAD = 60  # seconds without a byte


def reply(content: dict[str, Any]) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), mimetype="application/json")


def refused(error: KnotlabError) -> Response:
    return reply({"error": str(error)})


def out_of_date(error: ValidationError) -> Response:
    return reply({"error": OUT_OF_DATE})


def pending(work: Pending) -> Response:
    return reply({"pending": work.done})


@dataclass(frozen=True)
class Posted:
    token: str
    event: Event
    screen: Screen
    browser: str
    details: bool  # a frame is wanted for the inspector too
    ahead: list[float]  # further values of the event, for which frames are wanted

    @classmethod
    def read(cls) -> "Posted":
        body = request.get_json(silent=True)
        if not isinstance(body, dict) or not isinstance(sent := body.get("event", {}), dict):
            raise KnotlabError(OUT_OF_DATE)
        return cls(
            str(body.get("token") or ""),
            Event(sent),
            SCREEN.validate_python(body.get("screen", {})),
            browser(),
            bool(body.get("details")),
            AHEAD.validate_python(body.get("ahead", [])),
        )

    def lab(self) -> Lab:
        return lab_of(self.token, self.browser)


def lab_route(function: Callable[[Lab, Event], Any]) -> Callable[[], Any]:
    """A route that answers an event on a lab, as a job. It must not use Flask's request."""

    def answer() -> Any:
        posted = Posted.read()
        key = function.__name__, posted.token, json.dumps(posted.event)
        return jobs.run_request(key, lambda: function(posted.lab(), posted.event), posted.browser)

    return answer


def frame() -> Response:
    """What an unfinished gesture would give, at its value and at as many of those `ahead` as are quick."""
    began, posted, turn = time.perf_counter(), Posted.read(), own_turn()
    lab = posted.lab()
    if not lab.is_fitted or (lab.fits and len(lab.selection.used) > LIVE_ROWS):
        turn.end()
    frames = Frames(fitted_lab(lab), posted.token, posted.screen, posted.event)
    with jobs.frame_task(posted.browser):
        first = frames.at(posted.event.get("value"), posted.details)
        first_ms = 1000 * (time.perf_counter() - began)
        ahead = frames.ahead(posted.ahead, turn.arrived)
    more = orjson.dumps(
        {"ahead": ahead, "first_ms": first_ms, "ms": 1000 * (time.perf_counter() - turn.arrived)}
    )
    return Response(b"%s,%s" % (first[:-1], more[1:]), mimetype="application/json")  # the two objects as one


def upload() -> Response:
    """The body is the file itself, which streams to disk."""
    if not SETTINGS.uploads:
        raise KnotlabError("This server's host has turned uploads off. Choose a sample.")
    name = unquote(request.headers.get("X-File-Name", "table"))[-120:]  # a header, so that it is in no log
    if (size := request.content_length) is None:
        raise KnotlabError(f"{name} came without its length. Upload it from the page.")
    request.max_content_length = (LIMITS.upload_mb + 2) * MB
    store.check_size(size, name)
    if connection := request.environ.get("gunicorn.socket"):  # which would otherwise wait for ever
        connection.settimeout(STALLED_UPLOAD)
    return reply({"key": store.save(request.stream, size, name, browser(), network()).key})


def blueprint() -> Blueprint:
    """Every route besides Dash's own."""
    api = Blueprint("api", __name__)
    routes: dict[str, Any] = {
        "ping": dict,
        "frame": frame,
        "upload": upload,
        "share": lab_route(share),
        "export": lab_route(export),
        "assign": lab_route(assign),
        "homework": lab_route(homework_file),
    }
    for name, answer in routes.items():
        api.add_url_rule(f"/{name}", name, answer, methods=["POST"])
    api.register_error_handler(KnotlabError, refused)
    api.register_error_handler(ValidationError, out_of_date)
    api.register_error_handler(Pending, pending)
    return api
