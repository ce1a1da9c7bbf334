"""Least squares by hand, on a small table: residuals, "My line", and points to move.

assets/47-sketch.js draws its handles and squares.
"""

import contextlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from knotlab import formats
from knotlab.analysis.edits import MOST_ROWS
from knotlab.analysis.frames import typed_column
from knotlab.analysis.lab import Lab
from knotlab.analysis.tables import table_of
from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.observations.axis import as_numbers

from ..blocks import figures, palette
from ..blocks.widgets import Plain, button, event, select, text_box
from .points import Cloud, cloud_of, shown_fit
from .scene import Curve, Drawing, mean_along, vertices

HANDLES = np.array([0.2, 0.8])  # where My line is held, as shares of the range of x
BLANK_RANGE = (0.0, 10.0)
ROOM = 0.25  # of the data's range, on each side, into which a point can be dragged
ROUNDING = 1e-11  # of a fitted value: a smaller residual is shown as 0
TOOLS = {
    "lines": "Residuals as lines",
    "squares": "Residuals as squares",
    "line": "My line",
    "editing": "Edit the points",
    "pieces": "Colour the pieces",
}


@dataclass
class Point(Plain):
    number: int  # a row's position in the table, or a handle of My line
    x: float
    y: float
    label: str


@dataclass
class Sketch(Drawing):
    points: list[Point] | None = None  # None in a frame, where they stay as they were
    handles: list[Point] = field(default_factory=list)
    editing: bool = False
    squares: bool = False
    score: str = ""
    at_best: bool = False
    edits: str = ""  # declared on the plot itself while it is presented or embedded


def small_cloud(lab: Lab) -> Cloud:
    """The points, if a miss is their plain distance from a curve."""
    if (rows := len(lab.selection.used)) > MOST_ROWS:
        raise KnotlabError(
            f"Residuals are drawn for up to {MOST_ROWS} rows, and {rows:,} are in use. Filter them first."
        )
    cloud = cloud_of(lab)
    if cloud.fit and (not cloud.fit.family.least_squares or cloud.fit.spec.log_x or cloud.fit.spec.log_y):
        raise KnotlabError(
            "Residuals are drawn for a measured y without log axes. Change the outcome or the logs."
        )
    return cloud


def check_editable(lab: Lab) -> None:
    a, frame = lab.analysis, lab.table.frame
    if len(frame) > MOST_ROWS:
        raise KnotlabError(
            f"Points can be edited in a table of up to {MOST_ROWS} rows. This has {len(frame):,}."
        )
    if other := [name for name in (a.x, a.y) if name not in frame or frame[name].dtype.kind not in "fiu"]:
        raise KnotlabError(f"Only plain numbers can be edited, and {other[0]} is not. Choose another column.")
    if a.holdout:
        raise KnotlabError("Editing points would spoil the test set. Hold out no rows first.")
    for spec in (card.spec for card in a.visible):
        if spec.columns or spec.lags or spec.season or spec.log_x or spec.log_y or spec.family != "gaussian":
            raise KnotlabError(
                "Points can be edited while the models use x and a measured y alone, without logs."
            )


def is_editing(lab: Lab) -> bool:
    with contextlib.suppress(KnotlabError):
        if lab.view.editing:
            check_editable(lab)
            return True
    return False


def _editable_rows(lab: Lab) -> tuple[Array, Array, Array]:
    """Positions, x and y. Unlike a selection, they may be too few to fit."""
    a, frame = lab.analysis, lab.table.frame
    x, y = as_numbers(frame[a.x]), as_numbers(frame[a.y])
    keep = np.isfinite(x) & np.isfinite(y) & ~np.isin(np.arange(len(x)), a.excluded)
    for rule in a.filters:
        keep &= rule.keeps(typed_column(frame, rule.column))
    return np.flatnonzero(keep), x[keep], y[keep]


def editing_figure(lab: Lab) -> dict[str, Any]:
    """Axes alone, since the points are handles. They stay still unless a typed point lies outside them."""
    a = lab.analysis
    before = table_of(a.source.unedited, lab.browser).frame

    def axis(name: str, now: Array) -> dict[str, Any]:
        def padded(values: Array) -> tuple[float, float]:
            room = ROOM * float(np.ptp(values)) or 1.0
            return float(values.min() - room), float(values.max() + room)

        known = (values := as_numbers(before[name]))[np.isfinite(values)]
        low, high = padded(known) if len(known) else BLANK_RANGE
        if ((now < low) | (now > high)).any():
            low, high = padded(np.append(known, now))
        return {"type": "linear", "range": [low, high]}

    _, x, y = _editable_rows(lab)
    return figures.figure([figures.points([], [])], a.x, a.y, axis(a.x, x), axis(a.y, y))


def handle_places(cloud: Cloud) -> Array:
    x = cloud.used[1]
    if not np.ptp(x):
        raise KnotlabError("A line needs two different values of x. Add a point, or choose another column.")
    return x.min() + HANDLES * np.ptp(x)


def best_heights(cloud: Cloud) -> Array:
    """The least-squares line, at the handles."""
    _, x, y = cloud.used
    return np.polynomial.Polynomial.fit(x, y, 1)(handle_places(cloud))


def _misses(x: Array, y: Array, fitted: Array, colour: str) -> Curve:
    gaps = np.full(len(x), np.nan)
    return Curve("misses", colour, "misses", x.repeat(3), np.column_stack([y, fitted, gaps]).ravel())


def _add_my_line(sketch: Sketch, lab: Lab, heights: Array) -> None:
    cloud = small_cloud(lab)
    (_, x, y), places = cloud.used, handle_places(cloud)

    def line(heights: Array, at: Array) -> Array:
        return heights[0] + (heights[1] - heights[0]) * (at - places[0]) / (places[1] - places[0])

    ends = np.array([x.min(), x.max()])
    mine, best = (float(np.square(y - line(each, x)).sum()) for each in (heights, best_heights(cloud)))
    if lab.view.misses != "off":
        sketch.curves.append(_misses(x, y, line(heights, x), palette.PICKED))
    sketch.curves.append(Curve("mine", palette.PICKED, "selected", ends, line(heights, ends), name="My line"))
    names = "My line, left handle", "My line, right handle"
    sketch.handles = [Point(j, float(places[j]), float(heights[j]), name) for j, name in enumerate(names)]
    sketch.at_best = bool(np.allclose(heights, best_heights(cloud), rtol=1e-12, atol=0))
    sketch.score = f"My line's sum of squares: {formats.number(mine)}."
    if "scores" not in lab.analysis.hidden:
        sketch.score += f" The best line's: {formats.number(best)}."


def _add_misses(sketch: Sketch, lab: Lab) -> None:
    cloud, card = small_cloud(lab), lab.selected[0]
    if (fit := cloud.fit) is None:
        return
    _, x, y = cloud.used
    fitted = np.empty(len(x))
    for level in np.unique(cloud.levels):
        fitted[cloud.levels == level] = mean_along(fit, x[cloud.levels == level], int(level))
    sketch.curves.append(_misses(x, y, fitted, palette.colour(card.id)))
    if "scores" not in lab.analysis.hidden:
        unweighted = "" if fit.observations.w is None else ", unweighted"
        sketch.score = f"Sum of squares{unweighted}: {formats.number(float(np.square(y - fitted).sum()))}."


def _ghost(lab: Lab, earlier: Lab | None) -> list[Curve]:
    """The selected model on the table as it was read or, where that has no fit, on `earlier`."""
    a, card = lab.analysis, lab.selected[0]
    unedited = Lab(replace(a, source=a.source.unedited, excluded=()), lab.browser)
    for before in filter(None, (unedited if a.source.edits or a.excluded else None, earlier)):
        with contextlib.suppress(KnotlabError):
            x = vertices(fit := before.fit(card.spec), beyond=False)[0]
            return [
                Curve(
                    "before",
                    palette.colour(card.id),
                    "ghost before",
                    x,
                    mean_along(fit, x),
                    name="Before the edits",
                )
            ]
    return []


def _row_labels(lab: Lab, only: int | None = None) -> dict[int, str]:
    """By position: each fitted row's fitted value, residual and leverage."""
    if len(lab.selection.used) > MOST_ROWS or "equation" in lab.analysis.hidden:
        return {}
    fit = shown_fit(lab, lab.selected[0].spec)
    positions, scale = lab.selection.used[fit.observations.order], " (log)" if fit.spec.log_y else ""
    rows = zip(positions.tolist(), fit.response(fit.eta), fit.residuals, fit.leverage, strict=True)
    labels = {}
    for row, fitted, miss, leverage in rows:
        if only in (None, row):
            residual = formats.number(0.0 if abs(miss) < ROUNDING * abs(fitted) else miss, 3)
            labels[row] = (
                f"Row {lab.table.lines[row]}: fitted {formats.number(fitted)}, "
                f"residual{scale} {residual}, leverage {formats.decimals(leverage, 2)}"
            )
    return labels


def sketch_of(lab: Lab, live: bool = False, earlier: Lab | None = None, held: int | None = None) -> Sketch:
    """In a frame (`live`), only the `held` point is described."""
    view = lab.view
    labels: dict[int, str] = {}
    sketch = Sketch(
        editing=is_editing(lab), squares=view.misses == "squares", edits=lab.analysis.source.edits.sentence
    )
    with contextlib.suppress(KnotlabError):
        if view.line:
            _add_my_line(sketch, lab, np.array(view.line))
        elif view.misses != "off":
            _add_misses(sketch, lab)
    with contextlib.suppress(KnotlabError):
        if sketch.editing:
            sketch.curves += _ghost(lab, earlier)
        labels = {} if live and held is None else _row_labels(lab, held)
    if sketch.editing and not live:
        rows = zip(*(each.tolist() for each in _editable_rows(lab)), strict=True)
        sketch.points = [
            Point(row, x, y, labels.get(row, f"Row {lab.table.lines[row]}")) for row, x, y in rows
        ]
    elif labels:
        sketch.points = [Point(row, 0, 0, label) for row, label in labels.items()]
    return sketch


def sketch_controls(lab: Lab) -> list[Any]:
    """A chip for each tool that is on, and a menu of the others."""
    view = lab.view
    on = {view.misses: True, "line": view.line is not None, "editing": view.editing, "pieces": view.pieces}
    found = [
        button(text, event("explore", value=name, on=False), "chip", **{"aria-label": f"Turn off: {text}"})
        for name, text in TOOLS.items()
        if on.get(name)
    ]
    if view.line and not lab.analysis.hidden.intersection(("scores", "search")):
        found.append(button("Glide to the best line", event("best_line"), "small"))
    if is_editing(lab):
        found.append(text_box("Add a point", "", event("add_point"), "Type x, y"))
    others: dict[str | None, str] = {name: text for name, text in TOOLS.items() if not on.get(name)}
    return [*found, select("Explore", None, {None: "Explore…"} | others, event("explore"))]


def sketch_note(lab: Lab) -> str:
    """How to edit, or why a tool that is on shows nothing."""
    try:
        if lab.view.editing:
            check_editable(lab)
            return "Drag a point, click to add one, or double-click one to delete it."
        if lab.view.line or lab.view.misses != "off":
            small_cloud(lab)
    except KnotlabError as error:
        return str(error)
    return ""
