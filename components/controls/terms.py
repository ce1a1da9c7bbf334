"""The controls for what all models share: the outcome, logarithms, and the roles of other columns."""

import contextlib
from typing import Any

import pandas as pd

from knotlab.analysis.lab import Lab
from knotlab.analysis.tables import identity
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.models.diagnostics.subjects import is_named_as_id
from knotlab.models.observations.axis import is_dated, is_quantity
from knotlab.models.observations.terms import Factor, levels_of
from knotlab.models.rules import COMMON, refusal
from knotlab.models.spec import Spec
from knotlab.models.spec.roles import ROLES, WEIGHTS, Role
from knotlab.runtime.cache import CACHE

from ..blocks.widgets import Event, button, chips, event, field, row, select, switch

MOST_GROUPS = 100
MOST_BASELINES = 6


def for_all(name: str) -> Event:
    return event("set_for_all", name=name)


def suits(role: Role, column: pd.Series) -> bool:
    if role.numeric:
        return is_quantity(column) and (role.dates or not is_dated(column))
    return not role.predictor or column.head(2000).nunique() <= min(MOST_GROUPS, LIMITS.levels)


def candidates(lab: Lab, role: Role) -> list[str]:
    """The columns, besides x and y, that can play a role."""
    a, frame = lab.analysis, lab.table.frame
    key = ("candidates", identity(a.source, lab.browser), role)
    return [
        name
        for name in CACHE.get(key, lambda: [c for c in frame if suits(role, frame[c])])
        if name not in (a.x, a.y)
    ]


def role_control(lab: Lab, spec: Spec, role: Role) -> Any:
    """None for a role that is not in use and would mean nothing to this model."""
    chosen, names = spec.get(role.name), candidates(lab, role)
    if not (chosen or (names and not refusal(Spec.of(family=spec.family, **{role.name: names[0]})))):
        return None
    options = {None: "None"} | {name: name for name in (*names, *spec.columns_in(role.name))}
    return field(select(role.label, chosen, options, for_all(role.name)))


def weights_controls(lab: Lab, spec: Spec) -> list[Any]:
    """The column, and then the question of what it holds."""
    role = next((name for name in WEIGHTS if spec.get(name)), "weights")
    column, names = spec.get(role), candidates(lab, ROLES[role])
    if not (column or names):
        return []
    options = {None: "None"} | {name: name for name in (*names, *spec.columns_in(role))}
    found = [field(select(ROLES["weights"].label, column, options, for_all(role)))]
    if column:
        meanings = {
            k: v for k, v in WEIGHTS.items() if not refusal(Spec.of(family=spec.family, **{k: column}))
        }
        found.append(
            field(
                select(
                    f"What does {column} hold?", role, meanings, event("set_weights_meaning", column=column)
                )
            )
        )
    return found


def event_control(lab: Lab) -> list[Any]:
    """For a yes/no outcome, the label whose probability is drawn."""
    with contextlib.suppress(KnotlabError):
        rows = lab.selected[1].observations
        if rows.binary and len(levels := levels_of(rows.frame[rows.y_name])) == 2:
            options = {level: f"{rows.y_name} = {level}" for level in levels}
            return [field(select("Chance of", rows.event or levels[1], options, for_all("event")))]
    return []


def baseline_controls(lab: Lab) -> list[Any]:
    with contextlib.suppress(KnotlabError):
        rows = lab.selected[1].observations
        factors = {term.column: term.levels for term in (rows.group, *rows.terms) if isinstance(term, Factor)}
        return [
            field(
                select(
                    f"Baseline of {name}",
                    levels[0],
                    {each: each for each in sorted(levels)},
                    event("set_baseline", column=name),
                )
            )
            for name, levels in list(factors.items())[:MOST_BASELINES]
        ]
    return []


def shared_terms(lab: Lab) -> list[Any]:
    a, frame = lab.analysis, lab.table.frame
    spec = a.selected.spec if a.selected else Spec()
    found = [
        row(
            switch("Log x", spec.log_x, for_all("log_x")),
            switch("Log y", spec.log_y, for_all("log_y")),
            kind="wrap",
        )
    ]
    found.append(field(select("Outcome", spec.family, COMMON["family"].choices, for_all("family"))))
    if others := [name for name in frame if name not in (a.x, a.y)]:
        found.append(chips(ROLES["covariates"].label, spec.covariates, others, for_all("covariates")))
    numeric = [
        c for c in candidates(lab, ROLES["smooth"]) if c != spec.cluster and not is_named_as_id(frame[c])
    ]
    if len(numeric) > 1:
        found.append(
            button(
                "Adjust for all numeric columns",
                for_all("covariates") | {"change": "add", "value": numeric},
                "link",
            )
        )
    for role in ROLES.values():
        if role.name == "weights":
            found += weights_controls(lab, spec)
        elif not (role.several or role.weighs_as):
            found.append(role_control(lab, spec, role))
        if role.name == "group" and spec.group:
            found.append(switch(COMMON["separate"].label, spec.separate, for_all("separate")))
    return [*found, *baseline_controls(lab)]
