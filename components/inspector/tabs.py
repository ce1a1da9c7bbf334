"""The inspector beside the plot, which follows the selected model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import html

from knotlab.analysis.lab import Lab
from knotlab.data.lessons.questions import Hidden
from knotlab.errors import KnotlabError
from knotlab.runtime.jobs import Pending

from ..blocks.hiding import RESULTS, check_shown
from ..blocks.panels import Panel, Screen
from ..blocks.widgets import button, event, note, working
from ..teaching.authoring import MARKS_TAB, STEPS_TAB, steps_page
from ..teaching.marks import marks_page
from . import ask, basis, breaks, diagnostics, effects, equation, export, predict, preview, validate


@dataclass(frozen=True)
class Page:
    tab: str
    title: str  # among the pages of its tab
    view: Callable[[Lab], list[Any]]
    live: Callable[[Lab], dict[str, Any]] = lambda lab: {}  # what a gesture changes on it, by `live` key
    gives_away: tuple[Hidden, ...] = RESULTS  # it is closed on a step that hides any of these


# By the name under which links and lessons know each.
PAGES = {
    "fit": Page("Fit", "Numbers", equation.view, equation.live),
    "effects": Page("Fit", "Effects", effects.view),
    "basis": Page("Fit", "Basis", basis.view, basis.live, ("equation",)),
    "break": Page("Break", "Break", breaks.view),
    "ask": Page("Ask", "Ask", ask.view, ask.live),
    "diagnostics": Page("Residuals", "Residuals", diagnostics.view, diagnostics.live),
    "predict": Page("Predict", "New rows", predict.view, gives_away=("equation",)),
    "validate": Page("Predict", "Validation", validate.view),
    "data": Page("Table", "Table", preview.view, gives_away=()),
    "export": Page("Export", "Export", export.view),
}
TEACHER_PAGES = {
    STEPS_TAB: Page("Homework", "Steps", steps_page),
    MARKS_TAB: Page("Homework", "Marks", marks_page),
}


def pages_of(lab: Lab) -> dict[str, Page]:
    return PAGES | TEACHER_PAGES if lab.analysis.has_key else PAGES


def page_shown(lab: Lab) -> str:
    return lab.view.tab if lab.view.tab in pages_of(lab) else "fit"


def live_page(lab: Lab) -> dict[str, Any]:
    page = pages_of(lab)[page_shown(lab)]
    return {} if lab.analysis.hidden.intersection(page.gives_away) else page.live(lab)


def tab_list(titles: dict[str, str], chosen: str, kind: str) -> Any:
    """`titles` holds the page that each title opens."""
    tabs = [
        button(
            title,
            event("show", name="tab", value=key),
            role="tab",
            **{"aria-selected": str(title == chosen).lower()},
        )
        for title, key in titles.items()
    ]
    return html.Div(tabs, className=kind, role="tablist") if len(tabs) > 1 else None


def view(lab: Lab, screen: Screen) -> list[Any]:
    page = pages_of(lab)[chosen := page_shown(lab)]
    tabs: dict[str, str] = {}
    for key, each in pages_of(lab).items():
        tabs.setdefault(each.tab, key)
    pages = {each.title: key for key, each in pages_of(lab).items() if each.tab == page.tab}
    try:
        check_shown(lab, *page.gives_away)
        content = page.view(lab)
    except Pending as work:
        content = [working(work.done)]
    except KnotlabError as error:
        content = [note(str(error))]
    label: Any = {"aria-label": page.title}
    return [
        tab_list(tabs, page.tab, "tabs"),
        tab_list(pages, page.title, "pages"),
        html.Div(content, id=f"tab-{chosen}", className="blocks", role="tabpanel", tabIndex=0, **label),
    ]


PANEL = Panel("details", view)
