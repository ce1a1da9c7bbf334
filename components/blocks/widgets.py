"""The page's building blocks. A control carries the event that it sends, so none needs a callback."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from knotlab import formats
from knotlab.glossary import GLOSSARY, label

Event = dict[str, Any]
PLOT_CONFIG: Any = {"displaylogo": False, "responsive": True, "doubleClick": "reset", "showTips": False}


class _Widget(Component):
    """A React component of assets/20-widgets.js. The frames of a drag update these in place."""

    _namespace = "knotlab"
    _valid_wildcard_attributes: list[str] = []  # noqa: RUF012

    def __init__(self, **props: Any) -> None:
        self._type, self._prop_names = type(self).__name__, list(props)
        super().__init__(**props)


class Control(_Widget):
    _namespace = "knotlab"


class Grid(_Widget):
    _namespace = "knotlab"


class Text(_Widget):
    _namespace = "knotlab"


def event(action: str, **arguments: Any) -> Event:
    return {"action": action, **arguments}


def open_tab(tab: str) -> Event:
    return event("show", name="tab", value=tab, reveal="details")


def button(text: str, send: Event, kind: str = "", hint: str | None = None, **more: Any) -> Component:
    """`send` names an action of the server or, under `do`, one of the browser's own."""
    more |= {"data-event": json.dumps(send)} | ({"title": hint} if hint else {})
    return html.Button(text, className=kind, type="button", disable_n_clicks=True, **more)


def icon(name: str, text: str, send: Event, pressed: bool | None = None, **more: Any) -> Component:
    state = {} if pressed is None else {"aria-pressed": str(pressed).lower()}
    return button("", send, f"icon icon-{name}", text, **{"aria-label": text}, **state, **more)


def select(name: str, value: Any, options: Mapping[Any, str], send: Event, **more: Any) -> Component:
    return Control(kind="select", label=name, value=value, options=list(options.items()), event=send, **more)


def text_box(name: str, value: Any, send: Event, **more: Any) -> Component:
    return Control(kind="text", label=name, value="" if value is None else str(value), event=send, **more)


def slider(name: str, value: float, low: float, high: float, send: Event, **more: Any) -> Component:
    return Control(kind="range", label=name, value=value, low=low, high=high, event=send, **more)


def switch(name: str, value: bool, send: Event) -> Component:
    control = Control(kind="checkbox", label=name, value=value, event=send)
    return html.Label([control, name], className="switch")


def field(control: Component, text: str | None = None) -> Component:
    """A control beside its label."""
    return html.Label([html.Span(text or control.label), control], className="field")  # type: ignore[attr-defined]


def chips(
    name: str, chosen: Sequence[str], options: Iterable[str], send: Event, add: str = "Add…"
) -> Component:
    """Several choices out of many. The event's value is the whole new list."""
    shown = [
        button(
            each,
            send | {"value": [c for c in chosen if c != each]},
            "chip",
            **{"aria-label": f"Remove {each}"},
        )
        for each in chosen
    ]
    more = {None: add} | {option: option for option in options if option not in chosen}
    return html.Div(
        [field(select(name, None, more, send, append=list(chosen))), html.Div(shown, className="chips")]
    )


def row(*children: Any, kind: str = "") -> Component:
    return html.Div([child for child in children if child is not None], className=f"row {kind}")


def fold(title: str, children: Sequence[Any], **more: Any) -> Component:
    return html.Details([html.Summary(title), *children], className="fold", **more)


def section(title: str, *children: Any, wide: bool = False) -> Component:
    return html.Section([html.H3(title), *children], className="block wide" if wide else "block")


def note(text: str, kind: str = "") -> Component:
    return html.P(text, className=f"note {kind}")


def working(done: float = 0.0) -> Component:
    state: Any = {"aria-label": "Progress"} | ({"value": f"{done:.2f}"} if done else {})
    bar = html.Progress(**state)
    return html.P([bar, " Working…"], className="note")


def heading(name: str) -> dict[str, Any]:
    return {"label": label(name), "tip": GLOSSARY[name].meaning if name in GLOSSARY else None}


def cell(name: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return formats.MISSING if value is None else value
    return formats.p_value(value) if name == "p_value" else formats.number(float(value), 5)


def grid(name: str, frame: pd.DataFrame, own_names: int = 0, marks: Sequence[bool] = ()) -> Component:
    """A DataFrame as a table. The first `own_names` columns keep their names; the rest use the glossary."""
    columns = [
        ({"label": column} if j < own_names else heading(column))
        | {"text": frame.iloc[:, j].dtype.kind not in "fiu"}
        for j, column in enumerate(frame.columns)
    ]
    rows: list[dict[str, Any]] = [
        {"cells": [cell("" if j < own_names else frame.columns[j], value) for j, value in enumerate(values)]}
        for values in frame.itertuples(index=False)
    ]
    for each, marked in zip(rows, marks, strict=False):
        each["kind"] = "marked" if marked else ""
    return Grid(label=name, columns=columns, rows=rows)


def chart(name: str, figure: dict[str, Any], pickable: bool = False) -> Component:
    """A small plot. Points of a `pickable` one carry their table positions as `customdata`."""
    tools = (
        {"modeBarButtons": [["lasso2d", "zoom2d", "resetScale2d"]]} if pickable else {"displayModeBar": False}
    )
    graph = dcc.Graph(
        id={"chart": name}, figure=figure, config=PLOT_CONFIG | tools, style={"height": "250px"}
    )
    return html.Figure([html.Figcaption(name), graph], className="chart")
