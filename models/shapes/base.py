"""What a shape declares, and what its basis does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from ..observations import Observations
from ..observations.axis import Axis
from ..spec import Spec
from ..spec.parameters import Parameter, no_refusal


class Basis(ABC):
    """Functions of t, the first of them the constant 1."""

    size: int
    degree: int | None  # between breaks; None if the functions are not piecewise polynomials
    breaks: Array = np.empty(0)
    continuous = True  # at every knot
    flat_end: str | None = None  # "first" or "last", if that segment is level
    knot_terms = 1  # the first of the terms that exist because of the knots
    penalty: Array | None = None  # E, for a roughness penalty |E b|²
    key: Hashable = None  # names a basis with no movable knot, whose R factor is then remembered

    @property
    def powers(self) -> tuple[int, ...]:
        """Those of (t − k)₊ that a knot at k adds to a searchable basis, from the highest down."""
        assert self.degree is not None
        return (self.degree,) if self.continuous else tuple(range(self.degree, -1, -1))

    @property
    def plain_terms(self) -> bool:
        """Whether each reported term is a level, a slope or a change in one, which means something alone."""
        return self.degree in (0, 1)

    @cached_property
    def jumps_at(self) -> Array:
        """Whether the curve may jump at each of the breaks."""
        return np.full(len(self.breaks), not self.continuous)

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
    basis: Callable[[Spec, Observations, Array], Basis] | None  # given the knots, on the scale of t
    parameters: tuple[Parameter, ...] = ()
    default_knots: int | None = None  # None if the user places no knots
    # A knot adds truncated powers of the basis's degree, so running sums give its error in every place.
    searchable: bool = False
    knots_by_group: bool = False  # a search gives each separate curve knots of its own
    df_without_knots: Callable[[Spec], int] = lambda spec: 0
    # `spec` with what lets the curve jump at its intervention; None if the shape takes no intervention
    interrupted: Callable[[Spec], Spec] | None = None
    further_smooths: bool = False  # it takes smooths of other columns
    estimator: str = "least_squares"
    refusal: Callable[[Spec], str | None] = no_refusal

    @property
    def has_basis(self) -> bool:
        """A shape without one has a fit of its own, in `fits.DIRECT_FITS`."""
        return self.basis is not None

    @property
    def has_knots(self) -> bool:
        return self.default_knots is not None
