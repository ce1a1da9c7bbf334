"""The Data tab: a sortable preview, the columns' types, and how the file was read."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import carried_over
from knotlab.analysis.state import Analysis, Source
from knotlab.analysis.tables import identity
from knotlab.data import store
from knotlab.data.reading import ReadOptions
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError
from knotlab.models.observations.axis import is_dated, is_quantity
from knotlab.runtime.cache import CACHE

from ..blocks.events import Edit
from ..blocks.sources import readable
from ..blocks.widgets import Column, Grid, Row, button, event, field, note, row, section, select, text_box

MOST_ROWS = 40
MOST_COLUMNS = 60
TYPES = {"number": "Number", "text": "Text (a factor)", "date": "Date"}
DECIMALS = {None: "Automatic", ".": "Point (1.5)", ",": "Comma (1,5)"}
DATES = {None: "Automatic", "dmy": "Day first", "mdy": "Month first"}
Option = Literal["sheet", "header", "range", "decimal", "dates", "encoding", "separator"]


def type_of(column: pd.Series) -> str:
    return "date" if is_dated(column) else "number" if is_quantity(column) else "text"


def cells(column: pd.Series) -> list[str]:
    """Values as they are, without rounding."""
    text = column.map("{:.15g}".format) if column.dtype.kind == "f" else column.astype("str").str.slice(0, 60)
    return text.where(column.notna(), formats.MISSING).tolist()


def from_file(source: Source) -> bool:
    return source.kind == "upload" or sample(source.key).path is not None


def read_with(lab: Lab, options: ReadOptions) -> Analysis:
    source = replace(lab.analysis.source, options=options)
    if not from_file(source):
        raise KnotlabError("This table was not read from a file here. Upload it to change how it is read.")
    return carried_over(lab.analysis, lab.browser, readable(lab, source, event("read_with")))


def set_reading(lab: Lab, name: Option, value: str | None = None) -> Analysis:
    """Another sheet starts afresh, and other cells lose the types given to the old ones."""
    options = ReadOptions() if name == "sheet" else lab.analysis.source.options
    setting: Any = int(value) if name == "header" and value and value.strip().isdecimal() else value or None
    types = options.types if name in ("decimal", "dates") else ()
    return read_with(lab, replace(options, **{name: setting}, types=types))


def set_type(lab: Lab, column: str, value: str) -> Analysis:
    options = lab.analysis.source.options
    return read_with(lab, replace(options, types=tuple((dict(options.types) | {column: value}).items())))


def delete_upload(lab: Lab, key: str) -> Edit:
    name = store.find(key, lab.browser).name
    store.delete(key, lab.browser)
    return Edit(lab.analysis, f"{name} is deleted from the server.")


def preview(lab: Lab) -> Any:
    table, sort = lab.table, lab.view.sort
    frame, at = table.frame.iloc[:, :MOST_COLUMNS], np.arange(min(MOST_ROWS, len(table.frame)))
    key = identity(lab.analysis.source, lab.browser)
    if sort and sort[0] in frame:
        ordered = frame[sort[0]].sort_values
        at = CACHE.get(
            ("sorted", key, sort),
            lambda: ordered(ascending=not sort[1]).index[:MOST_ROWS].to_numpy(copy=True),
        )
    missing = CACHE.get(("missing", key), lambda: frame.isna().sum().tolist())
    columns: list[Column] = [Column("Row")]
    for name in frame:
        arrow = (" ↓" if sort[1] else " ↑") if sort and sort[0] == name else ""
        resort = event("show", name="sort", value=[name, sort == (name, False)])
        columns.append(Column(name + arrow, text=not is_quantity(frame[name]), event=resort))
    about = [
        f"{type_of(frame[name])}, {gaps:,} missing" if gaps else type_of(frame[name])
        for name, gaps in zip(frame, missing, strict=True)
    ]
    rows = [Row(["", *about], "note")]
    values = zip(*(cells(frame[name].iloc[at]) for name in frame), strict=True)
    for position, shown in zip(at.tolist(), values, strict=True):
        kind = (
            "marked"
            if position in lab.view.picked
            else "excluded"
            if position in lab.analysis.excluded
            else ""
        )
        pick = event("pick", value=[position], toggle=True)
        rows.append(Row([str(table.lines[position]), *shown], kind, event=pick))
    size = f"{formats.count(len(frame), 'row')} and {formats.count(table.frame.shape[1], 'column')}."
    hint = note(f"{size} Click a name to sort, or a row's number to select it.")
    return section(
        "Preview", hint, Grid(id="preview", label="Preview", columns=columns, rows=rows, wide=True), wide=True
    )


def reading(lab: Lab) -> list[Any]:
    table, source = lab.table, lab.analysis.source
    frame, options = table.frame, source.options
    types = [
        field(select(name, type_of(frame[name]), TYPES, event("set_type", column=name)))
        for name in frame.columns[:MOST_COLUMNS]
    ]
    controls = [
        text_box("Header row", options.header, event("set_reading", name="header"), placeholder="auto"),
        text_box("Range", options.range, event("set_reading", name="range"), placeholder="B3:F40"),
        select("Decimal mark", options.decimal, DECIMALS, event("set_reading", name="decimal")),
        select("Dates", options.dates, DATES, event("set_reading", name="dates")),
    ]
    if table.sheets:
        controls.insert(
            0, select("Sheet", table.sheet, {s: s for s in table.sheets}, event("set_reading", name="sheet"))
        )
    else:
        controls += [
            text_box(
                name.title(), getattr(options, name), event("set_reading", name=name), placeholder="auto"
            )
            for name in ("separator", "encoding")
        ]
    notes = (
        html.Ul([html.Li(text) for text in table.notes], id="notes")
        if table.notes
        else note("Nothing was skipped or reinterpreted.")
    )
    return [
        section("How the file was read", notes, row(*map(field, controls), kind="wrap"), wide=True),
        section("Column types", row(*types, kind="wrap"), wide=True),
    ]


def own_uploads(lab: Lab) -> list[Any]:
    found = [
        row(
            html.Span(
                f"{each.name} · {'shared by link' if each.shared else 'private'} · kept until {each.expires}"
            ),
            button("Delete", event("delete_upload", key=each.key), **{"aria-label": f"Delete {each.name}"}),
        )
        for each in sorted(store.uploads(), key=lambda upload: (upload.name, upload.key))
        if each.belongs_to(lab.browser)
    ]
    return [section("Your files on this server", *found, wide=True)] if found else []


def view(lab: Lab) -> list[Any]:
    try:
        blocks = [preview(lab)]
        if from_file(lab.analysis.source):
            first, types = reading(lab)
            blocks = (
                [first, *blocks, types]
                if lab.table.notes or lab.table.sheets[1:]
                else [*blocks, first, types]
            )
    except KnotlabError as error:
        blocks = [note(str(error), "problem")]
    return blocks + own_uploads(lab)
