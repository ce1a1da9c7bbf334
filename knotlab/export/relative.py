"""The tables of a fit on a logarithmic scale that a paper reports."""

import pandas as pd

from knotlab.models.fits import Fit
from knotlab.models.inference.scales import PERCENT_COLUMNS, RATIO_COLUMNS, is_logarithmic, term_ratios
from knotlab.models.inference.slopes import has_segments, segments

from .answers import per_unit


def relative_tables(fit: Fit) -> dict[str, pd.DataFrame]:
    """Ratios and percentages, each with its interval."""
    if not is_logarithmic(fit):
        return {}
    found = {}
    if fit.family.ratio:
        ratios, axis = term_ratios(fit)[["term", *RATIO_COLUMNS]], fit.observations.axis
        if axis.dated and has_segments(
            fit
        ):  # a day's ratio rounds to 1, so slopes are left to the next table
            ratios = ratios[["₊" not in t and t.split(" × ")[0] != axis.label for t in ratios["term"]]]
        found[f"{fit.family.ratio.capitalize()} for one unit of each term"] = ratios
    if has_segments(fit) and "percent" in (table := segments(fit)):
        table = table.rename(columns={"segment": "where"})
        found[f"Percent change{' in the odds' if fit.family.has_event else ''} per {per_unit(fit)}"] = table[
            ["where", *PERCENT_COLUMNS]
        ]
    tables = {title: table.dropna(subset=table.columns[1]) for title, table in found.items()}
    return {title: table.dropna(axis=1, how="all") for title, table in tables.items() if len(table)}
