"""Everything drawn above the points: curves, bands and knots. assets/40-overlay.js puts it on screen."""

import copy
import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from knotlab.analysis.knots import knot_name
from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Card
from knotlab.analysis.titles import title_of
from knotlab.models.arrays import Array
from knotlab.models.design.own_knots import owners_of
from knotlab.models.fits import Fit
from knotlab.models.inference.differences import counterfactual, curve_count
from knotlab.models.inference.quantiles import quantile_fits
from knotlab.models.observations import Observations

from ..blocks import palette
from ..blocks.panels import Screen
from ..blocks.widgets import Plain
from .points import MARGIN, held_fixed, shown_fit

VERTICES = 120
WIGGLY = 30  # degrees of freedom of a curve that needs more of them
BEYOND = 8  # vertices on each side of the data
MOST_GROUPS = 60
MOST_BANDS = 12  # with more groups, bands would hide the curves


@dataclass
class Curve(Plain):
    """In the units of the data. Vertices outside `inside`, a first and last index, are extrapolated."""

    key: str
    colour: str
    kind: str  # a class of the style sheet
    x: Array
    y: Array
    inside: tuple[int, int] | None = None
    lower: Array | None = None
    upper: Array | None = None
    label: str = ""  # written beside it on the page
    name: str = ""  # in the legend of a figure, if that differs


@dataclass
class Knot(Plain):
    card: int
    index: int
    x: float
    y: float
    label: str
    name: str
    colour: str
    locked: bool


@dataclass
class Drawing(Plain):
    """What one model draws."""

    curves: list[Curve] = field(default_factory=list)
    knots: list[Knot] = field(default_factory=list)


@dataclass
class Scene(Plain):
    models: dict[str, Drawing]  # by the card's id, beside the "extras"
    selected: int | None
    hand: int  # the selected model's knot in hand
    rail: int | None  # the card to which a click on the rail adds a knot
    rail_colour: str | None
    range: tuple[float, float]  # within which a knot may lie
    dated: bool
    searched: str  # changes when a search moves knots, which then glide


def grouped(lab: Lab) -> bool:
    return bool(lab.analysis.selected and lab.analysis.selected.spec.group)


def colour_of(lab: Lab, card: int) -> str:
    """While colour means group, models are told apart by their labels alone."""
    if not grouped(lab):
        return palette.colour(card)
    return palette.COLOURS[0] if lab.analysis.selected and card == lab.analysis.selected.id else palette.FADED


def _grid(rows: Observations, window: tuple[float, float] | None, count: int) -> Array:
    """Evenly over what is in view, denser where the rows are, and `BEYOND` more on each side of the data."""
    axis, room = rows.axis, MARGIN * (rows.high - rows.low)
    start, stop = rows.low - room, rows.high + room
    if window is not None and np.isfinite(seen := axis.transform(window)).all() and seen[0] < seen[1]:
        start, stop = seen
    low, high = np.clip([start, stop], rows.low, rows.high)
    even = np.linspace(low, high, count)
    before = np.linspace(min(start, rows.low), rows.low, BEYOND, endpoint=False)
    after = np.linspace(max(stop, rows.high), rows.high, BEYOND, endpoint=False)
    dense = axis.drawn(rows.x[np.linspace(0, rows.n - 1, VERTICES // 6).astype(int)])
    return np.concatenate([axis.inverse_transform(np.concatenate([before, even, after])), dense])


def vertices(
    fit: Fit, window: tuple[float, float] | None = None, beyond: bool = True
) -> tuple[Array, tuple[int, int]]:
    """The x at which to draw a fit, also each side of a knot, and the first and last inside the data."""
    rows = fit.observations
    count = VERTICES * (4 if fit.edf > WIGGLY and not rows.terms and rows.groups == 1 else 1)
    grid = (
        _grid(rows, window, count)
        if window
        else rows.cached(("grid", count), lambda: _grid(rows, None, count))
    )
    gap = 1e-5 * (min(fit.spec.knots) if rows.axis.log and fit.spec.knots else rows.axis.span)
    corners = [
        at for k in fit.spec.knots or () for at in (k - gap, k, math.nextafter(k + gap / 1000, math.inf))
    ]
    x = np.sort(np.concatenate([grid, corners]))
    return (x, (BEYOND, len(x) - BEYOND - 1)) if beyond else (x[BEYOND:-BEYOND], (0, len(x) - 2 * BEYOND - 1))


def mean_along(fit: Fit, x: Array, level: int = 0) -> Array:
    """The curve alone, without the work of its band."""
    return fit.response(fit.linear_mean(fit.observations.along(x, level)))


def fit_curves(fit: Fit, card: int, band: str, selected: bool, window: Any = None) -> list[Curve]:
    """A curve for each group. Only the selected model's have a band, and their groups' colours."""
    rows, (x, inside) = fit.observations, vertices(fit, window)
    levels = range(min(len(rows.group.levels), MOST_GROUPS)) if rows.group else [0]
    kind = "selected" if selected else "other grouped" if rows.group else "other"
    kind = f"{kind} dashed" if palette.dashed(card) else kind
    curves: list[Curve] = []
    for level in levels:
        colour = palette.group_colour(level) if rows.group and selected else palette.colour(card)
        curve = Curve(f"{card}.{level}", colour, kind, x, x, inside)
        if selected and band != "none" and len(levels) <= MOST_BANDS:
            estimate = fit.band(rows.along(x, level), band == "prediction" and fit.family.least_squares)
            curve.y, curve.lower, curve.upper = estimate.fit, estimate.lower, estimate.upper
        else:
            curve.y = mean_along(fit, x, level)
        curves.append(curve)
    return curves


def fit_knots(fit: Fit, card: Card, title: str, colour: str, curve: Curve) -> list[Knot]:
    """On the first `curve` or, for a group's own knot, on that group's and in its colour."""
    knots, owners = [], owners_of(fit.observations, fit.spec).tolist()
    for j, (knot, level) in enumerate(zip(fit.spec.knots or (), owners, strict=True)):
        height = (
            np.interp(knot, curve.x, curve.y) if level < 0 else mean_along(fit, np.array([knot]), level)[0]
        )
        name, shown = knot_name(fit.spec, j), fit.observations.axis.show(knot)
        own = colour if level < 0 else palette.group_colour(level)
        knots.append(
            Knot(
                card.id,
                j,
                knot,
                float(height),
                shown,
                f"{title} {name[0].lower()}{name[1:]}",
                own,
                knot in card.locked,
            )
        )
    return knots


def counterfactual_curves(fit: Fit, card: int) -> list[Curve]:
    """Each group's trend before an intervention, continued."""
    if fit.spec.intervention is None:
        return []
    rows, found = fit.observations, []
    x = np.linspace(fit.spec.intervention, rows.x[-1], VERTICES // 3)
    for level in range(min(curve_count(rows, heights=True), MOST_BANDS)):
        colour = palette.group_colour(level) if rows.group else palette.colour(card)
        y, label = fit.response(counterfactual(fit, x, level)), "" if level else "Had the trend gone on"
        found.append(Curve(f"{card}.without{level}", colour, "ghost", x, y, label=label))
    return found


def piece_curves(curve: Curve, knots: tuple[float, ...]) -> list[Curve]:
    """`curve` within the data, cut at the knots."""
    assert curve.inside
    edges = [curve.inside[0], *curve.x.searchsorted(knots, "right").tolist(), curve.inside[1] + 1]
    return [
        Curve(f"{curve.key}.piece{j}", palette.group_colour(j), "selected piece", curve.x[a:b], curve.y[a:b])
        for j, (a, b) in enumerate(pairwise(edges))
        if b - a > 1
    ]


def drawing(lab: Lab, card: Card, screen: Screen, live: bool = False) -> Drawing:
    fit, view, selected = shown_fit(lab, card.spec), lab.view, card == lab.analysis.selected
    if live and not fit.held and (before := lab.fit(card.spec).held):  # the plot shows y unadjusted
        fit = copy.copy(fit)
        fit.held = shown_fit(lab, before.spec)
    # The band of a knot that was chosen by eye takes in the other places, and so points to the best.
    band = "none" if card.spec.estimated and "search" in lab.analysis.hidden else view.band
    curves = fit_curves(fit, card.id, band, selected, screen.window)
    title, knots = title_of(lab.analysis, card), []
    curves[0].name = title
    if grouped(lab) and not selected:
        curves = [replace(curve, colour=colour_of(lab, card.id), kind="other grouped") for curve in curves]
    else:
        knots = fit_knots(fit, card, title, colour_of(lab, card.id), curves[0])
    if len(lab.analysis.visible) > 1 and not grouped(lab):
        curves[0].label = title
    for tau, other in quantile_fits(fit).items():
        if other is not fit:
            x, label = curves[0].x, f"{100 * tau:g}%"
            curves.append(
                Curve(
                    f"{card.id}.q{tau}",
                    palette.colour(card.id),
                    "ghost",
                    x,
                    mean_along(other, x),
                    label=label,
                )
            )
    if selected:
        curves += counterfactual_curves(fit, card.id)
    if selected and view.pieces and not fit.observations.group:
        curves += piece_curves(curves[0], fit.spec.knots or ())
    if selected and not view.adjusted and held_fixed(adjusted := lab.fit(card.spec)):
        x = curves[0].x
        ghost = mean_along(adjusted, x)
        curves.append(
            Curve(f"{card.id}.adjusted", palette.colour(card.id), "ghost", x, ghost, label="adjusted")
        )
    return Drawing(curves, knots)


def compact(drawn: Drawing) -> Drawing:
    """In single precision, which halves a frame, unless the values lie far from zero for their range."""
    for curve in drawn.curves:
        for names in (("x",), ("y", "lower", "upper")):
            first, middle = getattr(curve, names[0])[[0, len(curve.x) // 2]].tolist()
            if abs(first) < 100 * abs(middle - first) < 1e30:
                for name in names:
                    if (values := getattr(curve, name)) is not None:
                        setattr(curve, name, values.clip(-1e38, 1e38).astype(np.float32))
    return drawn
