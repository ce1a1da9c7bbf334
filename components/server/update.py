"""The one Dash callback: it applies an edit, and returns the new token with the panels that changed.

The page's script sends one request at a time. A request depends only on what it carries, so a lost one is
sent again.
"""

import hashlib
import json
import time
from dataclasses import dataclass, field, replace
from typing import Any

import orjson
from dash import MATCH, Dash, Input, Output, State, no_update
from plotly.io.json import to_json_plotly
from pydantic import TypeAdapter, ValidationError

from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import first_analysis
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.runtime import jobs
from knotlab.runtime.jobs import REQUEST_WAIT, Pending
from knotlab.runtime.scheduler import INSTANT
from knotlab.runtime.turns import is_crowded
from knotlab.storage.links import from_token, to_token
from knotlab.storage.opening import bring_up_to_date

from ..actions import apply, returned_to
from ..blocks.events import Edit
from ..blocks.faults import FAULT, log_fault
from ..blocks.panels import Panel, Screen
from ..blocks.sources import QuestionError
from ..blocks.widgets import note
from ..page import PANELS
from .visitors import browser

PANEL_PATIENCE = 0.1  # seconds that all the panels of a request wait for slow work


@dataclass(frozen=True)
class Request:
    id: int = 0
    token: str | None = None  # None for the analysis that the page opens on
    event: dict[str, Any] | None = None  # empty to open a link, and None to ask for panels alone
    back_to: str | None = None  # the token that undo or redo returns to
    screen: Screen = field(default_factory=Screen)
    panels: dict[str, str | None] = field(default_factory=dict)  # those wanted, with the digests on show


@dataclass
class Drawn:
    """Without a digest, the old view stays, dimmed, until the new one is ready."""

    digest: str | None = None
    pending: bool = True  # slow work is under way, so the page asks again
    view: bytes = b"null"  # as JSON

    @classmethod
    def of(cls, view: Any, pending: bool = False) -> "Drawn":
        text = orjson.dumps(view, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATACLASS)
        return cls(hashlib.blake2b(text, digest_size=8).hexdigest(), pending, text)


REQUEST = TypeAdapter(Request)


def lab_of(token: str | None, visitor: str) -> Lab:
    return Lab(from_token(token, visitor) if token else first_analysis(visitor), visitor)


def edited(request: Request, visitor: str) -> dict[str, Any]:
    lab = lab_of(request.token, visitor)
    current, corrected = bring_up_to_date(lab.analysis, visitor)
    lab = lab if current == lab.analysis else lab.of(current)
    if request.back_to:
        edit = Edit(returned_to(from_token(request.back_to, visitor), lab.analysis))
    else:
        edit = apply(lab, request.event) if request.event else Edit(lab.analysis)
    after, late = bring_up_to_date(edit.analysis, visitor)  # its table may just have come back
    notice = " ".join(filter(None, [corrected, late, edit.notice]))
    if undoable := replace(after, view=lab.view) != lab.analysis or after.view.lesson != lab.view.lesson:
        _ = lab.of(after).fits  # here, a slow fit shows its progress and can be cancelled
    reply = {"token": to_token(after, visitor), "undoable": undoable, "notice": notice}
    if undoable and (card := after.selected) and 0 <= after.view.knot < len(card.spec.knots or ()):
        reply["hand"] = (card.spec.knots or ())[after.view.knot]  # where a moved knot has come to rest
    return reply


def outcome(request: Request, visitor: str) -> dict[str, Any]:
    """The edit's new token, its refusal or its progress."""
    try:
        key = "edit", request.token, json.dumps(request.event), request.back_to
        return jobs.run_request(key, lambda: edited(request, visitor), visitor)
    except Pending as work:
        return {"pending": work.done}
    except KnotlabError as error:
        return {"error": str(error), "choices": error.choices if isinstance(error, QuestionError) else []}
    except Exception as fault:
        log_fault(fault)
        return {"error": FAULT}


def drawn(panel: Panel, token: str, screen: Screen, visitor: str, wait: float, until: float) -> Drawn:
    """The panel waits `wait` seconds for slow work, and the request for the panel `until` that time."""

    def rendered() -> tuple[Any, bool]:
        with jobs.patience(wait) as waited:
            return panel.render(lab_of(token, visitor), screen), waited.pending

    try:
        key, left = (panel.name, token, screen), until - time.monotonic()
        view, pending = jobs.run_request(key, rendered, visitor, left, inline=False)
    except Pending:
        return Drawn()
    except KnotlabError as error:
        view, pending = panel.fallback(error), False
    return Drawn.of(view, pending)


def _plain(part: Any) -> Any:
    """A component's own JSON. Plotly's encoder gives the same, but would walk the whole view in Python."""
    return part.to_plotly_json() if hasattr(part, "to_plotly_json") else orjson.loads(to_json_plotly(part))


def update(request: Request, visitor: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The reply to the page's script, and the new contents of each of Dash's panels that changed."""
    reply = outcome(request, visitor) if request.event is not None else {}
    token = reply.get("token", request.token)
    reply = reply | {"id": request.id, "panels": {}}
    contents: dict[str, Any] = {}
    if (
        not token or "pending" in reply or ("error" in reply and not request.event)
    ):  # a link that does not open
        return reply, contents
    until = time.monotonic() + REQUEST_WAIT
    with jobs.patience(INSTANT if is_crowded() else PANEL_PATIENCE):
        for panel in (panel for panel in PANELS if panel.name in request.panels):
            try:
                with jobs.time_left() as wait:
                    found = drawn(panel, token, request.screen, visitor, wait, until)
            except Exception as fault:  # one panel's fault leaves the others working
                log_fault(fault)
                found = Drawn.of(
                    note(FAULT, "problem")
                    if panel.prop == "children"
                    else panel.fallback(KnotlabError(FAULT))
                )
                reply["fault"] = FAULT
            about = reply["panels"][panel.name] = {"digest": found.digest, "pending": found.pending}
            if found.digest in (None, request.panels[panel.name]):
                continue
            if panel.prop:
                contents[panel.name] = orjson.loads(found.view)
            else:
                about["view"] = orjson.loads(found.view)
    return reply, contents


def register_callbacks(app: Dash) -> None:
    outputs = {panel.name: Output(panel.name, panel.prop) for panel in PANELS if panel.prop}

    @app.callback(
        Output("reply", "data"), *outputs.values(), Input("request", "data"), prevent_initial_call=True
    )
    def answer(sent: Any) -> list[Any]:
        try:
            with jobs.serving(browser()):
                reply, contents = update(REQUEST.validate_python(sent), browser())
        except ValidationError:
            reply, contents = {"error": OUT_OF_DATE, "panels": {}}, {}
        return [reply, *(contents.get(name, no_update) for name in outputs)]

    # These three only hand Dash's news to the queue in assets/10-session.js.
    control = {"control": MATCH}
    app.clientside_callback("names => { knotlab.start(names); }", Input("panels", "data"))
    app.clientside_callback(
        "reply => { knotlab.replied(reply); }", Input("reply", "data"), prevent_initial_call=True
    )
    app.clientside_callback(
        "(value, id) => { knotlab.changed(id, value); }",
        Input(control, "value"),
        State(control, "id"),
        prevent_initial_call=True,
    )
