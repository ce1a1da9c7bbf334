"""A steady drag in Chromium, beside the plain Dash baseline.

The pointer moves on every frame of the screen. A fit counts once it has been drawn, and its delay runs from
the pointer event that asked for it to the screen's next frame after the draw.
"""

import contextlib
import sys
import tempfile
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
DRAG = """async ([selector, seconds]) => {
    const target = document.querySelector(selector), box = target.getBoundingClientRect();
    const slider = target.type === 'range', y = box.top + box.height / 2, x = box.left + box.width / 2;
    const asked = new Map(), delays = [], frame = () => new Promise(requestAnimationFrame);
    let dirty = null;
    const drawn = ({detail}) => { dirty = asked.get(detail.value); };
    addEventListener('knotlab:frame', drawn);
    target.setPointerCapture = () => {};
    const fire = (type, dx) =>
        target.dispatchEvent(
            new PointerEvent(type, {bubbles: true, pointerId: 7, clientX: x + dx, clientY: y}));
    if (!slider) fire('pointerdown', 0);
    const began = performance.now();
    for (let step = 1; performance.now() - began < seconds * 1000; step++) {
        await frame();
        const now = performance.now(), swing = Math.abs((step + 30) % 120 - 60) / 30 - 1;
        if (dirty) delays.push(now - dirty), dirty = null;
        if (slider) {
            target.value = Number(target.min) + (target.max - target.min) * (0.5 + 0.4 * swing);
            target.dispatchEvent(new Event('input', {bubbles: true}));
        } else fire('pointermove', 150 * swing);
        asked.set(knotlab.gesture.event()?.value, now);
    }
    slider ? target.dispatchEvent(new Event('change', {bubbles: true})) : fire('pointerup', 0);
    removeEventListener('knotlab:frame', drawn);
    return [delays, (performance.now() - began) / 1000];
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


def dragged(
    lab: Driver, work: str, selector: str = "[data-knot].active", least: int = 50, most: float = 50
) -> tuple[Result, float]:
    rate, delay = measured(lab, DRAG, [selector, SECONDS])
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

        opened(table(300))
        network = lab.page.context.new_cdp_session(lab.page)
        network.send("Network.enable")
        network.send(
            "Network.emulateNetworkConditions",
            {"offline": False, "latency": 150, "downloadThroughput": -1, "uploadThroughput": -1},
        )
        yield dragged(lab, "Drag with 150 ms of added delay, 300 rows", least=15, most=np.inf)[0]
