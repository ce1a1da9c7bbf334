"""What every fit answers with: the tables `summary`, `terms` and `rows`, and `predict`."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array
from ..observations import Observations, Points
from ..observations.axis import as_numbers
from ..observations.families import Family
from ..observations.weights import row_weights
from ..spec import Spec
from .influence import Influence, unexplained
from .summary import Summary

TERM_COLUMNS = ["term", "estimate", "se", "statistic", "p_value", "lower", "upper"]


@dataclass(frozen=True)
class Band:
    """An estimate with its interval."""

    fit: Array
    se: Array
    lower: Array
    upper: Array


class Fit(ABC):
    """The formulas here are those of a measurement with independent errors. Rows are in the order of x."""

    observations: Observations
    spec: Spec  # with its knots in place
    phi = math.nan  # of AR(1) errors
    restricted = False  # whether the likelihood is REML's, which cannot rank models with different terms
    loo_refits = False  # whether leaving a row out takes a refit

    # What each kind of fit supplies

    @property
    @abstractmethod
    def edf(self) -> float:
        """The effective number of parameters of the mean, estimated knots included."""

    @property
    @abstractmethod
    def eta(self) -> Array:
        """The linear predictor of each row."""

    @property
    @abstractmethod
    def leverage(self) -> Array: ...

    @abstractmethod
    def linear(self, points: Points) -> tuple[Array, Array]:
        """The linear predictor at `points`, and its standard error."""

    def linear_mean(self, points: Points) -> Array:
        """The linear predictor alone."""
        return self.linear(points)[0]

    @property
    def resolved_spec(self) -> Spec:
        """The spec with what was chosen from the data filled in."""
        return self.spec

    @property
    def notes(self) -> list[str]:
        """What the fit did that the user did not ask for."""
        return []

    # Residuals

    @property
    def family(self) -> Family:
        return self.observations.family

    @property
    def n(self) -> int:
        return self.observations.n

    @property
    def df_residual(self) -> float:
        return self.n - self.edf

    @cached_property
    def fitted(self) -> Array:
        """The mean of each row, on the scale on which y is modelled."""
        return self.family.mean(self.eta)

    @cached_property
    def residuals(self) -> Array:
        return self.observations.y - self.fitted

    @cached_property
    def working_weights(self) -> Array:
        """The inverse variance of each row's linear predictor, up to the scale."""
        return self.observations.prior_weights

    @cached_property
    def working_residuals(self) -> Array:
        """Residuals on the scale of the linear predictor."""
        return self.residuals

    @property
    def pearson(self) -> Array:
        return self.working_residuals * np.sqrt(self.working_weights)

    @property
    def innovations(self) -> Array:
        """Pearson residuals, less what the model's errors carry over from earlier rows."""
        return self.pearson

    @cached_property
    def influence(self) -> Influence:
        return Influence(self.pearson, self.leverage, math.nan if self.exact else self.dispersion, self.edf)

    @cached_property
    def loo_errors(self) -> Array:
        """Each row's error when it is left out, with knots and penalties fixed: e / (1 − h)."""
        return self.residuals / unexplained(self.leverage)

    # Likelihood

    @cached_property
    def rss(self) -> float:
        return self.observations.mean_square(self.residuals) * self.observations.total_weight

    @property
    def deviance(self) -> float:
        return self.rss

    @property
    def null_deviance(self) -> float:
        return self.observations.tss

    @property
    def dispersion(self) -> float:
        """The scale of the errors' variance."""
        return self.rss / self.df_residual if self.df_residual > 1e-9 else math.nan

    @property
    def sigma(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def exact(self) -> bool:
        """Whether the residuals are no more than rounding."""
        obs = self.observations
        size = obs.cached("size", lambda: obs.mean_square(obs.y) * obs.total_weight)
        return self.rss <= 1e-28 * size + 1e-24 * obs.tss

    def _normal_loglik(self, rss: float, n: float) -> float:
        obs = self.observations
        if self.exact or n <= 0:
            return math.nan
        log_w = obs.cached("log w", lambda: 0.0 if obs.w is None else float(np.log(obs.w).sum()))
        return (log_w - n * (math.log(2 * math.pi * rss / n) + 1)) / 2

    @property
    def loglik(self) -> float:
        return self._normal_loglik(self.rss, self.n)

    @property
    def parameters(self) -> float:
        """What the likelihood's criteria charge for. As in R, that includes the error variance."""
        return self.edf + 1

    # The three tables

    def summary(self) -> Summary:
        return Summary(self)

    def terms(self) -> pd.DataFrame:
        return pd.DataFrame(columns=TERM_COLUMNS)

    def rows(self) -> pd.DataFrame:
        """One row for each row used, in the table's order and under its index."""
        obs, fitted, influence = self.observations, self.response(self.eta), self.influence
        observed = as_numbers(obs.frame[obs.y_name])[obs.order] if self.spec.log_y else obs.y
        columns = {"fitted": fitted, "residual": observed - fitted, "leverage": self.leverage}
        columns |= {"std_residual": influence.standardized, "cooks_distance": influence.cooks_distance}
        return pd.DataFrame({k: obs.in_frame_order(v) for k, v in columns.items()}, index=obs.frame.index)

    # Prediction

    def response(self, eta: Array) -> Array:
        """From the linear predictor to the scale of y."""
        if not self.spec.log_y:
            return self.family.mean(eta)
        with np.errstate(over="ignore"):
            return np.exp(eta)

    @property
    def interval_df(self) -> float:
        """The degrees of freedom of tests and intervals; infinite where they are normal."""
        return self.df_residual

    def t_critical(self, level: float = 0.95) -> float:
        """An interval's half-width, in standard errors."""
        from scipy.special import stdtrit

        if not (isinstance(level, float) and 0 < level < 1):
            raise KnotlabError(f"level is {level!r}. Give a number between 0 and 1, such as 0.95.")
        return float(stdtrit(self.interval_df, (1 + level) / 2))

    def band(
        self, points: Points, prediction: bool = False, level: float = 0.95, weights: Any = None
    ) -> Band:
        """On the scale of y: the mean with its confidence interval, or a new row's `prediction` interval.

        A new row has the mean weight unless `weights` are given.
        """
        eta, se = self.linear(points)
        spread = se
        if prediction:
            weights = self.observations.total_weight / self.n if weights is None else weights
            spread = np.sqrt(se**2 + self.sigma**2 / weights)
        fit, half_width = self.response(eta), self.t_critical(level) * spread
        se = se * (fit if self.spec.log_y else self.family.variance(fit))
        return Band(fit, se, self.response(eta - half_width), self.response(eta + half_width))

    def predict(self, frame: pd.DataFrame, interval: str = "confidence", level: float = 0.95) -> pd.DataFrame:
        """A row with a missing value or an unseen level gets NaN."""
        if interval not in ("confidence", "prediction"):
            raise KnotlabError(f"interval is {interval!r}. Choose confidence or prediction.")
        obs = self.observations
        points, weights = obs.encode(frame), row_weights(frame, self.spec, obs.y_name)
        unknown = ~np.isfinite(points.t)
        points = replace(points, t=np.where(unknown, 0, points.t))
        band = self.band(points, interval == "prediction", level, weights)
        return pd.DataFrame(vars(band), index=frame.index).mask(np.repeat(unknown[:, None], 4, axis=1))
