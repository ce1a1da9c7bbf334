"""Ordinary clicks on the page: the time until every panel has answered, and until slow work has too."""

import time
from collections.abc import Callable, Iterator

import psutil

from knotlab.components.inspector.tabs import PAGES
from tests.browser.driver import Driver
from tests.servers import serving
from tests.shared import SHARED

from .dragging import browsing
from .tables import table
from .timing import Result, duration

EXPORTS = ("Plot as PNG", "Report", "R script", "Fitted values", "Excel workbook", "Save this analysis")
TRANSFERRED = "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"
# From the first sign of work to the frame after each state is reached. Progress shows from 250 ms.
WATCH = """() => {
    const body = document.body, times = window.times = {};
    new MutationObserver((changes, observer) => {
        const state = body.dataset.state;
        if (state === 'busy') times.began ??= performance.now();
        if (!times.began || state === 'busy' || state === 'dragging') return;
        if (state === 'idle') observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => {
            times.drawn ??= performance.now() - times.began;
            if (state === 'idle') times.done = performance.now() - times.began;
        }));
    }).observe(body, {attributeFilter: ['data-state']});
}"""


def clicked(lab: Driver, work: str, act: Callable[[], object]) -> Result:
    lab.page.evaluate(WATCH)
    act()
    lab.page.wait_for_function("times.done", timeout=120_000)
    drawn, done = (lab.page.evaluate(f"times.{name}") / 1000 for name in ("drawn", "done"))
    return Result(work, duration(drawn) + (f"; slow parts {duration(done)}" if done > 1.2 * drawn else ""))


def waited(work: str, act: Callable[[], object], most: float | None = None) -> Result:
    began = time.perf_counter()
    act()
    spent = time.perf_counter() - began
    return Result(
        work, duration(spent), "", f"under {most:g} s" if most else "", spent < most if most else None
    )


def downloaded(lab: Driver, name: str) -> None:
    with lab.page.expect_download(timeout=120_000):
        lab.page.get_by_role("button", name=name, exact=True).click()


def session(lab: Driver, size: str) -> Iterator[Result]:
    steps: dict[str, Callable[[], object]] = {
        "Release a knot": lambda: lab.drag(7),
        "Find knots": lambda: lab.click("Find knots"),
        "Undo": lambda: lab.click("Undo"),
        "Adjust for a column": lambda: lab.choose("Adjust for", "z0"),
        **{
            f"Open the {name} tab": lambda name=name: lab.tab(name)
            for name in [page.title for page in PAGES.values()][1:]
        },  # type: ignore[misc]
    }
    for name, act in steps.items():
        yield clicked(lab, f"{name}, {size}", act)
    for name in EXPORTS:
        yield waited(f"Export: {name}, {size}", lambda name=name: downloaded(lab, name))  # type: ignore[misc]
    yield clicked(lab.tab("Numbers"), f"Add a GAM, {size}", lambda: lab.choose("Add a model", "GAM"))


def run() -> Iterator[Result]:
    with browsing() as (lab, folder):
        began = time.perf_counter()
        with serving(folder) as server:
            yield Result("Server start", duration(time.perf_counter() - began))

            def first_paint() -> None:
                lab.page.goto(server.url)
                lab.page.wait_for_selector("[data-knot]")

            yield waited("First paint, cold server and browser", first_paint)
            size = lab.settle().page.evaluate(TRANSFERRED) / 1e6
            yield Result("A first visit loads", f"{size:.2f} MB", "", "1 MB", size <= 1)
            yield waited("First paint, again", first_paint)
            if (house := SHARED / "reference/data/house_sales.csv").exists():

                def choose_file() -> None:
                    lab.page.set_input_files("#file", house)
                    lab.page.wait_for_function(
                        "knotlab.overlay.scene().dated && document.querySelectorAll('.point').length > 1000"
                    )

                lab.settle()
                yield waited("From choosing house_sales.csv to the first fit drawn", choose_file, 1)
            yield clicked(
                lab.settle(),
                "Switch to the King County sample",
                lambda: lab.choose("Table", "King County house sales"),
            )
            for rows in (22_687, 1_000_000):
                table(rows, covariates=1, seed=rows).to_csv(folder / "table.csv", index=False)
                lab.open(server.url)
                yield clicked(lab, f"Open an upload, {rows:,} rows", lambda: lab.upload(folder / "table.csv"))
                yield from session(lab, f"{rows:,} rows")
                yield Result(
                    f"Server memory after that, {rows:,} rows",
                    f"{psutil.Process(server.process.pid).memory_info().rss / 1e6:,.0f} MB",
                )
