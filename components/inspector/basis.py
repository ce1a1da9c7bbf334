"""The Basis tab: rows of the design matrix, with what each term is made from."""

from typing import Any

import pandas as pd

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis
from knotlab.analysis.titles import title_of
from knotlab.errors import KnotlabError
from knotlab.export.design_matrix import MOST_ROWS, design_rows
from knotlab.models.fits import has_basis

from ..blocks import palette
from ..blocks.widgets import Column, event, grid, grid_columns, live_grid, note, section, switch
from ..plot.anatomy import can_draw_terms


def show_basis(lab: Lab, value: bool) -> Analysis:
    return lab.analysis.with_view(basis=value, tab="basis" if value else lab.view.tab)


def columns(lab: Lab, table: pd.DataFrame) -> list[Column]:
    """Each term in x has the colour of its line in the strip."""
    fit, found = lab.selected[1], grid_columns(table, table.shape[1])
    if has_basis(fit) and can_draw_terms(fit):
        terms = {name: j for j, name in enumerate(fit.design.basis.names(fit.observations.axis))}
        for column in (column for column in found if column.label in terms):
            column.colour, column.term = (
                palette.group_colour(terms[column.label]),
                f"term{terms[column.label]}",
            )
    return found


def live(lab: Lab) -> dict[str, Any]:
    if not has_basis(fit := lab.selected[1]):
        return {}
    table = design_rows(fit)
    return {"Design matrix": live_grid(table, table.shape[1]) | {"columns": columns(lab, table)}}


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
    drawn = switch("Draw the terms under the plot", lab.view.basis, event("show_basis"))
    table = design_rows(fit)
    matrix: Any = grid("Design matrix", table, table.shape[1], wide=True)
    matrix.columns = columns(lab, table)
    return [
        section(
            "Design matrix",
            note(text),
            drawn,
            matrix,
            live=True,
        )
    ]
