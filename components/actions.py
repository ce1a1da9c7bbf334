"""Every action that the page can ask for, by its function's name. Annotations check what is sent."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, ValidationError, validate_call

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis, Card
from knotlab.data.lessons.questions import Hidden
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.storage.links import checked_analysis

from .blocks.events import Edit, show, with_fitted
from .blocks.hiding import check_shown
from .controls import card_edits, data, filters, knots, points
from .export import sharing
from .inspector import ask, basis, breaks, diagnostics, figure, predict, reading, validate
from .plot import picking
from .teaching import authoring, challenge, lessons, marks, simulator, student

_CHECKED = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
WANTED = {"int": "a whole number", "float": "a number", "finite": "a number"}  # by pydantic's kind of error


def _by_name(*functions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {function.__name__: validate_call(config=_CHECKED)(function) for function in functions}


# Each returns the next analysis, or an `Edit`.
ACTIONS = _by_name(
    show,
    picking.pick,
    picking.lasso,
    picking.exclude,
    picking.restore,
    points.explore,
    points.best_line,
    points.move_point,
    points.add_point,
    points.delete_point,
    points.remove_edits,
    lessons.learn,
    lessons.close_lesson,
    lessons.answer_lesson,
    lessons.reveal_answer,
    challenge.start_challenge,
    authoring.open_teachers_file,
    authoring.set_homework,
    authoring.add_step,
    authoring.show_step,
    authoring.replace_view,
    authoring.move_step,
    authoring.remove_step,
    authoring.hide_on_step,
    authoring.ask_on_step,
    authoring.write_step,
    student.give_name,
    student.go_to_step,
    student.answer_step,
    student.close_homework,
    marks.add_hand_ins,
    marks.clear_hand_ins,
    marks.show_answers,
    simulator.simulate,
    card_edits.set_for_all,
    card_edits.set_baseline,
    card_edits.set_weights_meaning,
    card_edits.add_model,
    card_edits.duplicate_model,
    card_edits.hide_model,
    card_edits.remove_model,
    card_edits.select_model,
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
    ask.ask,
    ask.set_intervention,
    basis.show_basis,
    figure.style_figure,
    figure.limit_figure,
    breaks.find_changes,
    diagnostics.remedy,
    predict.type_value,
    predict.predict_upload,
    reading.read_with,
    reading.set_reading,
    reading.set_type,
    reading.retype,
    reading.delete_upload,
    validate.hold_out,
    validate.split_again,
    validate.reveal_test,
    validate.adopt,
)
# Each returns one changed card, so that it can be followed live. A change that cannot be fitted is refused.
GESTURES = _by_name(
    card_edits.set_option,
    knots.move_knot,
    knots.add_knot,
    knots.remove_knot,
    knots.place_knots,
    knots.fix_knots,
    knots.lock_knot,
)
# The actions that are refused while a step hides this.
GIVING_AWAY: dict[str, tuple[Hidden, ...]] = {
    "settle_knot": ("search",),
    "find_knots": ("search",),
    "find_changes": ("search",),
    "adopt": ("search",),
    "simulate": ("truth",),
}

# Each returns the analysis with a probe elsewhere. It is followed live too, and no model changes.
PROBING = _by_name(ask.move_probe, points.move_line)
# The frames of a dragged point, each a lab on the changed table.
EDITING = {"move_point": validate_call(config=_CHECKED)(points.dragging_point)}


def call(registry: dict[str, Callable[..., Any]], lab: Lab, sent: Mapping[str, Any]) -> Any:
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
        wanted = WANTED.get(problem["type"].partition("_")[0])
        given = str(problem["input"])[:40]
        raise KnotlabError(f"“{given}” is not {wanted}. Type one." if wanted else OUT_OF_DATE) from None


def apply(lab: Lab, sent: Mapping[str, Any]) -> Edit:
    check_shown(lab, *GIVING_AWAY.get(str(sent.get("action")), ()))
    result = call(ACTIONS | GESTURES | PROBING, lab, sent)
    if isinstance(result, Card):
        result = with_fitted(lab, result)
    edit = result if isinstance(result, Edit) else Edit(result)
    return Edit(_with_test_status(lab.analysis, checked_analysis(edit.analysis)), edit.notice)


def _with_test_status(before: Analysis, after: Analysis) -> Analysis:
    """A test set that has been seen stays seen, and is spent once a model or its rows change."""
    if before.test == "hidden":
        return after
    if (after.source, after.y, after.seed) != (before.source, before.y, before.seed):
        return after
    retuned = {card.spec for card in after.cards} - {card.spec for card in before.cards}
    other_rows = (after.x, after.filters, after.excluded) != (before.x, before.filters, before.excluded)
    return replace(after, test="spent" if retuned or other_rows else before.test)


def returned_to(earlier: Analysis, current: Analysis) -> Analysis:
    """What undo or redo gives: the `earlier` analysis, with the inspector where it is."""
    view = earlier.view
    steps = [
        (each.source, each.view.lesson, each.homework and each.homework.step) for each in (earlier, current)
    ]
    if steps[0] == steps[1]:
        view = replace(current.view, selected=view.selected, knot=view.knot, picked=view.picked)
    return _with_test_status(current, replace(earlier, view=replace(view, tab=current.view.tab)))
