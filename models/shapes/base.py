"""What a shape declares, and what its basis does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..axis import Axis
from ..parameters import Parameter
from ..spec import Spec
from ..terms import Term

if TYPE_CHECKING:
    from ..fit import Fit
    from ..observations import Observations


class Basis(ABC):
    """Functions of t, the first of them the constant 1."""

    size: int
    degree: int | None  # between breaks; None if the functions are not piecewise polynomials
    breaks: Array = np.empty(0)
    continuous = True
    knot_terms = 1  # the first of the terms that exist because of the knots
    penalty: Array | None = None  # E, for a roughness penalty |E b|²
    key: Hashable = None  # names a basis with no movable knot, whose triangle is then remembered

    @abstractmethod
    def __call__(self, t: Array) -> Array:
        """One row for each t and one column for each function."""

    @abstractmethod
    def names(self, axis: Axis) -> list[str]:
        """The reported terms after the intercept."""

    def reported(self, axis: Axis) -> Array:
        """The matrix that turns these functions' coefficients into those of the reported terms."""
        return np.eye(self.size)

    def ingredients(self, t: Array, axis: Axis) -> dict[str, Array]:
        """Columns that show a student how the terms are made."""
        return {}


@dataclass(frozen=True)
class Shape:
    label: str
    about: str
    basis: "Callable[[Spec, Observations, Array], Basis] | None"  # given the knots, on the scale of t
    parameters: tuple[Parameter, ...] = ()
    default_knots: int | None = None  # None if the user places no knots
    df_without_knots: Callable[[Spec], int] = lambda spec: 0
    smooth_term: Callable[[Spec, pd.Series], Term] | None = None  # a further smooth of another column
    fitter: "Callable[[Observations, Spec], Fit] | None" = None  # for a shape with no basis
    estimator: str = "least_squares"

    @property
    def knotted(self) -> bool:
        return self.default_knots is not None

    def setting(self, spec: Spec, name: str) -> Any:
        """The spec's value for a parameter, or this shape's default."""
        value = getattr(spec, name)
        return next(p.default for p in self.parameters if p.name == name) if value is None else value
