"""The Table tab: the rows, and how their file was read."""

from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.tables import identity
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError
from knotlab.models.observations.axis import is_quantity
from knotlab.runtime.cache import CACHE

from ..blocks.widgets import Column, Row, Scrolling, event, note, section
from .reading import files_block, from_file, opening_block, reading_block, type_of, types_block

MOST_ROWS = 90
MOST_COLUMNS = 60


def cells(column: pd.Series) -> list[str]:
    """Values as they are, without rounding."""
    text = column.map("{:.15g}".format) if column.dtype.kind == "f" else column.astype("str").str.slice(0, 60)
    return text.where(column.notna(), formats.MISSING).tolist()


def columns_shown(lab: Lab) -> list[str]:
    """In a wide table, those in use come first."""
    frame = lab.table.frame
    if frame.shape[1] <= MOST_COLUMNS:
        return list(frame)
    return list(dict.fromkeys([*(name for name in lab.analysis.columns if name in frame), *frame]))[
        :MOST_COLUMNS
    ]


def preview(lab: Lab) -> Any:
    """The rows round the place to which it is scrolled. The grid asks for others as it moves."""
    table, sort, names = lab.table, lab.view.sort, columns_shown(lab)
    frame, key = table.frame, identity(lab.analysis.source, lab.browser)
    first = max(0, min(lab.view.first_row, len(frame) - MOST_ROWS))
    at = np.arange(first, min(first + MOST_ROWS, len(frame)))
    if sort and sort[0] in frame:
        ordered = frame[sort[0]].sort_values
        at = CACHE.get(
            ("sorted", key, sort),
            lambda: ordered(ascending=not sort[1], kind="stable").index.to_numpy(copy=True),
            lambda order: order.nbytes,
        )[at]
    missing = CACHE.get(("missing", key), lambda: {name: int(frame[name].isna().sum()) for name in frame})
    columns = [Column("Row")]
    for name in names:
        arrow = (" ↓" if sort[1] else " ↑") if sort and sort[0] == name else ""
        resort = event("show", name="sort", value=[name, sort == (name, False)])
        about = f"{type_of(frame[name])}, {missing[name]:,} missing"
        columns.append(Column(name + arrow, about, not is_quantity(frame[name]), resort))
    rows, values = [], zip(*(cells(frame[name].iloc[at]) for name in names), strict=True)
    for position, shown in zip(at.tolist(), values, strict=True):
        kind = (
            "marked"
            if position in lab.view.picked
            else "excluded"
            if position in lab.analysis.excluded
            else ""
        )
        rows.append(
            Row(
                [str(table.lines[position]), *shown], kind, event=event("pick", value=[position], toggle=True)
            )
        )
    size = f"{formats.count(len(frame), 'row')} and {formats.count(frame.shape[1], 'column')}"
    if len(names) < frame.shape[1]:
        size += f", of which {len(names)} are shown"
    grid = Scrolling(
        id="preview",
        label="Preview",
        columns=columns,
        rows=rows,
        first=first,
        total=len(frame),
        event=event("show", name="first_row"),
    )
    return section("Rows", note(f"{size}. Click a name to sort, or a row's number to select it."), grid)


def view(lab: Lab) -> list[Any]:
    if lab.view.opening:
        return [opening_block(lab, lab.view.opening)]
    try:
        blocks = [preview(lab)]
        if from_file(lab.analysis.source):
            first = bool(lab.table.notes or lab.table.sheets[1:])
            blocks.insert(0 if first else 1, reading_block(lab))
            blocks.append(types_block(lab))
        if lab.analysis.source.kind == "sample" and (credit := sample(lab.analysis.source.key).credit):
            blocks.append(note(f"Data: {credit}"))
    except KnotlabError as error:
        blocks = [note(str(error), "problem")]
    return [*blocks, files_block(lab)]
