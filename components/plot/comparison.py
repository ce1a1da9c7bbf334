"""The comparison table under the plot."""

import math
from typing import Any

from dash import html

from knotlab import formats
from knotlab.analysis.comparison import LATER, Comparison, Entry, compare
from knotlab.analysis.lab import Lab
from knotlab.glossary import GLOSSARY

from ..blocks import palette
from ..blocks.panels import Panel, Screen
from ..blocks.widgets import Column, Grid, Row, Text, event, fold, heading, note

ALWAYS = ("r2", "adj_r2", "rmse", "aicc", "bic", "loo", "cv", "edf")
PLACES = {"r2": 4, "adj_r2": 4, "aicc": 1, "bic": 1, "test_r2": 4}
WAITING = "…"


def columns(lab: Lab) -> list[str]:
    a = lab.analysis
    held_out = ["test_mse", "test_rmse", "test_mae", "test_r2"] if a.holdout and a.test != "hidden" else []
    return [*ALWAYS, *held_out]


def text(name: str, entry: Entry) -> str:
    value = entry.figures.get(name, math.nan)
    if value == LATER:
        return WAITING
    if name == "edf":
        return formats.number(value, 3)
    return formats.decimals(value, PLACES[name]) if name in PLACES else formats.number(value, 4, zeros=True)


def table_rows(lab: Lab, comparison: Comparison, live: bool = False) -> list[Row]:
    """During a gesture (`live`), only the selected model's cells can have changed."""
    names, rows = columns(lab), []
    for entry in comparison.entries:
        selected, card = entry.card is lab.analysis.selected, entry.card.id
        cells = [entry.title, *(text(name, entry) for name in names)] if selected or not live else None
        badge = "best" if entry is comparison.best else "not ranked" if entry.unranked else None
        rows.append(
            Row(
                cells,
                "selected" if selected else "",
                badge,
                palette.colour(card),
                event("select_model", card=card),
            )
        )
    return rows


def live_table(lab: Lab) -> dict[str, Any]:
    comparison = compare(lab, live=True)
    return {"comparison": {"rows": table_rows(lab, comparison, live=True)}, "verdict": comparison.sentence}


def column_heading(lab: Lab, name: str) -> Column:
    if not name.startswith("test_"):
        return heading(name)
    kind = GLOSSARY["validation" if lab.analysis.test == "spent" else "test"]
    return Column(f"{kind.label} {heading(name[5:]).label}", kind.meaning)


def view(lab: Lab, screen: Screen) -> list[Any]:
    comparison = compare(lab)
    if not comparison.entries:
        return [note("No model is fitted. Add one under Models, or see its card for why it cannot be.")]
    headings = [column_heading(lab, name) for name in columns(lab)]
    meanings = [part for each in headings for part in (html.Dt(each.label), html.Dd(each.tip))]
    table = Grid(
        id="comparison",
        live="comparison",
        label="Comparison of the models",
        columns=[Column("Model", text=True), *headings],
        rows=table_rows(lab, comparison),
    )
    sentence = Text(id="verdict", live="verdict", text=comparison.sentence)
    return [table, sentence, fold("The columns", [html.Dl(meanings)])]


PANEL = Panel("comparison-panel", view, fallback=lambda error: [])
