"""From an analysis in format 1 to one that shows the same fits. docs/sharing.md describes each format.

`migrate_json` rewrites the JSON. What depends on the data waits for `migrate_with_table`, which runs the
`STEPS`. A step keeps what the analysis showed or, where it cannot, says what is different.
"""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.analysis.holdout import ListedSplit
from knotlab.analysis.rows import Selection, axis_of
from knotlab.analysis.state import Analysis, Source
from knotlab.data.reading import Table
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.estimators import estimator_of
from knotlab.models.fitting import fit_model
from knotlab.models.observations import Observations
from knotlab.models.observations.axis import Axis, as_numbers, is_quantity
from knotlab.models.observations.events import event_of
from knotlab.models.observations.families import FAMILIES
from knotlab.models.observations.terms import levels_of
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec

Migrated = tuple[Analysis, list[str]]  # with the sentences to say on opening
MOST_LISTED = 5000  # test rows that a link carries, at about 3 bytes each
MOST_CHECKED = 30_000  # rows that are fitted on opening, to see whether their intervals changed
DAY_NUMBER_OF_1970 = 25_569
SPAN_1 = 0.75  # LOESS's default span in format 1

# What format 1 kept beside a spec's other fields, and its shapes, estimators and error models now declare
SETTINGS_1 = {
    *("degree", "orthogonal", "flat", "jump", "basis", "k", "span", "iterations", "criterion"),
    *("penalties", "alpha", "standardize", "prior", "components", "lag"),
}


def migrate_json(analysis: dict[str, Any], version: int) -> dict[str, Any]:
    if version == 1:
        analysis["unmigrated"] = True
        for card in analysis.get("cards", ()):
            spec = card["spec"]
            if spec.get("model") == "loess" and spec.get("span") is None:
                spec["span"] = SPAN_1
            if spec.get("separate") and spec.get("model") in ("piecewise", "step"):
                spec["shared_knots"] = True
            spec["settings"] = [[name, spec.pop(name)] for name in sorted(SETTINGS_1 & set(spec))]
    return analysis


def migrate_with_table(analysis: Analysis, table: Table) -> tuple[Analysis, str]:
    """The analysis after every step, and what to say on opening it."""
    if not analysis.unmigrated:
        return analysis, ""
    notices: list[str] = []
    for step in STEPS:
        try:
            analysis, sentences = step(analysis, table)
        except KnotlabError:  # it has no rows to fit, and the page says why
            continue
        notices += sentences
    opening = ["This analysis is from an earlier knotlab."] if notices else []
    return replace(analysis, unmigrated=False), " ".join(opening + notices)


def without_false_dates(analysis: Analysis, read: Callable[[Source], Table]) -> Migrated:
    """Format 1 took numbers such as 720 for days of 1901 when they were given the type `date`.

    The reader refuses that, so this comes before the table is read.
    """
    source, notices = analysis.source, []
    types = dict(source.options.types)
    plain = {name: "number" if kind == "date" else kind for name, kind in types.items()}

    def with_types(kinds: dict[str, str]) -> Source:
        return replace(source, options=replace(source.options, types=tuple(kinds.items())))

    for name in [name for name, kind in types.items() if kind == "date"]:
        try:
            read(with_types(plain | {name: "date"}))
        except KnotlabError:
            types[name] = "number"
            analysis = _in_day_numbers(replace(analysis, source=with_types(types)), name)
            notices.append(f"{name} is read as numbers, which are too small to be dates.")
    return analysis, notices


def _in_day_numbers(analysis: Analysis, column: str) -> Analysis:
    """Knots and filters on a dated column count days since 1970."""

    def shifted(places: Any) -> Any:
        if isinstance(places, tuple):
            return tuple(map(shifted, places))
        return None if places is None else places + DAY_NUMBER_OF_1970

    for card in analysis.cards if analysis.x == column else ():
        spec = replace(card.spec, knots=shifted(card.spec.knots), fixed=shifted(card.spec.fixed))
        analysis = analysis.with_card(replace(card, spec=spec, locked=shifted(card.locked)))
    filters = (
        replace(rule, low=shifted(rule.low), high=shifted(rule.high)) if rule.column == column else rule
        for rule in analysis.filters
    )
    return replace(analysis, filters=tuple(filters))


def _follow_the_reader(analysis: Analysis, table: Table) -> Migrated:
    """Positions counted the rows that format 1's reader found."""
    lines = np.setxor1d(table.lines, table.revised_lines)

    def move(rows: Array) -> Array:
        return np.flatnonzero(np.isin(table.lines, lines[rows[rows < len(lines)]]))

    if len(table.revised_lines):
        analysis = analysis.moved(move)
    notices = list(table.revisions)
    if notices:
        notices.insert(0, "Its file is read more exactly, which can change the fits and any test rows.")
    if lost := [name for name in analysis.columns if name not in table.frame]:
        notices.append(f"No column is named {formats.listing(lost, 'or')} any more. Choose another for it.")
    return analysis, notices


def _usable_in_format_1(analysis: Analysis, table: Table) -> Selection:
    """The rows before the test split. None was left out for its outcome, as none is for a measurement."""
    cards = tuple(replace(card, spec=replace(card.spec, family="gaussian")) for card in analysis.cards)
    return replace(analysis, cards=cards, holdout=0.0).common_rows(table)


def _keep_test_rows(analysis: Analysis, table: Table) -> Migrated:
    """Format 1 took its share of the usable rows alone."""
    if not analysis.holdout:
        return analysis, []
    rows = _usable_in_format_1(analysis, table)
    count, by_time = round(analysis.holdout * len(rows.used)), analysis.is_series
    if by_time:
        order = np.argsort(as_numbers(rows.training[analysis.x]), kind="stable")
        test = np.sort(rows.used[order[len(order) - count :]])
    else:
        test = np.sort(np.random.default_rng(analysis.seed).choice(rows.used, count, replace=False))
    with contextlib.suppress(KnotlabError):
        if np.array_equal(test, analysis.common_rows(table).held_out) and not len(table.revised_lines):
            return analysis, []
    if count > MOST_LISTED or len(table.revised_lines):
        notices = (
            "Its test rows are drawn afresh, so the fits differ a little, and the models have seen them."
        )
        return replace(analysis, test="spent"), [notices]
    listed = ListedSplit(analysis.holdout, analysis.seed, by_time, tuple(test.tolist()))
    return replace(analysis, listed_split=listed), []


def _keep_events_and_baselines(analysis: Analysis, table: Table) -> Migrated:
    """Format 1 modelled the last label in sorted order, and compared each level with the first."""
    used, notices = analysis.common_rows(table).used, []

    def levels(name: str) -> list[str]:
        column: pd.Series | None = table.frame.get(name)
        return [] if column is None or is_quantity(column) else levels_of(column.iloc[used])

    for card in analysis.cards:
        spec = card.spec
        with contextlib.suppress(KnotlabError):  # a model with too many levels had no fit
            factors = {name: levels(name) for name in (*spec.covariates, *spec.columns_in("group"))}
            kept = [(name, min(own)) for name, own in factors.items() if own and min(own) != own[0]]
            spec = replace(spec, baseline=tuple(sorted(kept)))
            if FAMILIES[spec.family].has_event and len(outcomes := levels(analysis.y)) == 2:
                event, usual = max(outcomes), event_of(table.frame[analysis.y].iloc[used])
                if event != usual:
                    spec = replace(spec, event=event)
                    notices = [
                        f"As it did then, it models the chance that {analysis.y} is {event}, not {usual}."
                    ]
        analysis = analysis.with_card(replace(card, spec=spec))
    return analysis, notices


def _name_rows_left_out(analysis: Analysis, table: Table) -> Migrated:
    """Such as a level with no events, for which format 1 refused the model."""
    before, now = _usable_in_format_1(analysis, table).left_out, analysis.common_rows(table).left_out
    new = [(count, reason) for reason, count in now.items() if reason not in before]
    return analysis, [f"It leaves out {formats.count(count, 'more row')}: {why}." for count, why in new]


def _mark_placeholders(analysis: Analysis, table: Table) -> Migrated:
    """Format 1 took a sample's untouched starting knots as fixed in advance."""
    if analysis.source.kind != "sample" or analysis.x not in table.frame:
        return analysis, []
    axis, starts = axis_of(table.frame[analysis.x]), sample(analysis.source.key).setup.get("models", ())
    for card in analysis.cards:
        spec = card.spec
        own = (start for start in starts if start.get("model") == spec.model and "knots_from" not in start)
        with contextlib.suppress(KnotlabError):  # the knots are in the units of another x
            if (
                spec.knots
                and spec.knots_from == "given"
                and any(_is_start(spec, s, axis, analysis, table) for s in own)
            ):
                analysis = analysis.with_card(replace(card, spec=replace(spec, knots_from="placeholder")))
    return analysis, []


def _is_start(spec: Spec, start: dict[str, Any], axis: Axis, analysis: Analysis, table: Table) -> bool:
    if "knots" in start:
        return spec.knots == tuple(map(axis.position, start["knots"]))
    x = as_numbers(analysis.common_rows(table).training[analysis.x])
    count = start.get("n_knots", SHAPES[spec.model].default_knots or 0)
    quantiles = np.quantile(x, np.arange(1, count + 1) / (count + 1))
    return len(spec.knots or ()) == count and np.allclose(spec.knots or (), quantiles, 0, 1e-4 * axis.span)


def _name_changed_intervals(analysis: Analysis, table: Table) -> Migrated:
    """Format 1's default errors were the textbook's, whatever the residuals showed."""
    specs = [card.spec for card in analysis.visible if card.spec.errors == Spec.errors]
    rows, remedy = analysis.common_rows(table).training, "Independent errors give the earlier ones."
    if specs and len(rows) > MOST_CHECKED:
        return analysis, [f"Its intervals allow for any uneven or correlated noise. {remedy}"]
    for spec in specs:
        with contextlib.suppress(KnotlabError):
            if fit_model(Observations(rows, analysis.x, analysis.y, spec), spec).errors_sentence:
                return analysis, [
                    f"Its intervals have changed, to allow for what the residuals show. {remedy}"
                ]
    return analysis, []


def _name_own_penalties(analysis: Analysis, table: Table) -> Migrated:
    """Format 1 chose one penalty for all the groups' curves."""
    chosen = [
        spec
        for spec in (card.spec for card in analysis.cards)
        if spec.separate and estimator_of(spec).smooths and not (spec.df or spec.get("penalties"))
    ]
    return analysis, ["Each group's curve now gets its own smoothness, so the fits differ."] if chosen else []


# In order. Each sees the analysis as those before it left it.
STEPS: list[Callable[[Analysis, Table], Migrated]] = [
    _follow_the_reader,
    _keep_test_rows,
    _keep_events_and_baselines,
    _name_rows_left_out,
    _name_changed_intervals,
    _name_own_penalties,
    _mark_placeholders,
]
