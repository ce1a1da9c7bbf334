"""Penalised splines: the smoothing spline, and the GAM with its further smooths."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..axis import Axis, as_numbers, is_quantity
from ..parameters import Parameter
from ..spec import Spec
from ..terms import Term
from .base import Basis, Shape
from .smooth_bases import Spline

if TYPE_CHECKING:
    from ..observations import Observations

MOST_FUNCTIONS = 200  # a smoothing spline has a knot at each x up to this many
THINNED_FUNCTIONS = 100
MANY_BREAKS = 200  # stand-in rows save nothing beyond this


def _names(label: str, spline: Spline) -> list[str]:
    return [f"s({label}).{j + 1}" for j in range(spline.size)]


class SmoothBasis(Basis):
    def __init__(self, observations: "Observations", kind: str, k: int) -> None:
        self.observations, self.key = observations, ("smooth", kind, k)
        self.spline = observations.remembered(self.key, lambda: Spline(observations.distinct, kind, k))
        self.size, self.breaks = self.spline.size + 1, self.spline.breaks
        self.degree = 3 if len(self.breaks) <= MANY_BREAKS else None
        self.penalty = np.eye(self.size)[2:]

    def __call__(self, t: Array) -> Array:
        return self.spline(t)

    def names(self, axis: Axis) -> list[str]:
        return _names(axis.label, self.spline)

    def reported(self, axis: Axis) -> Array:
        """The smooth sums to zero over the rows, as in mgcv."""
        rows, matrix = self.observations, np.eye(self.size)
        matrix[0] = rows.remembered(
            ("means", self.key),
            lambda: sum(self(rows.t[block]).sum(axis=0) for block in rows.blocks(self.size)) / rows.n,
        )
        return matrix


def basis_size(spec: Spec, index: int) -> int:
    """k for x, at index 0, or for a further smooth."""
    k = GAM.setting(spec, "k")
    return k[index % len(k)] if isinstance(k, tuple) else k


class Smooth(Term):
    def __init__(self, spec: Spec, values: pd.Series) -> None:
        self.column = str(values.name)
        if not is_quantity(values):
            raise KnotlabError(f"{self.column} holds text, which has no smooth. Make it a covariate instead.")
        distinct = np.unique(as_numbers(values))
        if len(distinct) < 2:
            raise KnotlabError(f"{self.column} is constant, so it has no smooth. Remove it.")
        k = basis_size(spec, 1 + spec.smooth.index(self.column))
        self.spline = Spline(distinct, GAM.setting(spec, "basis"), k)
        self.names, self.penalty = _names(self.column, self.spline), self.spline.penalty
        self.typical = values.mean()

    def __call__(self, values: pd.Series) -> Array:
        return self.spline(as_numbers(values))[:, 1:]


def _smoothing_basis(spec: Spec, rows: "Observations", knots: Array) -> Basis:
    exact = len(rows.distinct) <= MOST_FUNCTIONS or (spec.df or 0) > THINNED_FUNCTIONS / 2
    return SmoothBasis(rows, "cr", MOST_FUNCTIONS if exact else THINNED_FUNCTIONS)


CRITERION = Parameter(
    "criterion", "Criterion", "choice", choices={"reml": "REML", "gcv": "GCV"}, default="reml", advanced=True
)
KINDS = {"tp": "Thin-plate", "cr": "Cubic regression", "ps": "P-spline"}

SMOOTHING = Shape(
    "Smoothing spline",
    "A knot at every x, with a penalty on bending.",
    _smoothing_basis,
    (Parameter("df", "Degrees of freedom", "number", 2, MOST_FUNCTIONS, slider=(2, 40)), CRITERION),
    estimator="smoothing",
)
GAM: Shape = Shape(
    "GAM",
    "A sum of smooth curves, each as flexible as the data ask.",
    lambda spec, rows, knots: SmoothBasis(rows, GAM.setting(spec, "basis"), basis_size(spec, 0)),
    (
        Parameter("basis", "Basis", "choice", choices=KINDS, default="tp", advanced=True),
        Parameter("k", "Basis size", "whole", 3, MOST_FUNCTIONS, default=10, advanced=True),
        CRITERION,
    ),
    smooth_term=Smooth,
    estimator="smoothing",
)
