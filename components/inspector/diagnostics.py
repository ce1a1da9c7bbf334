"""The Residuals tab: findings with their remedies, and the residual plots."""

from dataclasses import replace
from typing import Any

import numpy as np
from dash import html

from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.setup import drop_unused_settings
from knotlab.analysis.state import Analysis, Card
from knotlab.errors import KnotlabError
from knotlab.models.diagnostics.findings import Finding, findings
from knotlab.models.diagnostics.residuals import autocorrelation, quantile_quantile, scale_location
from knotlab.models.fits import Fit

from ..blocks import figures, palette
from ..blocks.events import Edit, with_fitted
from ..blocks.widgets import button, chart, event, note, row
from ..controls.card_edits import set_for_all
from ..plot.picking import exclude, picking_controls
from .linked import MOST_POINTS, evenly_along, row_points, shading_note, trend
from .waiting import block

AGAINST_X = "Residuals against x"


def found(lab: Lab, card: Card, fit: Fit) -> list[Finding]:
    return run_job(lab, "findings", card.spec, lambda: findings(fit))


def remedy(lab: Lab, label: str, finding: str) -> Analysis | Edit:
    card, fit = lab.selected
    cure = next(
        (
            each.remedy
            for each in found(lab, card, fit)
            if each.remedy and (each.remedy.label, each.text) == (label, finding)
        ),
        None,
    )
    if cure is None:
        raise KnotlabError("That finding no longer applies.")
    if cure.exclude:
        return exclude(lab, lab.selection.used[list(cure.exclude)].tolist())
    if len(cure.changes) == 1 and (name := next(iter(cure.changes))) in ("errors", "log_y"):
        return set_for_all(lab, name, cure.changes[name])  # so that the models stay comparable
    return with_fitted(lab, replace(card, spec=drop_unused_settings(card.spec.updated(**cure.changes))))


def finding_list(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    shown = [
        row(
            html.Span(each.text),
            each.remedy
            and button(each.remedy.label, event("remedy", label=each.remedy.label, finding=each.text)),
            kind="spread finding",
        )
        for each in found(lab, card, fit)
    ]
    return shown or [note("Nothing stands out in the residuals.")]


def guide(x: Any, y: Any) -> figures.Trace:
    return figures.line(x, y, palette.FADED, width=1)


def plots(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    def statistics() -> tuple[Any, ...]:
        return quantile_quantile(fit), scale_location(fit), autocorrelation(fit), fit.influence.cooks_distance

    if fit.exact:
        return [note("The curve passes through every point, so there are no residuals to plot.")]
    normal, spread, serial, cook = run_job(lab, "diagnostics", card.spec, statistics, size=64 * fit.n)
    rows, residuals = (
        fit.observations,
        fit.residuals if fit.family.least_squares else fit.innovations,
    )
    name, zero = (
        "Residual" if fit.family.least_squares else "Pearson residual",
        {"zeroline": True, "zerolinecolor": palette.FADED},
    )
    ends = [normal.x.min(initial=0), normal.x.max(initial=0)]
    bars = {"type": "bar", "x": serial.lags, "y": serial.values, "marker": {"color": palette.colour(card.id)}}
    bounds = [guide([0.5, len(serial.lags) + 0.5], [sign * serial.bound] * 2) for sign in (-1, 1)]
    drawn = {
        AGAINST_X: figures.figure(
            [*row_points(lab, fit, rows.x, residuals, axis=rows.axis), trend(rows.x, residuals, rows.axis)],
            rows.axis.name,
            name,
            yaxis=zero,
        ),
        "Residuals against fitted values": figures.figure(
            [*row_points(lab, fit, fit.fitted, residuals), trend(fit.fitted, residuals)],
            "Fitted",
            name,
            yaxis=zero,
        ),
        "Normal Q–Q": figures.figure(
            [
                *row_points(lab, fit, normal.x, normal.y, normal.rows, shown=evenly_along(normal.x)),
                guide(ends, ends),
            ],
            "Normal quantile",
            "Standardised residual",
        ),
        "Scale–location": figures.figure(
            [*row_points(lab, fit, spread.x, spread.y, spread.rows), trend(spread.x, spread.y)],
            "Fitted",
            "√|standardised residual|",
        ),
        "Leverage and influence": figures.figure(
            row_points(lab, fit, fit.leverage, np.nan_to_num(cook)), "Leverage", "Cook's distance"
        ),
        "Residual autocorrelation": figures.figure([bars, *bounds], "Lag", "Correlation"),
    }
    charts = [chart(title, figure, pickable=figure["data"][0] is not bars) for title, figure in drawn.items()]
    hint = note(f"Click or lasso points to mark them in every plot. {shading_note(fit)}")
    return [row(hint, *picking_controls(lab), kind="wrap"), html.Div(charts, className="charts")]


def live(lab: Lab) -> dict[str, Any]:
    """The first plot's points, where it draws each row."""
    fit = lab.selected[1]
    if fit.n > MOST_POINTS:
        return {}
    return {AGAINST_X: {"y": fit.residuals if fit.family.least_squares else fit.innovations}}


def view(lab: Lab) -> list[Any]:
    return [
        block(
            lab,
            "Findings",
            finding_list,
        ),
        block(lab, "Residuals", plots, live=True),
    ]
