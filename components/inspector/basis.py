"""The Basis tab: rows of the design matrix, with what each term is made from."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis
from knotlab.analysis.titles import title_of
from knotlab.errors import KnotlabError
from knotlab.models.fits import BasisFit, has_basis

from ..blocks.widgets import event, grid, live_grid, note, section, switch

MOST_ROWS = 25
MOST_TERMS = 30


def show_basis(lab: Lab, value: bool) -> Analysis:
    return lab.analysis.with_view(basis=value, tab="basis" if value else lab.view.tab)


def design_rows(fit: BasisFit) -> pd.DataFrame:
    """Rows spread over x, in the terms that the coefficient table reports."""
    rows, design = fit.observations, fit.design
    at = np.unique(np.linspace(0, rows.n - 1, MOST_ROWS).round().astype(int))
    matrix = solve_triangular(design.reported, design.matrix(rows.points(at)).T, trans="T")
    matrix[np.abs(matrix) < 1e-11 * np.abs(matrix).max(axis=1, keepdims=True)] = 0
    first, terms = design.basis.knot_terms, list(zip(design.names, matrix, strict=True))[:MOST_TERMS]
    made_from = design.basis.ingredients(rows.t[at], rows.axis).items()
    columns = [*terms[:first], *made_from, *terms[first:]]
    if rows.axis.dated or rows.axis.name not in design.names:
        columns.insert(0, ("At", [rows.axis.show(x) for x in rows.x[at]]))
    columns.append(
        (
            f"Fitted {rows.y_name if rows.event is None else rows.y_label}",
            fit.response(design.matrix(rows.points(at)) @ fit.solution.coef + rows.points(at).offset),
        )
    )
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)


def live(lab: Lab) -> dict[str, Any]:
    if not has_basis(fit := lab.selected[1]):
        return {}
    table = design_rows(fit)
    return {"Design matrix": live_grid(table, table.shape[1])}


def view(lab: Lab) -> list[Any]:
    card, fit = lab.selected
    if not has_basis(fit):
        raise KnotlabError(
            f"{title_of(lab.analysis, card)} fits a small curve around each x, so it has no basis."
        )
    text = "The curve is a weighted sum of these columns; the weights are the coefficients."
    if fit.design.basis.ingredients(fit.observations.t[:1], fit.observations.axis):
        text += " A hinge (…)₊ is a product: whether x is past the knot (0 or 1), times its distance from it."
    if fit.n > MOST_ROWS:
        text += f" These are {MOST_ROWS} of the {fit.n:,} rows, spread over x."
    drawn = switch("Draw each weighted term on the plot", lab.view.basis, event("show_basis"))
    table = design_rows(fit)
    return [
        section(
            "Design matrix",
            note(text),
            drawn,
            grid("Design matrix", table, table.shape[1], wide=True),
            live=True,
        )
    ]
