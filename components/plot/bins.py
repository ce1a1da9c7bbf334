"""Averages in bins of x, against which a curve can be judged where the points themselves are no guide."""

import numpy as np

from knotlab.models.arrays import Array
from knotlab.models.diagnostics.partial import binned_means
from knotlab.models.validation.scores import binned_proportions

from ..blocks import figures, palette
from ..blocks.figures import Trace
from .points import Cloud

BINNED_FROM = 100  # rows


def bin_traces(cloud: Cloud, means: bool) -> list[Trace]:
    """The share of yes for a yes/no outcome, and otherwise the `means` if they are wanted.

    Each group has its own.
    """
    fit = cloud.fit
    if fit is None or not (means or fit.observations.binary):
        return []
    rows, traces = fit.observations, []
    groups = len(rows.group.levels) if rows.group else 0
    for level in range(groups) if 0 < groups <= len(palette.GROUPS) else [None]:
        if rows.binary:
            bins = binned_proportions(fit, level=level)
            x, middle, lower, upper = (
                bins[name].to_numpy() for name in ("x", "proportion", "lower", "upper")
            )
        else:
            x, middle, lower, upper = _means(cloud, level)
        colour = palette.BINS if level is None else palette.group_colour(level)
        bars = {
            "array": upper - middle,
            "arrayminus": middle - lower,
            "thickness": 1,
            "width": 0,
            "color": colour,
        }
        trace = figures.points(
            figures.along(rows.axis, rows.axis.drawn(x)), middle, error_y=bars, name="Bins", showlegend=False
        )
        traces.append(
            trace
            | {
                "marker": {
                    "symbol": "square",
                    "size": 8,
                    "color": colour,
                    "line": {"color": "white", "width": 1},
                }
            }
        )
    return traces


def _means(cloud: Cloud, level: int | None) -> tuple[Array, Array, Array, Array]:
    """Geometric under log y, as the curve is."""
    assert cloud.fit
    rows, (_, x, y) = cloud.fit.observations, cloud.used
    at = np.arange(rows.n) if cloud.partial else rows.order  # from the cloud's order to the fit's
    own = np.ones(rows.n, bool) if level is None else cloud.levels[at] == level
    log = rows.spec.log_y
    x, mean, se = binned_means(x[at][own], (np.log(y) if log else y)[at][own], rows.prior_weights[own])
    middle, lower, upper = (
        np.exp(each) if log else each for each in (mean, mean - 1.96 * se, mean + 1.96 * se)
    )
    return x, middle, lower, upper
