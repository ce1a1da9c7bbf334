"""The actions of components/plot/sketch.py: its tools, My line, and editing points."""

import contextlib
from dataclasses import replace
from typing import Literal

from knotlab.analysis.edits import MOST_ROWS, Edits
from knotlab.analysis.knots import knot_changes, with_fitting_knots
from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis
from knotlab.errors import KnotlabError

from ..blocks.events import Edit
from ..blocks.hiding import check_shown
from ..plot.sketch import best_heights, check_editable, handle_places, small_cloud
from .card_edits import typed_point


def explore(
    lab: Lab, value: Literal["lines", "squares", "line", "editing", "pieces"], on: bool = True
) -> Analysis:
    a = lab.analysis
    if value == "pieces":
        return a.with_view(pieces=on, **({"strip": "slope", "basis": False} if on else {"strip": "error"}))
    if value == "editing":
        if on:
            check_editable(lab)
        return a.with_view(editing=on, picked=())
    if not on:
        return a.with_view(line=None) if value == "line" else a.with_view(misses="off")
    cloud = small_cloud(lab)
    if value != "line":
        return a.with_view(misses=value)
    handle_places(cloud)
    level = float(cloud.used[2].mean())
    return a.with_view(line=(level, level), misses="squares" if a.view.misses == "off" else a.view.misses)


def move_line(lab: Lab, handle: Literal[0, 1], value: float) -> Analysis:
    if (line := lab.view.line) is None:
        raise KnotlabError("My line is off. Turn it on under Explore.")
    return lab.analysis.with_view(line=(line[0], value) if handle else (value, line[1]))


def best_line(lab: Lab) -> Analysis:
    check_shown(lab, "scores", "search")
    return lab.analysis.with_view(line=tuple(best_heights(small_cloud(lab)).tolist()))


def _with_edits(analysis: Analysis, edits: Edits) -> Analysis:
    return replace(analysis, source=replace(analysis.source, edits=edits))


def _refitted(lab: Lab, after: Analysis) -> Edit:
    with contextlib.suppress(KnotlabError):  # too few points are left to search, and the cards say so
        after = with_fitting_knots(after, lab.browser, may_drop=False)
    return Edit(after, knot_changes(lab.analysis, after))


def _with_point(lab: Lab, row: int, text: str) -> Analysis:
    check_editable(lab)
    a = lab.analysis
    cells = dict(zip((a.x, a.y), typed_point(lab, text), strict=True))
    return _with_edits(a, a.source.edits.with_cells(row, cells, len(lab.table.frame)))


def _check_row(lab: Lab, row: int) -> None:
    if not 0 <= row < len(lab.table.frame):
        raise KnotlabError("That point has been deleted. Undo to bring it back.")


def dragging_point(lab: Lab, row: int, value: str) -> Lab:
    """What a frame of `move_point` shows. The knots stay where they are until the release."""
    _check_row(lab, row)
    return lab.with_edits(_with_point(lab, row, value))


def move_point(lab: Lab, row: int, value: str) -> Edit:
    return _refitted(lab, dragging_point(lab, row, value).analysis)


def add_point(lab: Lab, value: str) -> Edit:
    if not value.strip():
        return Edit(lab.analysis)
    if (row := len(lab.table.frame)) >= MOST_ROWS:
        raise KnotlabError(f"An edited table has at most {MOST_ROWS} rows. Delete an added point first.")
    after = _with_point(lab, row, value)
    frame = lab.of(after).table.frame
    if barring := [rule.column for rule in after.filters if not rule.keeps(frame[rule.column])[row]]:
        raise KnotlabError(f"The filter on {barring[0]} would leave that point out. Remove the filter first.")
    return _refitted(lab, after)


def delete_point(lab: Lab, row: int) -> Edit:
    """An added point goes. One of the table's own is excluded, and so can be restored."""
    _check_row(lab, row)
    a, edits = lab.analysis, lab.analysis.source.edits
    if (place := row - len(lab.table.frame) + len(edits.added)) < 0:
        return _refitted(lab, replace(a, excluded=tuple(sorted({*a.excluded, row}))))
    a = a.moved(lambda rows: (rows - (rows > row))[rows != row])
    return _refitted(
        lab, _with_edits(a, replace(edits, added=edits.added[:place] + edits.added[place + 1 :]))
    )


def remove_edits(lab: Lab) -> Edit:
    a, own = lab.analysis, len(lab.table.frame) - len(lab.analysis.source.edits.added)
    return _refitted(lab, replace(a.moved(lambda rows: rows[rows < own]), source=a.source.unedited))
