"""Plotly figures as plain dictionaries, and the look that they share."""

import html
from dataclasses import replace
from typing import Any

import numpy as np

from knotlab.models.arrays import Array
from knotlab.models.fits import Band
from knotlab.models.observations.axis import Axis

from . import palette

Trace = dict[str, Any]
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"


def plain(text: str) -> str:
    """Text that Plotly shows as it is, without reading tags or formulas in it."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def along(axis: Axis, x: Any) -> Any:
    """Values of x as Plotly takes them."""
    in_utc = replace(axis, zone=None)
    return np.datetime_as_string(in_utc.values(x).to_numpy(), "ms").tolist() if axis.dated else x


def axis_layout(title: str, **more: Any) -> dict[str, Any]:
    style = {"gridcolor": palette.GRID, "zeroline": False, "automargin": True, "exponentformat": "SI"}
    return {
        "title": {"text": plain(title), "standoff": 8},
        "minexponent": 5,
        "ticks": "",
        "minorloglabels": "complete",
        **style,
        **more,
    }


def figure(
    traces: list[Trace], x: str, y: str, xaxis: Any = None, yaxis: Any = None, **more: Any
) -> dict[str, Any]:
    layout = {
        "xaxis": axis_layout(x, **(xaxis or {})),
        "yaxis": axis_layout(y, **(yaxis or {})),
        "margin": {"l": 56, "r": 12, "t": 10, "b": 42},
        "font": {"family": FONT, "size": 12, "color": palette.INK},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": palette.FADED, "activecolor": palette.POINT},
        "showlegend": False,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "itemsizing": "constant",
            "traceorder": "normal",
        },
        "hovermode": "closest",
    }
    return {"data": traces, "layout": layout | more}


def marker_for(rows: int) -> dict[str, float]:
    """Points get smaller and fainter as they grow in number."""
    size, opacity = (9, 0.85) if rows < 60 else (6.5, 0.65) if rows < 600 else (4.5, 0.45)
    return {"size": size, "opacity": opacity}


def points(x: Any, y: Any, colour: Any = palette.POINT, symbol: str = "circle", **more: Any) -> Trace:
    marker = {"color": colour, "symbol": symbol, **marker_for(len(y))}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": marker,
        "hoverinfo": "x+y",
        **more,
    }


def picked(x: Any, y: Any, **more: Any) -> Trace:
    ring = {"color": palette.PICKED, "size": 13, "symbol": "circle-open", "line": {"width": 2}}
    return points(x, y, name="Selected", **more) | {"marker": ring, "hoverinfo": "skip", "showlegend": False}


def line(x: Any, y: Any, colour: str, dash: str = "solid", width: float = 2, **more: Any) -> Trace:
    style = {"color": colour, "dash": dash, "width": width}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip", **more}


def ribbon(x: Any, lower: Array, upper: Array, colour: str) -> list[Trace]:
    fill = {"fill": "tonexty", "fillcolor": palette.translucent(colour, 0.16)}
    return [
        line(x, lower, colour, width=0, showlegend=False),
        line(x, upper, colour, width=0, showlegend=False, **fill),
    ]


def banded(x: Any, band: Band, colour: str, **more: Any) -> list[Trace]:
    return [*ribbon(x, band.lower, band.upper, colour), line(x, band.fit, colour, **more)]
