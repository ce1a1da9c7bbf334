"""Events: each action turns a lab and a control's value into a new analysis."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError, validate_call

from knotlab.analysis.lab import Lab
from knotlab.analysis.links import validated
from knotlab.analysis.state import Analysis, Card, View
from knotlab.errors import OUT_OF_DATE, KnotlabError

from .widgets import Event

F = TypeVar("F", bound=Callable[..., Any])
_CHECKED = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
_VIEW = TypeAdapter(View)
ACTIONS: dict[str, Callable[..., Analysis]] = {}
GESTURES: dict[str, Callable[..., Card]] = {}


def action(function: F) -> F:
    """Offer `function` to the page. Its annotations check what the page sends."""
    ACTIONS[function.__name__] = validate_call(config=_CHECKED)(function)
    return function


def gesture(function: F) -> F:
    """An action on one card, which can be followed live. A change that cannot be fitted is refused."""
    change = GESTURES[function.__name__] = validate_call(config=_CHECKED)(function)

    def commit(lab: Lab, **arguments: Any) -> Analysis:
        card = change(lab, **arguments)
        return with_fitted(lab, card)

    ACTIONS[function.__name__] = commit
    return function


def with_fitted(lab: Lab, card: Card) -> Analysis:
    """The analysis with `card` changed and selected, and any knot that is new in hand."""
    before = lab.analysis.card(card.id)
    after = lab.of(lab.analysis.with_card(card).with_view(selected=card.id))
    broken = isinstance(lab.attempt(before), KnotlabError) and before.spec.knots == card.spec.knots
    if not broken:  # a model that is already broken may need several changes to mend it
        after.fit(card.spec)
    new = [j for j, knot in enumerate(card.spec.knots or ()) if knot not in (before.spec.knots or ())]
    return after.analysis.with_view(knot=new[0]) if new else after.analysis


def call(registry: dict[str, Callable[..., Any]], lab: Lab, sent: Event) -> Any:
    arguments = dict(sent)
    function = registry.get(str(arguments.pop("action", None)))
    if function is None:
        raise KnotlabError(OUT_OF_DATE)
    try:
        return function(lab, **arguments)
    except ValidationError as error:
        problem = error.errors()[0]
        if isinstance(cause := problem.get("ctx", {}).get("error"), KnotlabError):
            raise cause from None
        raise KnotlabError(f"“{str(problem['input'])[:40]}” cannot be used here. {problem['msg']}.") from None


def apply(lab: Lab, sent: Event) -> Analysis:
    before, after = lab.analysis, validated(call(ACTIONS, lab, sent))
    retuned = {card.spec for card in after.cards} - {card.spec for card in before.cards}
    same_split = (after.source, after.y, after.seed) == (before.source, before.y, before.seed)
    if before.test == "shown" and retuned and same_split:
        after = replace(after, test="spent")
    return after


@action
def show(lab: Lab, name: str, value: Any = None) -> Analysis:
    """Change one thing about the view."""
    if name not in {field.name for field in fields(View)}:
        raise KnotlabError(OUT_OF_DATE)
    return lab.analysis.with_view(**{name: getattr(_VIEW.validate_python({name: value}), name)})
