"""Some rows of the design matrix, with what each term is made from."""

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from knotlab.models.fits import BasisFit

MOST_ROWS = 25


MOST_TERMS = 30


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
