"""The Dash app: the page's skeleton, its panels and its routes."""

from pathlib import Path

from dash import Dash, Input, dcc, html
from threadpoolctl import threadpool_limits

import knotlab.assets
from knotlab.limits import LIMITS
from knotlab.settings import SETTINGS

from . import cards, comparison, data_panel, details, lessons, plot, strip
from .hosting import harden
from .routes import api
from .turns import take_turns
from .visitors import guard
from .widgets import PLOT_CONFIG, button, icon

# In the order in which they are asked: what the eye is on comes first.
PANELS = [plot.SCENE, plot.SCATTER, comparison.PANEL, cards.PANEL, strip.PANEL, plot.TOOLBAR]
PANELS += [data_panel.PANEL, lessons.PANEL, details.PANEL]
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/favicon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


def header() -> html.Header:
    return html.Header(
        [
            html.H1([html.Img(src="assets/favicon.svg", alt=""), "knotlab"]),
            html.P(html.Span("Drag a knot and watch the fit follow.")),
            lessons.picker(),
            icon("undo", "Undo", {"do": "undo"}, id="undo"),
            icon("redo", "Redo", {"do": "redo"}, id="redo"),
            icon("present", "Presentation mode", {"do": "look", "name": "present"}),
            icon("dark", "Dark theme", {"do": "look", "name": "dark"}),
            button("Share", {"do": "share"}, "primary", "Copy a link that opens this analysis for others"),
        ]
    )


def layout() -> html.Div:
    tools = {"modeBarButtons": [["zoom2d", "pan2d", "lasso2d", "resetScale2d"]], "displayModeBar": True}
    scatter = dcc.Graph(id="scatter", figure=plot.BLANK, config=PLOT_CONFIG | tools, style={"height": "100%"})
    canvas = html.Div([scatter, html.Div(id="overlay")], id="canvas")
    stage = [
        html.Div(id="toolbar"),
        html.Div([canvas, html.Div(id="rail"), html.Div(id="strip")], id="plot"),
        html.Div(id="comparison-panel"),
    ]
    first = [html.Div(id="lesson", className="sheet"), html.Div(stage, id="stage", className="sheet")]
    main = [html.Div(first, id="first-screen"), html.Div(id="details", className="sheet")]
    aside = [html.Div(id="data", className="sheet"), html.Div(id="cards", className="sheet")]
    return html.Div(
        [
            header(),
            html.Div([html.Aside(aside), html.Main(main)], className="columns"),
            html.Div(id="message", role="alert"),
            html.Div(id="activity"),
            dcc.Store("panels", data=[panel.name for panel in PANELS]),
            *(store for panel in PANELS for store in panel.stores()),
        ],
        id="page",
        **{"data-upload-mb": LIMITS.upload_mb},  # type: ignore[arg-type]
    )


def create_app() -> Dash:
    threadpool_limits(1, "blas")  # requests run side by side, and small matrices gain nothing from threads
    app = Dash(
        "knotlab",
        title="knotlab",
        update_title=None,
        index_string=INDEX,
        assets_folder=str(Path(next(iter(knotlab.assets.__path__)))),
        url_base_pathname=SETTINGS.prefix,
        suppress_callback_exceptions=True,
        shared_storage=None,
        health_endpoint="health",
    )
    app.layout = layout
    for panel in PANELS:
        panel.register(app)
    app.clientside_callback("names => { knotlab.start(names); }", Input("panels", "data"))
    app.server.register_blueprint(api, url_prefix=f"{SETTINGS.prefix}api")
    take_turns(app.server, f"{SETTINGS.prefix}api/frame")
    guard(app.server)
    harden(app)
    return app
