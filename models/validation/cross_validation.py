"""Cross-validation that repeats, in each fold, every choice that was made from the data.

Errors are on the scale of y itself, whatever the model's link or logarithm, and carry the rows' weights.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.design import Design
from ..design.folds import FoldRows, Folds
from ..design.knots import with_positions
from ..errors import is_series
from ..estimators import estimator_of, with_estimator
from ..fits import Fit
from ..fitting import fit_model
from ..observations import Observations, Points
from ..progress import portion
from ..rules import is_constrained
from ..search.working import is_least_squares
from ..shapes import SHAPES
from ..spec import Spec


@dataclass(frozen=True)
class CrossValidation:
    """The figures are NaN, and `reason` says why, if some fold cannot be fitted."""

    error: float  # the mean squared error of the held-out rows
    se: float
    fold_errors: Array
    residuals: Array  # of each sorted row when held out; NaN in rows that only train
    reason: str | None = None


def observed(obs: Observations) -> Array:
    return np.exp(obs.y) if obs.spec.log_y else obs.y


def scored(obs: Observations, folds: Folds, residuals: Array, reason: str | None = None) -> CrossValidation:
    weights = np.ones(obs.n) if obs.w is None else obs.w
    totals = np.bincount(folds.block + 1, weights)[1:]
    errors = np.bincount(folds.block + 1, weights * residuals**2)[1:] / totals
    error = float(np.average(errors, weights=totals))
    variance = np.average((errors - error) ** 2, weights=totals)
    se = math.sqrt(variance / (folds.count - 1)) if folds.count > 1 else math.nan
    if obs.cluster is None and obs.counts is None and (folds.forward or obs.looks_timed):
        se = max(se, _series_se(obs.timeline.arranged(residuals * np.sqrt(weights / weights.mean()))))
    return CrossValidation(error, se, errors, residuals, reason)


def _series_se(residuals: Array) -> float:
    """Of the mean square of residuals in the order of time, if neighbours are alike, and otherwise 0.

    The folds' errors are then not independent. The squares of AR(1) noise have correlation φ², and φ is the
    residuals' own plus the bias that a trend leaves in it.
    """
    e = residuals[~np.isnan(residuals)]
    if (
        len(e) < 8
        or not 0 < (total := e @ e) < np.inf
        or (seen := e[1:] @ e[:-1] / total) < 1.645 / len(e) ** 0.5
    ):
        return 0.0
    rho = min(seen + (2 + 4 * seen) / len(e), 1 - 1 / len(e)) ** 2
    variance = max(np.var(e**2), 2 * (total / len(e)) ** 2)  # a few alike squares understate their own spread
    return math.sqrt(variance * min((1 + rho) / (1 - rho) / len(e), 1))


def fold_spec(training: Observations, spec: Spec) -> Spec:
    """The spec for one fold. Estimated knots are searched for again; those beyond its rows are dropped."""
    if spec.knots is None:
        return spec
    if spec.find_knots is None and SHAPES[spec.model].searchable:
        spec = spec.search_spec()
    inside = tuple(knot for knot in spec.knots or () if training.x[0] < knot < training.x[-1])
    return replace(spec.with_knots(inside), knots_from="given", fixed=())


def fold_fit(training: Observations, spec: Spec) -> Fit:
    spec = fold_spec(training, spec)
    if spec.find_knots is not None and not estimator_of(spec).searches:
        spec = replace(
            spec, knots=fit_model(training, with_estimator(spec, None)).spec.knots, find_knots=None
        )
    return fit_model(training, spec)


def held_out_points(training: Observations, obs: Observations, test: Array) -> Points:
    """The sorted rows `test` in the coding of `training`. A level new to it counts as its baseline."""
    points = training.encode(obs.frame.iloc[obs.order[test]])
    by = None if points.by is None else np.nan_to_num(points.by)
    return replace(points, z=np.where(np.isnan(points.z), -training.centre, points.z), by=by)


@np.errstate(over="ignore", invalid="ignore")  # under log y, a wild extrapolation has an infinite error
def cross_validate(
    observations: Observations, spec: Spec, folds: int = 10, seed: int = 1, forward: bool | None = None
) -> CrossValidation:
    """`spec` is the one asked for: a fit's own no longer says that its knots were placed by count.

    `forward` tests only on later rows than it trains on. By default a time series model does so.
    """
    obs = observations
    split = Folds.of(obs, folds, seed, is_series(spec) if forward is None else forward)
    one_pass = (
        not (estimator_of(spec).smooths or estimator_of(spec).reads_rows)
        and SHAPES[spec.model].has_basis
        and is_least_squares(spec)
        and Design(obs, replace(spec, knots=())).basis.degree is not None
        and not (spec.owners or is_constrained(spec))
        and spec.find_knots is None
        and not spec.estimated
    )
    residuals, y = np.full(obs.n, np.nan), observed(obs)
    try:
        for fold, predicted in enumerate((_from_stand_ins if one_pass else _from_refits)(obs, spec, split)):
            residuals[split.blocks[fold]] = y[split.blocks[fold]] - predicted
    except KnotlabError as error:
        return scored(obs, split, residuals, f"With a fold held out: {error}")
    return scored(obs, split, residuals)


def _from_refits(obs: Observations, spec: Spec, split: Folds) -> Iterator[Array]:
    for fold in range(split.count):
        with portion(fold, split.count):
            fit = fold_fit(obs.subset(split.training(fold)), spec)
        yield fit.response(fit.linear_mean(held_out_points(fit.observations, obs, split.blocks[fold])))


def _fold_design(obs: Observations, spec: Spec, split: Folds, fold: int) -> Design:
    training = obs.view(split.training(fold))
    if training.low == training.high:
        raise KnotlabError(f"{obs.axis.name} is constant. Add rows at other values.")
    spec = fold_spec(training, spec)
    if SHAPES[spec.model].has_knots:
        spec = with_positions(training, spec)
    return Design(obs.view(split.training(fold)), spec)  # a fresh view, which holds no copy of x


def _from_stand_ins(obs: Observations, spec: Spec, split: Folds) -> Iterator[Array]:
    """A knot whose segment a fold leaves empty is dropped there, as an aliased term."""
    designs = [_fold_design(obs, spec, split, fold) for fold in range(split.count)]
    stand_ins = FoldRows(obs, split, designs)
    for fold in range(split.count):
        design = designs.pop(0)
        with portion(fold, split.count):
            design.reduced = stand_ins.training_r_factor(fold, design.basis)
            solution = estimator_of(spec).prepare(design)(design.reduced)
        if solution.aliased and solution.aliased[0] < design.curve_width and not design.spec.knots:
            raise design.unfittable()
        eta = stand_ins.predicted(fold, design, solution.coef)
        yield np.exp(eta) if spec.log_y else eta
