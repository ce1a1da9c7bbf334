"""The coefficients of ridge, lasso or principal components as their setting runs over its range."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..design.irls import SeparationError, irls
from ..fits import Fit, has_basis


@dataclass(frozen=True)
class CoefficientPath:
    setting: str  # the field of Spec
    values: Array  # from the simplest model on
    current: float
    names: list[str]  # without the intercept
    estimates: Array  # a row for each value, in the units of the data
    standardized: Array  # the same, on the scale on which the penalty acts


def setting_values(fit: Fit) -> Array | None:
    """The values of alpha or components that matter for these rows: the range of a slider."""
    return fit.solution.detail.grid() if has_basis(fit) and fit.estimator.has_path else None


def coefficient_path(fit: Fit) -> CoefficientPath | None:
    """`None` for an estimator with no path. A GLM's ends early if its outcomes become separated."""
    if not has_basis(fit) or (values := setting_values(fit)) is None:
        return None
    design, shrinkage = fit.design, fit.solution.detail
    if fit.family.least_squares:
        standardized = shrinkage.path(*shrinkage.centred(design.reduced), values).T
    else:
        standardized, eta = np.zeros((len(values), design.width - 1)), None
        for j, value in enumerate(values):
            try:
                solution, eta = irls(design, shrinkage.solver(value), eta, tolerance=1e-3)
            except SeparationError:
                values, standardized = values[:j], standardized[:j]
                break
            estimates = design.reported @ solution.coef
            estimates[list(solution.zeroed)] = 0
            standardized[j] = estimates[1:] * shrinkage.scale
    current = fit.solution.chosen[shrinkage.setting]
    return CoefficientPath(
        shrinkage.setting, values, current, design.names[1:], standardized / shrinkage.scale, standardized
    )
