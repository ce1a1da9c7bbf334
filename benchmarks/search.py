"""The knot search against pwlf, piecewise-regression, ruptures, and R's segmented and changepoint."""

import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import knotlab
from knotlab import formats
from knotlab.models.arrays import Array
from knotlab.models.breaks import break_test, breakpoints
from knotlab.models.search.profile import landscape
from knotlab.models.search.segments import default_min_points

from .timing import RSCRIPT, Result, against, duration, seconds

Answer = tuple[float, list[float]]  # seconds, and the knots


def table(n: int, count: int) -> pd.DataFrame:
    random = np.random.default_rng([n, count])
    x = random.uniform(0, 100, n)
    knots = 100 * (np.arange(count) + random.uniform(0.7, 1.3, count)) / (count + 1)
    mean = np.maximum(x[:, None] - knots, 0) @ (random.uniform(1, 2, count) * (-1) ** np.arange(count))
    return pd.DataFrame({"x": x, "y": mean + random.normal(0, 3, n)})


def _timed(search: Callable[[], Array]) -> Answer:
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        knots = search()
    return time.perf_counter() - start, sorted(knots)


def _pwlf(frame: pd.DataFrame, count: int) -> Answer:
    from pwlf import PiecewiseLinFit

    return _timed(lambda: PiecewiseLinFit(frame.x, frame.y, seed=1).fit(count + 1)[1:-1])


def _piecewise_regression(frame: pd.DataFrame, count: int) -> Answer:
    from piecewise_regression import Fit

    def search() -> Array:
        best = Fit(frame.x.to_numpy(), frame.y.to_numpy(), n_breakpoints=count).best_muggeo
        return best.best_fit.next_breakpoints if best else np.empty(0)

    np.random.seed(1)
    return _timed(search)


def _segmented(frame: pd.DataFrame, count: int) -> Answer:
    with tempfile.NamedTemporaryFile() as file:
        frame.to_numpy().T.tofile(file.name)
        script, runs = Path(__file__).with_name("segmented.R"), 5 if len(frame) <= 1000 else 1
        command = [str(RSCRIPT), str(script), file.name, str(count), str(runs)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    taken, *knots = map(float, output.split())
    return taken, sorted(knots)


SMALL = [(60, 1), (60, 2), (60, 4), (1000, 1), (1000, 3)]
# The Python peers take minutes on the cases that they are spared.
PEERS = [
    ("pwlf", _pwlf, 5, [*SMALL, (400, 8), (10_000, 2), (100_000, 1)]),
    ("piecewise-regression", _piecewise_regression, 5, [*SMALL, (10_000, 1)]),
    ("segmented", _segmented, 2, [*SMALL, (400, 6), (400, 8), (10_000, 2), (100_000, 1), (100_000, 8)]),
]


def _compared(frame: pd.DataFrame, fit: knotlab.Fit, knots: list[float]) -> tuple[str, bool]:
    """The peer's RSS beside ours, and whether ours is as low as any that obeys the segment rule."""
    count, values = len(fit.summary()["knots"]), np.unique(frame.x)
    if len(knots) != count:
        return "no answer", True
    edges = [values[0], *knots, values[-1]]
    held = values.searchsorted(edges[1:], "right") - values.searchsorted(edges[:-1])
    if held.min() < default_min_points(fit._model.observations, count):
        return "breaks the segment rule", True
    ratio = fit.with_knots(knots).summary()["rss"] / fit.summary()["rss"]
    return f"RSS × {ratio:.6f}", ratio >= 1 - 1e-9


def peers() -> Iterator[Result]:
    for name, search, target, cases in PEERS if RSCRIPT else PEERS[:-1]:
        for n, count in cases:
            frame = table(n, count)
            fit = partial(knotlab.fit, frame, "x", "y", "piecewise", find_knots=count)
            taken, knots = search(frame, count)
            quality, as_good = _compared(frame, fit(), knots)
            result = against(
                f"Search, {n:,} rows, {formats.count(count, 'knot')}", seconds(fit, 0.2), name, taken, target
            )
            yield replace(result, peer=f"{result.peer}, {quality}", met=bool(result.met and as_good))


def large() -> Iterator[Result]:
    fit = partial(knotlab.fit, table(1_000_000, 1), "x", "y", "piecewise")
    first, search = seconds(partial(fit, knots=[50]), 1), seconds(partial(fit, find_knots=1), 1)
    peer = f"a first fit: {duration(first)} ({search / first:.2g} of them)"
    yield Result(
        "Search, 1,000,000 rows, 1 knot", duration(search), peer, "3 first fits", search <= 3 * first
    )
    for n in (22_687, 1_000_000):
        found = knotlab.fit(table(n, 1), "x", "y", "piecewise", find_knots=1)._model
        works = {
            "Landscape": partial(landscape, index=0),
            "Confidence set": breakpoints,
            "Break test": break_test,
        }
        for name, work in works.items():  # once each, since a second call is remembered
            yield Result(f"{name}, {n:,} rows", duration(seconds(partial(work, found), 0, 1)))


def _pelt(y: Array) -> tuple[float, int]:
    with tempfile.NamedTemporaryFile() as file:
        y.tofile(file.name)
        command = [str(RSCRIPT), str(Path(__file__).with_name("pelt.R")), file.name]
        taken, count = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return float(taken), int(count)


def _ruptures(y: Array) -> tuple[float, int]:
    """Its compiled PELT, which is its quickest search."""
    from ruptures import KernelCPD

    taken, ends = _timed(lambda: KernelCPD("linear").fit(y).predict(pen=3 * np.log(len(y))))
    return taken, len(ends) - 1


def steps() -> Iterator[Result]:
    for n in (3000, 100_000, 1_000_000):
        random, x = np.random.default_rng(n), np.arange(n)
        y = np.cumsum(random.uniform(1, 3, 8) * random.choice([-1, 1], 8))[x * 8 // n] + random.normal(size=n)
        fit = partial(knotlab.fit, pd.DataFrame({"x": x, "y": y}), "x", "y", "step", find_knots="auto")
        work = f"Auto, 7 steps in {n:,} rows (finds {len(fit().summary()['knots'])})"
        rivals = [("PELT", _pelt, 2)] if RSCRIPT else []
        for name, search, target in rivals + ([("ruptures", _ruptures, 10)] if n <= 100_000 else []):
            taken, count = search(y)
            yield against(work, seconds(fit), f"{name} (finds {count})", taken, target)


def run() -> Iterator[Result]:
    yield from peers()
    yield from steps()
    yield from large()
