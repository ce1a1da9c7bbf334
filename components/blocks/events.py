"""What actions share. An action turns a lab and the value of a control into a new analysis."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal

from pydantic import TypeAdapter

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis, Card, View
from knotlab.errors import OUT_OF_DATE, KnotlabError

VIEW = TypeAdapter(View)


@dataclass(frozen=True)
class Edit:
    """What an action returns when it has something to tell the user."""

    analysis: Analysis
    notice: str = ""


Change = Literal["add", "remove"] | None


def with_change(chosen: Iterable[str], change: Change, values: Iterable[str]) -> tuple[str, ...]:
    """A list of choices after an event from its `chips`. With no `change`, the values replace it."""
    chosen, values = tuple(chosen), tuple(values)
    if change == "remove":
        return tuple(each for each in chosen if each not in values)
    return tuple(dict.fromkeys((*chosen, *values) if change else values))


def with_fitted(lab: Lab, card: Card) -> Analysis:
    """The analysis with `card` changed and selected, and any knot that is new in hand."""
    before = lab.analysis.card(card.id)
    after = lab.of(lab.analysis.with_card(card).with_view(selected=card.id))
    broken = isinstance(lab.attempt(before), KnotlabError) and before.spec.knots == card.spec.knots
    if not broken:  # a model that is already broken may need several changes to mend it
        after.fit(card.spec)
    new = [j for j, knot in enumerate(card.spec.knots or ()) if knot not in (before.spec.knots or ())]
    return after.analysis.with_view(knot=new[0]) if new else after.analysis


def show(lab: Lab, name: str, value: Any = None) -> Analysis:
    """Change one thing about the view."""
    if name not in {field.name for field in fields(View)}:
        raise KnotlabError(OUT_OF_DATE)
    return lab.analysis.with_view(**{name: getattr(VIEW.validate_python({name: value}), name)})
