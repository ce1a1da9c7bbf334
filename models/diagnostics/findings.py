"""What the diagnostics show, in a sentence each, with a remedy where there is one."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knotlab import formats

from ..design.own_knots import SHARED, owners_of
from ..errors import ERRORS, by_subject, is_series
from ..fits import Fit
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


def _automatic_errors(fit: Fit) -> Remedy:
    settings = dict.fromkeys(parameter.name for parameter in ERRORS[fit.spec.errors].parameters)
    return Remedy("Use automatic errors", {"errors": "auto", **settings})


def _variance(fit: Fit) -> Iterator[Finding]:
    """By the check that automatic errors make, where the difference is large enough to matter."""
    obs, source = fit.observations, fit.noise_source
    if not (fit.family.least_squares and source and source.has_noise and (spread := source.noise.spread)):
        return
    noise = source.noise
    sd = np.exp(spread.z @ spread.gamma / 2)
    low, high = np.quantile(sd, [0.1, 0.9])
    if high < UNEVEN_SPREAD * low or noise.spread_p_value > SIGNIFICANT:
        return
    allowed = by_subject(fit.spec) or (ERRORS[fit.spec.errors].uneven != "never" and not _is_whitened(fit))
    factor = f"about {formats.number(high / low, 2)}" if high < 100 * low else "over 100"
    text = f"The spread of {obs.y_label} changes with {noise.uneven_in[0]}, by a factor of {factor}. "
    text += "Intervals and tests allow for that." if allowed else "These errors assume that it does not."
    remedies = [] if allowed else [_automatic_errors(fit)]
    if not fit.spec.log_y and obs.y.min() > 0 and np.cov(sd, fit.eta[noise.sample.rows])[0, 1] > 0:
        remedies.append(Remedy(f"Model log({obs.y_name})", {"log_y": True, "penalties": None}))
    yield Finding("variance", text, _first_sound(fit, *remedies))


def _is_whitened(fit: Fit) -> bool:
    return ERRORS[fit.spec.errors].solve_correlated is not None


def _influence(fit: Fit) -> Iterator[Finding]:
    obs, distances = fit.observations, np.nan_to_num(fit.influence.cooks_distance)
    worst = int(distances.argmax())
    if distances[worst] > INFLUENTIAL:
        y = formats.number(math.exp(obs.y[worst]) if fit.spec.log_y else obs.y[worst])
        if obs.event is not None:
            y = str(obs.frame[obs.y_name].iloc[obs.order[worst]])
        text = (
            f"The row with {obs.axis.name} = {obs.axis.show(obs.x[worst])} and {obs.y_name} = {y} moves "
            f"the fit a lot (Cook's distance {formats.number(distances[worst], 2)}). Check that it is right."
        )
        yield Finding("influence", text, Remedy("Exclude this row", exclude=(int(obs.order[worst]),)))


def _serial(fit: Fit) -> Iterator[Finding]:
    obs, source, errors = fit.observations, fit.noise_source, ERRORS[fit.spec.errors]
    if (
        (errors.serial == "always" and not _is_whitened(fit))
        or obs.cluster is not None
        or obs.counts is not None
    ):
        return
    first = autocorrelation(fit, 1).values[0]
    if not (first > max(CORRELATED, 2.58 / math.sqrt(obs.n)) and source and source.has_noise):
        return
    shown = formats.number(first, 2 if first < 0.99 else 4)
    start, noise = f"Neighbouring residuals are alike (correlation {shown})", source.noise
    timed = is_series(fit.spec) or obs.looks_timed
    if not (timed and noise.has_process) or noise.misshapen:
        yield Finding(
            "pattern", f"{start}, so the curve misses a pattern in {obs.axis.name}. Try a more flexible one."
        )
    elif errors.serial == "if seen" and noise.correlated:
        text = (
            f"{start}. Intervals and tests allow for that; AR(1) errors would also carry it into forecasts."
        )
        remedy = Remedy("Use AR(1) errors", {"errors": "ar1", "criterion": None})
        yield Finding("autocorrelation", text, None if obs.timeline.tied else _first_sound(fit, remedy))
    elif errors.serial != "if seen":
        text = f"{start}, which these errors do not allow for, so bands and p-values are too confident."
        yield Finding("autocorrelation", text, _first_sound(fit, _automatic_errors(fit)))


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
    """Where groups have their own knots, each group's segments are counted in its own rows."""
    obs, every = fit.observations, np.array(fit.spec.knots or ())
    owners = owners_of(obs, fit.spec)
    for owner in np.unique(owners):
        x = obs.x if owner == SHARED else obs.x[obs.group_codes == owner]
        knots = every[np.isin(owners, (owner, SHARED))].tolist()
        segments = np.split(x, x.searchsorted(knots, "right"))
        thinnest = min(range(len(segments)), key=lambda j: len(segments[j]))
        if len(segments[thinnest]) >= 2 * THIN or len(np.unique(segments[thinnest])) >= THIN:
            continue
        start, end = map(obs.axis.show, [x[0], *knots, x[-1]][thinnest : thinnest + 2])
        whose = f" of {obs.group.levels[owner]}" if obs.group and owner != SHARED else ""
        text = (
            f"The segment{whose} from {start} to {end} rests on "
            f"{formats.count(len(segments[thinnest]), 'row')}, so the curve there is uncertain."
        )
        knot = knots[min(thinnest, len(knots) - 1)]
        changes = {
            name: tuple(k for k in getattr(fit.spec, name) if k != knot) for name in ("knots", "fixed")
        }
        remedy = Remedy(f"Remove the knot at {obs.axis.show(knot)}", changes | {"find_knots": None})
        yield Finding("segment", text, remedy)
