"""The page's skeleton, and the panels that fill it."""

from dash import dcc, html

from knotlab.limits import LIMITS

from .blocks.widgets import PLOT_CONFIG, button, command, icon
from .controls import cards
from .controls import data as data_panel
from .inspector import tabs as details
from .plot import comparison, strip
from .plot import main as plot
from .teaching import lessons

# In the order in which they share the time for slow work: what the eye is on comes first.
PANELS = [plot.SCENE, plot.SCATTER, comparison.PANEL, cards.PANEL, strip.PANEL, plot.TOOLBAR]
PANELS += [data_panel.SOURCE, data_panel.PANEL, lessons.PANEL, details.PANEL]
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/favicon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


def header() -> html.Header:
    return html.Header(
        [
            html.H1([html.Img(src="assets/favicon.svg", alt=""), "knotlab"]),
            html.Div(id="source", className="panel", tabIndex=-1),
            lessons.picker(),
            icon("undo", "Undo", command("undo"), id="undo"),
            icon("redo", "Redo", command("redo"), id="redo"),
            icon("present", "Presentation mode", command("look", name="present")),
            icon("dark", "Dark theme", command("look", name="dark")),
            button("Share", command("share"), "primary", "Copy a link that opens this analysis for others"),
        ]
    )


def layout() -> html.Div:
    scatter = dcc.Graph(id="scatter", figure=plot.BLANK, config=PLOT_CONFIG, style={"height": "100%"})
    canvas = html.Div([scatter, html.Div(id="overlay")], id="canvas")
    stage = [
        html.Div(id="toolbar", className="panel", tabIndex=-1),
        html.Div([canvas, html.Div(id="rail"), html.Div(id="strip")], id="plot"),
        html.Div(id="comparison-panel", className="panel steady"),
    ]
    first = [
        html.Div(id="lesson", className="sheet panel", tabIndex=-1),
        html.Div(stage, id="stage", className="sheet"),
    ]
    main = [html.Div(first, id="first-screen"), html.Div(id="details", className="sheet panel", tabIndex=-1)]
    aside = [
        html.Div(id="data", className="sheet panel", tabIndex=-1),
        html.Div(id="cards", className="sheet panel", tabIndex=-1),
    ]
    return html.Div(
        [
            header(),
            html.Div([html.Aside(aside), html.Main(main)], className="columns"),
            html.Div(id="message", role="alert"),
            html.Div(id="activity"),
            dcc.Store("panels", data=[panel.name for panel in PANELS]),
            dcc.Store("request"),
            dcc.Store("reply"),
        ],
        id="page",
        **{"data-upload-mb": LIMITS.upload_mb},  # type: ignore[arg-type]
    )
