"""How fast the curve changes: for each straight segment, and at any x."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.jacobian import Jacobian
from ..fits import Band, BasisFit, Fit, has_basis
from ..observations import Observations
from ..observations.axis import DAYS_IN_YEAR
from .scales import PERCENT_COLUMNS, is_logarithmic, with_percents

STEP = 1e-6  # of the range, for a central difference


def slope_unit(observations: Observations) -> tuple[str, float]:
    """What slopes are given per, and how many units of x that is. Dates use years once they span two."""
    axis = observations.axis
    if not axis.dated:
        return f"unit of {axis.label}", 1.0
    return ("year", DAYS_IN_YEAR) if axis.span > 2 * DAYS_IN_YEAR else ("day", 1.0)


def has_segments(fit: Fit) -> bool:
    return has_basis(fit) and fit.design.basis.degree == 1


def _rise(columns: Jacobian, start: Array, stop: Array, level: int) -> Array:
    """The contrasts that give the slope from each t in `start` to that in `stop`."""
    obs = columns.design.observations
    t = np.concatenate([start, stop])
    matrix = columns(replace(obs.along(np.full(len(t), obs.x[-1]), level), t=t))
    return (matrix[len(start) :] - matrix[: len(start)]) / (stop - start)[:, None] * slope_unit(obs)[1]


def _slopes_and_changes(level: int, columns: Jacobian) -> Array:
    design, obs = columns.design, columns.design.observations
    edges = np.array([obs.low, *design.knots[design.on_curve(level)], obs.high])
    third = (edges[1:] - edges[:-1]) / 3
    slopes = _rise(columns, edges[:-1] + third, edges[1:] - third, level)
    return np.concatenate([slopes, slopes[1:] - slopes[:-1]])


def segments(fit: Fit) -> pd.DataFrame:
    """Each straight segment's slope, then each change of slope, on the scale of the linear predictor.

    Where that scale is a logarithm, `percent` is the change in y (or its odds) for one unit of x.
    """
    if not (has_basis(fit) and has_segments(fit)):
        raise KnotlabError(f"A {fit.spec.model} model has no straight segments. Fit a piecewise one.")
    return fit.remembered("segments", lambda: _segments(fit)).copy()


def _segments(fit: BasisFit) -> pd.DataFrame:
    obs, axis = fit.observations, fit.observations.axis
    curves = []
    for level in range(obs.groups):
        knots = np.array(fit.spec.knots or ())[fit.design.on_curve(level)]
        shown = [axis.show(x) for x in (obs.x[0], *knots, obs.x[-1])]
        kinds = np.repeat(["slope", "change"], [len(knots) + 1, len(knots)])
        places = [*(f"{low} to {high}" for low, high in pairwise(shown)), *(f"at {k}" for k in shown[1:-1])]
        group = f"{obs.group.levels[level]}: " if obs.group and obs.groups > 1 else ""
        tested = kinds == "slope" if fit.spec.estimated else True  # a change is the break test's to judge
        columns = fit.contrast_columns(partial(_slopes_and_changes, level), tested=tested)
        curves.append({"kind": kinds, "segment": np.array([group + place for place in places]), **columns})
    table = pd.DataFrame({name: np.concatenate([curve[name] for curve in curves]) for name in curves[0]})
    if is_logarithmic(fit) and not axis.log:
        table = with_percents(table)
        table.loc[table["kind"] != "slope", PERCENT_COLUMNS] = np.nan
    return table


def slope_curve(fit: Fit, x: Array, level: int = 0, confidence: float = 0.95) -> Band:
    """The slope of the linear predictor at each x, with its band where the fit has coefficients."""
    obs = fit.observations
    t, step = obs.axis.transform(x), STEP * (obs.high - obs.low)
    if has_basis(fit):
        found = fit.uncertainty.interval(
            lambda columns: _rise(columns, t - step, t + step, level), confidence
        )
        return Band(found.estimate, found.se, found.lower, found.upper)
    step *= 1000  # a local smoother is smooth only at a coarser scale
    before, after = (fit.linear_mean(replace(obs.along(x), t=t + shift)) for shift in (-step, step))
    unknown = np.full(len(x), np.nan)
    return Band((after - before) / (2 * step) * slope_unit(obs)[1], unknown, unknown, unknown)
