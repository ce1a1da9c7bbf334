"""Predictions and forecasts as marks on a plot."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from knotlab.analysis.lab import Lab
from knotlab.analysis.predictions import MOST_SHOWN, forecast_of, predicted
from knotlab.analysis.state import Card
from knotlab.models.arrays import Array
from knotlab.models.fits import Fit
from knotlab.models.observations.axis import as_numbers

from ..blocks import figures, palette
from .points import held_fixed, shown_fit
from .scene import MOST_GROUPS


@dataclass(frozen=True)
class Marks:
    """Traces for the main plot, with the x and y that they reach."""

    traces: list[figures.Trace]
    x: list[float]
    y: list[float]


def point_marks(colour: str, fit: Fit, x: Array, table: pd.DataFrame, joined: bool) -> Marks:
    """Stars with their prediction intervals or, if `joined`, a dashed line in a ribbon."""
    at, mean = figures.along(fit.observations.axis, x), table["fit"].to_numpy()
    lower, upper = (table[f"prediction_{end}"].fillna(table[end]).to_numpy() for end in ("lower", "upper"))
    if joined:
        traces = [
            *figures.ribbon(at, lower, upper, colour),
            figures.line(at, mean, colour, "dash", showlegend=False),
        ]
    else:
        bars = {"array": upper - mean, "arrayminus": mean - lower, "color": colour, "thickness": 1.5}
        traces = [figures.points(at, mean, colour, "star", error_y=bars, showlegend=False)]
    return Marks(traces, x.tolist(), [*mean, *lower, *upper])


def forecast_marks(card: Card, fit: Fit, table: pd.DataFrame) -> list[Marks]:
    """One for each group, in its colour."""
    group, x = fit.observations.group, as_numbers(table.iloc[:, 0])
    if not group:
        return [point_marks(palette.colour(card.id), fit, x, table.iloc[:, 1:], joined=True)]
    codes = group.codes(table.iloc[:, 1])
    return [
        point_marks(palette.group_colour(j), fit, x[codes == j], table[codes == j].iloc[:, 2:], joined=True)
        for j in range(min(len(group.levels), MOST_GROUPS))
    ]


def row_marks(card: Card, fit: Fit, given: pd.DataFrame) -> list[Marks]:
    """On the curve that is drawn: at each row's x and in its group, with the other terms at their means."""
    rows, found = fit.observations, []
    x = rows.axis.drawn(as_numbers(rows.like(given, rows.axis.name)))
    codes = rows.group.codes(given[rows.group.column]) if rows.group else np.zeros(len(x), int)
    usable = np.isfinite(rows.axis.transform(x)) & (codes >= 0)
    for level in np.unique(codes[usable]).tolist():
        at = x[usable & (codes == level)]
        band = fit.band(rows.along(at, level), fit.family.least_squares)
        table = pd.DataFrame(vars(band)).assign(prediction_lower=band.lower, prediction_upper=band.upper)
        colour = palette.group_colour(level) if rows.group else palette.colour(card.id)
        found.append(point_marks(colour, fit, at, table, joined=False))
    return found


def predictions(lab: Lab) -> list[Marks]:
    """What the main plot shows while the Predict tab is open."""
    if lab.view.tab != "predict":
        return []
    card, fit = lab.selected
    found = row_marks(card, shown_fit(lab, card.spec), predicted(lab, fit, MOST_SHOWN).given)
    if lab.view.forecast and not held_fixed(fit) and not (fit.spec.offset or fit.spec.exposure):
        found += forecast_marks(card, fit, forecast_of(lab, card, fit))
    return found
