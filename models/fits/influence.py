"""How far each row lies from a fit, and how much it moves it (Cook and Weisberg, 1982)."""

import numpy as np

from ..arrays import Array

OWN_LEVERAGE = 1 - 1e-9  # such a row fits itself, whatever its value


def unexplained(leverage: Array) -> Array:
    """1 − h, the share of its error that stays in a row's residual. NaN where none does."""
    return np.where(leverage < OWN_LEVERAGE, 1 - leverage, np.nan)


class Influence:
    def __init__(self, pearson: Array, leverage: Array, dispersion: float, edf: float) -> None:
        self.standardized = pearson / np.sqrt(dispersion * unexplained(leverage))
        self.cooks_distance = self.standardized**2 * leverage / (unexplained(leverage) * edf)
