"""The further curves of a fit that was asked for several quantiles."""

import pandas as pd

from ..estimators.quantile import QUANTILE, quantiles_of
from ..fits import Fit, fit_basis


def quantile_fits(fit: Fit) -> dict[float, Fit]:
    """By quantile, each on the knots of `fit`. Empty unless it has several."""
    if fit.spec.get(QUANTILE.name) is None or len(quantiles := quantiles_of(fit.spec)) < 2:
        return {}
    obs, others = fit.observations, sorted(quantiles[1:])
    found = obs.cached(
        ("quantiles", fit.spec),
        lambda: {tau: fit_basis(obs, fit.spec.updated(quantile=tau)) for tau in others},
    )
    return dict(sorted([(quantiles[0], fit), *found.items()], key=lambda pair: pair[0]))


def other_quantiles(fit: Fit, frame: pd.DataFrame) -> dict[str, pd.Series]:
    """A column such as q0.9 for each quantile's prediction of these rows."""
    return {f"q{tau:g}": each.predict(frame)["fit"] for tau, each in quantile_fits(fit).items()}
