"""Questions whose answer is a difference between points of the curve, on the scale of the linear predictor.

Other terms cancel, so each has one answer for parallel curves and one for each separate curve.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.design import Design
from ..design.jacobian import Jacobian
from ..fits import BasisFit, Fit, has_basis
from ..fits.intervals import Interval
from ..observations import Observations
from .scales import is_logarithmic, with_percents, with_ratios
from .slopes import slope_unit


def curve_count(obs: Observations, heights: bool = False) -> int:
    """How many curves differ in shape or, with `heights`, at all."""
    return len(obs.group.levels) if heights and obs.group else obs.groups


def by_group(
    obs: Observations, table_of: Callable[[int], pd.DataFrame], heights: bool = False
) -> pd.DataFrame:
    """Each curve's table, after a column `group` if there are several."""
    if (count := curve_count(obs, heights)) == 1:
        return table_of(0)
    assert obs.group
    tables = [table_of(level) for level in range(count)]
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "group", np.repeat(obs.group.levels, [len(each) for each in tables]))
    return table


def no_interval_reason(fit: Fit) -> str | None:
    """Why differences and slopes have no interval, if they have none."""
    if not has_basis(fit):
        return "LOESS has no coefficients, so this has no interval. A GAM gives one."
    if not fit.estimator.intervals:
        return f"{fit.estimator.label} estimates are biased by design, so this has no interval."
    return (
        None
        if fit.uncertainty.has_intervals
        else "The curve fits exactly, which leaves no noise for an interval."
    )


def _paired(obs: Observations, first: Array, second: Array) -> tuple[Array, Array]:
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise KnotlabError(f"{len(first)} values cannot be paired with {len(second)}. Give one, or as many.")
    if not np.isfinite(obs.axis.transform(both := np.append(first, second))).all():
        raise KnotlabError(
            f"{obs.axis.name} = {obs.axis.show(both.min())} has no logarithm. Give more than 0."
        )
    first, second = np.broadcast_arrays(first, second)
    return first, second


def difference(
    fit: Fit, start: Array, end: Array, group: int, level: float, per: Array | float = 1.0
) -> Interval:
    """(curve(end) − curve(start)) / per."""
    before, after = (fit.observations.along(x, group) for x in (start, end))
    if has_basis(fit):
        scale = np.reshape(per, (-1, 1))
        return fit.uncertainty.interval(lambda columns: (columns(after) - columns(before)) / scale, level)
    estimate = (fit.linear_mean(after) - fit.linear_mean(before)) / per
    return Interval.student(estimate, np.full(len(estimate), np.nan), fit.interval_df, level)


def _table(fit: Fit, places: dict[str, Array], interval_of: Callable[[int], Interval]) -> pd.DataFrame:
    tests = has_basis(fit) and fit.estimator.tests and not fit.exact

    def table_of(group: int) -> pd.DataFrame:
        return pd.concat([pd.DataFrame(places), interval_of(group).table(tests)], axis=1)

    return by_group(fit.observations, table_of)


def contrast(fit: Fit, x: Array, reference: Array, level: float = 0.95) -> pd.DataFrame:
    """The curve at each x less the curve at the reference."""
    x, reference = _paired(fit.observations, x, reference)
    table = _table(
        fit, {"x": x, "reference": reference}, lambda group: difference(fit, reference, x, group, level)
    )
    return with_ratios(table) if is_logarithmic(fit) else table


def average_slope(fit: Fit, start: Array, end: Array, level: float = 0.95) -> pd.DataFrame:
    """The rise over the run. On a log scale, `percent` is Joinpoint's average annual percent change."""
    obs = fit.observations
    start, end = _paired(obs, start, end)
    run = (obs.axis.transform(end) - obs.axis.transform(start)) / slope_unit(obs)[1]
    if not run.all():
        place = obs.axis.show(start[run == 0][0])
        raise KnotlabError(f"The start and the end are both {place}. Give two different values.")
    table = _table(
        fit, {"start": start, "end": end}, lambda group: difference(fit, start, end, group, level, run)
    )
    return with_percents(table) if is_logarithmic(fit) and not obs.axis.log else table


def _treated(fit: Fit) -> BasisFit:
    if fit.spec.intervention is None or not has_basis(fit):
        raise KnotlabError("This model has no intervention. Give the first treated x as intervention.")
    return fit


def continuation(design: Design, t: Array, group: int) -> tuple[Array, Array]:
    """Points in the last piece before the intervention, and Lagrange's weights that continue it to each t."""
    degree, end = (
        design.basis.degree or 0,
        design.knots[np.equal(design.spec.knots or (), design.spec.intervention or 0.0)][0],
    )
    start = design.knots[design.on_curve(group) & (design.knots < end)].max(initial=design.observations.low)
    nodes = np.arange(1, degree + 2) / (degree + 2)
    weights = np.vander((t - start) / (end - start), degree + 1) @ np.linalg.inv(np.vander(nodes))
    return start + nodes * (end - start), weights


def _continued(columns: Jacobian, x: Array, group: int) -> Array:
    obs = columns.design.observations
    t, weights = continuation(columns.design, obs.axis.transform(x), group)
    return weights @ columns(replace(obs.along(obs.axis.inverse_transform(t), group), t=t))


def counterfactual(fit: Fit, x: Array, group: int = 0) -> Array:
    """The linear predictor had the trend before the intervention gone on."""
    fit = _treated(fit)
    return _continued(Jacobian(fit.design, fit.solution.coef, ()), x, group) @ fit.solution.coef


def effect(fit: Fit, x: Array, level: float = 0.95) -> pd.DataFrame:
    """The curve less the counterfactual, at each x from the intervention on."""
    model, obs, first = _treated(fit), fit.observations, fit.spec.intervention or 0.0
    if fit.spec.lags:
        raise KnotlabError(
            "Lags of y carry part of the effect, which this would miss. Use AR(1) errors instead."
        )
    if (x < first).any():
        show = obs.axis.show
        raise KnotlabError(f"{show(x.min())} is before the intervention. Give {show(first)} or later.")

    def interval_of(group: int) -> Interval:
        points = obs.along(x, group)
        return model.uncertainty.interval(
            lambda columns: columns(points) - _continued(columns, x, group), level
        )

    table = _table(fit, {"x": x}, interval_of)
    return with_percents(table) if is_logarithmic(fit) else table


def plateau(fit: Fit, level: float = 0.95) -> pd.DataFrame:
    """The height of the level segment on the scale of y, with the other terms at their means."""
    if not has_basis(fit) or not fit.design.basis.flat_end:
        raise KnotlabError(
            'This curve has no level segment. Fit a piecewise one with flat="first" or "last".'
        )
    obs = fit.observations
    end = obs.x[[0 if fit.design.basis.flat_end == "first" else -1]]

    def table_of(group: int) -> pd.DataFrame:
        return pd.DataFrame(vars(fit.band(obs.along(end, group), level=level))).rename(
            columns={"fit": "estimate"}
        )

    return by_group(obs, table_of, heights=True)
