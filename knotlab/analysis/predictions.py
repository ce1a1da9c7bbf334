"""The rows to predict, typed or uploaded, and the forecast."""

from typing import Any

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.inference.forecast import forecast
from knotlab.models.inference.prediction import prediction_table
from knotlab.models.observations.axis import as_numbers
from knotlab.models.observations.terms import Factor

from .lab import Lab
from .rows import axis_of
from .scheduling import run_job
from .state import Card
from .tables import table_of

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
    return run_job(
        lab,
        ("forecast", lab.view.forecast),
        card.spec,
        lambda: forecast(fit, lab.view.forecast, history=lab.selection.history),
    )
