"""The data panel: the table, its x and y, and the terms that all models share."""

from dataclasses import replace
from typing import Any, Literal

from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import carried_over, new_analysis, sample_source
from knotlab.analysis.state import Analysis
from knotlab.analysis.tables import table_of
from knotlab.analysis.titles import rows_sentence
from knotlab.data.reading import ReadOptions
from knotlab.data.samples import sample, samples
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.models.observations.axis import is_dated, is_quantity
from knotlab.models.observations.families import FAMILIES, suggested_family
from knotlab.models.rules import COMMON
from knotlab.models.spec import Spec
from knotlab.settings import SETTINGS

from ..blocks.events import Edit
from ..blocks.panels import Panel, Screen
from ..blocks.sources import readable, uploaded
from ..blocks.widgets import (
    Event,
    button,
    chips,
    command,
    event,
    field,
    fold,
    note,
    open_tab,
    row,
    select,
    switch,
)
from ..teaching.simulator import simulator_controls
from .filters import filter_controls

NONE = {None: "None"}


def open_sample(lab: Lab, value: str, options: ReadOptions | None = None) -> Analysis:
    source = replace(sample_source(value), options=options or ReadOptions())
    readable(lab, source, event("open_sample", value=value))
    return new_analysis(source, sample(value).setup, lab.browser).with_view(tab=lab.view.tab)


def open_upload(lab: Lab, key: str, options: ReadOptions | None = None) -> Edit:
    """A file with the current x and y keeps the models. The very same file keeps everything."""
    a, source = lab.analysis, uploaded(lab, key, options)
    if source.digest == a.source.digest and options is None:
        source = replace(source, options=a.source.options)
    table = table_of(readable(lab, source, event("open_upload", key=key)), lab.browser)
    notice = ""
    if table.notes:
        notice = f"{formats.count(len(table.notes), 'note')} on reading {source.name}: see the Data tab."
    if a.source.kind == "upload" and a.x in table.frame and a.y in table.frame:
        return Edit(carried_over(a, lab.browser, source), notice)
    return Edit(new_analysis(source, {}, lab.browser).with_view(tab=lab.view.tab), notice)


def set_column(lab: Lab, axis: Literal["x", "y"], value: str) -> Analysis:
    """Choosing the other axis's column swaps the two."""
    a, other = lab.analysis, "y" if axis == "x" else "x"
    columns = {axis: value} | ({other: getattr(a, axis)} if value == getattr(a, other) else {})
    after = lab.of(carried_over(a, lab.browser, None, **columns))
    after.observations(Spec(family=after.analysis.cards[0].spec.family if a.cards else "gaussian"))
    return after.analysis


def source_controls(lab: Lab) -> list[Any]:
    source = lab.analysis.source
    titles: dict[str | None, str] = {None: source.name} if source.kind == "upload" else {}
    titles |= {key: each.title for key, each in samples().items()}
    picker = select("Table", source.key if source.kind == "sample" else None, titles, event("open_sample"))
    hint = "CSV, Excel, Parquet and more. You can also drop a file on the page, or paste cells."
    upload = (
        button("Upload", command("choose", then=event("open_upload")), hint=hint)
        if SETTINGS.uploads
        else None
    )
    return [row(html.H2("Data"), upload, kind="spread"), picker]


def shared_terms(lab: Lab) -> list[Any]:
    a, frame = lab.analysis, lab.table.frame
    spec = a.selected.spec if a.selected else Spec()
    others = [name for name in frame if name not in (a.x, a.y)]
    numeric = {name: name for name in others if is_quantity(frame[name]) and not is_dated(frame[name])}
    groups = {name: name for name in others if frame[name].head(2000).nunique() <= min(100, LIMITS.levels)}

    def send(name: str) -> Event:
        return event("set_for_all", name=name)

    found = [row(switch("Log x", spec.log_x, send("log_x")), switch("Log y", spec.log_y, send("log_y")))]
    found.append(field(select("Outcome", spec.family, COMMON["family"].choices, send("family"))))
    if others:
        found.append(chips("Adjust for", spec.covariates, others, send("covariates")))
        found.append(
            button(
                "Adjust for all numeric columns",
                send("covariates") | {"change": "add", "value": list(numeric)},
                "link",
            )
        )
        found.append(field(select("Group by", spec.group, NONE | groups, send("group"))))
    if spec.group:
        found.append(switch("A curve for each group", spec.separate, send("separate")))
    if numeric:
        found.append(field(select("Weights", spec.weights, NONE | numeric, send("weights"))))
    if numeric and (spec.family != "gaussian" or spec.offset):
        found.append(field(select("Offset", spec.offset, NONE | numeric, send("offset"))))
    return found


def column_controls(lab: Lab) -> list[Any]:
    a, frame = lab.analysis, lab.table.frame
    xs = {name: name for name in frame if is_quantity(frame[name])}
    ys = {c: c for c in frame if (c in xs and not is_dated(frame[c])) or frame[c].head(2000).nunique() == 2}
    pickers = [
        field(
            select(
                axis,
                getattr(a, axis),
                names | {getattr(a, axis): getattr(a, axis)},
                event("set_column", axis=axis),
            )
        )
        for axis, names in (("x", xs), ("y", ys))
    ]
    found: list[Any] = [] if a.source.simulation else [html.Div(pickers, className="axes")]
    try:
        found.append(html.P(rows_sentence(lab.selection), id="rows", className="note"))
        family = suggested_family(frame[a.y].head(2000))
        if family != "gaussian" and a.selected and a.selected.spec.family == "gaussian":
            text = f"{a.y} looks like: {FAMILIES[family].label}. Use that outcome"
            found.append(button(text, event("set_for_all", name="family", value=family), "link"))
    except KnotlabError as error:
        found.append(note(str(error), "problem"))
    if notes := lab.table.notes:
        found.append(
            button(f"{formats.count(len(notes), 'note')} on reading the file", open_tab("data"), "link")
        )
    return [
        html.Div(found, className="block"),
        fold("Filter, transform and adjust", [*filter_controls(lab), *shared_terms(lab)]),
    ]


def view(lab: Lab, screen: Screen) -> list[Any]:
    source, about = lab.analysis.source, None
    try:
        if source.simulation:
            return [*source_controls(lab), *simulator_controls(lab), *column_controls(lab)]
        if source.kind == "sample" and (found := sample(source.key)).about:
            about = html.P([found.about, " ", html.Small(found.credit)], className="note about")
        return [*source_controls(lab), about, *column_controls(lab)]
    except KnotlabError as error:
        return [*source_controls(lab), note(str(error), "problem")]


PANEL = Panel("data", view)
