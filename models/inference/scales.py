"""Differences on a logarithmic scale, as ratios and percentages with their intervals."""

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..fits import Fit, has_basis
from ..observations.terms import Season

ENDS = {"": "estimate", "_lower": "lower", "_upper": "upper"}
RATIO_COLUMNS = [f"ratio{end}" for end in ENDS]
PERCENT_COLUMNS = [f"percent{end}" for end in ENDS]


def is_logarithmic(fit: Fit) -> bool:
    """Whether the linear predictor is the logarithm of y, of its rate or of its odds."""
    return bool(fit.spec.log_y or fit.family.ratio)


def with_ratios(table: pd.DataFrame) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        return table.assign(**{f"ratio{end}": np.exp(table[name].to_numpy()) for end, name in ENDS.items()})


def with_percents(table: pd.DataFrame) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        return table.assign(
            **{f"percent{end}": 100 * np.expm1(table[name].to_numpy()) for end, name in ENDS.items()}
        )


def term_ratios(fit: Fit) -> pd.DataFrame:
    """`terms()` with the ratio for one unit of each term.

    The intercept, a season's waves and the basis of a curved shape cannot change alone, so they have none.
    """
    if not is_logarithmic(fit):
        raise KnotlabError(
            "This model gives differences, not ratios. Use log y, or a yes/no or count outcome."
        )
    table = with_ratios(fit.terms().astype(dict.fromkeys(ENDS.values(), float)))
    if has_basis(fit):
        design = fit.design
        without = design.names[: 1 if design.basis.plain_terms else design.curve_width]
        without += [
            name for term in fit.observations.terms if isinstance(term, Season) for name in term.names
        ]
        table.loc[table["term"].isin(without), RATIO_COLUMNS] = np.nan
    return table
