"""What the model cards' controls do: change an option, and add, copy, hide or remove a model."""

import contextlib
from dataclasses import replace
from itertools import count
from typing import Any

from knotlab import formats
from knotlab.analysis.frames import column_named
from knotlab.analysis.knots import knot_changes, unsearched, with_fitting_knots, with_placeholders
from knotlab.analysis.lab import Lab
from knotlab.analysis.requests import as_tuple
from knotlab.analysis.rows import axis_of
from knotlab.analysis.setup import drop_unused_settings, with_family
from knotlab.analysis.state import Analysis, Card
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.models.observations.axis import Axis, is_quantity
from knotlab.models.rules import COMMON, KNOTTED, MODEL, own_parameters, refusal
from knotlab.models.spec import Spec
from knotlab.models.spec.roles import ROLES, WEIGHTS

from ..blocks.events import Change, Edit, with_change

INHERITED = (
    *(role for role in ROLES if role != "smooth"),
    "separate",
    "shared_knots",
    "baseline",
    "family",
    "event",
    "log_x",
    "log_y",
)
INHERITED_TOO = ("season", "harmonics", "lags", "errors", "lag")
SEARCH_SETTINGS = ("min_points", "observed_knots")
SWITCH_VALUES = {"No": False, "Yes": True, "Where a search finds one": "auto"}
Value = bool | float | str | list[str] | None


def typed_point(lab: Lab, text: str) -> tuple[float, float]:
    a, parts = lab.analysis, [part.strip("(),;") for part in text.replace(";", "; ").split()]
    parts = parts if len(parts) > 1 else parts[0].split(",")
    if len(parts) != 2:
        raise KnotlabError(f"“{text}” is not a point. Type its {a.x} and then its {a.y}, such as 0, 0.")
    return axis_of(lab.table.frame[a.x]).position(parts[0]), Axis(a.y).position(parts[1])


def changed(lab: Lab, spec: Spec, name: str, value: Value, change: Change = None) -> Spec:
    """`spec` with one setting changed to what a control sent."""
    frame, a = lab.table.frame, lab.analysis
    parameters = {
        p.name: p
        for p in (*(p for p in KNOTTED if p.name in SEARCH_SETTINGS), *COMMON.values(), *own_parameters(spec))
    }
    setting: Any = None if value in ("", None) else value
    if name in ROLES and ROLES[name].several:
        named = [column_named(frame, each) for each in as_tuple(setting or ())]
        if name == "covariates" and change == "add":  # a model that smooths a column already adjusts for it
            named = [each for each in named if each not in spec.smooth]
        setting = with_change(spec.columns_in(name), change, (c for c in named if c not in (a.x, a.y)))
        other = "smooth" if name == "covariates" else "covariates"
        spec = spec.updated(**{other: with_change(spec.columns_in(other), "remove", setting)})
    elif name in ROLES:
        setting = setting and column_named(frame, str(setting))
        spec = replace(spec, separate=spec.separate and bool(name != "group" or setting))
        if name in WEIGHTS:
            spec = spec.updated(**dict.fromkeys(WEIGHTS))
        if name == "cluster":  # a subject's number is no quantity
            spec = replace(
                spec,
                covariates=tuple(c for c in spec.covariates if c != setting or not is_quantity(frame[c])),
            )
    elif name == "event":
        setting = setting and str(setting)
    elif name == "through":
        setting = setting and typed_point(lab, str(setting))
    elif name not in parameters:
        raise KnotlabError("The model changed meanwhile, and has no such setting. Choose again.")
    elif setting is not None and parameters[name].positions:
        setting = tuple(axis_of(frame[a.x]).position(each.rstrip(",;")) for each in str(setting).split())
    elif setting is not None:
        if isinstance(setting, str) and parameters[name].several and len(values := setting.split()) > 1:
            with contextlib.suppress(ValueError):
                setting = tuple(formats.typed_number(each.rstrip(",;")) for each in values)
        if isinstance(setting, str) and parameters[name].kind in ("whole", "number"):
            with contextlib.suppress(ValueError):
                setting = formats.typed_number(setting)
        if parameters[name].may_be_auto and isinstance(setting, str):
            setting = SWITCH_VALUES.get(setting, setting)
        setting = parameters[name].checked(setting)
    if name == "estimator":  # each has its own scale of penalty
        spec = spec.updated(alpha=None)
    if name == "family":
        return with_family(spec, setting or Spec.family)
    spec = spec.updated(**{name: setting})
    factors = (*spec.covariates, spec.group)
    return drop_unused_settings(
        replace(spec, baseline=tuple(pair for pair in spec.baseline if pair[0] in factors))
    )


def set_option(lab: Lab, card: int, name: str, value: Value = None, change: Change = None) -> Card:
    found = lab.analysis.card(card)
    return replace(found, spec=changed(lab, unsearched(found.spec), name, value, change))


def set_for_all(lab: Lab, name: str, value: Value = None, change: Change = None) -> Edit:
    """Change every model that can take the setting. If none could then be fitted, nothing changes."""
    cards, errors = [], []
    for card in lab.analysis.cards:
        try:
            cards.append(replace(card, spec=changed(lab, card.spec, name, value, change)))
        except KnotlabError as error:
            cards.append(card)
            errors.append(error)
    if errors and len(errors) == len(cards):
        raise errors[0]
    after = lab.of(with_fitting_knots(replace(lab.analysis, cards=tuple(cards)), lab.browser, may_drop=False))
    attempts = [after.attempt(card) for card in after.analysis.visible if card not in lab.analysis.cards]
    if lab.fits and attempts and isinstance(first := attempts[0], KnotlabError) and not after.fits:
        raise first
    return Edit(
        after.analysis,
        f"Not every model changed. {errors[0]}" if errors else knot_changes(lab.analysis, after.analysis),
    )


def set_weights_meaning(lab: Lab, column: str, value: str) -> Edit:
    if value not in WEIGHTS:
        raise KnotlabError(OUT_OF_DATE)
    return set_for_all(lab, value, column)


def set_baseline(lab: Lab, column: str, value: str) -> Analysis:
    """For every model that has the factor."""
    cards = [
        replace(
            card,
            spec=replace(
                card.spec, baseline=tuple(sorted((dict(card.spec.baseline) | {column: value}).items()))
            ),
        )
        if column in (*card.spec.covariates, card.spec.group)
        else card
        for card in lab.analysis.cards
    ]
    return replace(lab.analysis, cards=tuple(cards))


def added(lab: Lab, spec: Spec, locked: tuple[float, ...] = ()) -> Analysis:
    a = lab.analysis
    card = Card(
        next(n for n in count(2 if a.cards else 1) if n not in {card.id for card in a.cards}),
        spec,
        locked=locked,
    )
    return replace(a, cards=(*a.cards, card)).with_view(selected=card.id, knot=0)


def like_selected(lab: Lab, model: str) -> Spec:
    """A new model takes the selected one's other terms and outcome, so that the two can be compared."""
    like = lab.analysis.selected.spec if lab.analysis.selected else Spec()
    like = replace(like, covariates=(*like.covariates, *like.smooth))
    for names in (
        INHERITED + INHERITED_TOO,
        INHERITED,
        (*WEIGHTS, "cluster", "time", "family", "log_x", "log_y"),
    ):
        spec = Spec.of(model=MODEL.checked(model), **{name: like.get(name) for name in names})
        if not refusal(spec):
            break
    return drop_unused_settings(spec)


def add_model(lab: Lab, value: str) -> Analysis:
    after = added(lab, with_placeholders(like_selected(lab, value)))
    return with_fitting_knots(after, lab.browser, after.view.selected)


def duplicate_model(lab: Lab, card: int) -> Analysis:
    return added(lab, lab.analysis.card(card).spec, lab.analysis.card(card).locked)


def hide_model(lab: Lab, card: int, value: bool = True) -> Analysis:
    found = lab.analysis.card(card)
    return lab.analysis.with_card(replace(found, hidden=value))


def remove_model(lab: Lab, card: int) -> Analysis:
    return replace(lab.analysis, cards=tuple(each for each in lab.analysis.cards if each.id != card))


def select_model(lab: Lab, card: int) -> Analysis:
    shown = lab.analysis.with_card(replace(lab.analysis.card(card), hidden=False))
    return shown.with_view(selected=card, knot=0)
