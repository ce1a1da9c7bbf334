"""What every fit answers with: the tables `summary`, `terms` and `rows`, and `predict`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array
from ..errors import ERRORS
from ..observations import Observations, Points
from ..observations.axis import as_numbers
from ..observations.families import Family
from ..observations.weights import row_weights
from ..spec import Spec
from .influence import Influence, unexplained
from .intervals import Interval, ratio_of, t_critical
from .summary import Summary
from .uncertainty import Uncertainty

T = TypeVar("T")
TERM_COLUMNS = ["term", "estimate", "se", "statistic", "p_value", "lower", "upper"]
BAND_BLOCK = 5000  # points, each of which may take a value for every place of a knot
HELD_POINTS = 40
SKEWED = 0.3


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
    held: "Fit | None" = None  # during a gesture: the fit before it, whose allowance for the noise bands keep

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
        """The linear predictor at `points`, and its standard error under the textbook's errors."""

    @abstractmethod
    def linear_interval(self, points: Points, level: float, knots: bool = True) -> Interval:
        """The same with its interval, under the fit's errors. Without `knots`, those count to first order."""

    @abstractmethod
    def new_row_reach(self, points: Points, weights: Array, level: float) -> Array:
        """How far below and above the true curve a new row of each weight may lie."""

    def linear_mean(self, points: Points) -> Array:
        """The linear predictor alone."""
        return self.linear(points)[0]

    @property
    def resolved_spec(self) -> Spec:
        """The spec with what was chosen from the data filled in."""
        return self.spec

    @property
    def notes(self) -> list[str]:
        """What the fit did that the user did not ask for, or may not expect."""
        if not self.spec.log_y:
            return []
        return [f"The curve is the typical (median) {self.observations.y_name}, not its mean."]

    @property
    def errors_sentence(self) -> str:
        """What the intervals allow for beyond the textbook's, if anything. Reading it runs the checks."""
        return ""

    @property
    def choices_sentences(self) -> list[str]:
        """How the intervals allow for what was chosen from the data."""
        return []

    @property
    def noise_source(self) -> Uncertainty | None:
        """What the noise is judged from."""
        return None

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, kept with the fit. It must be small, and its keys few."""
        known = vars(self).setdefault("_remembered", {})
        if key not in known:
            known[key] = compute()
        return known[key]

    # Residuals

    @property
    def family(self) -> Family:
        return self.observations.family

    @property
    def n(self) -> int:
        return self.observations.n

    @property
    def df_residual(self) -> float:
        return self.observations.cases - self.edf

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
        """Of one case, in a row that stands for several."""
        counts = self.observations.counts
        pearson = self.pearson if counts is None else self.pearson / np.sqrt(counts)
        return Influence(pearson, self.case_leverage, math.nan if self.exact else self.dispersion, self.edf)

    @property
    def case_leverage(self) -> Array:
        counts = self.observations.counts
        return self.leverage if counts is None else self.leverage / counts

    @cached_property
    def loo_errors(self) -> Array:
        """Each row's error when it is left out, with knots and penalties fixed: e / (1 − h)."""
        return self.residuals / unexplained(self.case_leverage)

    # Likelihood

    @property
    def rss(self) -> float:
        obs = self.observations
        return self.remembered("rss", lambda: obs.mean_square(self.residuals) * obs.total_weight)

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
        log_w = obs.cached(
            "log w", lambda: 0.0 if obs.w is obs.counts else float(np.log(obs.prior_weights).sum())
        )
        return (log_w - n * (math.log(2 * math.pi * rss / n) + 1)) / 2

    @property
    def loglik(self) -> float:
        return self._normal_loglik(self.rss, self.observations.cases)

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

    def band(
        self, points: Points, prediction: bool = False, level: float = 0.95, weights: Any = None
    ) -> Band:
        """On the scale of y: the mean with its confidence interval, or a new row's `prediction` interval.

        A new row has the mean weight unless `weights` are given.
        """
        obs, size = self.observations, len(points.t)
        weights = np.broadcast_to(obs.total_weight / obs.cases if weights is None else weights, size)
        blocks = (slice(start, start + BAND_BLOCK) for start in range(0, size or 1, BAND_BLOCK))
        ends = self._held_ends if self.held else self._ends
        eta, se, below, above = np.hstack([ends(points[at], weights[at], prediction, level) for at in blocks])
        fit, lower, upper = map(self.response, (eta, eta - below, eta + above))
        if prediction and self._never_negative:
            lower = np.where(fit > 0, np.maximum(lower, 0), lower)
        return Band(fit, se * (fit if self.spec.log_y else self.family.variance(fit)), lower, upper)

    def _ends(
        self, points: Points, weights: Array, prediction: bool, level: float, knots: bool = True
    ) -> Array:
        """The linear predictor, its standard error, and how far the interval reaches below and above it."""
        found = self.linear_interval(points, level, knots)
        reach = np.array([found.estimate - found.lower, found.upper - found.estimate])
        if prediction:
            reach = np.hypot(reach, self.new_row_reach(points, weights, level))
        return np.array([found.estimate, found.se, *reach])

    def _textbook_ends(self, points: Points, weights: Array, prediction: bool, level: float) -> Array:
        eta, se = self.linear(points)
        reach = t_critical(self.interval_df, level) * (
            np.sqrt(se**2 + self.sigma**2 / weights) if prediction else se
        )
        return np.array([eta, se, reach, reach])

    def _held_ends(self, points: Points, weights: Array, prediction: bool, level: float) -> Array:
        """The textbook's, stretched as the held fit's are. That reads no rows."""
        assert self.held
        ends, (t, ratios) = (
            self._textbook_ends(points, weights, prediction, level),
            self.held._stretch(prediction),
        )
        ends[2:] *= [np.interp(points.t, t, ratio) for ratio in ratios]
        return ends

    def _stretch(self, prediction: bool) -> tuple[Array, Array]:
        """Along t: the reach of the 95% interval below and above the curve, over the textbook's."""
        known, obs = vars(self).setdefault("_stretches", {}), self.observations
        if prediction not in known:
            points = obs.along(obs.axis.inverse_transform(np.linspace(obs.low, obs.high, HELD_POINTS)))
            asked = points, np.full(HELD_POINTS, obs.total_weight / obs.cases), prediction, 0.95
            known[prediction] = (
                points.t,
                ratio_of(self._ends(*asked, False)[2:], self._textbook_ends(*asked)[2:]),
            )
        return known[prediction]

    @cached_property
    def _never_negative(self) -> bool:
        """Whether y is a size or an amount: never negative, and with a long tail above."""
        obs = self.observations
        if self.spec.log_y or ERRORS[self.spec.errors].uneven == "never":
            return False
        return obs.cached(
            "never negative", lambda: _is_amount(obs.y[obs.case_rows(10_000)]) and obs.y.min() >= 0
        )

    def predict(self, frame: pd.DataFrame, interval: str = "confidence", level: float = 0.95) -> pd.DataFrame:
        """A row with a missing value or an unseen level gets NaN."""
        if interval not in ("confidence", "prediction"):
            raise KnotlabError(f"interval is {interval!r}. Choose confidence or prediction.")
        obs = self.observations
        points = obs.encode(frame)
        weights = None if self.spec.counts else row_weights(frame, self.spec, obs.y_name)
        unknown = ~np.isfinite(points.t)
        points = replace(points, t=np.where(unknown, 0, points.t))
        band = self.band(points, interval == "prediction", level, weights)
        return pd.DataFrame(vars(band), index=frame.index).mask(np.repeat(unknown[:, None], 4, axis=1))


def _is_amount(y: Array) -> bool:
    return bool(len(y) >= 20 and np.mean((y - y.mean()) ** 3) > SKEWED * y.std() ** 3)
