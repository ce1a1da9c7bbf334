"""A further smooth term of a GAM, and the settings that every smooth's basis is built from."""

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..spec import Spec
from ..spec.parameters import Parameter
from .axis import as_numbers, is_quantity
from .spline_bases import Spline
from .terms import Term

MOST_FUNCTIONS = 200  # in one smooth
KINDS = {"tp": "Thin-plate", "cr": "Cubic regression", "ps": "P-spline"}
BASIS = Parameter("basis", "Basis", "choice", choices=KINDS, default="tp", advanced=True)
BASIS_SIZE = Parameter("k", "Basis size", "whole", 3, MOST_FUNCTIONS, default=10, advanced=True, several=True)


def basis_size(spec: Spec, index: int) -> int:
    """k for x, at index 0, or for a further smooth."""
    k = BASIS_SIZE.of(spec)
    return k[index % len(k)] if isinstance(k, tuple) else k


def smooth_names(label: str, spline: Spline) -> list[str]:
    return [f"s({label}).{j + 1}" for j in range(spline.size)]


class Smooth(Term):
    def __init__(self, spec: Spec, values: pd.Series) -> None:
        self.column = str(values.name)
        if not is_quantity(values):
            raise KnotlabError(f"{self.column} holds text, which has no smooth. Make it a covariate instead.")
        distinct = np.unique(as_numbers(values))
        if len(distinct) < 2:
            raise KnotlabError(f"{self.column} is constant, so it has no smooth. Remove it.")
        self.spline = Spline(distinct, BASIS.of(spec), basis_size(spec, 1 + spec.smooth.index(self.column)))
        self.names, self.penalty = smooth_names(self.column, self.spline), self.spline.penalty
        self.typical = values.mean()

    def __call__(self, values: pd.Series) -> Array:
        return self.spline(as_numbers(values))[:, 1:]
