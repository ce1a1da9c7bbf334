"""What the page's script posts: a frame of a gesture, an upload, a share or a download."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import orjson
from flask import Blueprint, Response, request
from pydantic import ValidationError

from knotlab.analysis.comparison import LIVE_ROWS
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import fitted_lab, preview_fit
from knotlab.data import store
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.runtime import jobs
from knotlab.runtime.jobs import Pending
from knotlab.settings import SETTINGS

from ..actions import GESTURES, PROBING, call
from ..blocks.panels import SCREEN, Screen
from ..blocks.widgets import Event
from ..export.downloads import export
from ..export.sharing import share
from ..inspector.ask import live_answer
from ..inspector.tabs import live_page
from ..plot.comparison import live_table
from ..plot.headline import live_headline
from ..plot.probes import Marks, marks_of
from ..plot.scene import compact, drawing
from ..plot.strip import live_strip
from .turns import own_turn
from .update import lab_of
from .visitors import browser, network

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


def probe_frame(lab: Lab, posted: Posted) -> dict[str, Any]:
    lab = lab.viewing(call(PROBING, lab, posted.event))
    return {
        "ask": marks_of(lab),
        "live": {"details": live_answer(lab, posted.details)},
        "event": posted.event,
    }


def frame() -> Response:
    """The curves and figures that an unfinished gesture would give. It never holds the scatter."""
    began, posted, turn = time.perf_counter(), Posted.read(), own_turn()
    lab = posted.lab()
    if not lab.is_fitted or len(lab.selection.used) > LIVE_ROWS:
        turn.close()
    lab = fitted_lab(lab)
    with jobs.frame_task(posted.browser):
        if posted.event.get("action") in PROBING:
            return reply(probe_frame(lab, posted) | {"ms": 1000 * (time.perf_counter() - began)})
        card = call(GESTURES, lab, posted.event)
        lab = preview_fit(lab, card)
        drawn = compact(drawing(lab, card, posted.screen, live=True))
        live = {"comparison-panel": live_table(lab), "headline": live_headline(lab)}
        if posted.details:
            live["details"] = live_page(lab)
        content = {
            "card": card.id,
            "drawing": drawn,
            "ask": marks_of(lab) if len(lab.selection.used) <= LIVE_ROWS else Marks(),
            "strip": live_strip(lab),
            "live": live,
            "event": posted.event,
        }
    return reply(content | {"ms": 1000 * (time.perf_counter() - began)})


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
    }
    for name, answer in routes.items():
        api.add_url_rule(f"/{name}", name, answer, methods=["POST"])
    api.register_error_handler(KnotlabError, refused)
    api.register_error_handler(ValidationError, out_of_date)
    api.register_error_handler(Pending, pending)
    return api
