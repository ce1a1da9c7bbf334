"""The server's time for one frame of a probe's drag."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import pandas as pd

from benchmarks.timing import Result, duration, seconds
from knotlab.data.reading import Table
from knotlab.data.samples import register
from tests.components.client import Client

FRAME = 1 / 60


def frame_seconds(page: Client, kind: str) -> float:
    page.do("ask", value=kind).views()
    places = count(3.0, 0.001)

    def frame() -> None:
        reply = page.post("frame", {"action": "move_probe", "probe": 0, "value": next(places)}).json
        assert "95% CI" in reply["live"]["details"]["answer"][0][0]

    return seconds(frame)


def run() -> Iterator[Result]:
    for n in (200, 20_000, 1_000_000):
        random = np.random.default_rng(0)
        x = random.uniform(0, 10, n)
        frame = pd.DataFrame({"x": x, "y": 6 - np.abs(x - 6) + random.normal(0, 0.2 + 0.1 * x)})
        page = Client().do(
            "open_sample", value=register(Table(frame, [], (), None, np.arange(n)), "probes", False)
        )
        for knots in ("fixed", "searched"):
            if knots == "searched":
                page.do("find_knots", card=page.lab.selected[0].id)
            for kind in ("contrast", "inverse"):
                took = frame_seconds(page, kind)
                yield Result(
                    f"{kind}, {knots} knot, {n:,} rows",
                    duration(took),
                    target="60 a second",
                    met=took < FRAME,
                )
