"""The simulator: choose a true curve, draw again and again, and see bias and variance."""

import contextlib
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
from dash import html
from pydantic import TypeAdapter

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import carried_over
from knotlab.analysis.simulator import DRAWS, fan
from knotlab.analysis.state import Analysis
from knotlab.analysis.titles import title_of
from knotlab.data.simulation import CURVES, Simulation
from knotlab.errors import KnotlabError
from knotlab.runtime.jobs import Pending

from ..blocks.widgets import button, event, field, grid, note, row, select, switch, text_box, working


def simulate(lab: Lab, name: Literal["curve", "n", "noise", "seed"], value: str | int) -> Analysis:
    source = lab.analysis.source
    if source.simulation is None:
        raise KnotlabError("This table is not simulated. Choose one of the simulated samples.")
    setting: Any = value
    if name in ("n", "noise"):
        with contextlib.suppress(ValueError):
            setting = formats.typed_number(str(value))
    simulation = TypeAdapter(Simulation).validate_python(vars(source.simulation) | {name: setting})
    return carried_over(lab.analysis, lab.browser, replace(source, simulation=simulation))


def bias_variance_table(lab: Lab) -> Any:
    try:
        fans = {title_of(lab.analysis, card): fan(lab, card) for card, _ in lab.fits}
    except Pending as work:
        return working(work.done)
    except KnotlabError as error:
        return note(str(error))
    shown = [
        (name, *(formats.number(v, 2) for v in (f.bias, f.variance, f.bias + f.variance)))
        for name, f in fans.items()
    ]
    table = grid("Bias and variance", pd.DataFrame(shown, columns=["model", "bias", "variance", "error"]))
    searched = [title_of(lab.analysis, card) for card, _ in lab.fits if card.spec.knots_from == "searched"]
    again = f"Each draw searches again for the knots of {formats.listing(searched)}. Drag one to hold them."
    return html.Div([table, note(again) if searched else None])


def simulator_controls(lab: Lab) -> list[Any]:
    simulation, view = lab.analysis.source.simulation, lab.view
    if simulation is None or "truth" in lab.analysis.hidden:
        return []
    curves = {key: curve.label for key, curve in CURVES.items()}
    return [
        field(select("True curve", simulation.curve, curves, event("simulate", name="curve"))),
        row(
            field(text_box("Rows", simulation.n, event("simulate", name="n"))),
            field(text_box("Noise", f"{simulation.noise:g}", event("simulate", name="noise"))),
            kind="halves",
        ),
        row(
            button("Draw again", event("simulate", name="seed", value=simulation.seed + 1)),
            switch("Truth", view.truth, event("show", name="truth")),
            switch(f"{DRAWS} draws", view.fan, event("show", name="fan")),
            kind="spread wrap tight",
        ),
        *([bias_variance_table(lab)] if view.fan else []),
    ]
