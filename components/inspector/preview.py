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

from ..blocks.widgets import Column, Grid, Row, event, note, section
from .reading import files_block, from_file, opening_block, reading_block, type_of, types_block

MOST_ROWS = 40
MOST_COLUMNS = 60


def cells(column: pd.Series) -> list[str]:
    """Values as they are, without rounding."""
    text = column.map("{:.15g}".format) if column.dtype.kind == "f" else column.astype("str").str.slice(0, 60)
    return text.where(column.notna(), formats.MISSING).tolist()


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
        "Preview",
        hint,
        Grid(id="preview", label="Preview", columns=columns, rows=rows, wide=True),
    )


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
