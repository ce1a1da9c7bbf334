"""The main plot: its points, the scene above them and its toolbar."""

import contextlib
from typing import Any

import numpy as np

from knotlab.analysis.lab import Lab
from knotlab.errors import KnotlabError
from knotlab.models.estimators import estimator_of
from knotlab.models.shapes import SHAPES
from knotlab.runtime.jobs import Pending

from ..blocks import figures
from ..blocks.figures import Trace
from ..blocks.panels import Panel, Screen
from ..blocks.widgets import command, event, field, icon, note, row, select, switch
from .bins import BINNED_FROM, bin_traces
from .extras import extras
from .picking import picking_controls
from .points import Cloud, cloud_of, held_fixed, sampled
from .predictions import predictions
from .probes import marks_of
from .scene import Drawing, Scene, colour_of, drawing
from .sketch import editing_figure, is_editing, sketch_controls, sketch_note, sketch_of

MARGINS = {"l": 66, "r": 14, "t": 6, "b": 40}
BLANK = figures.figure([], "", "", {"visible": False}, {"visible": False})
TOOLS = {"zoom": "Drag to zoom", "pan": "Drag to pan", "lasso": "Drag to select points"}
BANDS = {"confidence": "Confidence", "prediction": "Prediction", "none": "None"}


def marks(lab: Lab, cloud: Cloud) -> tuple[list[Trace], list[float], list[float]]:
    """What is drawn with the points, and the x and y that the axes must reach for it."""
    traces, fit = [], cloud.fit
    xs: list[float] = []
    ys: list[float] = []
    if picked := [row for row in lab.view.picked if 0 <= row < len(cloud.x)]:
        traces.append(cloud.trace(sampled(np.array(picked)), "Selected", figures.picked))
    if fit is None:
        return traces, xs, ys
    traces += bin_traces(cloud, lab.view.binned)
    with contextlib.suppress(KnotlabError, Pending):
        for prediction in predictions(lab):
            traces += prediction.traces
            xs, ys = xs + prediction.x, ys + prediction.y
    return traces, xs, ys


def scatter(lab: Lab, screen: Screen) -> dict[str, Any]:
    a = lab.analysis
    if editing := is_editing(lab):
        figure = editing_figure(lab)
    else:
        extra, xs, ys = marks(lab, cloud := cloud_of(lab))
        figure = cloud.figure(extra, ys, xs, screen.window, screen.heights)
    layout = figure["layout"]
    # A zoom is kept until the axes mean something else.
    about = str(
        [a.source.key, a.x, a.y, a.filters, layout["xaxis"]["type"], layout["yaxis"]["type"], editing]
    )
    layout |= {
        "margin": MARGINS,
        "uirevision": about,
        "meta": {"home": [layout["xaxis"]["range"], layout["yaxis"]["range"]]},
    }
    if screen.presenting:
        layout |= {"font": layout["font"] | {"size": 19}, "margin": MARGINS | {"l": 96, "b": 60}}
        for trace in figure["data"]:
            if "marker" in trace:
                trace["marker"] = trace["marker"] | {"size": 1.5 * trace["marker"]["size"]}
    return figure | {"layout": layout | {"dragmode": screen.tool or False}}


def unplottable(error: KnotlabError) -> dict[str, Any]:
    text = {"text": "Nothing to plot. The Data panel says why.", "showarrow": False, "font": {"size": 16}}
    return BLANK | {"layout": BLANK["layout"] | {"annotations": [text | {"xref": "paper", "yref": "paper"}]}}


def scene(lab: Lab, screen: Screen) -> Scene | None:
    fits, selected = dict(lab.fits), lab.analysis.selected
    sketch = sketch_of(lab)
    glides = "best line" if sketch.at_best else ""
    if not fits:
        return Scene({"sketch": sketch}, None, 0, None, None, (0, 1), False, glides)
    drawings = {"extras": Drawing(extras(lab)), "ask": marks_of(lab), "sketch": sketch}
    for card in fits:
        with contextlib.suppress(KnotlabError):
            drawings[str(card.id)] = drawing(lab, card, screen)
    rows = fits[selected if selected in fits else next(iter(fits))].observations
    knotted = [card for card in fits if SHAPES[card.spec.model].has_knots]
    rail = selected if selected in knotted else next(iter(knotted), None)
    first = rows.x.searchsorted(0, "right") if rows.axis.log else 0  # no knot lies before the first real dose
    return Scene(
        drawings,
        selected=selected.id if selected else None,
        hand=lab.view.knot,
        rail=rail.id if rail else None,
        rail_colour=colour_of(lab, rail.id) if rail else None,
        range=(float(rows.x[first]), float(rows.x[-1])),
        dated=rows.axis.dated,
        searched=str([card.spec.knots for card in fits if card.spec.knots_from == "searched"] or "") + glides,
    )


def caption_of(lab: Lab, cloud: Cloud) -> str:
    parts = [lab.analysis.source.edits.sentence, cloud.caption]
    if cloud.fit and not lab.view.adjusted and held_fixed(lab.selected[1]):
        parts.append("The curves ignore the other terms; the dashed one adjusts for them.")
    if cloud.fit and (lab.view.binned or cloud.fit.observations.binary):
        parts.append("Squares are averages in bins of x, with 95% intervals.")
    return " ".join(filter(None, parts))


def toolbar(lab: Lab, screen: Screen) -> list[Any]:
    view, caption, found = lab.view, sketch_note(lab), [*picking_controls(lab), *sketch_controls(lab)]
    with contextlib.suppress(KnotlabError):
        caption = f"{caption} {caption_of(lab, cloud_of(lab))}".strip()
        fit = lab.selected[1]
        if held_fixed(fit):
            found.append(switch("Adjusted", view.adjusted, event("show", name="adjusted")))
        if fit.n >= BINNED_FROM and not fit.observations.binary:
            found.append(switch("Bin means", view.binned, event("show", name="binned")))
        if estimator_of(fit.spec).intervals:
            bands = {
                key: text for key, text in BANDS.items() if fit.family.least_squares or key != "prediction"
            }
            bands |= {"confidence": "Credible"} if estimator_of(fit.spec).has_posterior else {}
            found.append(field(select("95% band", view.band, bands, event("show", name="band"))))
        if SHAPES[fit.spec.model].has_basis:
            found.append(switch("Basis", view.basis, event("show_basis")))
    tools = [
        icon(name, text, command("tool", name=name), screen.tool == name) for name, text in TOOLS.items()
    ]
    return [
        note(caption) if caption else None,
        *found,
        row(*tools, icon("home", "Show everything", command("home")), kind="tools"),
    ]


SCATTER = Panel("scatter", scatter, "figure", unplottable)
SCENE = Panel("scene", scene, None, lambda error: None)
TOOLBAR = Panel("toolbar", toolbar, fallback=lambda error: [])
