"""The terms beside the curve in x: numbers, factors and seasons. Each is learnt once, for any rows."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from knotlab.limits import LIMITS

from ..arrays import Array
from .axis import as_numbers, is_quantity


class Term(ABC):
    column: str
    names: list[str]
    typical: Any  # the value at which the term is held while another is drawn
    penalty: Array | None = None  # E, for a roughness penalty |E b|²

    @property
    def label(self) -> str:
        return self.column

    @abstractmethod
    def __call__(self, values: pd.Series) -> Array:
        """The term's columns; NaN in a row whose value is missing or was never seen."""


class Linear(Term):
    def __init__(self, values: pd.Series) -> None:
        self.column = str(values.name)
        self.names = [self.column]
        self.typical = values.mean()

    def __call__(self, values: pd.Series) -> Array:
        return as_numbers(values)[:, None]


def labels(values: pd.Series) -> pd.Series:
    """Values as a factor's labels, so that 3, 3.0 and "3" name one level."""
    if values.dtype.kind == "f":
        return values.astype("str").str.removesuffix(".0")
    return values.astype("str")


def as_factor(values: pd.Series) -> pd.Series:
    """Values as labels, keeping any order of levels that the column declares."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return labels(values)
    order = labels(values.cat.categories.to_series()).drop_duplicates()
    return labels(values.astype(object).infer_objects()).astype(
        pd.CategoricalDtype(order, values.cat.ordered)
    )


def has_declared_order(values: pd.Series) -> bool:
    """Whether somebody chose the order of the levels. pandas itself sorts those of a plain category."""
    return isinstance(values.dtype, pd.CategoricalDtype) and (
        values.cat.ordered or not values.cat.categories.is_monotonic_increasing
    )


def levels_of(values: pd.Series) -> list[str]:
    """The labels that occur: in the order that a categorical column declares, and otherwise sorted."""
    seen = values.dropna().drop_duplicates()
    found = f"{values.name} has {len(seen):,} different values"
    LIMITS.check("levels", len(seen), found, "Use a column with fewer, or change its type to number.")
    declared = isinstance(seen.dtype, pd.CategoricalDtype)
    seen = (seen.sort_values() if declared else seen).astype(object).infer_objects()
    if declared:
        return list(dict.fromkeys(labels(seen)))
    return labels(seen.sort_values()).tolist() if is_quantity(seen) else sorted(set(labels(seen)))


class Factor(Term):
    """Treatment contrasts. The baseline is the first level, unless another that occurs is named."""

    def __init__(self, values: pd.Series, baseline: str | None = None) -> None:
        from patsy import Treatment

        self.column = str(values.name)
        self.levels = sorted(levels_of(values), key=lambda level: level != baseline)
        self.names = [f"{self.column}: {level}" for level in self.levels[1:]]
        contrasts = Treatment().code_without_intercept(list(range(len(self.levels)))).matrix
        self._coding = np.vstack([contrasts, np.full(len(self.names), np.nan)])
        self.typical = self.levels[np.bincount(self.codes(values)).argmax()]

    def codes(self, values: pd.Series) -> Array:
        """Each value's place among the levels, or −1."""
        codes, seen = pd.factorize(values)
        places = pd.Index(self.levels).get_indexer(labels(pd.Series(seen).astype(object).infer_objects()))
        return np.append(places, -1)[codes]

    def __call__(self, values: pd.Series) -> Array:
        return self._coding[self.codes(values)]


class Season(Term):
    """sin(2πjx / period) and cos(2πjx / period), for j up to `harmonics`."""

    def __init__(self, values: pd.Series, period: float, harmonics: int) -> None:
        self.column, self.period, self.harmonics = str(values.name), period, harmonics
        self.names = [f"season {wave} {j}" for j in range(1, harmonics + 1) for wave in ("sin", "cos")]
        self.typical = values.mean()

    @property
    def label(self) -> str:
        return "season"

    def __call__(self, values: pd.Series) -> Array:
        phase = 2 * np.pi * (as_numbers(values) % self.period) / self.period
        angles = np.outer(phase, np.arange(1, self.harmonics + 1))
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(-1, len(self.names))
        # A wave that is zero at every row must be exactly zero, to be seen as aliased.
        return np.where(np.abs(waves) < 1e-12, 0.0, waves)


class Lagged(Linear):
    """An earlier y, on the scale on which y is modelled."""

    def __init__(self, values: pd.Series, log: bool) -> None:
        super().__init__(values)
        self.log = log
        self.names = [f"log({self.column})" if log else self.column]

    def __call__(self, values: pd.Series) -> Array:
        earlier = super().__call__(values)
        return np.log(np.where(earlier > 0, earlier, np.nan)) if self.log else earlier
