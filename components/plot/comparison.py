"""The comparison table under the plot."""

import math
from typing import Any

from dash import html

from knotlab import formats
from knotlab.analysis.comparison import Comparison, Entry, compare
from knotlab.analysis.lab import Lab
from knotlab.analysis.titles import title_of
from knotlab.glossary import GLOSSARY

from ..blocks.panels import Panel, Screen
from ..blocks.widgets import Column, Grid, Row, Text, button, event, fold, heading, note, row
from .scene import colour_of

FIRST = {"r2": "R²", "rmse": "Typical miss", "cv": "On new data"}
MORE = ("adj_r2", "aicc", "bic", "loo", "edf")
CRITERIA = ("aicc", "bic")  # only their differences mean anything
PLACES = {"r2": 4, "adj_r2": 4, "aicc": 1, "bic": 1, "test_r2": 4}
WAITING = "…"


def columns(lab: Lab, every: bool = True) -> list[str]:
    a = lab.analysis
    tested = ["test_rmse", "test_mse", "test_mae", "test_r2"] if a.holdout and a.test != "hidden" else []
    return [*FIRST, *MORE, *tested] if every else [*FIRST, *tested[:1]]


def text(name: str, entry: Entry, comparison: Comparison) -> str:
    value = entry.statistics.get(name, math.nan)
    if name in entry.pending:
        return WAITING
    if name in CRITERIA:
        ranked = [
            e.statistics[name]
            for e in comparison.entries
            if not e.unranked and math.isfinite(e.statistics[name])
        ]
        value = value - min(ranked) if ranked and not entry.unranked else math.nan
    if name == "edf":
        return formats.number(value, 3)
    if name in PLACES:
        return formats.decimals(value, PLACES[name])
    return formats.number(value, 3, zeros=True) + (
        " (log)" if entry.fit.spec.log_y and name in ("rmse", "loo") else ""
    )


def table_rows(lab: Lab, comparison: Comparison, names: list[str], live: bool = False) -> list[Row]:
    """During a gesture (`live`), the other models keep their cells, apart from the differences."""
    rows = []
    for entry in comparison.entries:
        selected, card = entry.card is lab.analysis.selected, entry.card.id
        cells = [
            text(name, entry, comparison) if selected or not live or name in CRITERIA else None
            for name in names
        ]
        badge = "best" if entry is comparison.best else "not ranked" if entry.unranked else None
        select = event("select_model", card=card)
        rows.append(
            Row([entry.title, *cells], "selected" if selected else "", badge, colour_of(lab, card), select)
        )
    return rows


def live_table(lab: Lab) -> dict[str, Any]:
    if "scores" in lab.analysis.hidden:
        return {}
    comparison = compare(lab, live=True)
    rows = table_rows(lab, comparison, columns(lab, lab.view.criteria), live=True)
    return {"comparison": {"rows": rows}, "verdict": comparison.sentence}


def refitted_table(lab: Lab) -> dict[str, Any]:
    """While a point is dragged, every model's R² and typical miss follow. The rest wait."""
    if "scores" in lab.analysis.hidden:
        return {}
    names, entries = columns(lab, lab.view.criteria), []
    for card, fit in lab.fits:
        known = {name: fit.summary().value(name) for name in ("r2", "adj_r2", "rmse", "edf")}
        entries.append(Entry(card, fit, title_of(lab.analysis, card), known, set(names) - set(known)))
    return {"comparison": {"rows": table_rows(lab, Comparison(entries, None, ""), names)}, "verdict": WAITING}


def shown_heading(lab: Lab, name: str) -> Column:
    own = column_heading(lab, name)
    if name in CRITERIA:
        return Column(f"Δ{own.label}", f"How far above the lowest {own.label}. {own.tip}")
    return own if FIRST.get(name, own.label) == own.label else Column(FIRST[name], f"{own.label}. {own.tip}")


def column_heading(lab: Lab, name: str) -> Column:
    if not name.startswith("test_"):
        return heading(name)
    kind = GLOSSARY["validation" if lab.analysis.test == "spent" else "test"]
    return Column(f"{kind.label} {heading(name[5:]).label}", kind.meaning)


def view(lab: Lab, screen: Screen) -> list[Any]:
    if "scores" in lab.analysis.hidden:
        return [note("The models' scores are hidden for now, because they would give the answer away.")]
    comparison = compare(lab)
    if not comparison.entries:
        return [note("No model is fitted. Add one under Models, or see its card for why it cannot be.")]
    unfolded = lab.view.criteria
    names = columns(lab, unfolded)
    headings = [shown_heading(lab, name) for name in names]
    meanings = [part for each in headings for part in (html.Dt(each.label), html.Dd(each.tip))]
    table = Grid(
        id="comparison",
        live="comparison",
        label="Comparison of the models",
        columns=[Column("Model", text=True), *headings],
        rows=table_rows(lab, comparison, names),
    )
    sentence = Text(id="verdict", live="verdict", text=comparison.sentence)
    more = button(
        "Fewer columns" if unfolded else "More columns",
        event("show", name="criteria", value=not unfolded),
        "link",
    )
    return [
        table,
        row(sentence, more, kind="spread"),
        fold("What the columns mean", [html.Dl(meanings)]) if unfolded else None,
    ]


PANEL = Panel("comparison-panel", view, fallback=lambda error: [])
