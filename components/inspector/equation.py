"""The Fit tab: equation, coefficients, slopes and the regression summary."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.titles import title_of
from knotlab.export.notation import Notation
from knotlab.glossary import GLOSSARY
from knotlab.models.diagnostics.residuals import classic_summary
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit
from knotlab.models.inference.slopes import has_segments, segments, slope_unit
from knotlab.models.validation.scores import held_out_scores
from knotlab.runtime.jobs import Pending

from ..blocks.widgets import button, event, grid, note, section, working
from .subjects import subject_question

MOST_LINES = 12
SUMMARY = ("n", "r2", "adj_r2", "rmse", "sigma", "edf", "df_residual", "loglik", "aic", "bic", "phi", "alpha")


def figure_list(values: dict[str, float | None]) -> Any:
    entries = [
        html.Div(
            [html.Dt(GLOSSARY[name].label, title=GLOSSARY[name].meaning), html.Dd(formats.number(value, 6))]
        )
        for name, value in values.items()
        if value is not None and np.isfinite(value)
    ]
    return html.Dl(entries, className="figures")


def trimmed(table: pd.DataFrame, tests: bool = True) -> pd.DataFrame:
    """Without the columns that this fit leaves undefined."""
    return table.drop(columns=[] if tests else ["p_value"]).dropna(axis=1, how="all")


def equation_block(fit: Fit, title: str) -> Any:
    notation = Notation(fit)
    lines, left = notation.lines(), notation.left()
    shown = [
        part
        for line in lines[:MOST_LINES]
        for part in (html.Span(f"{left} = {line.formula}"), html.Span(line.condition, className="note"))
    ]
    notes = [f"{len(lines) - MOST_LINES} more pieces are in the Export tab."] * (len(lines) > MOST_LINES)
    notes += ["Differences of dates are in days."] * fit.observations.axis.dated
    notes += ["The curve shows the typical (median) y, not its mean."] * fit.spec.log_y
    notes += [*fit.notes, *filter(None, [fit.errors_sentence])]
    return section(title, html.Div(shown, className="equation"), *map(note, notes), wide=True)


def coefficient_block(fit: Fit, tests: bool) -> Any:
    terms, notes = fit.terms(), []
    if ratio := fit.family.ratio:
        with np.errstate(over="ignore"):
            terms["ratio"] = np.exp(terms["estimate"])
        notes.append(f"Ratio is the {ratio}, exp(estimate).")
    if fit.observations.axis.dated:
        notes.append(f"Here {fit.observations.axis.name} counts days since 1970-01-01.")
    if not estimator_of(fit.spec).tests:
        notes.append("This estimator has no valid p-values, so none are shown.")
    elif fit.spec.estimated:
        notes.append(
            "Intervals allow for the knots having been chosen from the data. The Break tab tests them."
        )
    return section("Coefficients", grid("Coefficients", trimmed(terms, tests)), *map(note, notes), wide=True)


def slope_blocks(fit: Fit, tests: bool) -> list[Any]:
    table, unit = segments(fit), slope_unit(fit.observations)[0]
    table = table.drop(columns="statistic")
    kinds = {"slope": f"Slope of each segment, per {unit}", "change": "Change of slope at each knot"}
    return [
        section(
            title, grid(title, trimmed(part.drop(columns="kind").rename(columns={"segment": "where"}), tests))
        )
        for kind, title in kinds.items()
        if len(part := table[table["kind"] == kind])
    ]


def summary_block(lab: Lab, fit: Fit) -> Any:
    names = SUMMARY + (("rss",) if fit.family.least_squares else ("deviance", "null_deviance", "dispersion"))
    values = {name: fit.summary().value(name) for name in names}
    if fit.family.has_event:
        scores = run_job(
            lab, "scores", fit.spec, lambda: held_out_scores(fit, fit.observations.frame), 16 * fit.n
        )
        values |= {"log_loss": scores.log_loss, "auc": scores.auc}
    parts = [figure_list(values)]
    send, shown = event("show", name="classic", value=not lab.view.classic), lab.view.classic
    parts.append(button(f"{'Hide' if shown else 'Show'} the classic summary", send, "link"))
    if shown:
        try:
            parts.append(
                html.Pre(run_job(lab, "classic", fit.spec, lambda: classic_summary(fit)), tabIndex=0)
            )
        except Pending as work:
            parts.append(working(work.done))
    return section("Regression summary", *parts, wide=True)


def view(lab: Lab) -> list[Any]:
    card, fit = lab.selected
    question = subject_question(lab)
    blocks = [*question, equation_block(fit, title_of(lab.analysis, card))]
    if has_segments(fit) and (fit.spec.knots or fit.observations.axis.dated or fit.spec.separate):
        blocks += slope_blocks(fit, not question)
    if len(fit.terms()):
        blocks.append(coefficient_block(fit, not question))
    return [*blocks, summary_block(lab, fit)]
