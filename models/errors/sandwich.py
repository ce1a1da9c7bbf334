"""Sandwich covariances, which leave the estimates alone."""

import numpy as np

from ..arrays import Array
from ..observations.series import periods
from ..spec import Spec
from ..spec.parameters import Parameter
from .base import ErrorModel, Linearisation

LAG = Parameter("lag", "Newey–West lag", "whole", 0, 1000, advanced=True)


def hc3(fit: Linearisation) -> Array:
    """MacKinnon and White (1985). A row that fits itself gets the usual variance."""
    unexplained = 1 - np.einsum("ij,ij->i", fit.q, fit.q)
    usual = np.nan_to_num(np.sqrt(fit.dispersion))
    scores = fit.q * np.where(unexplained > 1e-9, fit.pearson / np.maximum(unexplained, 1e-9), usual)[:, None]
    return scores.T @ scores


def newey_west_lag(spec: Spec, n: int) -> int:
    """The spec's lag, or Newey and West's (1994) rule."""
    lag = LAG.of(spec)
    return int(4 * (n / 100) ** (2 / 9)) if lag is None else lag


def newey_west(fit: Linearisation) -> Array:
    """Scores are summed within a time step, and a missing step is a zero, so a lag is a distance in time.

    Bartlett's weight, 1 − j / (lag + 1), is the share of windows of lag + 1 steps that two scores j apart
    have in common. So the sum over lags is that of the windows' squared sums, whose cost is free of the lag.
    """
    obs = fit.observations
    lag = min(newey_west_lag(fit.spec, obs.n), obs.n - 1)
    step = np.append(0, np.cumsum(np.minimum(np.diff(periods(obs.x)), lag + 1)))
    scores = np.zeros((step[-1] + 1, fit.q.shape[1]))
    np.add.at(scores, step, fit.q * fit.pearson[:, None])
    running = np.cumsum(np.pad(scores, ((lag + 1, lag), (0, 0))), axis=0)
    windows = running[lag + 1 :] - running[: -lag - 1]
    return windows.T @ windows / (lag + 1)


ROBUST = ErrorModel(
    "Robust (HC3)",
    lambda spec, n, phi: "Standard errors are robust to unequal variance (HC3).",
    hc3,
    uneven="always",
    serial="never",
)
NEWEY_WEST = ErrorModel(
    "Newey–West",
    lambda spec, n, phi: f"Standard errors are Newey–West, with lag {newey_west_lag(spec, n)}.",
    newey_west,
    parameters=(LAG,),
    uneven="always",
    serial="always",
    reach=newey_west_lag,
)
