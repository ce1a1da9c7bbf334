"""A card's knots: searching for them, changing them, and keeping them fit for the rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.models.breaks.searching import search_knots
from knotlab.models.design.knots import placed, with_positions
from knotlab.models.rules import checked
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec

from .lab import Lab
from .scheduling import run_job
from .state import Analysis, Card
from .titles import title_of


def with_fitting_knots(
    analysis: Analysis, browser: str, only: int | None = None, may_drop: bool = True
) -> Analysis:
    """Give every model, or `only` one, its knots by position on the analysis's rows.

    Searched knots are searched for again, so none rests on a row that is now left out. Others move only if
    they no longer fit. If no places will do, some are dropped or, unless `may_drop`, all stay.
    """
    lab = Lab(analysis, browser)
    cards = [
        _refitted(lab, card, may_drop)
        if SHAPES[card.spec.model].has_knots and only in (None, card.id)
        else card
        for card in analysis.cards
    ]
    return replace(analysis, cards=tuple(cards))


def with_placeholders(spec: Spec) -> Spec:
    """For a model that the user did not place: its starting knots were not fixed in advance by anyone."""
    return replace(spec, knots_from="placeholder") if SHAPES[spec.model].has_knots else spec


def searched(lab: Lab, card: Card, count: int | str) -> Card:
    """The card with `count` knots found beside its locked ones."""
    rows, asked = lab.observations(card.spec), checked(card.spec.search_spec(count, keep=card.locked))
    return replace(card, spec=run_job(lab, "search", asked, lambda: search_knots(rows, asked)))


def _refitted(lab: Lab, card: Card, may_drop: bool) -> Card:
    spec = card.spec
    if spec.find_knots is not None:
        return searched(lab, card, spec.find_knots)
    if spec.knots_from == "searched":
        try:
            return searched(lab, card, spec.count_beside(card.locked))
        except KnotlabError:
            spec = replace(spec, knots_from="dragged")
    try:
        rows = lab.observations(spec)
    except KnotlabError:
        return replace(card, spec=spec)
    if spec.owners and rows.group:  # a group that has no rows any more takes its knots with it
        spec = spec.with_knots(
            set(spec.knots or ()) - {k for k, level in spec.owners if level not in rows.group.levels}
        )
    spec = with_positions(rows, spec) if spec.knots is None else spec.with_knots(spec.knots)
    knots = spec.knots or ()
    if spec.intervention is not None and not rows.x[0] < spec.intervention < rows.x[-1]:
        return replace(card, spec=spec)  # its date is a fact, so the card says what is wrong
    inside = [knot for knot in knots if rows.x[0] < knot < rows.x[-1]]
    fresh = [knot for knot in rounded(placed(rows, len(knots)), rows.axis.span) if knot not in inside]
    fresh.sort(key=lambda knot: -np.abs(np.subtract(inside, knot)).min(initial=np.inf))
    choices = [knots] if card.spec.knots is not None else []
    choices += [(*inside, *fresh[: len(knots) - len(inside)])]
    choices += [
        placed(rows, count) for count in range(len(knots), max(len(knots) - (4 if may_drop else 1), -1), -1)
    ]
    for choice in choices:
        moved = with_knots(replace(card, spec=spec), choice)
        if not set(knots) & set(choice):
            moved = replace(moved, spec=replace(moved.spec, knots_from="placeholder"))
        if not isinstance(lab.attempt(moved), KnotlabError):
            return moved
    return replace(card, spec=spec)


def knot_name(spec: Spec, index: int) -> str:
    """Such as "Knot 2", or "Knot 1 of north" for a group's own."""
    knot, levels = (spec.knots or ())[index], dict(spec.owners)
    number = 1 + sum(levels.get(each) == levels.get(knot) for each in (spec.knots or ())[:index])
    return f"Knot {number} of {levels[knot]}" if knot in levels else f"Knot {number}"


def rounded(knots: tuple[float, ...], span: float) -> tuple[float, ...]:
    """Without the digits that interpolating between rows adds."""
    return tuple(round(knot, 4 - int(np.floor(np.log10(span)))) for knot in knots)


def unsearched(spec: Spec) -> Spec:
    """After a change by hand, searched knots are no longer the search's answer, though they still count."""
    return replace(spec, knots_from="dragged") if spec.knots_from == "searched" else spec


def with_knots(card: Card, knots: Any, knots_from: str | None = None, fixed: Any = None) -> Card:
    """The card on other knots. Locks and marks stay with the knots that stay."""
    spec, knots = card.spec, tuple(sorted(knots))
    fixed = tuple(knot for knot in fixed or spec.fixed if knot in knots)
    knots_from = knots_from or unsearched(spec).knots_from
    spec = replace(spec.with_knots(knots), fixed=fixed, knots_from=knots_from)
    return replace(card, spec=spec, locked=tuple(knot for knot in card.locked if knot in knots))


def on_other_rows(lab: Lab, **changes: Any) -> Analysis:
    """The analysis on other rows, with its knots moved to fit. It is refused if too few rows are left."""
    after = lab.of(replace(lab.analysis, **changes).with_view(picked=()))
    assert after.selection
    return with_fitting_knots(after.analysis, lab.browser)


def knot_changes(before: Analysis, after: Analysis) -> str:
    """A sentence on the knots, placed by hand, that an edit of the rows or terms had to move or drop."""
    old, changed = {card.id: card.spec for card in before.cards}, []
    for card in after.cards:
        was, knots = old[card.id].knots or (), card.spec.knots or ()
        if len(knots) < len(was):
            changed.append(f"{title_of(after, card)} lost {formats.count(len(was) - len(knots), 'knot')}")
        elif knots != was and card.spec.knots_from != "searched":
            changed.append(
                f"{title_of(after, card)} had {formats.count(len(set(was) - set(knots)), 'knot')} moved"
            )
    return f"To fit these rows, {formats.listing(changed)}. Undo puts them back." if changed else ""
