"""The Predict tab: a typed row, uploaded rows, and the forecast of a series."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.analysis.lab import Lab, table_of
from knotlab.analysis.rows import axis_of
from knotlab.analysis.state import Analysis, Card
from knotlab.data.reading import ReadOptions
from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.inference.prediction import forecast, prediction_table
from knotlab.models.observations.axis import as_numbers, is_quantity
from knotlab.models.observations.terms import Factor
from knotlab.settings import SETTINGS

from .. import figures, palette
from ..actions import action
from ..scatter import held_fixed
from ..sources import readable, uploaded
from ..widgets import button, chart, event, field, grid, note, row, select, typed
from .equation import trimmed
from .preview import cells
from .waiting import block

MOST_SHOWN = 100
MOST_STEPS = 1000


def inputs(fit: Fit) -> dict[str, Any]:
    """The columns that a prediction needs, each with its term (none for x) and its typical value as text."""
    rows = fit.observations
    found: dict[str, Any] = {rows.axis.name: (None, rows.axis.show(float(np.median(rows.x))))}
    for term in filter(None, [*rows.terms, rows.group]):
        column = rows.frame[term.column]
        typical = (
            term.typical
            if isinstance(term, Factor)
            else axis_of(column).show(float(np.median(as_numbers(column))))
        )
        found.setdefault(term.column, (term, typical))
    if fit.spec.offset:
        found.setdefault(fit.spec.offset, (None, "0"))
    return found


def typed_row(lab: Lab, fit: Fit) -> pd.DataFrame:
    given, values = dict(lab.view.typed), {}
    for name, (term, typical) in inputs(fit).items():
        text = given.get(name, typical)
        if isinstance(term, Factor):
            values[name] = [text]
        else:
            axis = axis_of(fit.observations.frame[name].head(1))
            values[name] = axis.values([axis.position(text)])
    return pd.DataFrame(values)


@action
def type_value(lab: Lab, name: str, value: str) -> Analysis:
    after = lab.of(lab.analysis.with_view(typed=tuple((dict(lab.view.typed) | {name: value}).items())))
    typed_row(after, after.selected[1])
    return after.analysis


@action
def predict_upload(lab: Lab, key: str, options: ReadOptions | None = None) -> Analysis:
    source = readable(lab, uploaded(lab, key, options), event("predict_upload", key=key))
    lab.selected[1].observations.encode(table_of(source, lab.browser).frame.head(1))
    return lab.analysis.with_view(new_rows=source)


def predicted(lab: Lab, fit: Fit, most: int | None = None) -> pd.DataFrame:
    """The uploaded rows, or else the typed one, beside their predictions."""
    frame = table_of(lab.view.new_rows, lab.browser).frame if lab.view.new_rows else typed_row(lab, fit)
    frame = frame.iloc[:most]
    return pd.concat(
        [frame[[name for name in inputs(fit) if name in frame]], prediction_table(fit, frame)], axis=1
    )


def forecast_of(lab: Lab, card: Card, fit: Fit) -> pd.DataFrame:
    if not 0 < lab.view.forecast <= MOST_STEPS:
        raise KnotlabError(f"Give from 1 to {MOST_STEPS} steps.")
    return lab.slow(("forecast", lab.view.forecast), card.spec, lambda: forecast(fit, lab.view.forecast))


@dataclass(frozen=True)
class Marks:
    """Traces for the main plot, with the x and y that they reach."""

    traces: list[figures.Trace]
    x: list[float]
    y: list[float]


def _marks(card: Card, fit: Fit, x: pd.Series, table: pd.DataFrame, joined: bool) -> Marks:
    if not is_quantity(x):
        return Marks([], [], [])
    numbers, colour = as_numbers(x), palette.colour(card.id)
    at, mean = figures.along(fit.observations.axis, numbers), table["fit"].to_numpy()
    lower, upper = (table[f"prediction_{end}"].fillna(table[end]).to_numpy() for end in ("lower", "upper"))
    bars = {"array": upper - mean, "arrayminus": mean - lower, "color": colour, "thickness": 1.5}
    traces = [figures.points(at, mean, colour, "star", error_y=bars, showlegend=False)]
    if joined:
        traces = [
            *figures.ribbon(at, lower, upper, colour),
            figures.line(at, mean, colour, "dash", showlegend=False),
        ]
    return Marks(traces, numbers.tolist(), [*mean, *lower, *upper])


def predictions(lab: Lab) -> list[Marks]:
    """What the main plot shows while this tab is open."""
    if lab.view.tab != "predict":
        return []
    card, fit = lab.selected
    table = predicted(lab, fit, MOST_SHOWN)
    found = [_marks(card, fit, table.iloc[:, 0], table.iloc[:, -7:], joined=False)]
    if 0 < lab.view.forecast <= MOST_STEPS and not held_fixed(fit):
        ahead = forecast(fit, lab.view.forecast)
        found.append(_marks(card, fit, ahead.iloc[:, 0], ahead.iloc[:, 1:], joined=True))
    return found


def readable_table(table: pd.DataFrame, own: int) -> Any:
    """The first `own` columns are the user's, and the rest the glossary's."""
    given = {j: cells(table.iloc[:, j]) for j in range(own)}
    names = [*table.columns[:own]]
    results = trimmed(table.iloc[:, own:].replace("", np.nan)).fillna({"note": ""}).reset_index(drop=True)
    shown = pd.concat([pd.DataFrame(given).set_axis(names, axis=1), results], axis=1)
    return grid("Predictions", shown, own_names=own)


def new_rows(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    source, given = lab.view.new_rows, dict(lab.view.typed)
    buttons = [button("Download", {"do": "download", "kind": "predictions", "name": "predictions.csv"})]
    if SETTINGS.uploads:
        buttons.insert(0, button("Upload rows", {"do": "choose", "then": event("predict_upload")}))
    if source:
        buttons.append(button("Type a row instead", event("show", name="new_rows", value=None)))
    try:
        table = predicted(lab, fit, MOST_SHOWN)
    except KnotlabError as error:
        return [
            note(str(error), "problem"),
            row(*buttons),
            button("Clear typed values", event("show", name="typed", value=[])),
        ]
    if source:
        total = len(table_of(source, lab.browser).frame)
        head = note(
            f"{formats.count(total, 'row')} from {source.name}."
            + f" The first {MOST_SHOWN} are shown." * (total > MOST_SHOWN)
        )
    else:
        fields = [
            select(
                name,
                given.get(name, typical),
                {level: level for level in term.levels},
                event("type_value", name=name),
            )
            if isinstance(term, Factor)
            else typed(name, given.get(name, typical), event("type_value", name=name))
            for name, (term, typical) in inputs(fit).items()
        ]
        head = row(*map(field, fields), kind="wrap")
    own = len(table.columns) - 7
    return [
        head,
        readable_table(table, own) if source else readable_table(table.iloc[:, own:], 0),
        row(*buttons, kind="wrap"),
    ]


def ahead(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    steps = field(typed("Steps ahead", lab.view.forecast, event("show", name="forecast")))
    if not lab.view.forecast:
        return [steps, note("Continue the series past its last row, with its season, lags and errors.")]
    try:
        table = forecast_of(lab, card, fit)
    except KnotlabError as error:
        return [steps, note(str(error), "problem")]
    rows, recent = fit.observations, slice(-max(100, 4 * min(len(table), 250)), None)
    past = figures.line(
        figures.along(rows.axis, rows.x[recent]),
        fit.response(rows.y[recent]) if fit.family.least_squares else rows.y[recent],
        palette.POINT,
        width=1,
    )
    traces = [past, *_marks(card, fit, table.iloc[:, 0], table.iloc[:, 1:], joined=True).traces]
    download = button("Download", {"do": "download", "kind": "forecast", "name": "forecast.csv"})
    drawn = chart("Forecast, with its 95% interval", figures.figure(traces, rows.axis.name, rows.y_name))
    return [row(steps, download), drawn, readable_table(table.head(MOST_SHOWN), 1)]


def view(lab: Lab) -> list[Any]:
    return [block(lab, "New rows", new_rows, wide=True), block(lab, "Forecast", ahead, wide=True)]
