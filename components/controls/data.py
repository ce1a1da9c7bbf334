"""Choosing the table, its x and its y, and the panel on its rows."""

import contextlib
from dataclasses import replace
from typing import Any, Literal

from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import carried_over, new_analysis, on_blank_table, sample_source
from knotlab.analysis.state import Analysis, Source
from knotlab.analysis.tables import table_of
from knotlab.analysis.titles import rows_sentence
from knotlab.data.reading import ReadOptions
from knotlab.data.samples import BLANK, sample, samples
from knotlab.errors import KnotlabError
from knotlab.models.observations.axis import is_dated, is_quantity
from knotlab.models.observations.families import FAMILIES, suggested_family
from knotlab.models.spec import Spec
from knotlab.settings import SETTINGS

from ..blocks.events import Edit
from ..blocks.panels import Panel, Screen
from ..blocks.sources import opened_or_shown, readable, stack_button, uploaded
from ..blocks.widgets import (
    button,
    command,
    event,
    field,
    fold,
    note,
    open_tab,
    row,
    select,
)
from ..teaching.simulator import simulator_controls
from .filters import filter_controls
from .terms import event_control, shared_terms


def open_sample(lab: Lab, value: str, options: ReadOptions | None = None) -> Analysis:
    if value == BLANK:
        return on_blank_table().in_place_of(lab.analysis)
    source = replace(sample_source(value), options=options or ReadOptions())
    readable(lab, source, event("open_sample", value=value))
    after = new_analysis(source, sample(value).setup, lab.browser)
    return after.in_place_of(lab.analysis).with_view(
        tab=after.view.tab if after.view.question else lab.view.tab
    )


def read_as_before(lab: Lab, source: Source) -> Source:
    """A new file read like the current one, as far as that still gives x and y.

    A range might cut new rows off.
    """
    a = lab.analysis
    if source.digest == a.source.digest:
        return replace(source, options=a.source.options)
    if a.source.kind == "upload":
        same_name = [replace(a.source.options, range=None)] if source.name == a.source.name else []
        for options in (*same_name, ReadOptions(sheet=a.source.options.sheet)):
            with contextlib.suppress(KnotlabError):
                if {a.x, a.y} <= set(table_of(replace(source, options=options), lab.browser).frame):
                    return replace(source, options=options)
    return source


def open_upload(lab: Lab, key: str, options: ReadOptions | None = None) -> Edit:
    """A file with the current x and y keeps the models. The very same file keeps everything."""
    a, source = lab.analysis, uploaded(lab, key, options)
    source = source if options else read_as_before(lab, source)

    def open_table() -> Edit:
        table = table_of(readable(lab, source, event("open_upload", key=key)), lab.browser)
        notes = f"{formats.count(len(table.notes), 'note')} on reading {source.name}: see the Table tab."
        if a.source.kind == "upload" and a.x in table.frame and a.y in table.frame:
            after = carried_over(a, lab.browser, source)
        else:
            after = new_analysis(source, {}, lab.browser).in_place_of(a).with_view(tab=lab.view.tab)
        return Edit(after, notes if table.notes else "")

    return opened_or_shown(lab, source, open_table)


def set_column(lab: Lab, axis: Literal["x", "y"], value: str) -> Analysis:
    """Choosing the other axis's column swaps the two."""
    a, other = lab.analysis, "y" if axis == "x" else "x"
    columns = {axis: value} | ({other: getattr(a, axis)} if value == getattr(a, other) else {})
    after = lab.of(carried_over(a, lab.browser, None, **columns))
    after.observations(Spec(family=after.analysis.cards[0].spec.family if a.cards else "gaussian"))
    return after.analysis


def source_view(lab: Lab, screen: Screen) -> list[Any]:
    """In the header: the table, x and y."""
    a, source = lab.analysis, lab.analysis.source
    titles: dict[str | None, str] = {None: source.name} if source.kind == "upload" else {}
    titles |= {BLANK: source.name} if source.key == BLANK else {}
    titles |= {key: each.title for key, each in samples().items()}
    found = [select("Table", source.key if source.kind == "sample" else None, titles, event("open_sample"))]
    with contextlib.suppress(KnotlabError):  # the data panel says why
        frame = lab.table.frame
        xs = [name for name in frame if is_quantity(frame[name])]
        ys = [name for name in frame if not is_dated(frame[name])]  # a text column that cannot be y says why
        for axis, names in () if source.simulation else (("x", [*xs, a.x]), ("y", [*ys, a.y])):
            found.append(
                field(
                    select(
                        axis, getattr(a, axis), {name: name for name in names}, event("set_column", axis=axis)
                    )
                )
            )
    if SETTINGS.uploads:
        hint = "CSV, Excel, Parquet and more. You can also drop a file on the page, or paste cells."
        found.append(button("Upload", command("choose", then=event("open_upload")), hint=hint))
    return found


def suggestions(lab: Lab) -> list[Any]:
    a, table, found = lab.analysis, lab.table, []
    family = suggested_family(table.frame[a.y].head(2000))
    if family != "gaussian" and a.selected and FAMILIES[a.selected.spec.family].least_squares:
        text = f"{a.y} looks like: {FAMILIES[family].label}. Use that outcome"
        found.append(button(text, event("set_for_all", name="family", value=family), "link"))
    if table.stackable and not a.source.options.stack:
        found.append(stack_button(table.stackable))
    if table.notes:
        found.append(
            button(f"{formats.count(len(table.notes), 'note')} on reading the file", open_tab("data"), "link")
        )
    return found


def view(lab: Lab, screen: Screen) -> list[Any]:
    source = lab.analysis.source
    found: list[Any] = [html.H2("Data")]
    if source.simulation:
        found += simulator_controls(lab)
    elif source.kind == "sample" and (about := sample(source.key)).about:
        found.append(html.P(about.about, className="about", title=about.credit))
    if source.edits.sentence:
        found.append(
            row(
                note(source.edits.sentence),
                button("Remove the edits", event("remove_edits"), "link") if source.edits else None,
                kind="wrap",
            )
        )
    controls = [*filter_controls(lab), *shared_terms(lab)]
    try:
        found += [
            html.P(rows_sentence(lab.selection), id="rows", className="note"),
            *suggestions(lab),
            *event_control(lab),
        ]
    except KnotlabError as error:
        blank = source.key == BLANK
        found.append(note("Click on the plot to add points.") if blank else note(str(error), "problem"))
    return [html.Div(found, className="block"), fold("Filter, transform and adjust", controls)]


SOURCE = Panel("source", source_view)
PANEL = Panel("data", view)
