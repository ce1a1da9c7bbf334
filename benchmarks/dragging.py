"""A steady drag in Chromium, beside the plain Dash baseline.

The real pointer moves once for each frame that the page draws. A fit counts once it has been drawn. At every
frame of the screen, the delay is the age of the last pointer event, plus the time that the pointer needs for
the distance between it and the fit on show.
"""

import contextlib
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from tests.browser.driver import Driver
from tests.servers import CHROMIUM, serving

from .tables import table
from .timing import Result

SECONDS = 4
SPEED, SWING = 300, 150  # pixels a second, and to each side
# `pixel` is a value's place along the pointer's path.
RECORD = """([selector, speed]) => {
    const target = document.querySelector(selector), delays = [];
    const sliding = target.type === 'range', seen = new Map();
    const pixel = value => sliding ? seen.get(value) : knotlab.overlay.axes().x(value);
    let shown = null, drawn = null, moved = 0, fits = 0, stopped = false;
    const onFrame = ({detail}) => { shown = detail.value; };
    const onMove = move => {
        moved = move.timeStamp;
        setTimeout(() => seen.set(knotlab.gesture.event()?.value, move.clientX));
    };
    addEventListener('knotlab:frame', onFrame);
    addEventListener('pointermove', onMove);
    (async () => {
        while (!stopped) {
            const [before, pointed, at] = [shown, knotlab.gesture.event()?.value, moved];
            await new Promise(requestAnimationFrame);
            if (before === null) continue;
            fits += before !== drawn;
            drawn = before;
            const behind = Math.abs(pixel(before) - pixel(pointed)) || 0;
            delays.push(performance.now() - at + 1000 * behind / speed);
        }
    })();
    window.recorded = () => {
        stopped = true;
        removeEventListener('knotlab:frame', onFrame);
        removeEventListener('pointermove', onMove);
        return [fits, delays];
    };
}"""
BASELINE = """async seconds => {
    const plot = document.querySelector('.js-plotly-plot'), delays = [], began = performance.now();
    for (let step = 1; performance.now() - began < seconds * 1000; step++) {
        const sent = performance.now(), drawn = new Promise(done => plot.once('plotly_afterplot', done));
        dash_clientside.set_props('knot', {data: 4 + step / 1000});
        await drawn;
        await new Promise(requestAnimationFrame);
        delays.push(performance.now() - sent);
    }
    return [delays, (performance.now() - began) / 1000];
}"""


@contextlib.contextmanager
def browsing() -> Iterator[tuple[Driver, Path]]:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield Driver(browser.new_page(viewport={"width": 1366, "height": 768}, bypass_csp=True)), Path(folder)
        browser.close()


def measured(lab: Driver, script: str, argument: object) -> tuple[float, float]:
    delays, seconds = lab.page.evaluate(script, argument)
    return len(delays) / seconds, float(np.percentile(delays, 95))


def swung(lab: Driver, selector: str) -> tuple[float, float]:
    """Fits a second, and the 95th percentile of the delay in ms."""
    target, mouse = lab.page.locator(selector).first, lab.page.mouse
    target.hover()
    box = target.bounding_box()
    assert box
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    swing = 0.4 * box["width"] if box["width"] > 50 else SWING
    time.sleep(0.3)  # from reaching a handle to pressing it
    mouse.down()
    lab.page.evaluate(RECORD, [selector, SPEED * swing / SWING])
    began = time.perf_counter()
    while (now := time.perf_counter() - began) < SECONDS:
        mouse.move(x + swing * (abs((SPEED * now / SWING + 3) % 4 - 2) - 1), y)
    fits, delays = lab.page.evaluate("recorded()")
    mouse.up()
    return fits / SECONDS, float(np.percentile(delays, 95))


def dragged(
    lab: Driver, work: str, selector: str = "[data-knot].active", least: int = 57, most: float = 35
) -> tuple[Result, float]:
    rate, delay = swung(lab, selector)
    lab.settle()
    target = f"{least} a second" + (f", {most:g} ms" if most < np.inf else "")
    return Result(
        work,
        f"{rate:.0f} fits a second, 95% within {delay:.0f} ms",
        "",
        target,
        rate >= least and delay < most,
    ), rate


def run() -> Iterator[Result]:
    with browsing() as (lab, folder), serving(folder) as server:

        def opened(frame: pd.DataFrame) -> Driver:
            frame.to_parquet(folder / "table.parquet")
            return lab.open(server.url).upload(folder / "table.parquet")

        for rows in (300, 22_687, 1_000_000):
            result, rate = dragged(opened(table(rows)), f"Drag, {rows:,} rows")
            yield result
            command = [sys.executable, "-m", "benchmarks.baseline"]
            with serving(folder, command, BASELINE_TABLE=str(folder / "table.parquet")) as plain:
                lab.page.goto(plain.url)
                lab.page.wait_for_function(
                    "document.querySelector('.js-plotly-plot')?.layout?.meta", timeout=120_000
                )
                theirs, delay = measured(lab, BASELINE, SECONDS)
            peer = f"plain Dash: {theirs:.2g} a second, {delay:,.0f} ms ({rate / theirs:.1f}×)"
            aim = ("5×", rate >= 5 * theirs) if rows > 300 else ("", None)
            yield Result(f"The same beside the baseline, {rows:,} rows", f"{rate:.0f} a second", peer, *aim)

        for rows in (22_687, 1_000_000):
            opened(table(rows, covariates=5)).choose("Adjust for", *(f"z{j}" for j in range(5)))
            yield dragged(lab, f"Drag with 5 covariates, {rows:,} rows")[0]
            if rows < 100_000:
                for estimator in ("Ridge", "Lasso", "Bayesian"):
                    yield dragged(lab.choose("Estimator", estimator), f"Drag, {estimator}, {rows:,} rows")[0]
                    yield dragged(lab, f"Its slider, {rows:,} rows", "[data-name$=slider] input")[0]
            lab.choose("Add a model", "Smoothing spline")
            yield dragged(
                lab, f"Smoothness slider, 5 covariates, {rows:,} rows", "[data-name$=slider] input"
            )[0]

        frame = table(20_000)
        opened(frame.assign(y=(frame["y"] > 4).astype(int)))
        yield dragged(lab, "Drag, logistic, 20,000 rows", least=20, most=np.inf)[0]

        opened(table(22_687)).choose("Add a model", "Step", "Polynomial", "GAM", "B-spline").type(
            "Number of knots", 20
        )
        yield dragged(lab, "Drag, 20 knots and 8 models, 22,687 rows", ".active[data-index='10']")[0]

        lab.page.goto("about:blank")
        network = lab.page.context.new_cdp_session(lab.page)
        network.send("Network.enable")
        network.send(
            "Network.emulateNetworkConditions",
            {"offline": False, "latency": 150, "downloadThroughput": 1.25e6, "uploadThroughput": 1.25e6},
        )
        opened(table(300))
        yield dragged(lab, "Drag on a 150 ms, 10 Mbit link, 300 rows", least=55)[0]
