"""The model cards. Their controls are built from what shapes and estimators declare."""

import contextlib
from typing import Any

from dash import html

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.predictions import runs_in_time
from knotlab.analysis.requests import as_tuple
from knotlab.analysis.rows import axis_of
from knotlab.analysis.state import Card
from knotlab.analysis.titles import title_of
from knotlab.data.samples import BLANK
from knotlab.errors import KnotlabError
from knotlab.models.diagnostics.paths import setting_values
from knotlab.models.diagnostics.smoothness import smooth_edfs
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import Fit, has_basis
from knotlab.models.observations.axis import DAYS_IN_YEAR, is_dated, is_quantity
from knotlab.models.observations.families import FAMILIES
from knotlab.models.rules import COMMON, MODEL, own_parameters, refusal
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec
from knotlab.models.spec.parameters import Parameter

from ..blocks import palette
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
from .card_edits import SWITCH_VALUES
from .knots import knot_controls, knot_options

SWITCH_NAMES = {value: name for name, value in SWITCH_VALUES.items()}
SEASONS = {None: "None", DAYS_IN_YEAR: "Year", 7: "Week", 1: "Day"}
KNOT = "A knot is a place where the curve may change course."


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
