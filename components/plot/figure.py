"""The plot as one Plotly figure to take away. It is made from the page's own points and scene."""

import textwrap
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Selection
from knotlab.analysis.state import Card, FigureStyle
from knotlab.analysis.titles import model_name, title_of
from knotlab.errors import KnotlabError
from knotlab.export.headline import Headline
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit
from knotlab.models.observations.axis import Axis

from ..blocks import figures, palette
from ..blocks.figures import Trace
from ..blocks.panels import Screen
from .anatomy import can_draw_terms, term_curves
from .bins import bin_traces
from .main import caption_of, scatter, scene
from .points import Cloud, cloud_of
from .scene import Curve, Drawing, Knot, counterfactual_curves, fit_curves, fit_knots

SOLE_CARD = 3  # whose colour a fit drawn alone gets
# In pixels, of which 96 make an inch
SIZES = {"page": (680, 460), "column": (340, 320), "square": (520, 520), "slide": (1280, 720)}
TEXT = {"small": 10, "medium": 12, "large": 15}
# How each class of curve is drawn, as in assets/plot.css
WIDTHS = {"selected": 3, "fan": 1, "grouped": 1}
DASHES = {"ghost": "dash", "dashed": "longdash"}
OPACITIES = {"fan": 0.22, "grouped": 0.5}


def curve_traces(curve: Curve, axis: Axis) -> list[Trace]:
    def look(table: dict[str, Any], usual: Any) -> Any:
        return next((table[kind] for kind in curve.kind.split() if kind in table), usual)

    inside = slice(curve.inside[0], curve.inside[1] + 1) if curve.inside else slice(None)
    x, name = figures.along(axis, curve.x[inside]), curve.name or curve.label
    band = (
        []
        if curve.lower is None or curve.upper is None
        else figures.ribbon(x, curve.lower[inside], curve.upper[inside], curve.colour)
    )
    about: Any = {
        "name": figures.plain(name),
        "showlegend": bool(name),
        "opacity": look(OPACITIES, 1),
    }
    line = figures.line(x, curve.y[inside], curve.colour, look(DASHES, "solid"), look(WIDTHS, 2), **about)
    return [*band, line]


def knot_marks(knots: list[Knot], axis: Axis, labelled: bool) -> tuple[list[Trace], list[dict[str, Any]]]:
    """Diamonds on the curve, and labels that the points cannot hide."""
    x = figures.along(axis, [knot.x for knot in knots])
    trace = figures.points(x, [knot.y for knot in knots], showlegend=False, name="Knots")
    outline = {"color": "white", "width": 1}
    trace["marker"] = {
        "color": [knot.colour for knot in knots],
        "size": 10,
        "symbol": "diamond",
        "line": outline,
    }
    places = np.log10(x).tolist() if axis.log else x
    label = {"y": 1, "yref": "paper", "yanchor": "top", "showarrow": False, "bgcolor": "white"}
    labels = [label | {"x": place, "text": knot.label} for place, knot in zip(places, knots, strict=True)]
    return [trace] if knots else [], labels if labelled else []


def band_sentence(fit: Fit, band: str, title: str) -> str:
    if band == "none" or not estimator_of(fit.spec).intervals:
        return ""
    if band == "prediction" and fit.family.least_squares:
        return f"The band of {title} is where 95% of new rows are expected."
    kind = "credible" if estimator_of(fit.spec).has_posterior else "confidence"
    return f"The band of {title} is a 95% {kind} interval for the curve at each x."


def _limited(
    layout: dict[str, Any], ends: tuple[float | None, float | None], label: str, axis: Axis | None
) -> None:
    if label:
        layout["title"] = layout["title"] | {"text": figures.plain(label)}
    layout["range"] = list(layout["range"])
    for side, end in enumerate(ends):
        if end is not None and layout["type"] != "log":
            layout["range"][side] = figures.along(axis, [end])[0] if axis else end
        elif end is not None and end > 0:
            layout["range"][side] = float(np.log10(end))


def assembled(
    figure: dict[str, Any],
    drawings: Iterable[Drawing],
    selected: int,
    fit: Fit,
    style: FigureStyle,
    caption: str,
) -> dict[str, Any]:
    """`figure` has the points. This adds the curves and knots, and dresses it in `style`."""
    axis, layout, (width, height) = fit.observations.axis, figure["layout"], SIZES[style.size]
    drawings = list(drawings)
    curves = sorted(
        (curve for drawn in drawings for curve in drawn.curves), key=lambda curve: "selected" in curve.kind
    )
    knots = [knot for drawn in drawings for knot in drawn.knots if knot.card == selected]
    diamonds, labels = knot_marks(knots, axis, style.knots)
    figure["data"] += [trace for curve in curves for trace in curve_traces(curve, axis)] + diamonds
    guide = {
        "type": "line",
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"color": palette.FADED, "width": 1, "dash": "dot"},
    }
    layout["shapes"] = [
        guide | {"x0": x, "x1": x} for x in figures.along(axis, [knot.x for knot in knots]) if style.knots
    ]
    _limited(layout["xaxis"], (style.x_from, style.x_to), style.x_label, axis)
    _limited(layout["yaxis"], (style.y_from, style.y_to), style.y_label, None)
    size = TEXT[style.text] * (1.6 if style.size == "slide" else 1)

    def wrapped(text: str, scale: float = 1) -> list[str]:
        return [figures.plain(line) for line in textwrap.wrap(text, int((width - 20) / (0.6 * size * scale)))]

    above = [f"<b>{line}</b>" for line in wrapped(style.title, 1.15)]
    if style.equation:
        above += [line for parts in Headline(fit).equation_lines() for line in wrapped("   ".join(parts))]
    below = wrapped(caption, 0.9)
    names = [
        trace["name"]
        for trace in figure["data"]
        if trace.get("showlegend", trace["type"] == "scatter") and trace.get("name")
    ]
    legend_lines = -(
        -len(names) // max(1, int((width - 4 * size) // (0.58 * size * max(map(len, names), default=0) + 38)))
    )
    margin = {
        "l": 5.5 * size,
        "r": 14,
        "t": 12 + 1.3 * size * len(above) + (1.3 * size + 5) * legend_lines,
        "b": 3.9 * size + 1.2 * size * len(below),
    }
    text = {
        "xref": "paper",
        "yref": "paper",
        "x": 0,
        "xanchor": "left",
        "xshift": 10 - margin["l"],
        "align": "left",
        "showarrow": False,
        "yanchor": "top",
    }
    notes = [text | {"text": "<br>".join(above), "y": 1, "yshift": margin["t"] - 4}] if above else []
    if below:
        notes.append(
            text | {"text": "<br>".join(below), "y": 0, "yshift": -3.4 * size, "font": {"size": 0.9 * size}}
        )
    for name in ("uirevision", "meta", "dragmode"):
        layout.pop(name, None)
    layout |= {
        "width": width,
        "height": height + 1.2 * size * len(below),
        "margin": margin,
        "annotations": labels + notes,
        "showlegend": True,
    }
    layout |= {"paper_bgcolor": "white", "plot_bgcolor": "white", "font": layout["font"] | {"size": size}}
    return figure


def with_zoom(lab: Lab, screen: Screen) -> Lab:
    """The lab with the plot's zoom as its figure's limits, wherever the user has set none."""
    style, ends = lab.view.figure, (*(screen.window or (None, None)), *(screen.heights or (None, None)))
    zoom: Any = {
        name: end
        for name, end in zip(("x_from", "x_to", "y_from", "y_to"), ends, strict=True)
        if getattr(style, name) is None
    }
    return lab.of(lab.analysis.with_view(figure=replace(style, **zoom)))


def lab_figure(lab: Lab) -> dict[str, Any]:
    style, cloud = lab.view.figure, cloud_of(lab)
    window = None if style.x_from is None or style.x_to is None else (style.x_from, style.x_to)
    heights = None if style.y_from is None or style.y_to is None else (style.y_from, style.y_to)
    screen, card = Screen(window, heights), lab.selected[0]
    if cloud.fit is None or (drawn := scene(lab, screen)) is None:
        raise KnotlabError("The selected model is not on the plot. Select one that is.")
    band = band_sentence(cloud.fit, lab.view.band, title_of(lab.analysis, card))
    caption = f"{band} {caption_of(lab, cloud)}".strip()
    figure = scatter(lab.viewing(lab.analysis.with_view(editing=False)), screen)
    if lab.view.basis and can_draw_terms(cloud.fit):
        terms, about = term_curves(cloud.fit, lab.view.weighted)
        figure["data"] += [
            trace | {"yaxis": "y2"} for term in terms for trace in curve_traces(term, cloud.axis)
        ]
        figure["layout"]["yaxis"]["domain"], figure["layout"]["xaxis"]["anchor"] = [0.3, 1], "y2"
        figure["layout"]["yaxis2"] = figures.axis_layout("Terms", domain=[0, 0.25])
        caption = f"{caption} Below: {about[0].lower()}{about[1:]}".strip()
    caption = caption if style.caption else lab.analysis.source.edits.sentence
    return assembled(figure, drawn.models.values(), card.id, cloud.fit, style, caption)


def fit_figure(rows: Selection, fit: Fit) -> dict[str, Any]:
    """For `Fit.plot`, where the figure takes the size of its place."""
    cloud, name = Cloud(rows, fit.observations.axis.name, fit.observations.y_name, fit), model_name(fit.spec)
    curves = fit_curves(fit, SOLE_CARD, "confidence", selected=True)
    curves[0].name = name
    knots = fit_knots(fit, Card(SOLE_CARD, fit.spec), name, palette.colour(SOLE_CARD), curves[0])
    caption = f"{band_sentence(fit, 'confidence', name)} {cloud.caption}".strip()
    figure = assembled(
        cloud.figure(bin_traces(cloud, False)),
        [Drawing(curves + counterfactual_curves(fit, SOLE_CARD), knots)],
        SOLE_CARD,
        fit,
        FigureStyle(),
        caption,
    )
    del figure["layout"]["width"]
    return figure
