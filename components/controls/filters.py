"""Filters, which keep rows by value or range."""

import re
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
from dash import html

from knotlab.analysis.frames import column_named
from knotlab.analysis.knots import knot_changes, on_other_rows
from knotlab.analysis.lab import Lab
from knotlab.analysis.requests import as_tuple
from knotlab.analysis.rows import Filter, axis_of
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.models.observations.terms import labels

from ..blocks.events import Change, Edit, with_change
from ..blocks.widgets import chips, event, field, icon, row, select, text_box


def _with_filter(lab: Lab, column: str, rule: Filter | None) -> Edit:
    rules = {each.column: each for each in lab.analysis.filters} | {column: rule}
    after = on_other_rows(lab, filters=tuple(filter(None, rules.values())))
    return Edit(after, knot_changes(lab.analysis, after))


def add_filter(lab: Lab, value: str) -> Edit:
    return _with_filter(lab, value, Filter(column_named(lab.table.frame, value)))


def remove_filter(lab: Lab, column: str) -> Edit:
    return _with_filter(lab, column, None)


def listed_values(column: pd.Series, text: str) -> tuple[str, ...]:
    """The values in a typed list. Whether the comma of 2,5 parts two of them is for the column to settle."""
    found: list[str] = []
    for word in re.split(r"[;\s]+|,(?=\s|$)", text):
        readings = [[word], word.split(",")] if "," in word else [[word]]
        if len(readings) > 1 and len(readings := [r for r in readings if _all_occur(column, r)]) != 1:
            one, several = word.replace(",", "."), word.replace(",", ", ")
            raise KnotlabError(
                f"“{word}” could be one value of {column.name} or several. Write {one} or {several}."
            )
        found += filter(None, readings[0])
    return tuple(found)


def _all_occur(column: pd.Series, words: list[str]) -> bool:
    try:
        return all(Filter(str(column.name), (word,)).keeps(column).any() for word in words)
    except KnotlabError:
        return False


def set_filter(
    lab: Lab,
    column: str,
    part: Literal["values", "low", "high"],
    value: str | list[str],
    change: Change = None,
) -> Edit:
    values = lab.table.frame[column_named(lab.table.frame, column)]
    rule = next((each for each in lab.analysis.filters if each.column == column), Filter(column))
    if change or isinstance(value, list):
        return _with_filter(lab, column, Filter(column, with_change(rule.values, change, as_tuple(value))))
    if part == "values":
        return _with_filter(lab, column, Filter(column, listed_values(values, value)))
    end = axis_of(values).position(value) if value.strip() else None
    return _with_filter(lab, column, replace(rule, values=(), **{part: end}))  # type: ignore[arg-type]


def filter_controls(lab: Lab) -> list[Any]:
    frame, rules = lab.table.frame, lab.analysis.filters
    unused = {name: name for name in frame if name not in {rule.column for rule in rules}}
    found = [field(select("Filter by", None, {None: "Choose…"} | unused, event("add_filter")))]
    for rule in rules:
        name, send = rule.column, event("set_filter", column=rule.column, part="values")
        remove = icon("remove", f"Remove the filter on {name}", event("remove_filter", column=name))
        parts = [row(html.Strong(name), remove, kind="spread")]
        if name in frame and Filter.by_label(frame[name]):
            levels = sorted(labels(frame[name].dropna().drop_duplicates().head(LIMITS.levels)))
            parts.append(chips(f"{name} is", rule.values, levels, send, "Any…"))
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
