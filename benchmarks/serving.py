"""The server's time for a frame, a release and a first visit, through Flask's test client."""

import io
import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from knotlab.components.page import PANELS
from tests.components.client import Client

from .tables import table
from .timing import Result, duration, seconds


def opened(frame: pd.DataFrame, **options: object) -> Client:
    frame.to_parquet(file := io.BytesIO())
    page = Client().upload(file.getvalue(), "table.parquet")
    for name, value in options.items():
        page.do("set_option", card=3, name=name, value=value)
    page.do("move_knot", **page.knot(3), value=5.5).views()
    return page


def within(work: str, spent: float, most_ms: float) -> Result:
    return Result(work, duration(spent), "", f"{most_ms:g} ms", 1000 * spent <= most_ms)


def frame_time(page: Client) -> float:
    """Each is at a new place, so none is at hand."""
    event, places = {"action": "move_knot", **page.knot(3)}, itertools.count(4, 0.0037)

    def frame() -> None:
        assert "drawing" in page.post("frame", event | {"value": next(places)}).json

    return seconds(frame, least=15)


def release_time(page: Client) -> float:
    places, shown = itertools.count(5, 0.037), dict.fromkeys(panel.name for panel in PANELS)

    def release() -> None:
        reply = page.edit({"action": "move_knot", **page.knot(3), "value": next(places)}, panels=shown)
        page.token = reply["token"]
        shown.update({name: about["digest"] for name, about in reply["panels"].items()})

    return seconds(release, least=40)


def run() -> Iterator[Result]:
    random, million = np.random.default_rng(0), table(1_000_000)
    yield within("A first visit's page and panels", seconds(lambda: Client().views(), least=15), 30)
    yield Result("A frame, 300 rows", duration(frame_time(small := opened(table(300)))))
    yield within("A release, 300 rows", release_time(small), 15)
    for rows in (200_000, 1_000_000):
        x = np.linspace(0, 10, rows)
        y = x - 2 * np.maximum(x - 6, 0) + lfilter([1], [1, -0.6], random.normal(size=rows))
        page = opened(pd.DataFrame({"x": x, "y": y}), errors="ar1")
        yield within(f"A frame with AR(1) errors, {rows:,} rows", frame_time(page), 20)
    page = opened(million.assign(g=random.choice(list("abcde"), len(million))), group="g", separate=True)
    yield within("A frame with five separate groups, 1,000,000 rows", frame_time(page), 5)
    page = opened(million.assign(y=(million["y"] > 4).astype(int)))
    yield within("A logistic frame, 1,000,000 rows", frame_time(page), 45)
