"""The Effects tab: partial residuals, the curve's slope, and tests between models and groups."""

from typing import Any

import numpy as np
from dash import html

from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.state import Card
from knotlab.analysis.titles import title_of
from knotlab.models.diagnostics.partial import Partial, partial_residuals, predictors
from knotlab.models.diagnostics.smoothness import smooths
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit
from knotlab.models.inference.nested import compare, group_test
from knotlab.models.inference.slopes import slope_curve, slope_unit
from knotlab.models.observations.axis import Axis

from ..blocks import figures, palette
from ..blocks.widgets import button, chart, event, field, grid, note, row, select
from ..plot.scene import MOST_GROUPS, vertices
from .linked import row_points, shading_note, trend
from .subjects import subject_question
from .waiting import block

PAGE = 6  # predictors shown at once


def partial_figure(lab: Lab, card: Card, fit: Fit, part: Partial) -> dict[str, Any]:
    colour, axis = palette.colour(card.id), Axis(part.label, part.dated)
    if part.levels:
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(part.x))
        band = part.curves[0]
        bars = {"array": band.upper - band.fit, "arrayminus": band.fit - band.lower, "color": colour}
        traces = [
            *row_points(lab, fit, part.x + jitter, part.residuals),
            figures.points(part.grid, band.fit, colour, error_y=bars),
        ]
        ticks = (
            {"tickvals": part.grid, "ticktext": list(map(figures.plain, part.levels))}
            if len(part.levels) < 30
            else {}
        )
        return figures.figure(traces, part.label, "Partial residual", ticks)
    traces = [*row_points(lab, fit, part.x, part.residuals, axis=axis), trend(part.x, part.residuals, axis)]
    for level, band in enumerate(part.curves[:MOST_GROUPS]):
        traces += figures.banded(
            figures.along(axis, part.grid), band, palette.group_colour(level) if part.curves[1:] else colour
        )
    return figures.figure(traces, part.label, "Partial residual")


def slope_figure(card: Card, fit: Fit) -> dict[str, Any]:
    rows, traces = fit.observations, []
    knots, x = np.array(fit.spec.knots or ()), vertices(fit, beyond=False)[0]
    clear = np.abs(rows.axis.transform(x)[:, None] - rows.axis.transform(knots)).min(axis=1, initial=np.inf)
    x = x[clear > 2e-6 * (rows.high - rows.low)]  # a corner or a jump has no slope
    for level in range(min(rows.groups, MOST_GROUPS)):
        colour = palette.group_colour(level) if rows.groups > 1 else palette.colour(card.id)
        traces += figures.banded(figures.along(rows.axis, x), slope_curve(fit, x, level), colour)
    zero = {"zeroline": True, "zerolinecolor": palette.FADED}
    return figures.figure(traces, rows.axis.name, "Slope", yaxis=zero)


def plots(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    names = predictors(fit)
    first = lab.view.page * PAGE if 0 <= lab.view.page * PAGE < len(names) else 0
    wanted = range(first, min(first + PAGE, len(names)))
    parts = run_job(
        lab,
        ("partial", first),
        card.spec,
        lambda: [partial_residuals(fit, j) for j in wanted],
        16 * PAGE * fit.n,
    )
    charts = [
        chart(f"Effect of {part.label}", partial_figure(lab, card, fit, part), pickable=True)
        for part in parts
    ]
    charts.append(chart(f"Slope, per {slope_unit(fit.observations)[0]}", slope_figure(card, fit)))
    text = "Points are residuals plus one effect. Where the dashed smooth leaves the curve, its shape is off."
    more = (
        button("Other predictors", event("show", name="page", value=first // PAGE + 1))
        if len(names) > PAGE
        else None
    )
    return [
        row(note(f"{text} {shading_note(fit)}"), more, kind="spread"),
        html.Div(charts, className="charts"),
    ]


def smooth_table(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    table = run_job(lab, "smooths", card.spec, lambda: smooths(fit))
    shown = table[["term", "edf", "k"]].assign(
        basis=np.where(table["too_small"], "too small: raise k", "large enough")
    )
    return [grid("Smooths", shown.rename(columns={"k": "basis_size"}))]


def groups(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    return [html.P(run_job(lab, "groups", card.spec, lambda: group_test(fit)).text)]


def two_models(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    others = {other.id: (other, its) for other, its in lab.fits if other != card}
    if not others:
        return [note("Add another model to compare this one with.")]
    rival, its = others.get(lab.view.rival or 0) or next(iter(others.values()))
    names = {key: title_of(lab.analysis, other) for key, (other, _) in others.items()}
    picker = field(
        select(f"Compare {title_of(lab.analysis, card)} with", rival.id, names, event("show", name="rival"))
    )
    return [picker, html.P(run_job(lab, ("compare", rival.spec), card.spec, lambda: compare(fit, its)).text)]


def view(lab: Lab) -> list[Any]:
    spec = lab.selected[0].spec
    question = subject_question(lab)
    blocks = [block(lab, "Partial residuals and slope", plots)]
    blocks += question or [block(lab, "Two models", two_models)]
    if estimator_of(spec).smooths:
        blocks.append(block(lab, "Smooths", smooth_table))
    if spec.group and not question:
        blocks.append(block(lab, f"Do the groups of {spec.group} differ?", groups))
    return blocks
