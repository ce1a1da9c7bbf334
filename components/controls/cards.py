"""The model cards. Their controls are built from what shapes and estimators declare."""

import contextlib
from dataclasses import replace
from itertools import count
from typing import Any

from dash import html

from knotlab import formats
from knotlab.analysis.frames import column_named
from knotlab.analysis.knots import knot_changes, unsearched, with_fitting_knots, with_placeholders
from knotlab.analysis.lab import Lab
from knotlab.analysis.predictions import runs_in_time
from knotlab.analysis.requests import as_tuple
from knotlab.analysis.rows import axis_of
from knotlab.analysis.setup import drop_unused_settings, with_family
from knotlab.analysis.state import Analysis, Card
from knotlab.analysis.titles import title_of
from knotlab.data.samples import BLANK
from knotlab.errors import OUT_OF_DATE, KnotlabError
from knotlab.models.diagnostics.paths import setting_values
from knotlab.models.diagnostics.smoothness import smooth_edfs
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit, has_basis
from knotlab.models.observations.axis import DAYS_IN_YEAR, Axis, is_dated, is_quantity
from knotlab.models.observations.families import FAMILIES
from knotlab.models.rules import COMMON, KNOTTED, MODEL, own_parameters, refusal
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec
from knotlab.models.spec.parameters import Parameter
from knotlab.models.spec.roles import ROLES, WEIGHTS

from ..blocks import palette
from ..blocks.events import Change, Edit, with_change
from ..blocks.panels import Panel, Screen
from ..blocks.widgets import (
    Event,
    button,
    chips,
    event,
    field,
    fold,
    icon,
    note,
    row,
    select,
    slider,
    switch,
    text_box,
)
from ..plot.scene import colour_of
from .knots import knot_controls, knot_options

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
SWITCH_NAMES = {value: name for name, value in SWITCH_VALUES.items()}
SEASONS = {None: "None", DAYS_IN_YEAR: "Year", 7: "Week", 1: "Day"}
KNOT = "A knot is a place where the curve may change course."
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
        raise KnotlabError(OUT_OF_DATE)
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


def chosen(fit: Fit, name: str) -> Any:
    if name == "df":  # a smooth settles on a penalty, which its degrees of freedom stand for
        return (smooth_edfs(fit)[0] + 1) / fit.observations.groups
    return fit.resolved_spec.get(name)


def current(parameter: Parameter, spec: Spec, fit: Fit | None) -> Any:
    """The setting's value, or what the fit chose for it."""
    for value in (
        spec.get(parameter.name),
        fit and chosen(fit, parameter.name),
        parameter.default,
    ):
        if value is not None:
            return value
    return None


def control(parameter: Parameter, card: Card, fit: Fit | None) -> Any:
    spec, name = card.spec, parameter.name
    send, value = event("set_option", card=card.id, name=name), current(parameter, spec, fit)
    if parameter.may_be_auto:
        return field(
            select(parameter.label, SWITCH_NAMES[value], {name: name for name in SWITCH_VALUES}, send)
        )
    if parameter.kind == "whole" and parameter.choices:  # its default is the highest that the model allows
        choices = offered(parameter, spec)
        if len(choices) < 2:
            return None
        return field(select(parameter.label, max(choices) if value is None else value, choices, send))
    if parameter.kind == "switch":
        return switch(parameter.label, bool(value), send)
    if parameter.kind == "choice":
        return field(select(parameter.label, value, offered(parameter, spec), send))
    if parameter.positions:
        places = ", ".join(map(fit.observations.axis.show if fit else str, value or ()))
        return field(text_box(parameter.label, places, send, placeholder="the ends of the data"))
    automatic = parameter.default is None and spec.get(name) is None
    shown = ", ".join(formats.number(each, 3) for each in as_tuple(value)) if value is not None else None
    box = text_box(parameter.label, shown, send, placeholder="auto", live=f"{name}-{card.id}")
    path = setting_values(fit) if fit and name in ("alpha", "components") else None  # it depends on the units
    whole = parameter.kind == "whole" and (parameter.high <= 10 or path is not None)
    if not (whole or parameter.slider) or not isinstance(value, int | float):
        return field(box)
    low, high = parameter.slider or (parameter.low, parameter.high)
    if name == "df" and fit and has_basis(fit):  # a smooth has no more than its basis, or than x has values
        high = min(high, fit.design.basis.size, len(fit.observations.distinct), fit.n - 1)
    if path is not None:
        low, high = float(path.min()), float(path.max())
    scale: Any = {"step": 1} if parameter.kind == "whole" else {"log": True}
    auto = button("Auto", send, "small", "Choose from the data", **{"aria-pressed": str(automatic).lower()})
    return html.Div(
        [
            html.Span(parameter.label, className="caption"),
            row(
                slider(
                    f"{parameter.label} slider",
                    value,
                    min(low, value or low),
                    max(high, value),
                    send,
                    echo=f"{name}-{card.id}",
                    **scale,
                ),
                box,
                auto if parameter.default is None else None,
                kind="knot",
            ),
        ]
    )


def offered(parameter: Parameter, spec: Spec) -> dict[Any, str]:
    """The choices that have a sound meaning with the rest of the spec."""
    return {
        choice: text
        for choice, text in parameter.choices.items()
        if choice in (spec.get(parameter.name), parameter.default)
        or not refusal(spec.updated(**{parameter.name: choice}))
    }


def options(lab: Lab, card: Card, fit: Fit | None) -> list[Any]:
    spec, a, frame = card.spec, lab.analysis, lab.table.frame
    others = [name for name in frame if name not in (a.x, a.y)]
    numeric = [name for name in others if is_quantity(frame[name])]

    def send(name: str) -> Event:
        return event("set_option", card=card.id, name=name)

    found = knot_options(lab, card) if SHAPES[spec.model].has_knots else []
    found += [control(parameter, card, fit) for parameter in own_parameters(spec) if parameter.advanced]
    found += [
        control(COMMON[name], card, fit)
        for name in ("estimator", "errors")
        if len(offered(COMMON[name], spec)) > 1
    ]
    found += [control(COMMON[name], card, fit) for name in ("log_x", "log_y")]
    if not SHAPES[spec.model].has_basis:
        return found
    if estimator_of(spec).constrainable:
        found.append(control(COMMON["monotone"], card, fit))
        point = (
            spec.through
            and f"{axis_of(frame[a.x]).show(spec.through[0])}, {formats.number(spec.through[1], 6)}"
        )
        found.append(field(text_box("Passes through", point, send("through"), placeholder="x, y")))
    if SHAPES[spec.model].further_smooths and numeric:
        found.append(chips("Also smooth", spec.smooth, numeric, send("smooth")))
    if others:
        found.append(chips("This model adjusts for", spec.covariates, others, send("covariates")))
    if not (spec.season or spec.lags or (fit and runs_in_time(fit.observations))):
        return found
    if is_dated(frame[spec.time or a.x]):
        found.append(field(select("Season", spec.season, SEASONS, send("season"))))
    else:
        found.append(
            field(
                text_box(
                    "Season length", spec.season and f"{spec.season:g}", send("season"), placeholder="none"
                )
            )
        )
    if FAMILIES[spec.family].least_squares:
        found.append(field(text_box("Lags of y", spec.lags, send("lags"))))
    return found


def body(lab: Lab, card: Card, fit: Fit | None) -> list[Any]:
    shape = SHAPES[card.spec.model]
    parts = [note(f"{shape.about} {KNOT}" if card.spec.knots else shape.about)]
    parts += [
        control(parameter, card, fit)
        for parameter in own_parameters(card.spec)
        if not (parameter.advanced or parameter.internal)
    ]
    if card.spec.get("penalties"):  # adopted from the overfitting picture; any change of setting drops them
        again = event("set_option", card=card.id, name="criterion", value=card.spec.get("criterion"))
        parts.append(button("Choose the smoothness from the data again", again, "link"))
    if shape.has_knots:
        with contextlib.suppress(KnotlabError):  # the card already shows why
            parts += knot_controls(lab, card, several_sliders=len(parts) > 1)
    return [html.Div(parts, className="block"), fold("More options", options(lab, card, fit))]


def card_view(lab: Lab, card: Card) -> Any:
    title, selected, at = title_of(lab.analysis, card), card == lab.analysis.selected, {"card": card.id}
    attempt = None if card.hidden else lab.attempt(card)
    head = row(
        button(title, event("select_model", **at), "title", **{"aria-expanded": str(selected).lower()}),
        icon("copy", f"Duplicate {title}", event("duplicate_model", **at)),
        icon("hide", f"Hide {title}", event("hide_model", **at, value=not card.hidden), card.hidden),
        icon("remove", f"Remove {title}", event("remove_model", **at)),
        kind="head",
    )
    quiet = lab.analysis.source.key == BLANK  # too few points yet are no fault
    problem = note(str(attempt), "" if quiet else "problem") if isinstance(attempt, KnotlabError) else None
    inner = body(lab, card, attempt if isinstance(attempt, Fit) else None) if selected else []
    states = {"selected": selected, "off": card.hidden, "dashed": palette.dashed(card.id)}
    kind = " ".join(["card", *(state for state, holds in states.items() if holds)])
    return html.Div([head, problem, *inner], className=kind, style={"--colour": colour_of(lab, card.id)})


def view(lab: Lab, screen: Screen) -> list[Any]:
    family = lab.analysis.selected.spec.family if lab.analysis.selected else "gaussian"
    shapes = {name: text for name, text in MODEL.choices.items() if not refusal(Spec(name, family=family))}
    add = select("Add a model", None, {None: "Add…"} | shapes, event("add_model"))
    return [
        row(html.H2("Models"), add, kind="spread"),
        button(
            "Find changes",
            event("find_changes"),
            "primary",
            "Find where the trend changes, and whether that is real",
            disabled="search" in lab.analysis.hidden,
        ),
        *(card_view(lab, card) for card in lab.analysis.cards),
    ]


PANEL = Panel("cards", view, fallback=lambda error: [])
