"""How much noisier a knot's place is than independent errors of one variance would make it."""

import numpy as np

from ..arrays import Array
from ..fits import BasisFit
from ..search.profile import Profile
from .binned_series import BinnedSeries
from .subjects import subject_inflation

SIGNIFICANT = 2.0  # standard errors by which the variance near a knot must exceed the average


def inflation(profile: Profile, low: float, high: float) -> tuple[float, str]:
    """The factor on the critical values of a confidence set that runs from `low` to `high`, and its cause.

    Errors that the user chose are always allowed for, and others when the residuals show them.
    """
    fit = profile.fit
    if fit.exact or fit.df_residual < 2:
        return 1.0, ""
    if fit.observations.cluster is not None:
        rivals = [profile.search.basis_with(end) for end in _rival_places(profile, low, high)]
        factor = subject_inflation(fit, rivals)
        return (factor if profile.sums.continuous else max(factor, 1.0)), "subjects"
    bins = BinnedSeries(fit)
    factors = {"unequal variance": _unequal(fit, bins, _influence(profile, bins, low, high))}
    if fit.observations.counts is None:  # counted cases have no order
        factors["autocorrelation"] = _serial(fit, bins, profile.held.curve_width + profile.sums.width + 1)
    causes = [cause for cause, factor in factors.items() if factor != 1]
    return float(np.prod(list(factors.values()))), " and ".join(causes)


def _rival_places(profile: Profile, low: float, high: float) -> Array:
    """Just outside a set that runs from `low` to `high`."""
    obs = profile.obs
    margin = 0.02 * (obs.high - obs.low)
    return np.setdiff1d(
        np.clip([low - margin, high + margin], obs.low + margin, obs.high - margin), profile.held.knots
    )


def _influence(profile: Profile, bins: BinnedSeries, low: float, high: float) -> Array:
    """The share of each unit in telling a knot at `low` from one at `high`."""
    fit = profile.fit
    if not profile.sums.continuous:  # the rows in between, and enough neighbours to judge their variance
        first, last = np.sort(bins.t).searchsorted([low, high])
        ends = np.sort(bins.t).take([first - bins.size // 8 - 1, last + bins.size // 8], mode="clip")
        return ((bins.t >= ends[0]) & (bins.t <= ends[1])).astype(float)
    curve = bins.curve(fit.design.basis(bins.t)) @ fit.solution.coef[: fit.design.curve_width]
    misfits = []
    for end in _rival_places(profile, low, high):
        columns = bins.curve(profile.search.basis_with(end)(bins.t))
        misfits.append(curve - columns @ np.linalg.lstsq(columns, curve)[0])
    return np.square(misfits).sum(axis=0)


def _unequal(fit: BasisFit, bins: BinnedSeries, influence: Array) -> float:
    """The variance where the knot is decided over the mean variance, widened as Student's t is."""
    from scipy.special import stdtrit

    if not influence.any() or bins.errors.uneven == "never":
        return 1.0
    if (counts := fit.observations.counts) is None:
        sizes, model = np.ones(bins.size), bins.model(fit)
        squares = np.square(bins.series(fit.working_residuals))
        squares /= np.maximum(1 - np.square(model).sum(axis=1), 0.1)
    else:
        sizes = np.bincount(bins.index, counts).astype(float)
        squares = np.bincount(bins.index, np.square(fit.pearson)) / sizes
    if not squares.any():
        return 1.0
    shares, total = influence * sizes / (influence @ sizes), sizes.sum()
    ratio, df = shares @ squares / np.average(squares, weights=sizes), 1 / (np.square(shares) / sizes).sum()
    chosen = bins.errors.uneven == "always"
    if not chosen and ratio - 1 <= SIGNIFICANT * np.sqrt(2 * max(1 / df - 1 / total, 1e-12)):
        return 1.0
    return float(ratio * (stdtrit(df, 0.975) / stdtrit(max(total, df), 0.975)) ** 2)


def _serial(fit: BasisFit, bins: BinnedSeries, parameters: int) -> float:
    """The long-run variance of the residuals over what the fit takes it to be."""
    series = bins.series(fit.working_residuals)
    df_resid = bins.size - parameters
    if df_resid < 2 or not series.any():
        return 1.0
    phi = bins.excess_correlation(series, parameters)
    ratio = (1 + phi) / (1 - phi)
    # Correlated errors leave less in the residuals, since the fit takes more of them.
    variance = series @ series / max(bins.size - parameters * ratio, df_resid / 2)
    if most_lag := bins.errors.reach(fit.spec, fit.n):
        # Bartlett's weights, on what AR(1) leaves (Andrews and Monahan, 1992)
        white, lag = bins.whiten(series, phi), min(most_lag * bins.size // fit.n, bins.size - 1)
        lagged = sum((1 - j / (lag + 1)) * (white[j:] @ white[:-j]) for j in range(1, lag + 1))
        ratio *= max(1 + 2 * lagged / (white @ white), 1)
    assumed = fit.dispersion * ((1 + fit.phi) / (1 - fit.phi) if fit.autoregression else 1)
    factor = float(variance * ratio / assumed)
    pooled = bins.size < fit.n and factor > 1 + SIGNIFICANT * np.sqrt(2 / df_resid)
    return max(factor, 1.0) if ratio > 1 or (pooled and bins.errors.serial != "never") else 1.0
