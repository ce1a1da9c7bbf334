"""The page's skeleton, and the panels that fill it."""

from dash import dcc, html

from knotlab.limits import LIMITS

from .blocks.widgets import PLOT_CONFIG, button, command, icon
from .controls import cards
from .controls import data as data_panel
from .inspector import tabs as details
from .plot import comparison, headline, strip
from .plot import main as plot
from .teaching import lessons

# In the order in which they share the time for slow work: what the eye is on comes first.
PANELS = [
    plot.SCENE,
    plot.SCATTER,
    headline.PANEL,
    comparison.PANEL,
    cards.PANEL,
    strip.PANEL,
    strip.CHOICES,
    plot.TOOLBAR,
    data_panel.SOURCE,
    data_panel.PANEL,
    lessons.MENU,
    lessons.PANEL,
    details.PANEL,
]
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/favicon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


def panel(name: str, kind: str = "") -> html.Div:
    """The place of a `Panel`. It takes the focus when a control in it goes."""
    return html.Div(id=name, className=f"panel {kind}", tabIndex=-1, disable_n_clicks=True)


def header() -> html.Header:
    return html.Header(
        [
            html.H1([html.Img(src="assets/favicon.svg", alt=""), html.Span("knotlab")]),
            panel("source"),
            panel("learn"),
            icon("undo", "Undo", command("undo"), id="undo"),
            icon("redo", "Redo", command("redo"), id="redo"),
            icon("present", "Presentation mode", command("present")),
            icon("dark", "Dark theme", command("theme")),
            button("Share", command("share"), "primary", "Copy a link that opens this analysis for others"),
        ]
    )


def layout() -> html.Div:
    scatter = dcc.Graph(id="scatter", figure=plot.BLANK, config=PLOT_CONFIG, style={"height": "100%"})
    canvas = html.Div([scatter, html.Div(id="overlay")], id="canvas")
    under = html.Div([html.Div(id="strip"), panel("strip-choices")], id="under")
    stage = [
        panel("headline", "steady"),
        panel("toolbar"),
        html.Div([canvas, html.Div(id="rail"), under], id="plot"),
        panel("comparison-panel", "steady"),
    ]
    left = html.Aside([panel("data", "sheet"), panel("cards", "sheet")])
    return html.Div(
        [
            header(),
            panel("lesson", "sheet"),
            html.Main(
                [left, html.Div(stage, id="stage", className="sheet"), panel("details", "sheet")],
                className="columns",
            ),
            html.Div(id="message", role="alert"),
            html.Div(id="activity"),
            button("Leave (Esc)", command("present"), id="leave"),
            button("Open in knotlab", command("unfold"), "link", id="unfold"),
            dcc.Store("panels", data=[each.name for each in PANELS]),
            dcc.Store("request"),
            dcc.Store("reply"),
        ],
        id="page",
        **{"data-upload-mb": LIMITS.upload_mb},  # type: ignore[arg-type]
    )
