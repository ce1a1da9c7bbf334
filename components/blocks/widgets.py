"""The page's building blocks. A control carries the event that it sends, so one callback serves them all."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from knotlab import formats
from knotlab.glossary import GLOSSARY, label

PLOT_CONFIG: Any = {"displayModeBar": False, "responsive": True, "doubleClick": False, "showTips": False}
SEARCHED_FROM = 12  # options in a menu
MOST_CHIPS = 8


class Event(dict[str, Any]):
    """What a control sends: an action, or a command of the page's script, with its arguments."""


def event(action: str, **arguments: Any) -> Event:
    """For an action in components/actions.py. A control adds its `value`."""
    return Event(action=action, **arguments)


def command(name: str, /, **arguments: Any) -> Event:
    """For one of `knotlab.commands` in assets/."""
    return Event(do=name, **arguments)


def open_tab(tab: str) -> Event:
    return event("show", name="tab", value=tab, reveal="details")


class Plain:
    """A dataclass that the page's script receives as an object."""

    def to_plotly_json(self) -> dict[str, Any]:
        return vars(self)


@dataclass
class Column(Plain):
    label: str
    tip: str | None = None
    text: bool = False  # aligned left, and wrapped
    event: Event | None = None
    colour: str | None = None
    term: str | None = None  # the key of its line in the strip


@dataclass
class Row(Plain):
    cells: Sequence[str | None]  # None in a frame of a gesture, for a cell that stays as it is
    kind: str = ""  # a class of the style sheet
    badge: str | None = None
    colour: str | None = None
    event: Event | None = None


class _Live(Component):
    """A React component of assets/20-widgets.js. A drag's frames update it in place, by its `live` key."""

    _namespace = "knotlab"
    _valid_wildcard_attributes: list[str] = []  # noqa: RUF012

    def __init__(self, **props: Any) -> None:
        self._type, self._prop_names = type(self).__name__, list(props)
        super().__init__(**props)


class Grid(_Live):
    """`columns` and `rows`. Unless it is `wide`, its rows fold when they would not fit."""

    _namespace = "knotlab"


class Scrolling(_Live):
    """A grid of `total` rows, of which it has those from `first`. It sends `event` for others."""

    _namespace = "knotlab"


class Text(_Live):
    """`text`: a paragraph, or a list of lines that each have parts."""

    _namespace = "knotlab"


class WritingBox(_Live):
    """A labelled box of `lines` lines, in assets/80-teaching.js. What is being typed survives a reload."""

    _namespace = "knotlab"


def button(
    text: str, send: Mapping[str, Any], kind: str = "", hint: str | None = None, **more: Any
) -> Component:
    more |= {"data-event": json.dumps(send)} | ({"title": hint} if hint else {})
    return html.Button(text, className=kind, type="button", disable_n_clicks=True, **more)


def icon(
    name: str, text: str, send: Mapping[str, Any], pressed: bool | None = None, **more: Any
) -> Component:
    state = {} if pressed is None else {"aria-pressed": str(pressed).lower()}
    return button("", send, f"icon icon-{name}", text, **{"aria-label": text}, **state, **more)


def _key(name: str, send: Mapping[str, Any]) -> str:
    """The same for a control wherever its knot lies, so that it keeps the focus when it is drawn again."""
    lasting = [name, {argument: value for argument, value in send.items() if argument != "knot"}]
    return hashlib.blake2b(json.dumps(lasting).encode(), digest_size=6).hexdigest()


def _control(kind: str, name: str, send: Mapping[str, Any], inner: Component, **data: Any) -> Component:
    """A Dash component with the event that it sends, and its name, which shows once it is a `field`."""
    data |= {"kind": kind, "name": name, "send": json.dumps(send)}
    attributes: Any = {f"data-{key}": value for key, value in data.items() if value is not None}
    parts = [html.Span(name, className="name"), inner]
    wrapper = html.Label if kind in ("text", "slider") else html.Div
    return wrapper(parts, className=f"control {kind}", disable_n_clicks=True, **attributes)


def select(name: str, value: Any, options: Mapping[Any, str], send: Mapping[str, Any]) -> Component:
    """A menu. An option None whose text ends in an ellipsis is its prompt."""
    prompt = options.get(None, "") if options.get(None, "").endswith("…") else None
    choices: Any = [
        {"label": text, "value": json.dumps(key)}
        for key, text in options.items()
        if not (prompt and key is None)
    ]
    chosen = next((key for key in options if key == value), None)
    menu = dcc.Dropdown(
        choices,
        None if prompt and chosen is None else json.dumps(chosen),
        id={"control": _key(name, send)},
        placeholder=prompt,
        clearable=False,
        searchable=len(choices) >= SEARCHED_FROM,
        search_order="original",
        maxHeight=400,
    )
    return _control("menu", name, send, menu)


def text_box(
    name: str, value: Any, send: Mapping[str, Any], placeholder: str = "", live: str | None = None
) -> Component:
    """It sends its text on Enter, or when the focus leaves."""
    text = "" if value is None else str(value)
    box = dcc.Input(text, "text", id={"control": _key(name, send)}, debounce=True, placeholder=placeholder)
    return _control("text", name, send, box, live=live)


def slider(
    name: str,
    value: float,
    low: float,
    high: float,
    send: Mapping[str, Any],
    step: float | None = None,
    log: bool = False,
    **data: Any,
) -> Component:
    """Moving it is a gesture, which assets/25-controls.js follows frame by frame."""
    value, low, high = (math.log(each) if log else each for each in (value, low, high))
    track = dcc.Input(value, "range", id=f"slider-{_key(name, send)}", min=low, max=high, step=step or "any")
    return _control("slider", name, send, track, scale="log" if log else "linear", **data)


def switch(name: str, value: bool, send: Mapping[str, Any]) -> Component:
    state = {"role": "switch", "aria-checked": str(bool(value)).lower()}
    return button(name, {**send, "value": not value}, "switch", None, **state)


def field(control: Any, text: str | None = None) -> Component:
    """A control with its name, or `text`, beside it."""
    control.className += " field"
    control.children[0].children = text or control.children[0].children
    return control


def chips(
    name: str, chosen: Sequence[str], options: Iterable[str], send: Mapping[str, Any], add: str = "Add…"
) -> Component:
    """Several choices out of many. Each event adds or removes one, which it says under `change`."""
    shown: list[Any] = [
        button(each, {**send, "change": "remove", "value": each}, "chip", **{"aria-label": f"Remove {each}"})
        for each in chosen
    ]
    if len(chosen) > MOST_CHIPS:
        clear = button("Remove all", {**send, "change": "remove", "value": list(chosen)}, "link")
        shown = [fold(f"{len(chosen):,} chosen", [clear, html.Div(shown, className="chips")])]
    more = {None: add} | {option: option for option in options if option not in chosen}
    menu = select(name, None, more, {**send, "change": "add"})
    return html.Div([field(menu), html.Div(shown, className="chips")])


def row(*children: Any, kind: str = "") -> Component:
    return html.Div([child for child in children if child is not None], className=f"row {kind}")


def fold(title: str, children: Sequence[Any], **more: Any) -> Component:
    return html.Details([html.Summary(title), *children], className="fold", **more)


def section(title: str, *children: Any, live: bool = False) -> Component:
    """Unless it is `live`, it is dimmed during a gesture."""
    return html.Section([html.H3(title), *children], className="block live" if live else "block")


def note(text: str, kind: str = "") -> Component:
    return html.P(text, className=f"note {kind}")


def working(done: float = 0.0) -> Component:
    state: Any = {"aria-label": "Progress"} | ({"value": f"{done:.2f}"} if done else {})
    bar = html.Progress(**state)
    return html.P([bar, " Working…"], className="note")


def heading(name: str) -> Column:
    return Column(label(name), GLOSSARY[name].meaning if name in GLOSSARY else None)


def cell(name: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return formats.MISSING if value is None else value
    return formats.p_value(value) if name == "p_value" else formats.number(float(value), 4)


def grid_rows(frame: pd.DataFrame, own_names: int = 0) -> list[Row]:
    names = [""] * own_names + list(frame.columns[own_names:])
    return [Row(list(map(cell, names, values))) for values in frame.to_numpy(object).tolist()]


def grid_columns(frame: pd.DataFrame, own_names: int = 0) -> list[Column]:
    columns = [Column(name) if j < own_names else heading(name) for j, name in enumerate(frame.columns)]
    for column, dtype in zip(columns, frame.dtypes, strict=True):
        column.text = dtype.kind not in "fiu"
    return columns


def grid(
    name: str, frame: pd.DataFrame, own_names: int = 0, marks: Sequence[bool] = (), wide: bool = False
) -> Component:
    """A DataFrame as a table. The first `own_names` columns keep their names; the rest use the glossary."""
    rows = grid_rows(frame, own_names)
    for each, marked in zip(rows, marks, strict=False):
        each.kind = "marked" if marked else ""
    return Grid(label=name, live=name, columns=grid_columns(frame, own_names), rows=rows, wide=wide)


def live_grid(frame: pd.DataFrame, own_names: int = 0) -> dict[str, Any]:
    """What a frame of a gesture sends for a `grid`, under that grid's name."""
    return {"columns": grid_columns(frame, own_names), "rows": grid_rows(frame, own_names)}


def chart(name: str, figure: dict[str, Any], pickable: bool = False) -> Component:
    """A small plot. Points of a `pickable` one carry their table positions as `customdata`."""
    figure["layout"]["dragmode"] = "lasso" if pickable else False
    graph = dcc.Graph(id={"chart": name}, figure=figure, config=PLOT_CONFIG, style={"height": "230px"})
    named: Any = {"data-chart": name}
    return html.Figure([html.Figcaption(name), graph], className="chart", **named)
