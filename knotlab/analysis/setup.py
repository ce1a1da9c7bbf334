"""Starting an analysis on a table, and carrying its models over when the table or its columns change."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from knotlab.data.samples import BLANK, first_sample, sample
from knotlab.errors import KnotlabError
from knotlab.models.diagnostics.subjects import is_named_as_id
from knotlab.models.errors import ERRORS
from knotlab.models.observations.axis import is_dated, is_quantity
from knotlab.models.observations.families import FAMILIES, suggested_family
from knotlab.models.rules import checked, has_own_knots, refusal, stray_settings
from knotlab.models.shapes import SHAPES
from knotlab.models.spec import Spec

from .frames import column_named
from .knots import with_fitting_knots, with_placeholders
from .requests import filter_of, spec_of
from .setup_keys import check_setup, read_options_of, view_of
from .state import Analysis, Card, FigureStyle, Source, View
from .tables import table_of

FIRST_MODELS = [{"model": "linear"}, {"model": "quadratic"}, {"model": "piecewise"}, {"model": "natural"}]
# A wide table opens on columns that are related
MANY_COLUMNS, MOST_COMPARED, FEW_VALUES = 12, 200, 5
WEAK, COPY = 0.1, 0.99  # rank correlations
_opening: list[Analysis] = []  # the saved analysis that the command line was given


def default_columns(frame: pd.DataFrame, name: str) -> tuple[str, str]:
    """The first two columns that can be x and y, passing over row labels and IDs where others will do."""
    head = frame.head(5000)
    numbers = [
        c for c in frame if is_quantity(frame[c]) and (head[c].nunique() > 1 or frame[c].nunique() > 1)
    ]
    if not numbers:
        raise KnotlabError(
            f"{name} has no numeric column whose values vary. A fit needs numbers or dates for x; "
            "check the file's separator and header."
        )
    if len(quantities := [c for c in numbers if not is_named_as_id(head[c])]) > 1:
        numbers = quantities
    counters = [c for c in numbers[:1] if head[c].dtype.kind in "iuf" and head[c].iloc[0] in (0, 1)]
    if len(numbers) > 2 and counters and (head[counters[0]].diff()[1:] == 1).all():
        numbers = numbers[1:]
    x = next((c for c in numbers[:2] if is_dated(frame[c])), numbers[0])
    outcomes = [c for c in numbers if c != x and not is_dated(frame[c])]
    outcomes += [c for c in frame if c != x and not is_dated(frame[c]) and is_quantity(frame[c])]
    outcomes += [c for c in frame if not is_quantity(frame[c]) and head[c].nunique() == 2]
    if not outcomes:
        raise KnotlabError(f"{name} has only one numeric column, {x}. A fit needs a second one for y.")
    if len(numbers) > MANY_COLUMNS and outcomes[0] in numbers and not is_dated(frame[x]):
        return _related_pair(
            head[[x, *dict.fromkeys(c for c in outcomes[:MOST_COMPARED] if c in numbers)]].astype(float)
        ) or (x, outcomes[0])
    return x, outcomes[0]


def _related_pair(columns: pd.DataFrame) -> tuple[str, str] | None:
    """If the first two are unrelated, the pair with the closest rank correlation, short of being copies."""
    ranks = columns.rank(pct=True).fillna(0.5)
    with np.errstate(invalid="ignore", divide="ignore"):
        closeness = np.triu(np.nan_to_num(np.abs(np.corrcoef(ranks.to_numpy().T))), 1)
    if closeness[0, 1] > max(WEAK, 3 / np.sqrt(len(ranks))):
        return None
    graded = (columns.nunique() > FEW_VALUES).to_numpy()
    closeness *= (closeness < COPY) & np.outer(graded, graded)
    first, second = np.unravel_index(closeness.argmax(), closeness.shape)
    return (columns.columns[first], columns.columns[second]) if closeness.any() else None


def new_analysis(source: Source, setup: Mapping[str, Any], browser: str) -> Analysis:
    """The analysis that a sample's or a lesson's `setup` describes; sensible choices fill its gaps."""
    check_setup(setup)
    if "simulation" in setup:
        if source.simulation is None:
            raise KnotlabError(f"setup.simulation needs a simulated table, and {source.name} is not one.")
        source = replace(source, simulation=replace(source.simulation, **setup["simulation"]))
    if "read" in setup:
        source = replace(source, options=read_options_of(setup))
    frame = table_of(source, browser).frame
    x, y = (setup["x"], setup["y"]) if {"x", "y"} <= set(setup) else default_columns(frame, source.name)
    x, y = column_named(frame, setup.get("x", x)), column_named(frame, setup.get("y", y))
    family = "binomial" if suggested_family(frame[y]) == "binomial" else "gaussian"
    models = setup.get("models", [{**model, "family": family} for model in FIRST_MODELS])
    specs = [spec_of(frame, x, y, model) for model in models]
    specs = [
        spec if "knots_from" in model else with_placeholders(spec)
        for spec, model in zip(specs, models, strict=True)
    ]
    first = 1 if specs[:1] and specs[0].model == Spec().model and specs[1:] else 3  # grey is for a baseline
    cards = tuple(Card(j, spec) for j, spec in enumerate(specs, first))
    rules = setup.get("where", {}).items()
    filters = tuple(
        filter_of(frame, k, (v.get("from"), v.get("to")) if isinstance(v, dict) else v) for k, v in rules
    )
    knotted = (j for j, spec in enumerate(specs, 1) if SHAPES[spec.model].has_knots)
    selected = first - 1 + setup.get("selected", next(knotted, 1))
    analysis = Analysis(source, x, y, cards, filters, (), setup.get("holdout", 0.0), setup.get("seed", 1))
    return with_fitting_knots(replace(analysis, view=replace(view_of(setup), selected=selected)), browser)


def sample_source(key: str) -> Source:
    return Source("sample", key, sample(key).title, sample(key).digest, simulation=sample(key).simulation)


def on_sample(key: str, browser: str) -> Analysis:
    return new_analysis(sample_source(key), sample(key).setup, browser)


def on_blank_table() -> Analysis:
    return Analysis(sample_source(BLANK), "x", "y", (Card(3, Spec()),), view=View(selected=3, editing=True))


def open_on(analysis: Analysis) -> None:
    _opening[:] = [analysis]


def first_analysis(browser: str) -> Analysis:
    """What the page opens on."""
    return _opening[0] if _opening else on_sample(first_sample(), browser)


def drop_unused_settings(spec: Spec) -> Spec:
    """`spec` without the settings that have lost their meaning."""
    if spec.owners and not has_own_knots(spec):  # the first group's knots become everyone's
        spec = spec.with_knots(
            set(spec.knots or ()) - {k for k, level in spec.owners if level != spec.owners[0][1]}
        )
    lost = [*stray_settings(spec), "penalties"]  # a smooth's penalty belongs to the settings it came with
    return checked(spec.updated(**dict.fromkeys(lost)))


def with_family(spec: Spec, family: str) -> Spec:
    """`spec` for another outcome, giving up what only a measurement can have."""
    spec = replace(spec, family=family)
    if not FAMILIES[family].least_squares:
        spec = spec.updated(log_y=None, lags=None, se=None)
    if ERRORS[spec.errors].refusal(spec):
        spec = spec.updated(errors=None)
    for changes in ({}, {"estimator": None}, {"model": "gam"}):
        if not refusal(candidate := spec.updated(**changes)):
            return drop_unused_settings(candidate)
    return checked(spec)


def carried_over(analysis: Analysis, browser: str, source: Source | None = None, **columns: str) -> Analysis:
    """The same models on another `source`, or on the `columns` x and y."""
    source = source or analysis.source
    # Positions mean nothing in another file, or in the same file cut differently.
    cut = [
        (s.digest, s.digest or s.key, s.simulation, replace(s.options, types=()))
        for s in (source, analysis.source)
    ]
    source = replace(source, edits=analysis.source.edits) if cut[0] == cut[1] else source.unedited
    frame = table_of(source, browser).frame
    x, y = columns.get("x", analysis.x), columns.get("y", analysis.y)
    if not columns and not (x in frame and y in frame and is_quantity(frame[x])):
        x, y = default_columns(frame, source.name)
    x, y = column_named(frame, x), column_named(frame, y)
    binary = not is_quantity(frame[y]) or suggested_family(frame[y]) == "binomial"
    # An x with so few values left no room for knots, so on another the models get their usual ones.
    no_room = x != analysis.x and analysis.x in frame and frame[analysis.x].nunique() < 3

    def carried(card: Card) -> Card:
        spec = card.spec.renamed(lambda name: name if name in frame and name not in (x, y) else None)
        spec = replace(spec, weights=card.spec.weights if card.spec.weights in frame else None)
        if y != analysis.y:
            spec = with_family(replace(spec, log_y=False, event=None), "binomial" if binary else "gaussian")
        spec = with_family(spec, spec.family)  # its estimator may have needed a column that is gone
        if x == analysis.x:
            return replace(card, spec=spec)
        count = None if spec.knots is None or (no_room and not spec.knots) else spec.count_beside(())
        spec = with_placeholders(
            spec.updated(
                knots=None,
                n_knots=count,
                fixed=None,
                jumps=None,
                intervention=None,
                boundary=None,
                owners=None,
                through=None,
                log_x=None,
                season=None,
            )
        )
        return replace(card, spec=drop_unused_settings(spec), locked=())

    moved = replace(analysis, source=source, x=x, y=y, cards=tuple(map(carried, analysis.cards)))
    moved = replace(moved, filters=tuple(rule for rule in analysis.filters if rule.column in frame))
    if cut[0] != cut[1]:
        moved = replace(moved, excluded=(), listed_split=None)
    if (asked := analysis.view.question) and (x, y, cut[0]) != (analysis.x, analysis.y, cut[1]):
        moved = moved.with_view(question=replace(asked, probes=()))
    if (x, y) != (analysis.x, analysis.y):
        moved = moved.with_view(line=None)
    if x != analysis.x:
        moved = moved.with_view(typed=(), forecast=0)
    if (x, y) != (analysis.x, analysis.y):
        moved = moved.with_view(
            figure=FigureStyle(size=analysis.view.figure.size, text=analysis.view.figure.text)
        )
    return with_fitting_knots(moved.with_view(picked=()), browser)
