"""What ridge, lasso and principal components share: standardised terms, and one setting to cross-validate."""

from abc import ABC, abstractmethod
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..arrays import Array
from ..design.design import Design
from ..design.folds import Folds
from ..design.irls import SeparationError, irls, working_r_factor
from ..errors import is_series
from ..progress import checkpoint
from ..solvers.least_squares import ALIASED, Solution, Solver
from ..spec.parameters import Parameter

PATH_POINTS = 60
STANDARDIZE = Parameter("standardize", "Standardise the terms", "switch", default=True, advanced=True)
REFITTED_ROWS = 2000  # a GLM on more rows than this, and 50 for each term, is quadratic near its optimum


def singular(matrix: Array) -> tuple[Array, Array, Array]:
    """U, d and V of matrix = U d V', without the directions that are only rounding."""
    left, sizes, right = np.linalg.svd(matrix, full_matrices=False)
    kept = sizes > 1e-14 * sizes.max(initial=0)
    return left[:, kept], sizes[kept], right[kept].T


class Shrinkage(ABC):
    """Works on γ, the coefficients of the reported terms, each divided by its standard deviation.

    `reduced` is the R factor that the scaling is learnt from. Its first row takes out the means.
    """

    setting: str  # the name of the parameter
    value: Any  # of the setting, in the fit

    def __init__(self, design: Design, reduced: Array) -> None:
        self.design, self.reduced, self.total_weight = design, reduced, float(reduced[0, 0] ** 2)
        centred = reduced[1:, 1:-1]
        self.varies = np.linalg.norm(centred, axis=0) > ALIASED * np.linalg.norm(reduced[:, 1:-1], axis=0)
        unreported = lapack.dtrtri(design.reported)[0][1:, 1:]
        spread = np.linalg.norm((centred * self.varies) @ unreported, axis=0) / np.sqrt(self.total_weight)
        self.scale = np.where((spread > 0) & STANDARDIZE.of(design.spec), spread, 1)
        self.to_solved = unreported / self.scale

    @property
    def null_variance(self) -> float:
        """A row's working weight in a fit with no terms, which sets the size of a GLM's penalties."""
        obs = self.design.observations
        return max(float(obs.family.variance(np.average(obs.y, weights=obs.w, keepdims=True))[0]), 1e-9)

    def centred(self, reduced: Array) -> tuple[Array, Array]:
        """The standardised terms and y."""
        return (reduced[1:, 1:-1] * self.varies) @ self.to_solved, reduced[1:, -1]

    def lifted(self, reduced: Array, gamma: Array) -> Array:
        """Columns of γ as changes to the solved coefficients that leave the mean alone."""
        slopes = self.to_solved @ gamma
        return np.vstack([-reduced[0, 1:-1] @ slopes / reduced[0, 0], slopes])

    def coefficients(self, reduced: Array, values: Array) -> Array:
        """The solved coefficients, a column for each value of the setting."""
        coef = self.lifted(reduced, self.path(*self.centred(reduced), values))
        coef[0] += reduced[0, -1] / reduced[0, 0]
        return coef

    def solution(self, value: Any, reduced: Array) -> Solution:
        terms, y = self.centred(reduced)
        gamma = self.path(terms, y, np.array([value]))
        coef = self.lifted(reduced, gamma)[:, 0]
        coef[0] += reduced[0, -1] / reduced[0, 0]
        cov_factor = self.cov_factor(terms, value, gamma[:, 0])
        intercept = np.eye(len(coef), 1) / reduced[0, 0]
        return Solution(
            coef,
            np.hstack([intercept, self.lifted(reduced, cov_factor)]),
            float(np.square(y - terms @ gamma[:, 0]).sum()),
            round(1 + float(np.square(terms @ cov_factor).sum()), 11),
            chosen={self.setting: value},
            detail=self,
            zeroed=tuple(1 + np.flatnonzero(gamma == 0)),
        )

    @abstractmethod
    def grid(self) -> Array:
        """Values of the setting, from the simplest model to nearly least squares."""

    @abstractmethod
    def path(self, terms: Array, y: Array, values: Array) -> Array:
        """γ, a column for each value."""

    @abstractmethod
    def cov_factor(self, terms: Array, value: Any, gamma: Array) -> Array:
        """G, such that `terms` G G' `terms`' is the hat matrix."""

    def solver(self, value: Any) -> Solver:
        return partial(self.solution, value)

    def without(self, weight: float) -> Solver:
        """The solver for these rows less one of this weight, with the scaling and the setting held."""
        lighter = copy(self)
        lighter.total_weight -= weight
        return lighter.solver(self.value)

    @classmethod
    def prepare(cls, design: Design) -> Solver:
        whole, value = cls(design, design.reduced), design.spec.get(cls.setting)
        whole.value = whole.cross_validated() if value is None else value
        return whole.solver(whole.value)

    def cross_validated(self) -> Any:
        """The value with the least ten-fold deviance. Each fold learns its own scaling."""
        design, obs, grid = self.design, self.design.observations, self.grid()
        folds = Folds.of(obs, forward=is_series(design.spec))
        blocks = [
            Design(obs.view(folds.block == folds.block[at[0]]), design.spec, design.basis)
            for at in folds.blocks
        ]
        working = r_factors = [block.reduced for block in blocks]
        iterative = not obs.family.least_squares
        refitted = iterative and obs.n <= max(REFITTED_ROWS, 50 * design.width)
        if iterative and not refitted:
            eta = irls(design, self.solver(grid[2 * len(grid) // 3]))[1]
            working = [
                working_r_factor(block, eta[at]) for block, at in zip(blocks, folds.blocks, strict=True)
            ]
        losses = np.zeros(len(grid))
        for fold in range(folds.count):
            checkpoint(fold / folds.count)
            trained = type(self)(design, folds.training_r_factor(fold, r_factors))
            if refitted:
                losses += trained._deviances(folds.training(fold), folds.blocks[fold], grid)
                continue
            coef = trained.coefficients(folds.training_r_factor(fold, working), grid)
            losses += np.square(working[fold][:, -1:] - working[fold][:, :-1] @ coef).sum(axis=0)
        return grid[losses.argmin()].item()

    def _deviances(self, training: Array, test: Array, values: Array) -> Array:
        """A GLM's held-out deviance along the path."""
        design, obs = self.design, self.design.observations
        family, points, eta = obs.family.glm, obs.points(test), None
        trained, matrix = Design(obs.view(training), design.spec, design.basis), design.matrix(points)
        deviances = np.full(len(values), np.inf)
        for j, value in enumerate(values):
            try:
                solution, eta = irls(trained, self.solver(value), eta, tolerance=0.05)
            except SeparationError:
                return deviances if j else np.zeros(len(values))
            mu = family.link.inverse(matrix @ solution.coef + points.offset)
            deviances[j] = family.deviance(obs.y[test], mu, var_weights=1.0 if obs.w is None else obs.w[test])
        return deviances
