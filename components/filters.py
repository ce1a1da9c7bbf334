"""Choosing rows: filters by value or range, and points picked and excluded by hand."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from dash import html

from knotlab import formats
from knotlab.analysis.knots import with_fitting_knots
from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Filter, axis_of, column_named
from knotlab.analysis.state import Analysis
from knotlab.limits import LIMITS
from knotlab.models.arrays import Array
from knotlab.models.observations.terms import labels

from .actions import action
from .scatter import cloud_of
from .widgets import button, chips, event, field, icon, row, select, typed


def on_other_rows(lab: Lab, **changes: Any) -> Analysis:
    """The analysis on other rows, with its knots moved to fit. It is refused if too few rows are left."""
    after = lab.of(replace(lab.analysis, **changes).with_view(picked=()))
    assert after.selection
    return with_fitting_knots(after.analysis, lab.browser)


def _with_filter(lab: Lab, column: str, rule: Filter | None) -> Analysis:
    rules = {each.column: each for each in lab.analysis.filters} | {column: rule}
    return on_other_rows(lab, filters=tuple(filter(None, rules.values())))


@action
def add_filter(lab: Lab, value: str) -> Analysis:
    return _with_filter(lab, value, Filter(column_named(lab.table.frame, value)))


@action
def remove_filter(lab: Lab, column: str) -> Analysis:
    return _with_filter(lab, column, None)


@action
def set_filter(
    lab: Lab, column: str, part: Literal["values", "low", "high"], value: str | list[str]
) -> Analysis:
    values = lab.table.frame[column_named(lab.table.frame, column)]
    rule = next((each for each in lab.analysis.filters if each.column == column), Filter(column))
    if isinstance(value, list):
        return _with_filter(lab, column, Filter(column, tuple(value)))
    if part == "values":
        return _with_filter(
            lab, column, Filter(column, tuple(value.replace(", ", " ").replace(";", " ").split()))
        )
    end = axis_of(values).position(value) if value.strip() else None
    return _with_filter(lab, column, replace(rule, values=(), **{part: end}))  # type: ignore[arg-type]


def filter_controls(lab: Lab) -> list[Any]:
    frame, rules = lab.table.frame, lab.analysis.filters
    unused = {name: name for name in frame if name not in {rule.column for rule in rules}}
    found = [field(select("Filter by", None, {None: "Choose a column…"} | unused, event("add_filter")))]
    for rule in rules:
        name, send = rule.column, event("set_filter", column=rule.column, part="values")
        remove = icon("remove", f"Remove the filter on {name}", event("remove_filter", column=name))
        parts = [row(html.Strong(name), remove, kind="spread")]
        if name in frame and Filter.by_label(frame[name]):
            levels = sorted(labels(frame[name].dropna().drop_duplicates().head(LIMITS.levels)))
            parts.append(chips(f"{name} is", rule.values, levels, send, "Any"))
        elif name in frame:
            axis = axis_of(frame[name])
            ends = [
                typed(
                    f"{name} {word}",
                    None if end is None else axis.show(end),
                    send | {"part": part},
                    placeholder=word,
                )
                for part, word, end in (("low", "from", rule.low), ("high", "to", rule.high))
            ]
            parts.append(
                row(typed(f"{name} equals", ", ".join(rule.values), send, placeholder="equals"), *ends)
            )
        found.append(html.Div(parts, className="filter"))
    return found


def inside(outline: list[tuple[float, float]], x: Array, y: Array) -> Array:
    """Which points lie within a closed outline, by the even-odd rule."""
    within = np.zeros(len(x), dtype=bool)
    for (x0, y0), (x1, y1) in zip(outline, [*outline[1:], outline[0]], strict=True):
        if y0 != y1:
            within ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return within


@action
def pick(lab: Lab, value: list[int], toggle: bool = False) -> Analysis:
    chosen = {position for position in value if 0 <= position < len(lab.table.frame)}
    return lab.analysis.with_view(picked=tuple(sorted(chosen ^ set(lab.view.picked) if toggle else chosen)))


@action
def lasso(lab: Lab, value: list[tuple[float, float]]) -> Analysis:
    """Pick every row within an outline on the main plot, also those that its sample does not draw."""
    cloud, rows = cloud_of(lab), lab.selection
    if len(value) < 3:
        return pick(lab, [])
    positions = np.concatenate([rows.used, rows.held_out, rows.excluded])
    x, y = cloud.x[positions], cloud.y(positions)
    (left, bottom), (right, top) = np.min(value, axis=0), np.max(value, axis=0)
    near = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
    return pick(lab, positions[near][inside(value[:: len(value) // 200 + 1], x[near], y[near])].tolist())


@action
def exclude(lab: Lab, value: list[int] | None = None) -> Analysis:
    return on_other_rows(lab, excluded=tuple(sorted({*lab.analysis.excluded, *(value or lab.view.picked)})))


@action
def restore(lab: Lab) -> Analysis:
    """The picked rows that were excluded or, if there are none, all excluded rows."""
    excluded, picked = set(lab.analysis.excluded), set(lab.view.picked)
    return on_other_rows(lab, excluded=tuple(sorted(excluded - picked)) if excluded & picked else ())


def picking_controls(lab: Lab) -> list[Any]:
    excluded, picked, found = set(lab.analysis.excluded), set(lab.view.picked), []
    if picked - excluded:
        found.append(
            button(f"Exclude {formats.count(len(picked - excluded), 'point')}", event("exclude"), "primary")
        )
    if excluded:
        found.append(
            button(f"Restore {formats.count(len(excluded & picked or excluded), 'point')}", event("restore"))
        )
    if picked:
        found.append(button("Deselect", event("pick", value=[])))
    return found
