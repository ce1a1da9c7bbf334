"""Leave-one-out errors where each takes a refit. Rows that are alike share one."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..design.irls import SeparationError
from ..observations import Observations
from ..progress import checkpoint

MOST_REFITS = 3000  # leave-one-out is not defined where it would take more


def left_out_weight(obs: Observations, row: int) -> float:
    """The row's own, or one case's where it stands for several."""
    return 1.0 if obs.w is None or obs.counts is not None else float(obs.w[row])


def refitted_errors(obs: Observations, error_without: Callable[[int, Array], float]) -> Array:
    """`error_without(row, weights)` refits on weights without that row, and gives its error."""
    prior, undefined = obs.prior_weights, np.full(obs.n, np.nan)
    alike = np.column_stack([obs.t, obs.z, obs.y, obs.target, prior, *([] if obs.by is None else [obs.by])])
    _, first, kind = np.unique(alike, axis=0, return_index=True, return_inverse=True)
    if len(first) > MOST_REFITS or len(first) * obs.n > 2 * MOST_REFITS**2:
        return undefined
    errors = np.empty(len(first))
    for done, row in enumerate(first):
        checkpoint(done / len(first))
        try:
            errors[done] = error_without(row, prior - (np.arange(obs.n) == row) * left_out_weight(obs, row))
        except SeparationError:
            return undefined
    return errors[kind]
