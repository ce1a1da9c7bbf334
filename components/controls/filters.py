"""Filters, which keep rows by value or range."""

from dataclasses import replace
from typing import Any, Literal

from dash import html

from knotlab.analysis.frames import column_named
from knotlab.analysis.knots import on_other_rows
from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Filter, axis_of
from knotlab.analysis.state import Analysis
from knotlab.limits import LIMITS
from knotlab.models.observations.terms import labels

from ..blocks.widgets import chips, event, field, icon, row, select, text_box


def _with_filter(lab: Lab, column: str, rule: Filter | None) -> Analysis:
    rules = {each.column: each for each in lab.analysis.filters} | {column: rule}
    return on_other_rows(lab, filters=tuple(filter(None, rules.values())))


def add_filter(lab: Lab, value: str) -> Analysis:
    return _with_filter(lab, value, Filter(column_named(lab.table.frame, value)))


def remove_filter(lab: Lab, column: str) -> Analysis:
    return _with_filter(lab, column, None)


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
                text_box(
                    f"{name} {word}",
                    None if end is None else axis.show(end),
                    send | {"part": part},
                    placeholder=word,
                )
                for part, word, end in (("low", "from", rule.low), ("high", "to", rule.high))
            ]
            parts.append(
                row(text_box(f"{name} equals", ", ".join(rule.values), send, placeholder="equals"), *ends)
            )
        found.append(html.Div(parts, className="filter"))
    return found
