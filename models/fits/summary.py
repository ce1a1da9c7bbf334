"""The statistics that every fit is summarised by. One that is not defined for a fit is NaN."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from ..arrays import Array
from ..observations import Observations
from ..spec import Spec

STATISTICS = (
    *("n", "r2", "adj_r2", "rss", "rmse", "sigma", "loglik", "aic", "aicc", "bic", "edf", "df_residual"),
    *("loocv_mse", "deviance", "null_deviance", "dispersion", "phi", "alpha", "knots"),
)


class Likelihood(Protocol):
    """The part of a fit that the other statistics are derived from."""

    observations: Observations
    spec: Spec

    @property
    def edf(self) -> float: ...
    @property
    def rss(self) -> float: ...
    @property
    def deviance(self) -> float: ...
    @property
    def null_deviance(self) -> float: ...
    @property
    def loglik(self) -> float: ...
    @property
    def parameters(self) -> float: ...
    @property
    def restricted(self) -> bool: ...
    @property
    def loo_errors(self) -> Array: ...
    @property
    def resolved_spec(self) -> Spec: ...


class Summary(Mapping[str, Any]):
    """Each is computed when it is read. Read as an item, one that is not defined is None."""

    def __init__(self, fit: Likelihood) -> None:
        self._fit, self._obs = fit, fit.observations

    def __getitem__(self, name: str) -> Any:
        if name not in STATISTICS:
            raise KeyError(name)
        value = self.value(name)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        return value

    def __contains__(self, name: object) -> bool:
        return name in STATISTICS

    def __iter__(self) -> Iterator[str]:
        return iter(STATISTICS)

    def __len__(self) -> int:
        return len(STATISTICS)

    def __repr__(self) -> str:
        return repr(dict(self))

    def value(self, name: str) -> Any:
        """A statistic that is derived here, or one of the fit's own."""
        return getattr(self if hasattr(Summary, name) else self._fit, name)

    @property
    def n(self) -> int:
        return self._obs.cases

    @property
    def r2(self) -> float:
        """The share of the deviance explained."""
        null = self._fit.null_deviance
        return 1 - self._fit.deviance / null if null > 0 else math.nan

    @property
    def adj_r2(self) -> float:
        df_resid = self.n - self._fit.edf
        return 1 - (1 - self.r2) * (self.n - 1) / df_resid if df_resid > 1e-9 else math.nan

    @property
    def rmse(self) -> float:
        return math.sqrt(self._fit.rss / self._obs.total_weight)

    @property
    def aic(self) -> float:
        return -2 * self._fit.loglik + 2 * self._fit.parameters

    @property
    def aicc(self) -> float:
        k = self._fit.parameters
        return self.aic + 2 * k * (k + 1) / (self.n - k - 1) if self.n > k + 1 else math.nan

    @property
    def bic(self) -> float:
        """As in nlme, a restricted likelihood counts only the residuals' degrees of freedom."""
        fit = self._fit
        n = self.n - (fit.edf - len(fit.spec.estimated)) if fit.restricted else self.n
        return -2 * fit.loglik + math.log(max(n, 1)) * fit.parameters

    @property
    def loocv_mse(self) -> float:
        return self._obs.mean_square(self._fit.loo_errors)

    @property
    def alpha(self) -> float:
        alpha = self._fit.resolved_spec.get("alpha")
        return math.nan if alpha is None else alpha

    @property
    def knots(self) -> list[Any]:
        return list(self._obs.axis.values(self._fit.spec.knots or ()))
