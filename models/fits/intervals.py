"""Intervals and p-values for linear combinations: Student's, and Student's averaged over a choice."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array

BISECTIONS = 22


def t_critical(df: Any, level: float = 0.95) -> Any:
    """An interval's half-width, in standard errors."""
    from scipy.special import stdtrit

    if not (isinstance(level, float) and 0 < level < 1):
        raise KnotlabError(f"level is {level!r}. Give a number between 0 and 1, such as 0.95.")
    return stdtrit(df, (1 + level) / 2)


def ratio_of(numerator: Array, denominator: Array, otherwise: float = 1.0) -> Array:
    return np.divide(
        numerator, denominator, np.full(np.shape(numerator), otherwise, float), where=denominator > 0
    )


@dataclass(frozen=True)
class Interval:
    """`se` is the classical figure. The ends and `t` also allow for choices that were made from the data."""

    estimate: Array
    se: Array
    lower: Array
    upper: Array
    t: Array  # the statistic that tests for zero, on `df` degrees of freedom
    df: Array

    @classmethod
    def student(cls, estimate: Array, se: Array, df: Any, level: float) -> "Interval":
        half_width, t = t_critical(df, level) * se, ratio_of(estimate, se, np.nan)
        return cls(
            estimate, se, estimate - half_width, estimate + half_width, t, np.broadcast_to(df, se.shape)
        )

    @property
    def half_width(self) -> Array:
        return (self.upper - self.lower) / 2

    @property
    def p_value(self) -> Array:
        from scipy.special import stdtr

        return 2 * stdtr(self.df, -np.abs(self.t))

    def at_least(self, other: "Interval") -> "Interval":
        """The wider of two intervals round the same estimates, with this one's `se`."""
        wider = other.half_width > self.half_width
        ends = {
            k: np.where(wider, getattr(other, k), getattr(self, k)) for k in ("lower", "upper", "t", "df")
        }
        return replace(self, **ends)

    def columns(self, tests: bool | Array = True) -> dict[str, Array]:
        """Of a table. `tests` says whether the rows, or which of them, have a valid test."""
        known = np.where((self.se > 0) & tests, 1, np.nan)
        columns = {"estimate": self.estimate, "se": self.se}
        columns |= {"statistic": ratio_of(self.estimate, self.se) * known, "p_value": self.p_value * known}
        return columns | {"lower": self.lower, "upper": self.upper}

    def table(self, tests: bool = True) -> pd.DataFrame:
        return pd.DataFrame(self.columns(tests))


def averaged(given: Interval, weights: Array, estimates: Array, ses: Array, level: float) -> Interval:
    """The central interval of a mixture of t distributions, one to a row of `estimates` and `ses`.

    It is stretched to hold the estimate. Each t becomes a normal score by Wallace's (1959) approximation.
    """
    from scipy.special import log_ndtr, logsumexp, ndtr, ndtri_exp

    df, weights, ses = np.minimum(given.df, 1e9), weights / weights.sum(), np.maximum(ses, 1e-150)

    def scores(at: Array) -> Array:
        t = ((at[..., None, :] - estimates) / ses).clip(-1e150, 1e150)
        return np.sign(t) * np.sqrt((df - 0.5) * np.log1p(t * t / df))

    half_widths, shares = t_critical(df, level) * ses, np.array([[1 - level], [1 + level]]) / 2
    ends = np.array([estimates - half_widths, estimates + half_widths])
    low, high = ends.min(axis=1), ends.max(axis=1)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        short = weights @ ndtr(scores(middle)) < shares
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    lower, upper = (low + high) / 2
    sign = np.sign(given.estimate)
    beyond_zero = logsumexp(log_ndtr(sign * scores(np.zeros(len(sign)))), axis=0, b=weights[:, None])
    z = np.maximum(-ndtri_exp(np.minimum(beyond_zero, 0)), 0)
    t = sign * np.sqrt(df * np.expm1(np.minimum(z * z / (df - 0.5), 600)))
    return replace(
        given, lower=np.minimum(lower, given.estimate), upper=np.maximum(upper, given.estimate), t=t
    )
