"""The rows to predict, typed or uploaded, and the forecast."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.inference.forecast import forecast
from knotlab.models.inference.prediction import prediction_table
from knotlab.models.observations import Observations
from knotlab.models.observations.axis import as_numbers
from knotlab.models.observations.terms import Factor

from .lab import Lab
from .rows import axis_of
from .scheduling import run_job
from .state import Card
from .tables import table_of

MOST_SHOWN = 100


MOST_STEPS = 1000
EVEN_SHARE = 0.8  # of the steps of a series; the rest may be gaps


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
    for column, neutral in ((fit.spec.offset, "0"), (fit.spec.exposure, "1")):
        if column:
            found.setdefault(column, (None, neutral))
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


@dataclass(frozen=True)
class Predictions:
    given: pd.DataFrame  # every column of the user's rows
    results: pd.DataFrame  # as from `prediction_table`

    @property
    def table(self) -> pd.DataFrame:
        return pd.concat([self.given, self.results], axis=1)


def predicted(lab: Lab, fit: Fit, most: int | None = None) -> Predictions:
    """For the uploaded rows, or else the typed one.

    A row that could not be read keeps its place, with a note.
    """
    if not lab.view.new_rows:
        return Predictions(row := typed_row(lab, fit), prediction_table(fit, row))
    table = table_of(lab.view.new_rows, lab.browser)
    given = table.frame.iloc[:most].set_axis(table.lines[:most])
    results = prediction_table(fit, given)
    if table.skipped:
        lines = np.union1d(given.index, list(table.skipped))[:most]
        given, results = given.reindex(lines), results.reindex(lines)
        notes = {
            line: f"Row {line} of the file was not read, as it is {why}."
            for line, why in table.skipped.items()
        }
        results["note"] = results["note"].fillna(pd.Series(notes))
    return Predictions(given.reset_index(drop=True), results.reset_index(drop=True))


def runs_in_time(rows: Observations) -> bool:
    """Whether a season, lags and a forecast make sense: x is dated, or evenly spaced once in each group."""
    if rows.axis.dated or rows.spec.time:
        return True

    def evenly_spaced() -> list[bool]:
        steps = np.diff(np.unique(rows.x))
        even = np.isclose(steps, np.median(steps), rtol=0.02).mean() >= EVEN_SHARE
        keys = [rows.axis.name, *rows.spec.columns_in("group"), *rows.spec.columns_in("cluster")]
        return [bool(even and not rows.frame.duplicated(list(dict.fromkeys(keys))).any())]

    return rows.cached("evenly spaced", evenly_spaced)[0]


def forecast_of(lab: Lab, card: Card, fit: Fit) -> pd.DataFrame:
    if not 0 < lab.view.forecast <= MOST_STEPS:
        raise KnotlabError(f"Give from 1 to {MOST_STEPS} steps.")
    return run_job(
        lab,
        ("forecast", lab.view.forecast),
        card.spec,
        lambda: forecast(fit, lab.view.forecast, history=lab.selection.history),
    )
