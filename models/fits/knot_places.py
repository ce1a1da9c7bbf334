"""Intervals after knots were chosen from the data: the union over the places that the data allow.

With a knot fixed at k, a contrast has the estimate b(k) and the standard error s(k). Its interval is the
union over k of b(k) ± s(k) √(c − Δ(k)), where Δ is the rise in RSS / σ² from the best place. With c = t²,
that is the profile likelihood interval, which is too short because the best place wins partly by luck.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..design.jacobian import Contrast, Jacobian
from ..progress import checkpoint
from ..solvers.least_squares import Solution
from .covariance import lengths
from .intervals import Interval, ratio_of, t_critical

# c / t² runs from WEAK to STRONG as the largest Δ runs over CLEAR. With no break at all, c has to be the
# critical value of the search's own statistic. All were chosen with benchmarks/intervals.py.
WEAK_BEND, WEAK_JUMP, STRONG = 2.0, 2.5, 1.55
CLEAR = (15, 45)
DEPENDENT = 0.1  # a contrast gets that ratio in full once moving the knots widens it by this share
SCANNED = 13.0  # the Δ up to which places are resolved
PLACES = 14  # in each round of a scan, for one knot
MOST_ROUNDS = 8
FEWEST_VALUES = 3  # of x in a segment


@dataclass(frozen=True)
class Place:
    """The model with one knot elsewhere."""

    jacobian: Jacobian
    solution: Solution
    rise: float  # Δ
    luck: float  # c / t²


def scan(
    design: Design, index: int, solved: Callable[[float], tuple[Jacobian, Solution]], variance: float
) -> list[Place]:
    """Places for one knot between its neighbours. Each round looks more closely at those that still fit."""
    spec, own, (values, *beside) = design.spec, float(design.knots[index]), design.neighbours(index)
    left, right = values.searchsorted(beside, "right")
    fewest = min(spec.min_points or FEWEST_VALUES, FEWEST_VALUES)
    low = min(values[min(left + fewest - 1, len(values) - 1)], own)
    high = max(values[max(right - fewest - 1, 0)], own)
    jumps, count = (
        not design.basis.continuous and design.jumps_at[index],
        max(PLACES - len(spec.estimated), 5),
    )
    tried: dict[float, tuple[Jacobian, Solution]] = {}

    def fit_at(places: Array) -> None:
        for place in set(places.tolist()) - set(tried):
            tried[place] = solved(place)

    def rises() -> tuple[Array, Array]:
        at = np.array(sorted(k for k in tried if tried[k][1].aliased == tried[own][1].aliased))
        rss = np.array([tried[k][1].rss for k in at])
        least = tried[own][1].rss if spec.knots_from == "searched" else rss.min()
        return at, np.maximum(rss - least, 0) / variance

    fit_at(np.array([own]))
    for done in range(MOST_ROUNDS):
        checkpoint(done / MOST_ROUNDS)
        places, before = (
            np.linspace(low, high, count + 2 * bool(done))[slice(1, -1) if done else slice(None)],
            len(tried),
        )
        fit_at(values[values.searchsorted(places, "right") - 1] if jumps else places)
        at, rise = rises()
        fitting = np.flatnonzero(rise < SCANNED)
        if len(tried) == before or (done and len(fitting) > count):
            break
        low, high = at[max(fitting[0] - 1, 0)], at[min(fitting[-1] + 1, len(at) - 1)]
    if jumps:  # a jump fits equally well anywhere in its gap
        gaps = np.unique(values.searchsorted(at[rise < SCANNED], "right"))
        ends = np.append(values[gaps[0] - 1], values[gaps] - 1e-6 * (values[gaps] - values[gaps - 1]))
        fit_at(ends[design.knots.searchsorted(ends) - (ends > own) == index])
    at, rise = rises()
    luck = float(np.interp(rise.max(), CLEAR, [WEAK_JUMP if jumps else WEAK_BEND, STRONG]))
    return [Place(*tried[k], each, luck) for k, each in zip(at, rise, strict=True)]


def united(given: Interval, places: list[Place], contrast: Contrast, sd: Array, level: float) -> Interval:
    """`sd` is that of the noise, as each contrast feels it. The result holds `given`."""
    estimates, ses = np.empty((2, len(places), len(sd)))
    for j, place in enumerate(places):
        matrix = contrast(place.jacobian)
        estimates[j] = matrix @ place.solution.coef[: matrix.shape[1]]
        ses[j] = lengths(matrix, place.solution.cov_factor)
    ses *= sd
    rises, critical = np.array([[place.rise] for place in places]), t_critical(given.df, level) ** 2

    most = np.array([[place.luck] for place in places])

    def ends(c: Array) -> tuple[Array, Array]:
        reach = np.where(rises <= c, ses * np.sqrt(np.maximum(c - rises, 0)), -np.inf)
        return (estimates - reach).min(axis=0), (estimates + reach).max(axis=0)

    lower, upper = ends(most * critical)
    fixed = 2 * np.sqrt(most.max() * critical) * ses[rises.argmin()]
    luck = 1 + (most - 1) * ((ratio_of(upper - lower, fixed) - 1) / DEPENDENT).clip(0, 1)
    lower, upper = ends(luck * critical)
    sign = np.sign(given.estimate)
    to_zero = np.square(ratio_of(np.maximum(sign * estimates, 0), ses, 0)) + rises
    t = sign * np.minimum(np.abs(given.t), np.sqrt((to_zero / luck).min(axis=0)))
    return replace(given, lower=np.minimum(lower, given.lower), upper=np.maximum(upper, given.upper), t=t)
