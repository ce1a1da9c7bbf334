"""A card's knots: their sliders, and the actions of handles, rail and search."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from dash import html

from knotlab import formats
from knotlab.analysis.knots import knot_name, rounded, searched, with_knots
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import MOST_SEARCHED, run_job
from knotlab.analysis.state import Analysis, Card
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.models.design.knots import check_count, with_positions
from knotlab.models.fits import has_basis
from knotlab.models.observations import Observations
from knotlab.models.rules import checked, search_refusal
from knotlab.models.search.profile import best_place
from knotlab.models.shapes import SHAPES
from knotlab.models.shapes.natural import BOUNDARY
from knotlab.models.spec.parameters import Parameter

from ..blocks.events import Edit, with_fitted
from ..blocks.widgets import Event, button, event, field, icon, row, select, slider, switch, text_box

HARRELL = "Place the inner and outer knots as medical papers do for a restricted cubic spline"
KNOT_COUNT = Parameter("The number of knots", "Number of knots", "whole", 0, LIMITS.knots)


def knotted(lab: Lab, card: int, knot: float | None = None) -> tuple[Card, list[float]]:
    """A knot is known by its position, since its number changes when another comes, goes or passes it."""
    found = lab.analysis.card(card)
    knots = list(found.spec.knots or ())
    if not SHAPES[found.spec.model].has_knots or not (knot is None or knot in knots):
        raise KnotlabError("That knot has been moved or removed. Undo to bring it back.")
    return found, knots


def position(lab: Lab, rows: Observations, value: float | str, direction: int = 0) -> float:
    """What was typed or pointed at. Snapping gives the nearest x in the data, in `direction` if given."""
    x = rows.axis.position(value)
    if not lab.view.snap or isinstance(value, str):
        return x
    above = int(np.clip(rows.x.searchsorted(x), 1, rows.n - 1))
    left, right = rows.x[above - 1 : above + 1]
    return float(right if right == x or direction > 0 or (direction == 0 and right - x < x - left) else left)


def chosen_by_eye(card: Card, knots: list[float]) -> Card:
    """Moving one knot after seeing the data leaves the others as they were: fixed in advance, or not."""
    given = card.spec.knots_from == "given"
    return with_knots(card, knots, "dragged", fixed=card.spec.knots if given else None)


def move_knot(lab: Lab, card: int, knot: float, value: float | str, direction: int = 0) -> Card:
    found, knots = knotted(lab, card, knot)
    moved = position(lab, lab.observations(found.spec), value, direction)
    if moved == knot:
        return found
    locked = tuple(moved if each == knot else each for each in found.locked)
    found, knots = replace(found, locked=locked), [moved if each == knot else each for each in knots]
    return with_knots(found, knots) if knot == found.spec.intervention else chosen_by_eye(found, knots)


def add_knot(lab: Lab, card: int, value: float | None = None) -> Card:
    """At `value`, or in the middle of the segment with the most values of x."""
    found, knots = knotted(lab, card)
    rows = lab.observations(found.spec)
    check_count(found.spec.count_beside(()) + 1)
    if value is not None:
        return chosen_by_eye(found, [*knots, position(lab, rows, value)])
    fullest = max(np.split(rows.distinct, rows.distinct.searchsorted(rows.axis.transform(knots))), key=len)
    middle = rounded((float(rows.axis.inverse_transform(np.median(fullest))),), rows.axis.span)
    return with_knots(found, [*knots, *middle], "placeholder" if not knots else None)


def remove_knot(lab: Lab, card: int, knot: float) -> Card:
    found, knots = knotted(lab, card, knot)
    return with_knots(found, [each for each in knots if each != knot])


def place_knots(lab: Lab, card: int, placement: Literal["quantile", "even", "harrell"], value: int) -> Card:
    found, rows = knotted(lab, card)[0], lab.observations(lab.analysis.card(card).spec)
    found = replace(found, spec=replace(found.spec, owners=()))
    count, boundary = (
        KNOT_COUNT.checked(value),
        None if placement == "harrell" else found.spec.get("boundary"),
    )
    asked = found.spec.with_knots(()).updated(
        knots=None, n_knots=count, placement=placement, boundary=boundary
    )
    spec, first = with_positions(rows, checked(asked)), found.spec.intervention
    knots = rounded(spec.knots or (), rows.axis.span)
    found = replace(found, spec=found.spec.updated(boundary=spec.get("boundary")))
    return with_knots(found, knots if first is None else {first, *knots}, "placeholder")


def fix_knots(lab: Lab, card: int, value: bool) -> Card:
    found = knotted(lab, card)[0]
    return replace(found, spec=replace(found.spec, knots_from="given" if value else "dragged", fixed=()))


def lock_knot(lab: Lab, card: int, knot: float, value: bool = True) -> Card:
    found = knotted(lab, card, knot)[0]
    return replace(
        found, locked=tuple(sorted({*found.locked, knot} if value else set(found.locked) - {knot}))
    )


def hold_knot(lab: Lab, card: int, knot: float) -> Analysis:
    return lab.analysis.with_view(selected=card, knot=knotted(lab, card, knot)[1].index(knot))


def settle_knot(lab: Lab, card: int, knot: float) -> Analysis:
    found, knots = knotted(lab, card, knot)
    if knot in found.locked:
        raise KnotlabError("That knot is locked. Unlock it to move it to its best position.")
    fit, index = lab.fit(found.spec), knots.index(knot)
    assert has_basis(fit)
    knots[index] = run_job(lab, ("optimum", index), found.spec, lambda: best_place(fit, index))
    return with_fitted(lab, chosen_by_eye(found, knots))


def find_knots(lab: Lab, card: int, value: int | Literal["auto"] | None = None) -> Edit:
    """Search for `value` knots beside the locked ones, or for as many as are not locked."""
    found, knots = knotted(lab, card)
    if value is None and knots and len(knots) == len(found.locked):
        raise KnotlabError("Every knot is locked. Unlock one, or add one, to search for it.")
    answer = searched(lab, found, max(found.spec.count_beside(found.locked), 1) if value is None else value)
    notice = ""
    if value == "auto":
        count = len(answer.spec.knots or ()) - len(found.locked)
        supported = formats.count(count, "knot") if count else "no knot"
        notice = f"For this model, the data support {supported}."
        if not count and SHAPES[found.spec.model].df_without_knots(found.spec) == 0:
            notice += " It cannot slope, so y may still change gradually. Find changes allows for that."
    return Edit(with_fitted(lab, answer), notice)


def knot_controls(lab: Lab, card: Card, several_sliders: bool) -> list[Any]:
    rows, knots = lab.observations(card.spec), card.spec.knots or ()
    axis, searchable = rows.axis, not search_refusal(card.spec) and "search" not in lab.analysis.hidden
    step = 10.0 ** np.floor(np.log10(axis.span / 300))
    low, high = (np.floor(rows.x[0] / step) + 1) * step, (np.ceil(rows.x[-1] / step) - 1) * step
    if axis.log:  # a zero dose has no place on the slider, and no knot lies before the first real one
        low, high, step = 1.001 * rows.x[rows.x.searchsorted(0, "right")], 0.999 * rows.x[-1], None
    controls: list[Any] = [html.Span("Knots", className="caption")] if knots and several_sliders else []
    for j, knot in enumerate(knots):
        at, name, live = {"card": card.id, "knot": knot}, knot_name(card.spec, j), f"knot-{card.id}-{j}"
        move, shown = event("move_knot", **at), axis.show(knot)
        tools = [icon("remove", f"Remove knot {j + 1}", event("remove_knot", **at))]
        if searchable and len(knots) > 1:
            tools.insert(
                0,
                icon(
                    "lock",
                    f"Lock knot {j + 1} in searches",
                    event("lock_knot", **at, value=knot not in card.locked),
                    knot in card.locked,
                ),
            )
        controls.append(
            row(
                slider(
                    name,
                    knot,
                    low,
                    high,
                    move,
                    step,
                    axis.log,
                    live=f"{live}-x",
                    text=shown,
                    card=card.id,
                    index=j,
                ),
                text_box(f"{name} value", shown, move, live=live),
                *tools,
                kind="knot dated" if axis.dated else "knot",
            )
        )
    buttons = [button("Add knot", event("add_knot", card=card.id))]
    if searchable:
        search = event("find_knots", card=card.id)
        buttons += [
            button("Find knots", search, hint="Search for the best positions of the unlocked knots"),
            button("Auto", search | {"value": "auto"}, hint="Also choose how many knots the data support"),
        ]
    return [*controls, row(*buttons)]


def knot_options(lab: Lab, card: Card) -> list[Any]:
    spec, count = card.spec, card.spec.count_beside(())
    place = event("place_knots", card=card.id, placement="quantile")
    options = [
        field(text_box("Number of knots", count, place)),
        row(
            html.Span("Place"),
            button("At quantiles", place | {"value": count}),
            button("Evenly", place | {"placement": "even", "value": count}),
            button("Harrell's", place | {"placement": "harrell", "value": count}, hint=HARRELL)
            if BOUNDARY in SHAPES[spec.model].parameters
            else None,
            kind="wrap",
        ),
        switch(
            "Knots were fixed before seeing the data",
            spec.knots_from == "given",
            event("fix_knots", card=card.id),
        ),
        switch("Snap knots to data values", lab.view.snap, event("show", name="snap")),
    ]
    if spec.separate and SHAPES[spec.model].knots_by_group:
        shared = event("set_option", card=card.id, name="shared_knots")
        options.append(switch("A search gives the groups the same knots", spec.shared_knots, shared))
    if not search_refusal(spec) and "search" not in lab.analysis.hidden:
        counts = {None: "Choose…"} | {n: str(n) for n in range(1, MOST_SEARCHED + 1)}
        least = event("set_option", card=card.id, name="min_points")
        options += [
            field(select("Find this many", None, counts, event("find_knots", card=card.id))),
            field(text_box("Fewest x in a segment", spec.min_points, least, placeholder="auto")),
            switch(
                "Search only at observed x", spec.get("observed_knots"), Event(least, name="observed_knots")
            ),
        ]
    return options
