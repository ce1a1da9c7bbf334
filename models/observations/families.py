"""The registry of outcomes. statsmodels supplies each GLM's link, variance and deviance."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array
from .axis import as_numbers, is_dated, is_quantity
from .events import event_of, two_labels
from .terms import Factor

OVERDISPERSED = 0.01  # the p-value of Pearson's χ² below which the dispersion is estimated


class Family(ABC):
    label: str
    statsmodels_name: str
    link = ""  # its name; none for the identity
    ratio = ""  # what exp(coefficient) is called
    misfit = "deviance"  # the statistic that a fit minimises
    least_squares = False  # one solve fits it, and its errors add to the curve with a scale of their own
    has_event = False  # y is whether something happened, so the curve is a probability

    @abstractmethod
    def numbers(self, y: pd.Series, weights: Array | None, event: str | None) -> Array:
        """y as numbers, or a refusal of values that this outcome cannot have."""

    def event(self, y: pd.Series, chosen: str | None) -> str | None:
        """The label whose probability is modelled, where there is one."""
        return None

    @cached_property
    def glm(self) -> Any:
        from statsmodels.genmod import families

        return getattr(families, self.statsmodels_name)()

    def mean(self, eta: Array) -> Array:
        with np.errstate(over="ignore"):
            return self.glm.link.inverse(eta)

    def variance(self, mu: Array) -> Array:
        """Up to the scale. Each link is canonical, so this is also dμ/dη."""
        return np.maximum(self.glm.variance(mu), 1e-15)

    def saturated_loglik(self, y: Array, weights: Array) -> float:
        """Of a GLM that fits every row exactly."""
        raise NotImplementedError

    def on_boundary(self, y: Array) -> bool:
        """Whether the mean of these outcomes has no finite linear predictor."""
        return False

    def new_row_interval(self, mean: Array, se: Array, dispersion: float, level: float) -> Array:
        """The ends of a GLM's prediction interval, given the mean and its standard error. NaN for none."""
        return np.full((2, len(mean)), np.nan)


def _refuse_first(y: pd.Series, bad: Array, need: str) -> None:
    if bad.any():
        raise KnotlabError(f"{y.name} has the value {formats.number(as_numbers(y)[bad][0])}. {need}")


def _not_whole(values: Array, slack: float) -> Array:
    return np.abs(values - np.round(values)) > slack


def _measurements(y: pd.Series) -> Array:
    if is_dated(y):
        raise KnotlabError(f"{y.name} holds dates, which can be x but not y. Choose a numeric column for y.")
    if not is_quantity(y):
        raise KnotlabError(
            f"{y.name} holds text, such as “{y.iloc[0]}”. Choose a numeric column for y or, "
            "if it has two labels, the binomial (yes/no) outcome."
        )
    return as_numbers(y)


class Gaussian(Family):
    label, statsmodels_name, misfit = "Measurement", "Gaussian", "rss"
    least_squares = True

    def numbers(self, y: pd.Series, weights: Array | None, event: str | None) -> Array:
        return _measurements(y)

    def mean(self, eta: Array) -> Array:
        return eta

    def variance(self, mu: Array) -> Array:
        return np.ones(len(mu))


class Binomial(Family):
    label, statsmodels_name, link, ratio = "Yes/no (logistic)", "Binomial", "logit", "odds ratio"
    has_event = True

    def event(self, y: pd.Series, chosen: str | None) -> str | None:
        """None for numbers, which are the outcome as they stand unless one of two is chosen."""
        return None if is_quantity(y) and chosen is None else event_of(y, chosen)

    def numbers(self, y: pd.Series, weights: Array | None, event: str | None) -> Array:
        if event is not None:
            return (Factor(y, baseline=event).codes(y) == 0).astype(float)
        values = as_numbers(y)
        need = (
            "A binomial outcome is 0 or 1, two labels, or a proportion with the number of trials as weights. "
            "For two other codes, name the event."
        )
        _refuse_first(y, (values < 0) | (values > 1) | (_not_whole(values, 0) & (weights is None)), need)
        return values

    def saturated_loglik(self, y: Array, weights: Array) -> float:
        """As in R, a proportion's weight is its number of trials, and counts in the binomial coefficient."""
        from scipy.special import gammaln, xlog1py, xlogy

        ways = gammaln(weights + 1) - gammaln(weights * y + 1) - gammaln(weights * (1 - y) + 1)
        return float(ways.sum() + weights @ (xlogy(y, y) + xlog1py(1 - y, -y)))

    def on_boundary(self, y: Array) -> bool:
        return not y.any() or bool((y == 1).all())


class Poisson(Family):
    label, statsmodels_name, link, ratio = "Count (Poisson)", "Poisson", "log", "rate ratio"

    def numbers(self, y: pd.Series, weights: Array | None, event: str | None) -> Array:
        values = _measurements(y)
        need = "A Poisson outcome is a count: 0, 1, 2 and so on. For a rate, give the count and an offset."
        _refuse_first(y, (values < 0) | _not_whole(values, 1e-7), need)
        return values

    def saturated_loglik(self, y: Array, weights: Array) -> float:
        from scipy.special import gammaln, xlogy

        return float(weights @ (xlogy(y, y) - y - gammaln(y + 1)))

    def on_boundary(self, y: Array) -> bool:
        return not y.any()

    def new_row_interval(self, mean: Array, se: Array, dispersion: float, level: float) -> Array:
        """That of a negative binomial count with the same mean and variance."""
        from scipy.stats import nbinom

        share = np.minimum(mean / (dispersion * mean + se**2), 1 - 1e-6)
        ends = np.array([[1 - level], [1 + level]]) / 2
        usable = (mean < 1e12) & (share > 1e-9)
        return nbinom.ppf(ends, np.where(usable, mean * share / (1 - share), np.nan), share)


FAMILIES: dict[str, Family] = {"gaussian": Gaussian(), "binomial": Binomial(), "poisson": Poisson()}


def overdispersed(pearson: float, df: float) -> bool:
    """Whether Pearson's χ² is larger than a binomial or Poisson outcome allows."""
    from scipy.special import chdtrc

    return bool(df > 1e-9 and chdtrc(df, pearson) < OVERDISPERSED)


def suggested_family(y: pd.Series) -> str:
    """The outcome that a column looks like. Large counts are left as measurements."""
    if not is_quantity(y):
        merged = two_labels(y)
        return "binomial" if merged is not None and merged.nunique() == 2 else "gaussian"
    values = as_numbers(y.dropna().drop_duplicates())
    if set(values[:3].tolist()) == {0, 1}:
        return "binomial"
    counts = len(values) > 2 and 0 <= values.min() <= 1 and values.max() < 1000
    return "poisson" if counts and not _not_whole(values, 0).any() else "gaussian"
