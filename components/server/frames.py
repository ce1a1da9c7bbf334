"""The frames of a gesture, for assets/28-sweep.js: its curves and figures, but never the scatter."""

import contextlib
import hashlib
import threading
import time
from collections.abc import Hashable
from typing import Any

import orjson
from cachetools import TTLCache

from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import LIVE_ROWS, preview_fit, with_knot_at_its_best
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property
from knotlab.limits import MB
from knotlab.runtime import jobs
from knotlab.storage.links import to_json

from ..actions import EDITING, GESTURES, PROBING, call
from ..blocks.hiding import RESULTS
from ..blocks.panels import Screen
from ..blocks.widgets import Event
from ..inspector.ask import live_answer
from ..inspector.tabs import live_page
from ..plot.comparison import live_table, refitted_table
from ..plot.headline import live_headline
from ..plot.probes import Marks, marks_of
from ..plot.scene import Drawing, compact, drawing
from ..plot.sketch import sketch_of
from ..plot.strip import live_strip

BUDGET = 0.025  # seconds from a request's arrival, after which no further frame is fitted
MOST_AHEAD = 32
# Everyone on one link asks for the same frames. They expire, since one may show a figure as still to come.
_shared: TTLCache[Hashable, bytes] = TTLCache(16 * MB, ttl=30, getsizeof=lambda kept: len(kept) + 1000)
_lock = threading.Lock()


def _kept(key: Hashable) -> bytes | None:
    with _lock:
        return _shared.get(key)


def _keep(key: Hashable, value: bytes) -> bytes:
    with _lock, contextlib.suppress(ValueError):  # too large to keep
        _shared[key] = value
    return value


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


class Frames:
    """Of one gesture on the analysis that `token` stands for. `lab` is proof that this browser may see it."""

    def __init__(self, lab: Lab, token: str, screen: Screen, event: Event) -> None:
        self.lab, self.screen, self.event = lab, screen, event
        self.own_key = _digest(token, screen.window, event | {"value": None})

    def at(self, value: Any, details: bool = False) -> bytes:
        """As JSON."""
        if kept := _kept(key := self._key_at(value, details)):
            return kept
        makers = dict.fromkeys(PROBING, self._of_probe) | dict.fromkeys(EDITING, self._of_point)
        make = makers.get(str(self.event.get("action")), self._of_model)
        with jobs.patience(0) as waited:
            frame = orjson.dumps(
                make(Event(self.event, value=value), details), option=orjson.OPT_SERIALIZE_NUMPY
            )
        return frame if waited.pending else _keep(key, frame)

    def ahead(self, values: list[float], arrived: float) -> list[Any]:
        """For each value its frame, its refusal, or None if there was no time to fit it."""
        frames: list[Any] = []
        for value in values[:MOST_AHEAD]:
            try:
                in_time = time.perf_counter() < arrived + BUDGET
                frame = self.at(value) if in_time else _kept(self._key_at(value, False))
                frames.append(frame and orjson.Fragment(frame))
            except KnotlabError as refusal:
                frames.append({"error": str(refusal)})
        return frames

    def _key_at(self, value: Any, details: bool) -> Hashable:
        unmoved = value == self.event.get("knot")  # and so perhaps not yet chosen
        return (
            self.own_key if unmoved else self._key,
            value if isinstance(value, int | float) else repr(value),
            details,
        )

    @cached_property
    def _key(self) -> bytes:
        return _kept(self.own_key) or _keep(self.own_key, self._key_from_anywhere() or self.own_key)

    def _key_from_anywhere(self) -> bytes | None:
        """For a knot whose frames are the same wherever its drag began, so that a class shares them."""
        lab, event = self.lab, self.event
        if event.get("action") != "move_knot" or lab.view.snap:  # a value may snap back to where it began
            return None
        rows = lab.observations(lab.analysis.card(call(GESTURES, lab, event).id).spec)
        at_the_edge = call(GESTURES, lab, event | {"value": float(rows.x[0])})
        if with_knot_at_its_best(lab, at_the_edge) is None:
            return None
        analysis = lab.analysis.with_card(at_the_edge).with_view(selected=at_the_edge.id)
        return _digest(to_json(analysis), self.screen.window, event.get("direction"))

    def _of_probe(self, event: Event, details: bool) -> dict[str, Any]:
        lab = self.lab.viewing(call(PROBING, self.lab, event))
        answer = (
            live_answer(lab, details)
            if lab.view.tab == "ask" and not lab.analysis.hidden.intersection(RESULTS)
            else {}
        )
        return {"ask": marks_of(lab), "sketch": sketch_of(lab, live=True), "live": {"details": answer}}

    def _of_point(self, event: Event, details: bool) -> dict[str, Any]:
        """Every model is fitted again. What needs a search over a knot's places waits for the release."""
        lab = call(EDITING, self.lab, event)
        if searching := bool((selected := lab.analysis.selected) and selected.spec.estimated):
            lab = lab.viewing(lab.analysis.with_view(band="none"))
        drawings = {str(card.id): Drawing() for card in lab.analysis.visible}
        drawings |= {str(card.id): compact(drawing(lab, card, self.screen)) for card, _ in lab.fits}
        sketch = sketch_of(lab, live=True, earlier=self.lab, held=int(event["row"]))
        live, strip = {"comparison-panel": refitted_table(lab)}, None
        with contextlib.suppress(KnotlabError):  # the selected model may not fit these points
            live["headline"], strip = live_headline(lab), live_strip(lab)
            if details and not searching:
                live["details"] = live_page(lab)
        return {"drawings": drawings, "sketch": sketch, "ask": Marks(), "strip": strip, "live": live}

    def _of_model(self, event: Event, details: bool) -> dict[str, Any]:
        card = call(GESTURES, self.lab, event)
        lab = preview_fit(self.lab, card)
        drawn = compact(drawing(lab, card, self.screen, live=True))
        live = {"comparison-panel": live_table(lab), "headline": live_headline(lab)}
        if details:
            live["details"] = live_page(lab)
        return {
            "card": card.id,
            "drawing": drawn,
            "ask": marks_of(lab) if len(lab.selection.used) <= LIVE_ROWS else Marks(),
            "sketch": sketch_of(lab, live=True),
            "strip": live_strip(lab),
            "live": live,
        }
