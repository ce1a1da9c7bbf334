"""The Fit tab: equation, coefficients, slopes and the regression summary."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import LIVE_ROWS, run_job
from knotlab.export.answers import plateau_sentences
from knotlab.export.formulas import formulas
from knotlab.export.notation import Notation
from knotlab.export.relative import relative_tables
from knotlab.glossary import GLOSSARY
from knotlab.models.diagnostics.residuals import classic_summary
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit, has_basis
from knotlab.models.inference.scales import PERCENT_COLUMNS
from knotlab.models.inference.slopes import has_segments, segments, slope_unit
from knotlab.models.validation.scores import held_out_scores
from knotlab.runtime.jobs import Pending

from ..blocks.widgets import Text, button, event, fold, grid, live_grid, note, section, working
from .subjects import subject_question

MOST_LINES = 12
MOST_TERMS = 6
MOST_LIVE_TERMS = 60
SUMMARY = ("n", "r2", "adj_r2", "rmse", "sigma", "edf", "df_residual", "loglik", "aic", "bic", "phi", "alpha")


def figure_list(values: dict[str, float | None]) -> Any:
    entries = [
        html.Div(
            [html.Dt(GLOSSARY[name].label, title=GLOSSARY[name].meaning), html.Dd(formats.number(value, 4))]
        )
        for name, value in values.items()
        if value is not None and np.isfinite(value)
    ]
    return html.Dl(entries, className="figures")


def trimmed(table: pd.DataFrame, without: Collection[str] = ()) -> pd.DataFrame:
    """Also without the columns that this fit leaves undefined."""
    defined = pd.notna(table.to_numpy(object)).any(axis=0)
    return table.iloc[:, [j for j, name in enumerate(table) if defined[j] and name not in without]]


class Pieces(Notation):
    def others(self) -> str:
        return f" + {len(self.addends)} more terms" if len(self.addends) > MOST_TERMS else super().others()


def piece_lines(fit: Fit) -> list[list[str]]:
    notation = Pieces(fit)
    lines = notation.lines()
    shown = [[f"{notation.left()} = {line.formula}", line.condition] for line in lines[:MOST_LINES]]
    if lines[MOST_LINES:]:
        shown.append(["", f"{len(lines) - MOST_LINES} more pieces are in the Export tab."])
    return shown


def equation_block(fit: Fit) -> Any:
    notes = ["Differences of dates are in days."] if fit.observations.axis.dated else []
    title = "The equation, piece by piece" if fit.spec.knots else "The equation"
    return section(
        title,
        Text(text=piece_lines(fit), live="pieces", className="pieces"),
        *map(note, notes),
        live=fit.n <= LIVE_ROWS,
    )


def formula_block(fit: Fit) -> Any:
    lines = [
        html.P([html.Span(f"In {language}", className="note"), html.Code(text)], className="formula")
        for language, text in formulas(fit).items()
    ]
    return section("As a formula", *lines) if lines else None


def _unshown(tests: bool) -> list[str]:
    return ["kind", "statistic", *PERCENT_COLUMNS, *([] if tests else ["p_value"])]


def _terms_move(fit: Fit) -> bool:
    """A spline's terms are other functions once its knots move, so intervals over those moves say nothing."""
    return has_basis(fit) and bool(fit.spec.estimated) and not fit.design.basis.plain_terms


def coefficient_table(fit: Fit, tests: bool = True) -> pd.DataFrame:
    table = fit.terms()
    if _terms_move(fit):
        assert has_basis(fit)
        table = table.copy()
        moving = table["term"].isin(fit.design.names[: fit.design.curve_width])
        table.loc[moving, ["se", "p_value", "lower", "upper"]] = np.nan
    return trimmed(table, _unshown(tests))


def slope_tables(fit: Fit, tests: bool = True) -> dict[str, pd.DataFrame]:
    if not (has_segments(fit) and (fit.spec.knots or fit.observations.axis.dated or fit.spec.separate)):
        return {}
    table, unit = segments(fit).rename(columns={"segment": "where"}), slope_unit(fit.observations)[0]
    kinds = table["kind"].to_numpy()
    titles = {"slope": f"Slope of each segment, per {unit}", "change": "Change of slope at each knot"}
    return {
        title: trimmed(table[kinds == kind], _unshown(tests))
        for kind, title in titles.items()
        if kind in kinds
    }


def live(lab: Lab) -> dict[str, Any]:
    """On many rows the standard errors may need them all, so there only the estimates follow."""
    fit = lab.selected[1]
    if not has_basis(fit) or fit.design.width > MOST_LIVE_TERMS:
        return {}
    if fit.n <= LIVE_ROWS:
        tests = not subject_question(lab)
        tables = (
            {"Coefficients": coefficient_table(fit, tests)} | relative_tables(fit) | slope_tables(fit, tests)
        )
        return {name: live_grid(table) for name, table in tables.items()} | {"pieces": piece_lines(fit)}
    design = fit.design
    smooth = {
        name for part in design.parts if part.penalty is not None for name in design.names[part.columns]
    }
    pairs = zip(design.names, design.reported @ fit.solution.coef, strict=True)
    return {
        "Coefficients": live_grid(
            pd.DataFrame([p for p in pairs if p[0] not in smooth], columns=["term", "estimate"])
        )
    }


def coefficient_block(fit: Fit, tests: bool) -> Any:
    table, notes = coefficient_table(fit, tests), []
    if fit.family.ratio and has_basis(fit) and not fit.design.basis.plain_terms:
        notes.append(f"This curve's terms have no {fit.family.ratio} of their own. The Ask tab gives one.")
    if any("₊" in name for name in table["term"]):
        notes.append("(…)₊ is a hinge: zero before its knot, and the distance from the knot after it.")
    if fit.observations.axis.dated:
        notes.append(f"Here {fit.observations.axis.name} counts days since 1970-01-01.")
    if not estimator_of(fit.spec).tests:
        notes.append("This estimator has no valid p-values, so none are shown.")
    elif _terms_move(fit):
        notes.append("The curve's terms change with its knots, so see the band or the Ask tab for intervals.")
    elif fit.spec.estimated:
        notes.append(
            "Intervals allow for the knots having been chosen from the data. The Break tab tests them."
        )
    if fit.errors_sentence:
        notes.append(fit.errors_sentence)
    return section(
        "Coefficients",
        grid("Coefficients", table),
        *map(note, notes),
        live=True,
    )


def summary_parts(lab: Lab, fit: Fit) -> list[Any]:
    names = SUMMARY + (("rss",) if fit.family.least_squares else ("deviance", "null_deviance", "dispersion"))
    values = {name: fit.summary().value(name) for name in names}
    values |= {name: round(values[name], 12) for name in ("r2", "adj_r2")}  # a level's is 0, and not 4e-16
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
    return parts


def view(lab: Lab) -> list[Any]:
    fit = lab.selected[1]
    question = subject_question(lab)
    blocks = [*question, *map(note, fit.notes)]
    if len(fit.terms()):
        blocks.append(coefficient_block(fit, not question))
    elif fit.errors_sentence:
        blocks.append(note(fit.errors_sentence))
    blocks += [
        section(title, grid(title, table), live=fit.n <= LIVE_ROWS)
        for title, table in (relative_tables(fit) | slope_tables(fit, not question)).items()
    ]
    if heights := plateau_sentences(fit):
        blocks.append(section("The level segment", *map(html.P, heights[:MOST_LINES])))
    return [
        *blocks,
        equation_block(fit),
        formula_block(fit),
        fold("Regression summary", summary_parts(lab, fit)),
    ]
