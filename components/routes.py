"""What the page's script posts: an edit, a frame of a gesture, or an upload."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import orjson
from flask import Blueprint, Response, request
from pydantic import ValidationError

from knotlab.analysis.comparison import LIVE_ROWS
from knotlab.analysis.jobs import Pending
from knotlab.analysis.lab import PATIENCE, Lab
from knotlab.analysis.links import from_token, to_token
from knotlab.analysis.setup import on_sample
from knotlab.data import store
from knotlab.data.samples import first_sample
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.settings import SETTINGS

from .actions import GESTURES, apply, call
from .comparison import live_table
from .panels import SCREEN
from .scene import compact, drawing
from .sources import QuestionError
from .turns import give_way
from .visitors import browser

api = Blueprint("api", __name__)


def reply(content: dict[str, Any]) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), mimetype="application/json")


def route(function: Callable[..., Any]) -> Callable[..., Any]:
    return api.post(f"/{function.__name__}")(function)


@api.errorhandler(KnotlabError)
def refused(error: KnotlabError) -> Response:
    return reply({"error": str(error), "choices": error.choices if isinstance(error, QuestionError) else []})


@api.errorhandler(ValidationError)
def out_of_date(error: ValidationError) -> Response:
    return reply({"error": "The page is out of date. Reload it."})


@api.errorhandler(Pending)
def pending(work: Pending) -> Response:
    return reply({"pending": work.done})


def posted(patience: float = PATIENCE) -> tuple[Lab, dict[str, Any], dict[str, Any]]:
    """The lab, the event and the whole body. With no token, the lab is the one that the page opens on."""
    body = request.get_json(silent=True)
    if not isinstance(body, dict) or not isinstance(sent := body.get("event", {}), dict):
        raise KnotlabError("The page is out of date. Reload it.")
    token = body.get("token")
    analysis = from_token(str(token), browser()) if token else on_sample(first_sample(), browser())
    return Lab(analysis, browser(), patience), sent, body


@route
def edit() -> Response:
    """Apply an event. With none, this checks a link."""
    lab, sent, _ = posted()
    after = apply(lab, sent) if sent else lab.analysis
    undoable = replace(after, view=lab.view) != lab.analysis or after.view.lesson != lab.view.lesson
    return reply({"token": to_token(after, browser()), "undoable": undoable, "notice": lab.notice})


@route
def frame() -> Response:
    """The curves and figures that an unfinished gesture would give. It never holds the scatter."""
    began = time.perf_counter()
    lab, sent, body = posted(patience=0)
    if len(lab.selection.used) > LIVE_ROWS:
        give_way()
    card = call(GESTURES, lab, sent)
    lab.in_passing(card)
    drawn = drawing(lab, card, SCREEN.validate_python(body.get("screen", {})), live=True)
    content = {"card": card.id, "drawing": compact(drawn), "live": live_table(lab)}
    return reply(content | {"ms": 1000 * (time.perf_counter() - began)})


@route
def upload() -> Response:
    """The body is the file itself, which streams to disk."""
    if not SETTINGS.uploads:
        raise KnotlabError("This server's host has turned uploads off. Choose a sample.")
    name = unquote(request.headers.get("X-File-Name", "table"))[-120:]  # a header, so that it is in no log
    request.max_content_length = (LIMITS.upload_mb + 2) * MB
    store.check_size(request.content_length or 0, name)
    return reply({"key": store.save(request.stream, name, browser()).key})
