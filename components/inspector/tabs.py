"""The tabs under the plot, which follow the selected model."""

from typing import Any

from dash import html

from knotlab.analysis.lab import Lab
from knotlab.errors import KnotlabError
from knotlab.runtime.jobs import Pending

from ..blocks.panels import Panel, Screen
from ..blocks.widgets import button, event, note, working
from . import basis, breaks, diagnostics, effects, equation, export, predict, preview, validate

TABS = {
    "fit": ("Fit", equation.view),
    "break": ("Break", breaks.view),
    "basis": ("Basis", basis.view),
    "effects": ("Effects", effects.view),
    "diagnostics": ("Diagnostics", diagnostics.view),
    "validate": ("Validate", validate.view),
    "predict": ("Predict", predict.view),
    "data": ("Data", preview.view),
    "export": ("Export", export.view),
}


def view(lab: Lab, screen: Screen) -> list[Any]:
    chosen = lab.view.tab if lab.view.tab in TABS else "fit"
    tabs = [
        button(
            text,
            event("show", name="tab", value=key),
            role="tab",
            **{"aria-selected": str(key == chosen).lower()},
        )
        for key, (text, _) in TABS.items()
    ]
    try:
        content = TABS[chosen][1](lab)
    except Pending as work:
        content = [working(work.done)]
    except KnotlabError as error:
        content = [note(str(error))]
    label: Any = {"aria-label": TABS[chosen][0]}
    return [
        html.Div(tabs, className="tabs", role="tablist"),
        html.Div(content, id=f"tab-{chosen}", className="blocks", role="tabpanel", **label),
    ]


PANEL = Panel("details", view)
