"""From the arguments of a Python call or a command line to a checked spec and its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.data.reading import Table
from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.fitting import fit_model
from knotlab.models.observations import Observations
from knotlab.models.observations.axis import Axis, is_quantity
from knotlab.models.observations.terms import labels, levels_of
from knotlab.models.rules import all_parameters, checked
from knotlab.models.spec import Spec
from knotlab.models.spec.parameters import Parameter
from knotlab.models.spec.roles import ROLES
from knotlab.models.spec.spec import DEFAULTS

from .frames import column_named, positions_of, typed_column, with_plain_dtype
from .holdout import Split
from .rows import Filter, Selection, axis_of, select

HOLDOUT = Parameter("holdout", "Test rows", "number", 0, 0.9)
SEED = Parameter("seed", "Seed", "whole", 0, 2**31)
PREPARATION = ("where", "exclude", "holdout", "seed")


@dataclass(frozen=True)
class Request:
    selection: Selection
    x: str
    y: str
    spec: Spec
    seed: int
    logged: tuple[str, ...] = ()  # columns whose logarithm a formula made a covariate

    def fit(self) -> Fit:
        return fit_model(Observations(self.selection.training, self.x, self.y, self.spec), self.spec)


def as_tuple(value: Any) -> tuple[Any, ...]:
    """One value or several, as a tuple."""
    if isinstance(value, np.ndarray):
        return tuple(value.ravel())
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def requested(table: Table, x: str, y: str, model: str, options: Mapping[str, Any]) -> Request:
    frame, origin = table.frame, table.origin
    x, y = column_named(frame, x), column_named(frame, y)
    options = {name: value for name, value in options.items() if value is not None}
    spec = spec_of(frame, x, y, {"model": model, **options})
    if not isinstance(options.get("where") or {}, Mapping):
        raise KnotlabError('where takes a dict of columns and their values, such as {"ZipCode": 98105}.')
    filters = [filter_of(frame, name, rule) for name, rule in dict(options.get("where") or {}).items()]
    excluded = positions_of(frame.index, as_tuple(options["exclude"])) if "exclude" in options else []
    split = Split(HOLDOUT.checked(options.get("holdout", 0)), SEED.checked(options.get("seed", 1)), origin)
    return Request(select(frame, x, y, [spec], filters, excluded, split), x, y, spec, split.seed)


def spec_of(frame: pd.DataFrame, x: str, y: str, options: Mapping[str, Any]) -> Spec:
    settings = {name: value for name, value in options.items() if name not in PREPARATION}
    parameters = all_parameters()
    known = [*DEFAULTS, *parameters]
    if unknown := [name for name in settings if name not in known]:
        close = get_close_matches(unknown[0], [*known, *PREPARATION], 1, 0)
        raise KnotlabError(f"There is no option {unknown[0]}. Did you mean {close[0]}?")
    settings = {name: value for name, value in settings.items() if value is not None}
    for name, value in settings.items():
        several = isinstance(value, Iterable) and not isinstance(value, str)
        if name in ROLES and ROLES[name].several:
            settings[name] = tuple(dict.fromkeys(column_named(frame, each) for each in as_tuple(value)))
        elif name in ROLES:
            if several and _is_values(frame, value):
                raise KnotlabError(f"{name} takes the name of one column. Put the values in the table first.")
            settings[name] = column_named(frame, value)
        elif name == "intervention":
            settings[name] = axis_of(typed_column(frame, x)).position(value)
        elif name in ("knots", "fixed") or (name in parameters and parameters[name].positions):
            settings[name] = tuple(map(axis_of(typed_column(frame, x)).position, as_tuple(value)))
        elif name == "through":
            settings[name] = _point(frame, x, y, value)
        elif name == "event":
            settings[name] = _label(value)
        elif name == "baseline":
            settings[name] = _baselines(frame, value)
        elif several:
            settings[name] = as_tuple(value)
    if "quantile" in settings:
        settings.setdefault("estimator", "quantile")
    spec = checked(Spec.of(**settings))
    if y in (*spec.covariates, *spec.smooth, spec.group):
        raise KnotlabError(f"{y} cannot predict itself. Remove it from the other terms.")
    for name, _ in spec.baseline:
        if name != spec.group and (name not in spec.covariates or is_quantity(with_plain_dtype(frame[name]))):
            raise KnotlabError(f"{name} is not a factor of this model, so it has no baseline. Leave it out.")
    return spec


def _is_values(frame: pd.DataFrame, given: Any) -> bool:
    """As opposed to the name of a column of a MultiIndex."""
    return not isinstance(given, tuple) or len(given) == len(frame)


def _point(frame: pd.DataFrame, x: str, y: str, given: Any) -> tuple[float, float]:
    if len(point := as_tuple(given)) != 2:
        raise KnotlabError(f"through takes one point, as its {x} and its {y}, such as (0, 0).")
    return axis_of(typed_column(frame, x)).position(point[0]), Axis(y).position(point[1])


def _label(value: Any) -> str:
    return labels(pd.Series([value])).iloc[0]


def _baselines(frame: pd.DataFrame, given: Any) -> tuple[tuple[str, str], ...]:
    try:
        pairs = [(name, _label(level)) for name, level in dict(given).items()]
    except (TypeError, ValueError):
        raise KnotlabError(
            'baseline takes a dict of columns and levels, such as {"site": "north"}.'
        ) from None
    pairs = [(column_named(frame, name), level) for name, level in pairs]
    for name, level in pairs:
        if level not in (levels := levels_of(with_plain_dtype(frame[name]))):
            raise KnotlabError(
                f"{name} is never “{level}”. Choose {formats.listing(levels, 'or')} as baseline."
            )
    return tuple(sorted(pairs))


def filter_of(frame: pd.DataFrame, name: str, rule: Any) -> Filter:
    """A value or a list of values to keep, or a `(low, high)` tuple in which `None` is no bound."""
    column = typed_column(frame, name)
    if not isinstance(rule, tuple):
        return Filter(str(column.name), tuple(map(str, as_tuple(rule))))
    if len(rule) != 2 or not is_quantity(column):
        raise KnotlabError(f"A range is (low, high) on a column of numbers or dates. Give a list for {name}.")
    low, high = (None if end is None else axis_of(column).position(end) for end in rule)
    return Filter(str(column.name), low=low, high=high)
