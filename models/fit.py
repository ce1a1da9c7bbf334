"""What every fit answers with: the tables `summary`, `terms` and `rows`, and `predict`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from .arrays import Array
from .axis import as_numbers
from .families import FAMILIES, count_interval
from .observations import Observations, Points
from .spec import Spec

FIGURES = (
    *("n", "r2", "adj_r2", "rss", "rmse", "sigma", "loglik", "aic", "aicc", "bic", "edf", "df_residual"),
    *("loocv_mse", "deviance", "null_deviance", "dispersion", "phi", "alpha", "knots"),
)
TERM_COLUMNS = ["term", "estimate", "se", "statistic", "p_value", "lower", "upper"]
OWN_LEVERAGE = 1 - 1e-9  # such a row fits itself, whatever its value


class Summary(Mapping[str, Any]):
    """A fit's figures, each computed when first read, and `None` where it is not defined."""

    def __init__(self, fit: "Fit") -> None:
        self._fit = fit

    def __getitem__(self, name: str) -> Any:
        if name not in FIGURES:
            raise KeyError(name)
        value = getattr(self._fit, name)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        return value

    def __contains__(self, name: object) -> bool:
        return name in FIGURES

    def __iter__(self) -> Iterator[str]:
        return iter(FIGURES)

    def __len__(self) -> int:
        return len(FIGURES)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True)
class Band:
    """An estimate with its interval, on the scale of y."""

    fit: Array
    se: Array
    lower: Array
    upper: Array


class Fit(ABC):
    """A figure that is not defined for a fit is NaN."""

    observations: Observations
    spec: Spec  # with its knots in place
    phi = alpha = math.nan

    @property
    @abstractmethod
    def edf(self) -> float:
        """The effective number of parameters of the mean, estimated knots included."""

    @property
    @abstractmethod
    def eta(self) -> Array:
        """The linear predictor of each sorted row."""

    @property
    @abstractmethod
    def leverage(self) -> Array: ...

    @abstractmethod
    def linear(self, points: Points) -> tuple[Array, Array]:
        """The linear predictor at `points`, and its standard error."""

    def linear_mean(self, points: Points) -> Array:
        """The linear predictor alone."""
        return self.linear(points)[0]

    def terms(self) -> pd.DataFrame:
        return pd.DataFrame(columns=TERM_COLUMNS)

    @property
    def settled(self) -> Spec:
        """The spec with what was chosen from the data filled in."""
        return self.spec

    @property
    def notes(self) -> list[str]:
        """What the fit did that the user did not ask for."""
        return []

    @property
    def breaks(self) -> Array:
        """The x at which the drawn curve needs a vertex."""
        return np.array(self.spec.knots or ())

    def summary(self) -> Summary:
        return Summary(self)

    @property
    def gaussian(self) -> bool:
        return self.spec.family == "gaussian"

    @property
    def n(self) -> int:
        return self.observations.n

    @property
    def knots(self) -> list[Any]:
        return list(self.observations.axis.values(self.spec.knots or ()))

    @property
    def df_residual(self) -> float:
        return self.n - self.edf

    @cached_property
    def fitted(self) -> Array:
        """The mean of each sorted row, on the scale on which y is modelled."""
        return self.eta if self.gaussian else FAMILIES[self.spec.family].mean(self.eta)

    @cached_property
    def residuals(self) -> Array:
        return self.observations.y - self.fitted

    @cached_property
    def working_weights(self) -> Array:
        """The inverse variance of each row's linear predictor, up to the scale."""
        prior = np.ones(self.n) if self.observations.w is None else self.observations.w
        return prior if self.gaussian else prior * FAMILIES[self.spec.family].glm.variance(self.fitted)

    @cached_property
    def working_residuals(self) -> Array:
        """Residuals on the scale of the linear predictor."""
        if self.gaussian:
            return self.residuals
        return self.residuals / np.maximum(FAMILIES[self.spec.family].glm.variance(self.fitted), 1e-15)

    @property
    def innovations(self) -> Array:
        """Pearson residuals, less what the model's errors carry over from earlier rows."""
        return self.working_residuals * np.sqrt(self.working_weights)

    @property
    def rss(self) -> float:
        return self.mean_square(self.residuals) * self.observations.total_weight

    def mean_square(self, errors: Array) -> float:
        return float(np.average(np.square(errors), weights=self.observations.w))

    @property
    def rmse(self) -> float:
        return math.sqrt(self.rss / self.observations.total_weight)

    @property
    def deviance(self) -> float:
        return self.rss

    @property
    def null_deviance(self) -> float:
        return self.observations.tss

    @cached_property
    def r2(self) -> float:
        """The share of the deviance explained."""
        return 1 - self.deviance / self.null_deviance if self.null_deviance > 0 else math.nan

    @cached_property
    def adj_r2(self) -> float:
        spare = self.n - self.edf
        return 1 - (1 - self.r2) * (self.n - 1) / spare if spare > 1e-9 else math.nan

    @property
    def dispersion(self) -> float:
        """The scale of the errors' variance."""
        return self.rss / self.df_residual if self.df_residual > 1e-9 else math.nan

    @property
    def sigma(self) -> float:
        return math.sqrt(self.dispersion) if self.gaussian else math.nan

    @property
    def exact(self) -> bool:
        """Whether the residuals are no more than rounding."""
        rows = self.observations
        size = rows.remembered("size", lambda: self.mean_square(rows.y) * rows.total_weight)
        return self.gaussian and self.rss <= 1e-28 * size + 1e-24 * rows.tss

    def normal_loglik(self, rss: float, n: float) -> float:
        rows = self.observations
        if self.exact or n <= 0:
            return math.nan
        weights = rows.w
        log_w = 0.0 if weights is None else rows.remembered("log w", lambda: float(np.log(weights).sum()))
        return (log_w - n * (math.log(2 * math.pi * rss / n) + 1)) / 2

    @property
    def loglik(self) -> float:
        return self.normal_loglik(self.rss, self.n)

    @property
    def parameters(self) -> float:
        """What the likelihood's criteria charge for. As in R, that includes the error variance."""
        return self.edf + self.gaussian

    @property
    def aic(self) -> float:
        return -2 * self.loglik + 2 * self.parameters

    @cached_property
    def aicc(self) -> float:
        k = self.parameters
        return self.aic + 2 * k * (k + 1) / (self.n - k - 1) if self.n > k + 1 else math.nan

    @property
    def bic(self) -> float:
        return -2 * self.loglik + math.log(self.n) * self.parameters

    @cached_property
    def loo_errors(self) -> Array:
        """Each row's error when it is left out, with knots and penalties held: e / (1 − h)."""
        return self.residuals / np.where(self.leverage < OWN_LEVERAGE, 1 - self.leverage, np.nan)

    @property
    def loocv_mse(self) -> float:
        return self.mean_square(self.loo_errors)

    @cached_property
    def standardized(self) -> Array:
        """Pearson residuals of unit variance."""
        if self.exact:
            return np.full(self.n, np.nan)
        spare = np.where(self.leverage < OWN_LEVERAGE, 1 - self.leverage, np.nan)
        return self.working_residuals * np.sqrt(self.working_weights / (self.dispersion * spare))

    @property
    def cooks_distance(self) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.standardized**2 * self.leverage / ((1 - self.leverage) * self.edf)

    def rows(self) -> pd.DataFrame:
        """One row for each row used, in the table's order and under its index."""
        rows, fitted = self.observations, self.response(self.eta)
        observed = as_numbers(rows.frame[rows.y_name])[rows.order] if self.spec.log_y else rows.y
        columns = {"fitted": fitted, "residual": observed - fitted, "leverage": self.leverage}
        columns |= {"std_residual": self.standardized, "cooks_distance": self.cooks_distance}
        return pd.DataFrame({k: rows.in_frame_order(v) for k, v in columns.items()}, index=rows.frame.index)

    def response(self, eta: Array) -> Array:
        """From the linear predictor to the scale of y."""
        if self.gaussian and not self.spec.log_y:
            return eta
        with np.errstate(over="ignore"):
            return np.exp(eta) if self.gaussian else FAMILIES[self.spec.family].mean(eta)

    @property
    def interval_df(self) -> float:
        """The degrees of freedom of tests and intervals; infinite where they are normal."""
        return self.df_residual

    def quantile(self, level: float = 0.95) -> float:
        """How many standard errors an interval reaches to each side."""
        from scipy.special import stdtrit

        if not (isinstance(level, float) and 0 < level < 1):
            raise KnotlabError(f"level is {level!r}. Give a number between 0 and 1, such as 0.95.")
        return float(stdtrit(self.interval_df, (1 + level) / 2))

    def band(
        self, points: Points, prediction: bool = False, level: float = 0.95, weights: Any = None
    ) -> Band:
        """The mean with its confidence interval or, for `prediction`, the interval of a new row.

        A new row has the mean weight unless `weights` are given.
        """
        eta, se = self.linear(points)
        fit, reach = self.response(eta), self.quantile(level) * se
        if prediction and self.spec.family == "poisson":
            return Band(fit, se * fit, *count_interval(fit, self.dispersion * fit + (se * fit) ** 2, level))
        if prediction and self.gaussian:
            weights = self.observations.total_weight / self.n if weights is None else weights
            reach = self.quantile(level) * np.sqrt(se**2 + self.sigma**2 / weights)
        elif prediction:
            reach = np.full(len(eta), np.nan)
        if self.spec.log_y:
            se = se * fit
        elif not self.gaussian:
            se = se * FAMILIES[self.spec.family].glm.variance(fit)
        return Band(fit, se, self.response(eta - reach), self.response(eta + reach))

    def predict(self, frame: pd.DataFrame, interval: str = "confidence", level: float = 0.95) -> pd.DataFrame:
        """A row with a missing value or an unseen level gets NaN."""
        if interval not in ("confidence", "prediction"):
            raise KnotlabError(f"interval is {interval!r}. Choose confidence or prediction.")
        points, weights = self.observations.encode(frame), None
        if self.spec.weights in frame.columns:
            weights = as_numbers(pd.to_numeric(frame[self.spec.weights], errors="coerce"))
            weights = np.where(weights > 0, weights, np.nan)
        unknown = ~np.isfinite(points.t)
        band = self.band(
            replace(points, t=np.where(unknown, 0, points.t)), interval == "prediction", level, weights
        )
        return pd.DataFrame(vars(band), index=frame.index).mask(np.repeat(unknown[:, None], 4, axis=1))
