"""The kinds of outcome. statsmodels supplies each link, variance and deviance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from .arrays import Array
from .axis import as_numbers, is_dated, is_quantity
from .terms import Factor

OVERDISPERSED = 0.01  # the p-value of Pearson's χ² below which the dispersion is estimated


@dataclass(frozen=True)
class Family:
    label: str
    response: Callable[[pd.Series, Array | None], Array]  # y as numbers, given the weights
    statsmodels_name: str
    link: str = ""
    ratio: str = ""  # what exp(coefficient) is called

    @cached_property
    def glm(self) -> Any:
        from statsmodels.genmod import families

        return getattr(families, self.statsmodels_name)()

    def mean(self, eta: Array) -> Array:
        with np.errstate(over="ignore"):
            return self.glm.link.inverse(eta)

    def loglik(self, y: Array, mu: Array, weights: Array | None) -> float:
        """As in R, a proportion's weight is its number of trials, and counts in the binomial coefficient."""
        from scipy.special import gammaln, xlog1py, xlogy

        w = np.ones(len(y)) if weights is None else weights
        if self.link == "log":
            return float(w @ (xlogy(y, mu) - mu - gammaln(y + 1)))
        ways = gammaln(w + 1) - gammaln(w * y + 1) - gammaln(w * (1 - y) + 1)
        return float(ways.sum() + w @ (xlogy(y, mu) + xlog1py(1 - y, -mu)))


def overdispersed(pearson: float, df: float) -> bool:
    """Whether Pearson's χ² is larger than a binomial or Poisson outcome allows."""
    from scipy.special import chdtrc

    return bool(df > 1e-9 and chdtrc(df, pearson) < OVERDISPERSED)


def count_interval(mean: Array, variance: Array, level: float) -> Array:
    """The ends of the central interval of a negative binomial count with these moments."""
    from scipy.stats import nbinom

    share = np.minimum(mean / variance, 1 - 1e-6)
    ends = np.array([[1 - level], [1 + level]]) / 2
    usable = (mean < 1e12) & (share > 1e-9)
    return nbinom.ppf(ends, np.where(usable, mean * share / (1 - share), np.nan), share)


def _measurement(y: pd.Series, weights: Array | None) -> Array:
    if is_dated(y):
        raise KnotlabError(f"{y.name} holds dates, which can be x but not y. Choose a numeric column for y.")
    if not is_quantity(y):
        raise KnotlabError(
            f"{y.name} holds text, such as “{y.iloc[0]}”. Choose a numeric column for y or, "
            "if it has two labels, the binomial (yes/no) outcome."
        )
    return as_numbers(y)


def _first_bad(y: pd.Series, bad: Array, need: str) -> None:
    if bad.any():
        raise KnotlabError(f"{y.name} has the value {formats.number(as_numbers(y)[bad][0])}. {need}")


def _not_whole(values: Array, slack: Array | float) -> Array:
    return np.abs(values - np.round(values)) > slack


def success(y: pd.Series) -> str | None:
    """The label whose probability a binomial model gives: the second in sorted order."""
    return None if is_quantity(y) else Factor(y).levels[-1]


def _proportion(y: pd.Series, weights: Array | None) -> Array:
    if not is_quantity(y):
        factor = Factor(y)
        if len(factor.levels) != 2:
            raise KnotlabError(
                f"A binomial outcome has two labels, and {y.name} has {len(factor.levels):,}: "
                f"{formats.listing(factor.levels)}. Filter the rows to two."
            )
        return factor.codes(y).astype(float)
    values = as_numbers(y)
    need = "A binomial outcome is 0 or 1, two labels, or a proportion with the number of trials as weights."
    _first_bad(y, (values < 0) | (values > 1) | (_not_whole(values, 0) & (weights is None)), need)
    return values


def _count(y: pd.Series, weights: Array | None) -> Array:
    values = _measurement(y, weights)
    need = "A Poisson outcome is a count: 0, 1, 2 and so on. For a rate, give the count and an offset."
    _first_bad(y, (values < 0) | _not_whole(values, 1e-7), need)
    return values


FAMILIES = {
    "gaussian": Family("Measurement", _measurement, "Gaussian"),
    "binomial": Family("Yes/no (logistic)", _proportion, "Binomial", "logit", "odds ratio"),
    "poisson": Family("Count (Poisson)", _count, "Poisson", "log", "rate ratio"),
}


def suggested_family(y: pd.Series) -> str:
    """The outcome that a column looks like. Large counts are left as measurements."""
    seen = y.dropna().drop_duplicates()
    if not is_quantity(y):
        return "binomial" if len(seen) == 2 else "gaussian"
    values = as_numbers(seen)
    if set(values[:3].tolist()) == {0, 1}:
        return "binomial"
    counts = len(values) > 2 and 0 <= values.min() <= 1 and values.max() < 1000
    return "poisson" if counts and not _not_whole(values, 0).any() else "gaussian"
