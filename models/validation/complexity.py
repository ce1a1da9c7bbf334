"""The overfitting picture: training and held-out error as one setting makes a model more flexible."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..diagnostics.paths import setting_values
from ..diagnostics.smoothness import criterion_curve
from ..estimators import estimator_of
from ..fits import Fit, fit_basis
from ..observations import Observations
from ..progress import portion
from ..shapes import SHAPES
from ..spec import Spec
from .cross_validation import cross_validate, fold_fit, observed
from .scores import held_out_scores

POINTS = 15
KNOT_COUNTS = (*range(13), 14, 16, 20, 25)
MOST_SEARCHED = 4


@dataclass(frozen=True)
class ErrorCurve:
    """Mean squared errors on the scale of y, from the simplest model to the most flexible."""

    label: str
    values: Array
    training: Array
    held_out: Array
    se: Array  # of the cross-validated error; NaN for a test set
    specs: list[Spec]  # to adopt each point
    log: bool = False  # whether the values are spaced for a log axis
    order: tuple[str, ...] = ()  # in a selection, the covariates from the first kept to the last

    @property
    def best(self) -> int:
        """The place of the least held-out error."""
        return int(np.nan_to_num(self.held_out, nan=np.inf).argmin())


def training_error(fit: Fit) -> float:
    return fit.observations.mean_square(observed(fit.observations) - fit.response(fit.eta))


def _spread(count: int) -> Array:
    return np.unique(np.linspace(0, count - 1, POINTS).round().astype(int))


def _settings_to_try(obs: Observations, spec: Spec) -> tuple[str, Sequence[float], list[Spec], bool]:
    """The setting to vary: the estimator's if it has one, and otherwise the shape's."""
    shape, estimator = SHAPES[spec.model], estimator_of(spec)
    own = [each for each in estimator.parameters if each.slider or (estimator.has_path and not each.advanced)]
    if own or not shape.has_basis:
        setting = (own or shape.parameters)[0]
        grid = setting_values(fold_fit(obs, spec)) if own else None
        if grid is None:
            assert setting.slider
            grid = np.geomspace(*setting.slider[::-1], POINTS)
        values = grid[_spread(len(grid))].tolist()
        return (
            setting.label,
            values,
            [spec.updated(**{setting.name: v}) for v in values],
            bool(setting.slider),
        )
    if shape.has_knots:
        unplaced = replace(spec, knots=None, fixed=(), knots_from="given", df=None, n_knots=None)
        if spec.find_knots is not None or spec.knots_from == "searched":
            counts: Sequence[int] = range(MOST_SEARCHED + 1)
            return "Knots", counts, [replace(unplaced, find_knots=count) for count in counts], False
        counts = sorted({*KNOT_COUNTS, len(spec.knots or ())})
        return "Knots", counts, [replace(unplaced, n_knots=count) for count in counts], False
    if estimator.smooths:
        if (curve := criterion_curve(fit_basis(obs, spec))) is None:
            raise KnotlabError(f"{obs.axis.name} has two values, so its curve is a line. Choose another x.")
        places = np.unique(curve.edf.searchsorted(np.geomspace(2, curve.edf[-1] * 0.99, POINTS)))
        return "Degrees of freedom", curve.edf[places].tolist(), [curve.specs[j] for j in places], True
    polynomial = spec.updated(model="polynomial", **dict.fromkeys(each.name for each in shape.parameters))
    return "Degree", range(1, 11), [polynomial.updated(degree=d) for d in range(1, 11)], False


def complexity_curve(
    observations: Observations,
    spec: Spec,
    test_frame: pd.DataFrame | None = None,
    folds: int = 10,
    seed: int = 1,
    forward: bool | None = None,
) -> ErrorCurve:
    """The held-out error is that of `test_frame` or, without one, cross-validated.

    A point that the rows cannot carry is left out.
    """
    label, values, specs, log = _settings_to_try(observations, spec)
    points, kept, refusal = [], [], None
    for j, (value, each) in enumerate(zip(values, specs, strict=True)):
        with portion(j, len(specs)):
            try:
                fit = fold_fit(observations, each)
            except KnotlabError as error:
                refusal = error
                continue
            if test_frame is None:
                result = cross_validate(observations, each, folds, seed, forward)
                held_out = result.error, result.se
            else:
                held_out = held_out_scores(fit, test_frame).mse, math.nan
        points.append((value, training_error(fit), *held_out))
        kept.append(each)
    if refusal and not points:
        raise refusal
    x, training, errors, se = np.array(points).T
    return ErrorCurve(label, x, training, errors, se, kept, log)
