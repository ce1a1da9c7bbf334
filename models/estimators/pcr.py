"""Principal-component regression. The leading components of the covariates stand in for them; x stays."""

import numpy as np

from knotlab.lazy import cached_property
from knotlab.limits import LIMITS

from ..arrays import Array
from ..solvers.least_squares import Solution, r_factor, solve
from ..spec import Spec
from ..spec.parameters import Parameter
from .base import Estimator
from .shrinkage import PATH_POINTS, STANDARDIZE, Shrinkage, singular


class Components(Shrinkage):
    setting = "components"

    @cached_property
    def _directions(self) -> tuple[Array, Array]:
        """In γ: the terms that always stay, and the covariates' components."""
        terms, parts = self.centred(self.reduced)[0], self.design.parts
        columns = np.arange(parts[1].columns.start, parts[len(self.design.spec.covariates)].columns.stop) - 1
        every = np.eye(terms.shape[1])
        return np.delete(every, columns, axis=1), every[:, columns] @ singular(terms[:, columns])[2]

    def grid(self) -> Array:
        count = self._directions[1].shape[1]
        if count < PATH_POINTS:
            return np.arange(count + 1)
        return np.unique(np.geomspace(1, count + 1, PATH_POINTS).round().astype(int)) - 1

    def _solved(self, terms: Array, y: Array, count: int) -> tuple[Array, Solution]:
        staying, components = self._directions
        directions = np.hstack([staying, components[:, :count]])
        # A column of its own keeps the problem from being empty, and takes no part in the rest.
        padded = np.pad(np.column_stack([terms @ directions, y]), [(1, 0), (1, 0)])
        padded[0, 0] = 1
        return np.pad(directions, [(0, 0), (1, 0)]), solve(r_factor(padded))

    def path(self, terms: Array, y: Array, values: Array) -> Array:
        solved = (self._solved(terms, y, count) for count in values)
        return np.column_stack([directions @ solution.coef for directions, solution in solved])

    def cov_factor(self, terms: Array, value: int, gamma: Array) -> Array:
        directions, solution = self._solved(terms, np.zeros(len(terms)), value)
        return directions @ solution.cov_factor


def _refusal(spec: Spec) -> str | None:
    if spec.covariates:
        return None
    return "Principal components are taken from the covariates. Add some, or choose another estimator."


PCR = Estimator(
    "Principal components",
    Components.prepare,
    (Parameter("components", "Components", "whole", 0, LIMITS.terms), STANDARDIZE),
    penalised=True,
    tests=False,
    intervals=False,
    has_path=True,
    refusal=_refusal,
)
