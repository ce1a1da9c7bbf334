"""How a file is read, the cells of one that gives no table yet, and the files kept on the server."""

import contextlib
import datetime
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import carried_over, default_columns, new_analysis
from knotlab.analysis.state import Analysis, Source
from knotlab.analysis.tables import table_of
from knotlab.data import store
from knotlab.data.reading import ReadOptions
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError
from knotlab.models.observations.axis import is_dated, is_quantity

from ..blocks.events import Edit
from ..blocks.sources import cells_of, opened_or_shown, readable, stack_button
from ..blocks.widgets import Column, Grid, Row, button, event, field, note, row, section, select, text_box

TYPES = {"number": "Number", "text": "Text (a factor)", "date": "Date"}


DECIMALS = {None: "Automatic", ".": "Point (1.5)", ",": "Comma (1,5)"}


DATES = {None: "Automatic", "dmy": "Day first", "mdy": "Month first"}


Option = Literal["sheet", "header", "range", "decimal", "dates", "encoding", "separator", "stack"]
MOST_TYPES = 12


def type_of(column: pd.Series) -> str:
    return "date" if is_dated(column) else "number" if is_quantity(column) else "text"


def from_file(source: Source) -> bool:
    return source.kind == "upload" or sample(source.key).path is not None


def read_with(lab: Lab, options: ReadOptions) -> Edit:
    """The file that is being opened, or else the current one, read in another way."""
    a, source = lab.analysis, replace(lab.view.opening or lab.analysis.source, options=options)
    if not from_file(source):
        raise KnotlabError("This table was not read from a file here. Upload it to change how it is read.")

    def open_table() -> Edit:
        frame = table_of(readable(lab, source, event("read_with")), lab.browser).frame
        if source.key == a.source.key or (a.source.kind == "upload" and {a.x, a.y} <= set(frame)):
            return Edit(carried_over(a, lab.browser, source))
        return Edit(new_analysis(source, {}, lab.browser).with_view(tab=lab.view.tab))

    return opened_or_shown(lab, source, open_table)


def set_reading(lab: Lab, name: Option, value: str | None = None) -> Edit:
    """Another sheet starts afresh, and other cells lose the types given to the old ones."""
    options = ReadOptions() if name == "sheet" else (lab.view.opening or lab.analysis.source).options
    setting: Any = int(value) if name == "header" and value and value.strip().isdecimal() else value or None
    types = options.types if name in ("decimal", "dates") else ()
    return read_with(lab, replace(options, **{name: setting}, types=types))


def set_type(lab: Lab, column: str, value: str) -> Analysis:
    source = lab.analysis.source
    options = replace(source.options, types=tuple((dict(source.options.types) | {column: value}).items()))
    return carried_over(
        lab.analysis, lab.browser, readable(lab, replace(source, options=options), event("read_with"))
    )


def delete_upload(lab: Lab, key: str) -> Edit:
    upload = store.find(key, lab.browser)
    store.delete(key, lab.browser)
    notice = f"{upload.name} is deleted from the server."
    if shares := [share_text(each) for each in own_files(lab) if each.shared and each.name == upload.name]:
        notice += f" Links still open {formats.count(len(shares), 'share')} of it: {'; '.join(shares)}."
    return Edit(lab.analysis, notice)


def option_controls(options: ReadOptions, sheets: tuple[str, ...], sheet: str | None) -> Any:
    def box(label: str, name: str, placeholder: str = "auto") -> Any:
        return text_box(label, getattr(options, name), event("set_reading", name=name), placeholder)

    controls = (
        [select("Sheet", sheet, {s: s for s in sheets}, event("set_reading", name="sheet"))] if sheets else []
    )
    controls += [
        box("Header row", "header"),
        box("Range", "range", "B3:F40"),
        box("Stack columns", "stack", "B:F"),
    ]
    controls.append(select("Decimal mark", options.decimal, DECIMALS, event("set_reading", name="decimal")))
    controls.append(select("Dates", options.dates, DATES, event("set_reading", name="dates")))
    if not sheets:
        controls += [box("Separator", "separator"), box("Encoding", "encoding")]
    return html.Div(list(map(field, controls)), className="block")


def opening_block(lab: Lab, source: Source) -> Any:
    """The cells of a file that gives nothing to fit, with the controls that may mend that."""
    close = button("Leave it", event("show", name="opening", value=None))
    parts: list[Any] = []
    try:
        default_columns(table_of(source, lab.browser).frame, source.name)
    except KnotlabError as error:
        parts.append(note(str(error), "problem"))
    try:
        found = cells_of(lab, source)
    except KnotlabError as error:
        return section(f"Opening {source.name}", note(str(error), "problem"), close)
    with contextlib.suppress(KnotlabError):
        if (table := table_of(source, lab.browser)).stackable and not source.options.stack:
            parts.append(stack_button(table.stackable))
    columns = [Column("Row"), *(Column(name, text=True) for name in found.names or found.letters)]
    rows = [Row([str(line), *cells]) for line, cells in zip(found.lines, found.rows, strict=True)]
    parts += [option_controls(source.options, found.sheets, found.sheet), close]
    return section(
        f"Opening {source.name}",
        *parts,
        Grid(label="Cells of the file", columns=columns, rows=rows, wide=True),
    )


def reading_block(lab: Lab) -> Any:
    table = lab.table
    notes = html.Ul([html.Li(text) for text in table.notes], id="notes")
    controls = option_controls(lab.analysis.source.options, table.sheets, table.sheet)
    return section(
        "How the file was read",
        notes if table.notes else note("Nothing was skipped or reinterpreted."),
        controls,
    )


def types_block(lab: Lab) -> Any:
    frame, retyped = lab.table.frame, dict(lab.analysis.source.options.types)
    names = [name for name in dict.fromkeys([*lab.analysis.columns, *retyped]) if name in frame]
    if frame.shape[1] <= MOST_TYPES:
        names = list(frame)
    menus = [
        field(select(name, type_of(frame[name]), TYPES, event("set_type", column=name)))
        for name in names[:MOST_TYPES]
    ]
    if others := {name: name for name in frame if name not in names[:MOST_TYPES]}:
        menus += [
            field(
                select(
                    f"Read as {text.lower()}",
                    None,
                    {None: "Choose…"} | others,
                    event("retype", kind=kind),
                )
            )
            for kind, text in TYPES.items()
        ]
    return section("Column types", *menus)


def retype(lab: Lab, kind: str, value: str) -> Analysis:
    return set_type(lab, value, kind)


def own_files(lab: Lab) -> list[store.Upload]:
    own = (each for each in store.uploads_of(lab.browser))
    return sorted(own, key=lambda upload: (upload.name, upload.shared, upload.path.stat().st_mtime))


def share_text(copy: store.Upload) -> str:
    """What tells two shares of one file apart. A share is a Parquet file that knotlab wrote."""
    from pyarrow import parquet

    made, about = datetime.datetime.fromtimestamp(copy.path.stat().st_mtime), parquet.read_metadata(copy.path)
    return (
        f"shared {made:%Y-%m-%d %H:%M}, with {formats.listing(about.schema.names)} "
        f"in {formats.count(about.num_rows, 'row')}"
    )


def files_block(lab: Lab) -> Any:
    found = [
        row(
            html.Span(
                [
                    each.name,
                    note(f"{share_text(each) if each.shared else 'private'} · kept until {each.expires}"),
                ]
            ),
            button("Delete", event("delete_upload", key=each.key), **{"aria-label": f"Delete {each.name}"}),
            kind="spread",
        )
        for each in own_files(lab)
    ]
    return section("Your files on this server", *found) if found else None
