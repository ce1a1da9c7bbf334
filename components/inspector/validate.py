"""The Validate tab: a test set, cross-validation, the overfitting picture and feature selection."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from knotlab import formats
from knotlab.analysis.comparison import held_out, validated, validation_waits
from knotlab.analysis.knots import on_other_rows, with_fitting_knots
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.state import Analysis, Card
from knotlab.analysis.titles import title_of
from knotlab.errors import KnotlabError
from knotlab.glossary import GLOSSARY
from knotlab.models.diagnostics.paths import coefficient_path
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit
from knotlab.models.validation.complexity import ErrorCurve, complexity_curve
from knotlab.models.validation.cross_validation import observed
from knotlab.models.validation.selection import METHODS, select_features

from ..blocks import figures, palette
from ..blocks.widgets import button, chart, event, field, grid, note, row, section, select
from ..export.tables import held_out_table
from .equation import trimmed
from .linked import row_points, sparse_and_shading
from .waiting import block

SHARES = {0.0: "None", 0.1: "10%", 0.2: "20%", 0.3: "30%", 0.5: "50%"}


def hold_out(lab: Lab, value: float) -> Analysis:
    return on_other_rows(lab, holdout=value)


def split_again(lab: Lab) -> Analysis:
    return on_other_rows(lab, seed=lab.analysis.seed + 1, test="hidden")


def reveal_test(lab: Lab) -> Analysis:
    return replace(lab.analysis, test="shown") if lab.analysis.test == "hidden" else lab.analysis


def error_curve(lab: Lab, card: Card, fit: Fit) -> ErrorCurve:
    a, method, forward = lab.analysis, lab.view.explore, lab.analysis.is_series
    rows, spec = fit.observations, card.spec
    if method in METHODS and spec.covariates:
        return run_job(
            lab,
            (method, forward),
            spec,
            lambda: select_features(rows, spec, method, seed=a.seed, forward=forward),
        )
    test = lab.selection.test if a.holdout and a.test != "hidden" else None
    key = ("complexity", test is None, forward)
    return run_job(lab, key, spec, lambda: complexity_curve(rows, spec, test, seed=a.seed, forward=forward))


def adopt(lab: Lab, value: int) -> Analysis:
    card, fit = lab.selected
    specs = error_curve(lab, card, fit).specs
    if not 0 <= value < len(specs):
        raise KnotlabError("That model is no longer on the plot. Choose another point.")
    return with_fitting_knots(
        lab.analysis.with_card(replace(card, spec=specs[value], locked=())), lab.browser, card.id
    )


def test_set(lab: Lab) -> Any:
    a = lab.analysis
    controls = [
        field(
            select(
                "Hold out",
                a.holdout,
                SHARES | {a.holdout: SHARES.get(a.holdout, f"{a.holdout:.0%}")},
                event("hold_out"),
            )
        )
    ]
    if not a.holdout:
        return section(
            "Test set", row(*controls), note("Held-out rows are kept from every fit, search and choice.")
        )
    if not a.is_series:
        controls.append(button("Split again", event("split_again")))
    if a.test == "hidden":
        controls.append(button("Reveal the test error", event("reveal_test"), "primary"))
        return section(
            "Test set",
            row(*controls, kind="wrap"),
            note("Settle on your models first: the test is fair only once."),
        )
    scores = held_out_table(lab)
    assert scores is not None
    kind = GLOSSARY["validation" if a.test == "spent" else "test"]
    table = grid(f"{kind.label} errors", trimmed(scores))
    return section(f"{kind.label} set", row(*controls), table, note(kind.meaning))


def cross_validation(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    found = [(title_of(lab.analysis, each), validated(lab, each)) for each, _ in lab.fits]
    table = pd.DataFrame(
        [(name, each.error, each.se) for name, each in found], columns=["model", "mse", "se"]
    )
    folds = (
        "Each fold is tested only on later rows." if lab.analysis.is_series else "All models share ten folds."
    )
    reasons = [note(f"{name}: {each.reason}") for name, each in found if each.reason]
    return [
        grid("Cross-validation", table),
        note(f"{folds} Knots and penalties that came from the data are chosen again in each."),
        *reasons,
    ]


def overfitting(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    ways = {"complexity": "Flexibility"} | (METHODS if card.spec.covariates else {})
    picker = (
        field(select("Vary", lab.view.explore, ways, event("show", name="explore")))
        if len(ways) > 1
        else None
    )
    try:
        curve = error_curve(lab, card, fit)
    except KnotlabError as error:
        return [picker, note(str(error))]
    clicks = [event("adopt", value=j) for j in range(len(curve.specs))]
    style: Any = {"mode": "lines+markers", "customdata": clicks, "hoverinfo": "x+y", "marker": {"size": 8}}
    bars = {"array": curve.se, "thickness": 1, "width": 0}
    traces = [
        figures.line(curve.values, curve.training, palette.FADED, "dash", name="Training", **style),
        figures.line(
            curve.values, curve.held_out, palette.colour(card.id), name="Held out", error_y=bars, **style
        ),
    ]
    errors = np.concatenate([curve.training, curve.held_out])
    wild = np.nanmax(errors, initial=0) > 20 * np.nanmin(curve.held_out, initial=np.inf)
    axes = {"type": "log" if curve.log else "linear"}, {"type": "log" if wild else "linear"}
    figure = figures.figure(traces, curve.label, "Mean squared error", *axes, showlegend=True)
    shown = [f"{curve.label}: {formats.number(float(value), 3)}" for value in curve.values]
    adopting = row(
        button(f"Adopt the lowest ({shown[curve.best]})", clicks[curve.best], "primary"),
        select("Adopt another", None, {None: "Adopt another…"} | dict(enumerate(shown)), event("adopt")),
        kind="wrap",
    )
    order = note(f"In order of importance: {formats.listing(curve.order, most=15)}.") if curve.order else None
    return [picker, chart("Click a point to adopt that model", figure), order, adopting]


def agreement(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    actual = observed(fit.observations)
    traces = row_points(lab, fit, actual, fit.response(fit.eta))
    if lab.analysis.holdout and lab.analysis.test != "hidden":
        scores = held_out(lab, card)
        at, shading = sparse_and_shading(scores.observed, scores.predicted, palette.colour(card.id))
        traces += shading
        traces.append(
            figures.points(scores.observed[at], scores.predicted[at], palette.colour(card.id), "circle-open")
        )
    ends = [actual.min(), actual.max()]
    traces.append(figures.line(ends, ends, palette.FADED, width=1))
    name = fit.observations.y_name if fit.observations.event is None else fit.observations.y_label[2:-1]
    return [
        chart(
            "A perfect model would lie on the line",
            figures.figure(traces, f"Observed {name}", "Predicted"),
            True,
        )
    ]


def path(lab: Lab, card: Card, fit: Fit) -> list[Any]:
    found = run_job(lab, "path", card.spec, lambda: [coefficient_path(fit)])[0]
    assert found
    traces = [
        figures.line(
            found.values,
            sizes,
            palette.group_colour(j),
            width=1.5,
            name=figures.plain(name),
            hoverinfo="name",
        )
        for j, (name, sizes) in enumerate(zip(found.names[:60], found.standardized.T, strict=False))
    ]
    extent = [np.nanmin(found.standardized), np.nanmax(found.standardized)]
    traces.append(figures.line([found.current] * 2, extent, palette.POINT, "dash", 1.5))
    penalty = found.setting == "alpha"
    figure = figures.figure(
        traces,
        "Penalty" if penalty else "Components",
        "Standardised coefficient",
        {"type": "log", "dtick": 1} if penalty else {},
    )
    return [chart("The dashed line is this model. Point at a path for its name", figure)]


def view(lab: Lab) -> list[Any]:
    fit = lab.selected[1]
    blocks = [test_set(lab)]
    if validation_waits(lab, fit):
        start = button("Cross-validate", event("show", name="validate", value=True), "primary")
        blocks.append(
            section("Cross-validation", html.P("With so many rows or knots, this may take a while."), start)
        )
    else:
        blocks += [
            block(lab, "Cross-validation", cross_validation),
            block(lab, "Overfitting and selection", overfitting),
        ]
    blocks.append(block(lab, "Predicted against observed", agreement))
    if estimator_of(fit.spec).has_path:
        blocks.append(block(lab, "Coefficient path", path))
    return blocks
