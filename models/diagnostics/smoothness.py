"""What a penalised spline chose: its criterion against edf, and each smooth's edf and basis size."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.design import Part
from ..estimators.smoothing import Smoothness
from ..fits import Fit, has_basis
from ..fitting import refit
from ..observations.axis import as_numbers
from ..observations.smooths import MOST_FUNCTIONS, basis_size
from ..shapes import SHAPES
from ..spec import Spec

CURVE_POINTS = 80
WORTHWHILE = 4  # the fall in AIC that justifies a larger basis


@dataclass(frozen=True)
class CriterionCurve:
    """The smooth of x, from straight to unpenalised, with other smooths' penalties held."""

    label: str
    edf: Array  # of the curve with its intercept, as `df` counts it
    score: Array  # above the lowest, on the scale of −2 log likelihood
    specs: list[Spec]  # to adopt each point
    current: float  # the fit's own edf
    best: float  # the edf of the lowest score


def smoothness_of(fit: Fit) -> Smoothness | None:
    """How the fit's roughness penalties were chosen, if it has any."""
    return fit.solution.detail if has_basis(fit) and fit.estimator.smooths else None


def criterion_curve(fit: Fit) -> CriterionCurve | None:
    """`None` unless the curve in x is penalised. A GLM's working weights and AR(1)'s φ are held."""
    chosen = smoothness_of(fit)
    if not has_basis(fit) or chosen is None or fit.design.basis.size == 2:
        return None
    problem, criterion, groups = chosen.problem, chosen.criterion, fit.observations.groups
    apart = chosen.rho[:groups] - chosen.rho[:groups].mean()
    if len(chosen.rho) == 1:
        grid = np.linspace(*problem.bounds[::-1], 400)
        sizes = (problem.common(grid)[2] - problem.free) / groups + 2
        rho = np.interp(np.geomspace(2, sizes[-1], CURVE_POINTS), sizes, grid)
        rho = np.sort(np.append(rho, problem.best(criterion)))[::-1]
        figures = problem.common(np.append(rho, chosen.rho))
        score, edf = criterion(problem, *figures), figures[2] - problem.free
    else:
        # Separate curves' penalties move together, from the mean of those that were chosen.
        own, rest = chosen.rho[:groups].mean(), chosen.rho[groups:]
        rho = np.sort(np.append(np.linspace(problem.bounds[0] + 4, 4, CURVE_POINTS), own))[::-1]
        trials = [problem.separate(np.append(r + apart, rest), criterion) for r in [*rho, own]]
        score, edf = np.array([t.value for t in trials]), np.array([t.edfs[:groups].sum() for t in trials])
    shown = (problem.free + edf[:-1] < fit.n - 0.5) | (rho == rho[0])
    current, edf, score = edf[-1] / groups + 2, edf[:-1][shown] / groups + 2, score[:-1][shown]
    if any(parameter.name == "df" for parameter in SHAPES[fit.spec.model].parameters):
        specs = [fit.spec.updated(df=min(float(df), MOST_FUNCTIONS), penalties=None) for df in edf]
    else:
        others = fit.resolved_spec.get("penalties")[groups:]
        specs = [
            fit.spec.updated(penalties=(*(problem.unit[:groups] * np.exp(r + apart)).tolist(), *others))
            for r in rho[shown]
        ]
    label = "UBRE" if criterion.known_scale and criterion.name == "gcv" else criterion.name.upper()
    return CriterionCurve(label, edf, score - score.min(), specs, float(current), float(edf[score.argmin()]))


def _smooth_parts(fit: Fit) -> list[Part]:
    return [part for part in fit.design.parts if part.penalty is not None] if has_basis(fit) else []


def smooth_edfs(fit: Fit) -> list[float]:
    """The edf of each smooth without the intercept, as mgcv counts it."""
    if not has_basis(fit):
        return []
    chosen = smoothness_of(fit)
    curved = iter(chosen.problem.separate(chosen.rho, chosen.criterion).edfs if chosen else ())
    edfs: list[float] = []
    for part in _smooth_parts(fit):
        assert part.penalty is not None
        count = fit.observations.groups if part is fit.design.parts[0] else 1
        columns = set(range(part.columns.start, part.columns.stop)).difference(fit.solution.aliased)
        edfs.append(len(columns) - len(part.penalty) + sum(islice(curved, count if len(part.penalty) else 0)))
    return edfs


def with_larger_basis(spec: Spec, index: int) -> Spec:
    """A GAM's spec with k doubled for the smooth `index`."""
    sizes = [basis_size(spec, j) for j in range(1 + len(spec.smooth))]
    sizes[index] = min(2 * sizes[index], MOST_FUNCTIONS)
    return spec.updated(k=tuple(sizes) if spec.smooth else sizes[0], penalties=None)


def _gains_from_larger_basis(fit: Fit, index: int) -> bool:
    if not SHAPES[fit.spec.model].further_smooths:
        return False
    try:
        larger = refit(fit.observations, with_larger_basis(fit.spec, index))
    except KnotlabError:
        return False
    if fit.family.least_squares:
        return fit.summary().aic - larger.summary().aic > WORTHWHILE
    return (fit.deviance - larger.deviance) / larger.dispersion - 2 * (larger.edf - fit.edf) > WORTHWHILE


def smooths(fit: Fit) -> pd.DataFrame:
    """A row for each smooth: term, edf, k, k_index, p_value and too_small.

    The k-index is the variance from differences of neighbouring residuals over their whole variance (Wood,
    2017, section 5.9). Where it is low, or edf is near k, a refit with twice the k decides `too_small`.
    """
    from scipy.special import ndtr

    obs, table = fit.observations, []
    for index, (part, edf) in enumerate(zip(_smooth_parts(fit), smooth_edfs(fit), strict=True)):
        residuals = fit.innovations
        if index:
            residuals = residuals[np.argsort(as_numbers(obs.frame[part.column])[obs.order], kind="stable")]
        k_index = math.nan if fit.exact else np.mean(np.diff(residuals) ** 2) / 2 / np.mean(residuals**2)
        p_value = float(ndtr((k_index - 1) * math.sqrt(fit.n)))
        width = part.columns.stop - part.columns.start
        too_small = (p_value < 0.05 or edf > 0.7 * width) and _gains_from_larger_basis(fit, index)
        k = (width + 1) // (1 if index else obs.groups)
        table.append((f"s({part.label})", edf, k, k_index, p_value, too_small))
    return pd.DataFrame(table, columns=["term", "edf", "k", "k_index", "p_value", "too_small"])
