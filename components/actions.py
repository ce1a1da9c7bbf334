"""Every action that the page can ask for, by its function's name. Annotations check what is sent."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, ValidationError, validate_call

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Card
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.storage.links import validated

from .blocks.events import Edit, show, with_fitted
from .blocks.widgets import Event
from .controls import cards, data, filters, knots
from .export import sharing
from .inspector import basis, diagnostics, predict, preview, validate
from .plot import picking
from .teaching import challenge, lessons, simulator

_CHECKED = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)


def _by_name(*functions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {function.__name__: validate_call(config=_CHECKED)(function) for function in functions}


# Each returns the next analysis, or an `Edit`.
ACTIONS = _by_name(
    show,
    picking.pick,
    picking.lasso,
    picking.exclude,
    picking.restore,
    lessons.learn,
    challenge.start_challenge,
    simulator.simulate,
    cards.set_for_all,
    cards.add_model,
    cards.duplicate_model,
    cards.hide_model,
    cards.remove_model,
    cards.select_model,
    data.open_sample,
    data.open_upload,
    data.set_column,
    filters.add_filter,
    filters.remove_filter,
    filters.set_filter,
    knots.hold_knot,
    knots.settle_knot,
    knots.find_knots,
    sharing.open_saved,
    basis.show_basis,
    diagnostics.remedy,
    predict.type_value,
    predict.predict_upload,
    preview.read_with,
    preview.set_reading,
    preview.set_type,
    preview.delete_upload,
    validate.hold_out,
    validate.split_again,
    validate.reveal_test,
    validate.adopt,
)
# Each returns one changed card, so that it can be followed live. A change that cannot be fitted is refused.
GESTURES = _by_name(
    cards.set_option,
    knots.move_knot,
    knots.add_knot,
    knots.remove_knot,
    knots.place_knots,
    knots.fix_knots,
    knots.lock_knot,
)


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


def apply(lab: Lab, sent: Event) -> Edit:
    result = call(ACTIONS | GESTURES, lab, sent)
    if isinstance(result, Card):
        result = with_fitted(lab, result)
    edit = result if isinstance(result, Edit) else Edit(result)
    before, after = lab.analysis, validated(edit.analysis)
    retuned = {card.spec for card in after.cards} - {card.spec for card in before.cards}
    same_split = (after.source, after.y, after.seed) == (before.source, before.y, before.seed)
    if before.test == "shown" and retuned and same_split:
        after = replace(after, test="spent")
    return Edit(after, edit.notice)
