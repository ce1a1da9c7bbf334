"""What the diagnostics show, in a sentence each, with a remedy where there is one."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knotlab import formats

from ..errors import ERRORS, is_series
from ..fits import Fit
from ..observations.series import gaps
from ..rules import refusal
from .residuals import autocorrelation, inflation_factors
from .smoothness import smooths, with_larger_basis

SIGNIFICANT = 0.01
UNEVEN_SPREAD = 1.3  # a ratio of standard deviations that is worth a mention
CORRELATED = 0.15
INFLUENTIAL = 0.5  # Cook's distance
INFLATED = 10
THIN = 4  # different values of x in a segment


@dataclass(frozen=True)
class Remedy:
    label: str
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the spec
    exclude: tuple[int, ...] = ()  # positions in `fit.observations.frame`


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    remedy: Remedy | None = None


def findings(fit: Fit) -> list[Finding]:
    residual_checks = () if fit.exact or fit.df_residual < 3 else (_variance, _influence, _serial, _basis)
    return [found for check in (*residual_checks, _collinearity, _thin_segment) for found in check(fit)]


def _first_sound(fit: Fit, *remedies: Remedy) -> Remedy | None:
    return next((r for r in remedies if refusal(fit.spec.updated(**r.changes)) is None), None)


def _variance(fit: Fit) -> Iterator[Finding]:
    """Koenker's (1981) test, on a parabola in the ranks of x or of the fitted values."""
    from scipy.special import chdtrc

    obs = fit.observations
    if not fit.family.least_squares or ERRORS[fit.spec.errors].uneven == "always" or obs.n < 12:
        return
    residuals = fit.innovations if _is_whitened(fit) else np.nan_to_num(fit.influence.standardized)
    trend = np.linalg.qr(np.vander(np.linspace(-1, 1, obs.n), 3, increasing=True))[0][:, 1:]
    orders = {obs.axis.name: np.arange(obs.n), "the fitted value": np.argsort(fit.fitted, kind="stable")}
    for name, order in orders.items():
        squares = residuals[order] ** 2
        statistic = np.square(squares @ trend).sum() / (squares.var() or math.inf)
        spreads = [math.sqrt(third.mean()) for third in np.array_split(squares, 3)]
        if chdtrc(2, statistic) < SIGNIFICANT and max(spreads) > UNEVEN_SPREAD * min(spreads) > 0:
            text = (
                f"The spread of {obs.y_label} changes with {name}, by a factor of about "
                f"{formats.number(max(spreads) / min(spreads), 2)}. Bands and tests assume it does not."
            )
            errors = "newey_west" if is_series(fit.spec) else "robust"
            remedies = [Remedy("Use robust errors", {"errors": errors, **_without_ar1(fit)})]
            by_fit = [third.mean() for third in np.array_split(residuals[orders["the fitted value"]] ** 2, 3)]
            if not fit.spec.log_y and obs.y.min() > 0 and by_fit[2] > by_fit[0]:
                remedies.append(Remedy(f"Model log({obs.y_name})", {"log_y": True, "penalties": None}))
            yield Finding("variance", text, _first_sound(fit, *remedies))
            return


def _is_whitened(fit: Fit) -> bool:
    return ERRORS[fit.spec.errors].solve_correlated is not None


def _without_ar1(fit: Fit) -> dict[str, Any]:
    return {"criterion": None} if _is_whitened(fit) else {}


def _influence(fit: Fit) -> Iterator[Finding]:
    obs, distances = fit.observations, np.nan_to_num(fit.influence.cooks_distance)
    worst = int(distances.argmax())
    if distances[worst] > INFLUENTIAL:
        y = formats.number(math.exp(obs.y[worst]) if fit.spec.log_y else obs.y[worst])
        text = (
            f"The row with {obs.axis.name} {obs.axis.show(obs.x[worst])} and {obs.y_name} {y} moves "
            f"the fit a lot (Cook's distance {formats.number(distances[worst], 2)}). Check that it is right."
        )
        yield Finding("influence", text, Remedy("Exclude this row", exclude=(int(obs.order[worst]),)))


def _serial(fit: Fit) -> Iterator[Finding]:
    obs = fit.observations
    if ERRORS[fit.spec.errors].serial == "always" and not _is_whitened(fit):
        return
    first = autocorrelation(fit, 1).values[0]
    if not first > max(CORRELATED, 2.58 / math.sqrt(obs.n)):
        return
    start = f"Neighbouring residuals are alike (correlation {formats.number(first, 2)})"
    single = len(obs.distinct) == obs.n
    if not (is_series(fit.spec) or obs.axis.dated or (single and np.mean(gaps(obs.x) == 1) > 0.8)):
        yield Finding(
            "pattern", f"{start}, so the curve misses a pattern in {obs.axis.name}. Try a more flexible one."
        )
        return
    remedies = [Remedy("Use Newey–West errors", {"errors": "newey_west", **_without_ar1(fit)})]
    if single and not _is_whitened(fit):
        remedies.insert(0, Remedy("Use AR(1) errors", {"errors": "ar1", "criterion": None}))
    text = f"{start}. Either the curve misses a pattern, or bands and p-values are too confident."
    yield Finding("autocorrelation", text, _first_sound(fit, *remedies))


def _basis(fit: Fit) -> Iterator[Finding]:
    for index, smooth in enumerate(smooths(fit).to_dict("records")):
        if smooth["too_small"]:
            text = f"{smooth['term']} is held back by its basis of {smooth['k']}: a larger one fits better."
            changes = {"k": with_larger_basis(fit.spec, index).get("k"), "penalties": None}
            yield Finding("basis", text, Remedy("Double the basis", changes))


def _collinearity(fit: Fit) -> Iterator[Finding]:
    inflated = {name: factor for name, factor in inflation_factors(fit).items() if factor > INFLATED}
    if not inflated:
        return
    text = (
        f"The other predictors say almost the same as {formats.listing(inflated)} (variance inflation up to "
        f"{formats.number(max(inflated.values()), 2)}), so the separate effects are poorly determined."
    )
    worst = max(inflated.keys() & fit.spec.covariates, key=inflated.__getitem__, default=None)
    rest = tuple(name for name in fit.spec.covariates if name != worst)
    yield Finding(
        "collinearity", text, None if worst is None else Remedy(f"Drop {worst}", {"covariates": rest})
    )


def _thin_segment(fit: Fit) -> Iterator[Finding]:
    obs, knots = fit.observations, fit.spec.knots
    if not knots:
        return
    edges = np.array([obs.x[0], *knots, obs.x[-1]])
    held = np.diff([0, *obs.distinct.searchsorted(obs.axis.transform(knots), "right"), len(obs.distinct)])
    counts = np.diff([0, *obs.x.searchsorted(knots, "right"), obs.n])
    thinnest = int(counts.argmin())
    if held[thinnest] < THIN and counts[thinnest] < 2 * THIN:
        text = (
            f"The segment from {obs.axis.show(edges[thinnest])} to {obs.axis.show(edges[thinnest + 1])} "
            f"rests on {formats.count(int(counts[thinnest]), 'row')}, so the curve there is uncertain."
        )
        knot = knots[min(thinnest, len(knots) - 1)]
        changes = {
            name: tuple(k for k in getattr(fit.spec, name) if k != knot) for name in ("knots", "fixed")
        }
        remedy = Remedy(f"Remove the knot at {obs.axis.show(knot)}", changes | {"find_knots": None})
        yield Finding("segment", text, remedy)
