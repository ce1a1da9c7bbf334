"""The main plot: its points, the scene above them, its toolbar, and all of it as one figure to take away."""

import contextlib
from typing import Any

import numpy as np

from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Selection
from knotlab.analysis.titles import model_name, title_of
from knotlab.errors import KnotlabError
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit
from knotlab.models.shapes import SHAPES
from knotlab.models.validation.scores import binned_proportions
from knotlab.runtime.jobs import Pending

from ..blocks import figures, palette
from ..blocks.figures import Trace
from ..blocks.panels import Panel, Screen
from ..blocks.widgets import command, event, field, icon, note, row, select, switch
from .extras import extras
from .picking import picking_controls
from .points import Cloud, cloud_of, held_fixed, shown_fit
from .predictions import predictions
from .scene import Drawing, Scene, basis_curves, colour_of, drawing, fit_curves

MARGINS = {"l": 66, "r": 14, "t": 6, "b": 40}
BLANK = figures.figure([], "", "", {"visible": False}, {"visible": False})
SOLE_CARD = 3  # whose colour a fit drawn alone gets
TOOLS = {"zoom": "Drag to zoom", "pan": "Drag to pan", "lasso": "Drag to select points"}
BANDS = {"confidence": "Confidence", "prediction": "Prediction", "none": "None"}


def binned(fit: Fit) -> Trace:
    """The share of yes in bins of x, which a curve can be judged against as zeros and ones cannot."""
    bins = binned_proportions(fit)
    x = bins["x"].astype(str).tolist() if bins["x"].dtype.kind == "M" else bins["x"].to_numpy()
    share = bins["proportion"].to_numpy()
    bars = {"array": bins["upper"].to_numpy() - share, "arrayminus": share - bins["lower"].to_numpy()}
    style = {"error_y": bars | {"thickness": 1, "width": 0, "color": palette.POINT}, "showlegend": False}
    return figures.points(x, share, symbol="square", **style)


def marks(lab: Lab, cloud: Cloud) -> tuple[list[Trace], list[float], list[float]]:
    """What is drawn with the points, and the x and y that the axes must reach for it."""
    traces, fit = [], cloud.fit
    xs: list[float] = []
    ys: list[float] = []
    if picked := [row for row in lab.view.picked if 0 <= row < len(cloud.x)]:
        traces.append(cloud.trace(cloud.drawn(np.array(picked)), "Selected", figures.picked))
    if fit is None:
        return traces, xs, ys
    if fit.observations.binary:
        traces.append(binned(fit))
    if lab.view.basis:
        ys += [end for curve in basis_curves(fit, 0) for end in (curve.y.min(), curve.y.max())]
    with contextlib.suppress(KnotlabError, Pending):
        for prediction in predictions(lab):
            traces += prediction.traces
            xs, ys = xs + prediction.x, ys + prediction.y
    return traces, xs, ys


def scatter(lab: Lab, screen: Screen) -> dict[str, Any]:
    cloud, a = cloud_of(lab), lab.analysis
    extra, xs, ys = marks(lab, cloud)
    figure = cloud.figure(extra, np.array(ys), xs)
    layout = figure["layout"]
    # A zoom is kept until the axes mean something else.
    about = str(
        [a.source.key, a.x, a.y, a.filters, layout["xaxis"]["type"], layout["yaxis"]["type"], lab.view.basis]
    )
    layout |= {
        "margin": MARGINS,
        "uirevision": about,
        "meta": {"home": [layout["xaxis"]["range"], layout["yaxis"]["range"]]},
    }
    return figure | {"layout": layout | {"dragmode": screen.tool or False}}


def unplottable(error: KnotlabError) -> dict[str, Any]:
    text = {"text": "Nothing to plot. The Data panel says why.", "showarrow": False, "font": {"size": 16}}
    return BLANK | {"layout": BLANK["layout"] | {"annotations": [text | {"xref": "paper", "yref": "paper"}]}}


def scene(lab: Lab, screen: Screen) -> Scene | None:
    fits, selected = dict(lab.fits), lab.analysis.selected
    if not fits:
        return None
    drawings = {"extras": Drawing(extras(lab))}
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
        searched=str([card.spec.knots for card in fits if card.spec.knots_from == "searched"] or ""),
    )


def toolbar(lab: Lab, screen: Screen) -> list[Any]:
    cloud, view, found = cloud_of(lab), lab.view, picking_controls(lab)
    caption = cloud.caption
    with contextlib.suppress(KnotlabError):
        fit = lab.selected[1]
        if held_fixed(fit):
            found.append(switch("Adjusted", view.adjusted, event("show", name="adjusted")))
            caption += (
                ""
                if view.adjusted
                else " The curves ignore the other terms; the dashed one adjusts for them."
            )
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


def whole_figure(
    cloud: Cloud, fits: list[tuple[int, str, Fit]], selected: int, band: str = "confidence"
) -> dict[str, Any]:
    """Points and curves in one Plotly figure. `fits` gives each model's card number, name and fit."""
    traces = []
    for card, name, fit in fits:
        axis, colour = fit.observations.axis, palette.colour(card)
        for level, curve in enumerate(fit_curves(fit, card, band, card == selected)):
            assert curve.inside
            x, inside = figures.along(axis, curve.x), slice(curve.inside[0], curve.inside[1] + 1)
            if curve.lower is not None and curve.upper is not None:
                traces += figures.ribbon(x[inside], curve.lower[inside], curve.upper[inside], curve.colour)
            style = {
                "name": figures.plain(name),
                "showlegend": level == 0,
                "width": 3 if card == selected else 2,
            }
            traces.append(figures.line(x[inside], curve.y[inside], curve.colour, **style))  # type: ignore[arg-type]
        if knots := np.array(fit.spec.knots or ()).tolist():
            heights = np.interp(knots, curve.x, curve.y)
            traces.append(
                figures.points(figures.along(axis, knots), heights, colour, "diamond", showlegend=False)
            )
    figure = cloud.figure(
        traces + ([binned(cloud.fit)] if cloud.fit and cloud.fit.observations.binary else [])
    )
    caption = {"text": figures.plain(cloud.caption), "xref": "paper", "yref": "paper", "showarrow": False}
    caption |= {"x": 0, "y": 0, "yshift": -52, "xanchor": "left", "yanchor": "top", "font": {"size": 11}}
    paper = {"paper_bgcolor": "white", "plot_bgcolor": "white", "margin": MARGINS | {"t": 40, "b": 76}}
    figure["layout"] |= paper | {"showlegend": True, "annotations": [caption] if cloud.caption else []}
    return figure


def fit_figure(rows: Selection, fit: Fit) -> dict[str, Any]:
    cloud = Cloud(rows, fit.observations.axis.name, fit.observations.y_name, fit)
    return whole_figure(cloud, [(SOLE_CARD, model_name(fit.spec), fit)], SOLE_CARD)


def lab_figure(lab: Lab) -> dict[str, Any]:
    fits = [(card.id, title_of(lab.analysis, card), shown_fit(lab, card.spec)) for card, _ in lab.fits]
    return whole_figure(cloud_of(lab), fits, lab.selected[0].id, lab.view.band)


SCATTER = Panel("scatter", scatter, "figure", unplottable)
SCENE = Panel("scene", scene, None, lambda error: None)
TOOLBAR = Panel("toolbar", toolbar, fallback=lambda error: [])
