"""The frames of a gesture, for assets/28-sweep.js: its curves and figures, but never the scatter."""

import contextlib
import hashlib
import json
import threading
import time
from typing import Any

import orjson
from cachetools import TTLCache

from knotlab.analysis.comparison import LIVE_ROWS
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import preview_fit
from knotlab.errors import KnotlabError
from knotlab.limits import MB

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

BUDGET = 0.025  # seconds of a request, after which no further frame is begun
MOST_AHEAD = 32
# Everyone on one link asks for the same frames. They expire, since one may show a figure as still to come.
_shared: TTLCache[bytes, bytes] = TTLCache(16 * MB, ttl=30, getsizeof=len)
_lock = threading.Lock()


class Frames:
    """Of the analysis that `token` stands for, as JSON. `lab` is proof that this browser may see it."""

    def __init__(self, lab: Lab, token: str, screen: Screen) -> None:
        self.lab, self.screen = lab, screen
        _ = (
            lab.table,
            lab.fits,
        )  # here, since inside a frame's task they would reserve the memory of a whole view
        self.key = hashlib.sha256(repr((token, screen.window)).encode()).digest()

    def at(self, event: Event, details: bool = False) -> bytes:
        key = hashlib.sha256(self.key + json.dumps([event, details]).encode()).digest()
        with _lock:
            frame = _shared.get(key)
        if frame is None:
            makers = dict.fromkeys(PROBING, self._of_probe) | dict.fromkeys(EDITING, self._of_point)
            make = makers.get(str(event.get("action")), self._of_model)
            frame = orjson.dumps(make(event, details), option=orjson.OPT_SERIALIZE_NUMPY)
            with _lock, contextlib.suppress(ValueError):  # too large to keep
                _shared[key] = frame
        return frame

    def ahead(self, event: Event, values: list[float], began: float) -> list[Any]:
        """For the first of these values, as many as the budget allows."""
        frames: list[Any] = []
        for value in values[:MOST_AHEAD]:
            if time.perf_counter() - began > BUDGET:
                break
            try:
                frames.append(orjson.Fragment(self.at(Event(event | {"value": value}))))
            except KnotlabError as refusal:
                frames.append({"error": str(refusal)})
        return frames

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
