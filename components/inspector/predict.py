"""The Predict tab: a typed row, uploaded rows, and the forecast of a series."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.predictions import MOST_SHOWN, forecast_of, inputs, predicted, runs_in_time, typed_row
from knotlab.analysis.state import Analysis, Card
from knotlab.analysis.tables import table_of
from knotlab.data.reading import ReadOptions
from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.observations.terms import Factor
from knotlab.settings import SETTINGS

from ..blocks import figures, palette
from ..blocks.sources import ask_for_sheet, readable, uploaded
from ..blocks.widgets import button, chart, command, event, field, fold, grid, note, row, select, text_box
from ..plot.points import held_fixed
from ..plot.predictions import forecast_marks
from ..plot.scene import MOST_GROUPS
from .equation import trimmed
from .preview import MOST_COLUMNS, cells
from .waiting import block

MOST_FIELDS = 8


def type_value(lab: Lab, name: str, value: str) -> Analysis:
    after = lab.of(lab.analysis.with_view(typed=tuple((dict(lab.view.typed) | {name: value}).items())))
    typed_row(after, after.selected[1])
    return after.analysis


def predict_upload(lab: Lab, key: str, options: ReadOptions | None = None) -> Analysis:
    source, retry = uploaded(lab, key, options), event("predict_upload", key=key)
    ask_for_sheet(lab, source, retry)
    lab.selected[1].observations.encode(table_of(readable(lab, source, retry), lab.browser).frame.head(1))
    return lab.analysis.with_view(new_rows=source)


def results_grid(name: str, given: pd.DataFrame, results: pd.DataFrame) -> Any:
    own = pd.DataFrame({j: cells(given.iloc[:, j]) for j in range(given.shape[1])}).set_axis(
        given.columns, axis=1
    )
    results = trimmed(results.replace("", np.nan)).fillna({"note": ""}).reset_index(drop=True)
    return grid(name, pd.concat([own, results], axis=1), own_names=given.shape[1], wide=len(results) > 1)


def row_fields(lab: Lab, fit: Fit) -> Any:
    given, fields = dict(lab.view.typed), []
    for name, (term, typical) in inputs(fit).items():
        value, send = given.get(name, typical), event("type_value", name=name)
        if isinstance(term, Factor):
            fields.append(field(select(name, value, {level: level for level in term.levels}, send)))
        else:
            fields.append(field(text_box(name, value, send)))
    return html.Div(
        fields[:MOST_FIELDS]
        + ([fold(f"{len(fields) - MOST_FIELDS} more", fields[MOST_FIELDS:])] if fields[MOST_FIELDS:] else []),
        className="block",
    )


def new_rows(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    source = lab.view.new_rows
    buttons = [button("Download", command("download", kind="predictions", name="predictions.csv"))]
    if SETTINGS.uploads:
        buttons.insert(0, button("Upload rows", command("choose", then=event("predict_upload"))))
    if source:
        buttons.append(button("Type a row instead", event("show", name="new_rows", value=None)))
    try:
        found = predicted(lab, fit, MOST_SHOWN)
    except KnotlabError as error:
        clear = button("Clear typed values", event("show", name="typed", value=[]))
        return [note(str(error), "problem"), row(*buttons, clear, kind="wrap")]
    if source:
        table = table_of(source, lab.browser)
        total = len(table.frame) + len(table.skipped)
        about = f"{formats.count(total, 'row')} from {source.name}."
        if total > MOST_SHOWN:
            about += f" The first {MOST_SHOWN} are shown."
        parts = [note(about), results_grid("Predictions", found.given.iloc[:, :MOST_COLUMNS], found.results)]
        if table.skipped:
            parts.insert(
                1,
                note(
                    f"{formats.count(len(table.skipped), 'row')} could not be read. The notes say why.",
                    "problem",
                ),
            )
    else:
        result = found.results.iloc[0]
        answer = html.P(f"{predicted_name(fit)}: {formats.number(result['fit'])}", className="headline")
        parts = [
            row_fields(lab, fit),
            answer,
            results_grid("Predictions", found.given.iloc[:, :1], found.results),
        ]
    if held_fixed(fit):
        parts.append(note("On the plot, stars have the other terms held as the curve has."))
    return [*parts, row(*buttons, kind="wrap")]


def predicted_name(fit: Fit) -> str:
    rows = fit.observations
    return rows.y_name if rows.event is None else rows.y_label


def past_traces(fit: Fit, steps: int) -> list[figures.Trace]:
    rows = fit.observations
    y = fit.response(rows.y) if fit.family.least_squares else rows.y
    codes = rows.group.codes(rows.frame[rows.group.column])[rows.order] if rows.group else np.zeros(rows.n)
    traces = []
    for level in range(min(int(codes.max()) + 1, MOST_GROUPS)):
        recent = np.flatnonzero(codes == level)[-max(100, 4 * min(steps, 250)) :]
        colour = palette.group_colour(level) if rows.group else palette.POINT
        name = figures.plain(rows.group.levels[level]) if rows.group else ""
        traces.append(
            figures.line(figures.along(rows.axis, rows.x[recent]), y[recent], colour, width=1, name=name)
        )
    return traces


def ahead(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    steps, rows = (
        field(text_box("Steps ahead", lab.view.forecast, event("show", name="forecast"))),
        fit.observations,
    )
    if not lab.view.forecast:
        return [steps, note("Continue the series past its last row, with its season, lags and errors.")]
    try:
        table = forecast_of(lab, card, fit)
    except KnotlabError as error:
        return [steps, note(str(error), "problem")]
    traces = past_traces(fit, lab.view.forecast) + [
        t for marks in forecast_marks(card, fit, table) for t in marks.traces
    ]
    figure = figures.figure(traces, rows.axis.name, predicted_name(fit), showlegend=bool(rows.group))
    own, shown = 2 if rows.group else 1, table.head(MOST_SHOWN)
    return [
        row(steps, button("Download", command("download", kind="forecast", name="forecast.csv"))),
        chart("Forecast, with its 95% interval", figure),
        results_grid("Forecast", shown.iloc[:, :own], shown.iloc[:, own:]),
        note(f"The first {MOST_SHOWN} of {len(table):,} rows.") if len(table) > MOST_SHOWN else None,
    ]


def view(lab: Lab) -> list[Any]:
    blocks = [block(lab, "New rows", new_rows)]
    if lab.view.forecast or runs_in_time(lab.selected[1].observations):
        blocks.append(block(lab, "Forecast", ahead))
    return blocks
