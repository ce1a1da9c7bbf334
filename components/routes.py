"""What the page's script posts: an edit, a frame of a gesture, or an upload."""

import contextlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

import orjson
from flask import Blueprint, Response, request
from pydantic import ValidationError

from knotlab.analysis import jobs
from knotlab.analysis.comparison import LIVE_ROWS
from knotlab.analysis.jobs import Pending
from knotlab.analysis.lab import PATIENCE, Lab
from knotlab.analysis.links import from_token, to_token
from knotlab.analysis.setup import on_sample, up_to_date
from knotlab.data import store
from knotlab.data.samples import first_sample
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.settings import SETTINGS

from .actions import GESTURES, apply, call
from .comparison import live_table
from .panels import SCREEN, Screen
from .scene import compact, drawing
from .sources import QuestionError
from .turns import own_turn
from .visitors import browser
from .widgets import Event

api = Blueprint("api", __name__)


def reply(content: dict[str, Any]) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), mimetype="application/json")


@api.errorhandler(KnotlabError)
def refused(error: KnotlabError) -> Response:
    return reply({"error": str(error), "choices": error.choices if isinstance(error, QuestionError) else []})


@api.errorhandler(ValidationError)
def out_of_date(error: ValidationError) -> Response:
    return reply({"error": OUT_OF_DATE})


@api.errorhandler(Pending)
def pending(work: Pending) -> Response:
    return reply({"pending": work.done})


@dataclass(frozen=True)
class Posted:
    token: str
    event: dict[str, Any]
    screen: Screen
    browser: str

    @classmethod
    def read(cls) -> "Posted":
        body = request.get_json(silent=True)
        if not isinstance(body, dict) or not isinstance(sent := body.get("event", {}), dict):
            raise KnotlabError(OUT_OF_DATE)
        return cls(
            str(body.get("token") or ""), sent, SCREEN.validate_python(body.get("screen", {})), browser()
        )

    def lab(self, patience: float = PATIENCE) -> Lab:
        """With no token, the one that the page opens on."""
        analysis = (
            from_token(self.token, self.browser) if self.token else on_sample(first_sample(), self.browser)
        )
        return Lab(analysis, self.browser, patience)


def lab_route(function: Callable[[Lab, Event], Response]) -> Callable[[Lab, Event], Response]:
    """A route that answers an event on a lab, as a job if it is heavy. It must not use Flask's request."""

    def answer() -> Response:
        posted = Posted.read()
        key = function.__name__, posted.token, json.dumps(posted.event)
        return jobs.served(key, lambda: function(posted.lab(), posted.event), posted.browser, PATIENCE)

    api.post(f"/{function.__name__}", endpoint=function.__name__)(answer)
    return function


@lab_route
def edit(lab: Lab, sent: Event) -> Response:
    """Apply an event. With none, this checks a link."""
    with contextlib.suppress(KnotlabError):  # the panels say why, and another table can still be chosen
        if (current := up_to_date(lab.analysis, lab.browser)) != lab.analysis:
            lab = lab.of(current)
            lab.notice = (
                f"{current.source.name} has changed on the server, so no row is excluded by hand any more."
            )
    after = apply(lab, sent) if sent else lab.analysis
    if undoable := replace(after, view=lab.view) != lab.analysis or after.view.lesson != lab.view.lesson:
        _ = lab.of(after).fits  # here, a slow fit shows its progress and can be cancelled
    return reply({"token": to_token(after, lab.browser), "undoable": undoable, "notice": lab.notice})


@api.post("/frame")
def frame() -> Response:
    """The curves and figures that an unfinished gesture would give. It never holds the scatter."""
    began, posted, turn = time.perf_counter(), Posted.read(), own_turn()

    def answer() -> dict[str, Any]:
        lab = posted.lab(patience=0)
        if len(lab.selection.used) > LIVE_ROWS:
            turn.close()
        card = call(GESTURES, lab, posted.event)
        lab.in_passing(card)
        drawn = compact(drawing(lab, card, posted.screen, live=True))
        return {"card": card.id, "drawing": drawn, "live": live_table(lab), "event": posted.event}

    # A worker that first has to read the table answers a later frame with this one.
    content = jobs.served(("frame", posted.token), answer, posted.browser, 0, inline=False)
    return reply(content | {"ms": 1000 * (time.perf_counter() - began)})


@api.post("/upload")
def upload() -> Response:
    """The body is the file itself, which streams to disk."""
    if not SETTINGS.uploads:
        raise KnotlabError("This server's host has turned uploads off. Choose a sample.")
    name = unquote(request.headers.get("X-File-Name", "table"))[-120:]  # a header, so that it is in no log
    request.max_content_length = (LIMITS.upload_mb + 2) * MB
    store.check_size(request.content_length or 0, name)
    return reply({"key": store.save(request.stream, name, browser()).key})
