"""The Predict tab: a typed row, uploaded rows, and the forecast of a series."""

from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.predictions import MOST_SHOWN, forecast_of, inputs, predicted, typed_row
from knotlab.analysis.state import Analysis, Card
from knotlab.analysis.tables import table_of
from knotlab.data.reading import ReadOptions
from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.observations.terms import Factor
from knotlab.settings import SETTINGS

from ..blocks import figures, palette
from ..blocks.sources import readable, uploaded
from ..blocks.widgets import button, chart, command, event, field, grid, note, row, select, text_box
from ..plot.predictions import prediction_marks
from .equation import trimmed
from .preview import cells
from .waiting import block


def type_value(lab: Lab, name: str, value: str) -> Analysis:
    after = lab.of(lab.analysis.with_view(typed=tuple((dict(lab.view.typed) | {name: value}).items())))
    typed_row(after, after.selected[1])
    return after.analysis


def predict_upload(lab: Lab, key: str, options: ReadOptions | None = None) -> Analysis:
    source = readable(lab, uploaded(lab, key, options), event("predict_upload", key=key))
    lab.selected[1].observations.encode(table_of(source, lab.browser).frame.head(1))
    return lab.analysis.with_view(new_rows=source)


def readable_table(table: pd.DataFrame, own: int) -> Any:
    """The first `own` columns are the user's, and the rest the glossary's."""
    given = {j: cells(table.iloc[:, j]) for j in range(own)}
    names = [*table.columns[:own]]
    results = trimmed(table.iloc[:, own:].replace("", np.nan)).fillna({"note": ""}).reset_index(drop=True)
    shown = pd.concat([pd.DataFrame(given).set_axis(names, axis=1), results], axis=1)
    return grid("Predictions", shown, own_names=own)


def new_rows(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    source, given = lab.view.new_rows, dict(lab.view.typed)
    buttons = [button("Download", command("download", kind="predictions", name="predictions.csv"))]
    if SETTINGS.uploads:
        buttons.insert(0, button("Upload rows", command("choose", then=event("predict_upload"))))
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
            else text_box(name, given.get(name, typical), event("type_value", name=name))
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
    steps = field(text_box("Steps ahead", lab.view.forecast, event("show", name="forecast")))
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
    traces = [past, *prediction_marks(card, fit, table.iloc[:, 0], table.iloc[:, 1:], joined=True).traces]
    download = button("Download", command("download", kind="forecast", name="forecast.csv"))
    drawn = chart("Forecast, with its 95% interval", figures.figure(traces, rows.axis.name, rows.y_name))
    return [row(steps, download), drawn, readable_table(table.head(MOST_SHOWN), 1)]


def view(lab: Lab) -> list[Any]:
    return [block(lab, "New rows", new_rows, wide=True), block(lab, "Forecast", ahead, wide=True)]
