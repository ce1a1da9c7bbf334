"""Sandwich covariances from squared residuals, which leave the estimates alone."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..observations.series import Timeline
from ..spec import Spec
from ..spec.parameters import Parameter
from .linearisation import Linearisation, Meat

LAG = Parameter("lag", "Newey–West lag", "whole", 0, 1000, advanced=True)
LARGEST = 400  # of the scores, which decide the degrees of freedom


def _largest(scores: Array) -> Array:
    sizes = np.einsum("ij,ij->i", scores, scores)
    return scores if len(scores) <= LARGEST else scores[np.argpartition(sizes, -LARGEST)[-LARGEST:]]


def empirical_df(scores: Array, matrix: Array | None = None, count: int = 0) -> Callable[[Array], Array]:
    """Satterthwaite's 3 (Σu²)² / Σu⁴ for a contrast's scores u, less the one that the mean takes.

    Only the largest scores are read. The rest of `matrix` is shared evenly by the rest of `count` rows.
    """
    matrix, count, scores = (
        scores.T @ scores if matrix is None else matrix,
        count or len(scores),
        _largest(scores),
    )

    def df(contrasts: Array) -> Array:
        squares = np.square(contrasts @ scores.T)
        total = np.einsum("ij,ij->i", contrasts @ matrix, contrasts)
        rest = 3 * np.square(total - squares.sum(axis=1)) / max(count - len(scores), 1)
        fourth = np.maximum(np.einsum("ij,ij->i", squares, squares) + rest, 1e-300)
        return np.clip(3 * total**2 / fourth - 1, 1, max(count - 1, 1))

    return df


def hc3(fit: Linearisation) -> Meat:
    """MacKinnon and White (1985), case by case. A row that fits itself gets the usual variance."""
    counts, usual = fit.observations.counts, np.nan_to_num(np.sqrt(fit.dispersion))
    matrix, largest = np.zeros((fit.width, fit.width)), np.empty((0, fit.width))
    for rows, q in fit.blocks():
        cases = np.ones(len(q)) if counts is None else counts[rows]
        unexplained = 1 - np.einsum("ij,ij->i", q, q) / cases
        errors = fit.pearson[rows] / np.sqrt(cases) / np.maximum(unexplained, 1e-9)
        scores = q * np.where(unexplained > 1e-9, errors, usual)[:, None]
        matrix += scores.T @ scores
        largest = _largest(np.vstack([largest, _largest(scores / np.sqrt(cases)[:, None])]))
    return Meat(matrix, "hc3", empirical_df(largest, matrix, fit.observations.cases), empirical=True)


def newey_west_lag(spec: Spec, n: int) -> int:
    """The spec's lag, or Newey and West's (1994) rule."""
    lag = LAG.of(spec)
    return int(4 * (n / 100) ** (2 / 9)) if lag is None else lag


def time_steps(timeline: Timeline, lag: int) -> Array:
    """Each sorted row's step. A missing step keeps its number, and no lag spans two series."""
    whole = np.where(timeline.gaps > 0, timeline.gaps.round().clip(1, lag + 1), 0)
    return timeline.restored(np.append(0, whole.cumsum()).astype(np.int64))


def newey_west(fit: Linearisation) -> Meat:
    """Scores are summed within a time step, and a missing step is a zero, so a lag is a distance in time.

    Bartlett's weight, 1 − j / (lag + 1), is the share of windows of lag + 1 steps that two scores j apart
    have in common. So the sum over lags is that of the windows' squared sums, whose cost is free of the lag.

    Where rows share their times, their scores can cancel in every step. No variance is then below HC3's.
    """
    obs = fit.observations
    lag = min(newey_west_lag(fit.spec, obs.n), obs.n - 1)
    scores = fit.sums(time_steps(obs.timeline, lag), fit.pearson)
    running = np.cumsum(np.pad(scores, ((lag + 1, lag), (0, 0))), axis=0)
    windows = running[lag + 1 :] - running[: -lag - 1]
    matrix = windows.T @ windows / (lag + 1)
    if obs.timeline.tied:
        values, vectors = np.linalg.eigh(hc3(fit).matrix - matrix)
        matrix = matrix + (vectors * np.maximum(values, 0)) @ vectors.T
    return Meat(matrix, "newey_west")
