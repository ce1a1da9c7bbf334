"""Predictions and forecasts as marks on a plot."""

from dataclasses import dataclass

import pandas as pd

from knotlab.analysis.lab import Lab
from knotlab.analysis.predictions import MOST_SHOWN, MOST_STEPS, predicted
from knotlab.analysis.state import Card
from knotlab.models.fits import Fit
from knotlab.models.inference.forecast import forecast
from knotlab.models.observations.axis import as_numbers, is_quantity

from ..blocks import figures, palette
from .points import held_fixed


@dataclass(frozen=True)
class Marks:
    """Traces for the main plot, with the x and y that they reach."""

    traces: list[figures.Trace]
    x: list[float]
    y: list[float]


def prediction_marks(card: Card, fit: Fit, x: pd.Series, table: pd.DataFrame, joined: bool) -> Marks:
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
    found = [prediction_marks(card, fit, table.iloc[:, 0], table.iloc[:, -7:], joined=False)]
    if 0 < lab.view.forecast <= MOST_STEPS and not held_fixed(fit):
        ahead = forecast(fit, lab.view.forecast, history=lab.selection.history)
        found.append(prediction_marks(card, fit, ahead.iloc[:, 0], ahead.iloc[:, 1:], joined=True))
    return found
