"""Tests between two models and between groups, given only where their distribution is known."""

import math
from dataclasses import dataclass, replace

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError

from ..diagnostics.smoothness import smooth_edfs
from ..errors import ERRORS
from ..fits import BasisFit, Fit, has_basis
from ..fitting import refit
from ..solvers.least_squares import ALIASED, r_factor, r_factor_of_blocks, solve


@dataclass(frozen=True)
class HypothesisTest:
    """`method` is `None` where no test is valid, and `text` then says why."""

    text: str
    method: str | None = None
    statistic: float = math.nan
    df: float = math.nan
    df_residual: float = math.nan  # infinite for a χ² test
    p_value: float = math.nan


def _tested(name: str, gain: float, df: int, larger: Fit, sentences: tuple[str, str]) -> HypothesisTest:
    """`gain` is a χ² statistic; with an estimated scale, gain / df is an F statistic."""
    from scipy.special import chdtrc, fdtrc

    gain, df_resid = max(gain, 0), larger.interval_df
    if math.isinf(df_resid):
        method, statistic, p_value = f"{name} test", gain, float(chdtrc(df, gain))
    else:
        method, statistic, p_value = "F test", gain / df, float(fdtrc(df, df_resid, gain / df))
    shown = formats.p_value(p_value)
    text = f"{sentences[p_value >= 0.05]} ({method}, p {shown if shown[0] == '<' else f'= {shown}'})."
    return HypothesisTest(text, method, statistic, df, df_resid, p_value)


def _obstacle(a: Fit, b: Fit) -> str | None:
    one, other = a.observations, b.observations
    if (a.spec.family, a.spec.log_y) != (b.spec.family, b.spec.log_y):
        return "The models differ in outcome or in the scale of y, so neither contains the other."
    if not all(
        np.array_equal(getattr(one, name), getattr(other, name)) for name in ("x", "y", "w", "offset")
    ):
        return "The models differ in their rows, weights or offset, so neither contains the other."
    for fit in (a, b):
        if not has_basis(fit) or fit.estimator.penalised or fit.estimator.reads_rows:
            return "A smoother or penalised fit has no exact test. Compare the cross-validated errors."
        if fit.spec.estimated:
            return "The F test is not valid for knots chosen by looking at the data. Use the break test."
        if not (errors := ERRORS[fit.spec.errors]).textbook:
            return f"The test needs independent errors of equal variance, not {errors.label}."
    return None


def _contains(larger: BasisFit, smaller: BasisFit) -> bool:
    """Whether the larger model's columns explain each of the smaller's."""
    width, blocks = larger.design.width, larger.observations.blocks(2 * larger.design.width)
    both = r_factor_of_blocks(
        np.hstack([fit.design.matrix(fit.observations.points(block)) for fit in (larger, smaller)])
        for block in blocks
    )
    return all(
        solve(r_factor(np.column_stack([both[:, :width], column]))).rss <= ALIASED**2 * (column @ column)
        for column in both[:, width:].T
    )


def compare(a: Fit, b: Fit) -> HypothesisTest:
    """The F or likelihood-ratio test of the smaller model against the larger, as R's anova."""
    if reason := _obstacle(a, b):
        return HypothesisTest(reason)
    smaller, larger = sorted((a, b), key=lambda fit: fit.edf)
    assert has_basis(smaller) and has_basis(larger)
    if not _contains(larger, smaller):
        return HypothesisTest(
            "Neither model contains the other. Compare their AICc or cross-validated errors."
        )
    if larger.edf == smaller.edf:
        return HypothesisTest("These are the same model, written in two ways.")
    if larger.exact or larger.df_residual < 1:
        return HypothesisTest("The larger model fits exactly, which leaves no error to test against.")
    df, gain = round(larger.edf - smaller.edf), (smaller.deviance - larger.deviance) / larger.dispersion
    extra = f"The larger model, with {formats.count(df, 'more parameter')},"
    sentences = f"{extra} fits better than chance would explain", f"{extra} is not clearly better"
    return _tested("likelihood-ratio", gain, df, larger, sentences)


def group_test(fit: Fit) -> HypothesisTest:
    """Wald's test, under the fit's own errors, that parallel curves coincide or separate curves are parallel.

    Separate smooths are tested as natural splines of about their flexibility.
    """
    obs, spec = fit.observations, fit.spec
    if not has_basis(fit) or obs.group is None or len(obs.group.levels) < 2:
        return HypothesisTest(
            "There are no groups to compare. Choose a group column with two or more levels."
        )
    if not fit.estimator.tests:
        return HypothesisTest(f"The {fit.estimator.label} estimator has no valid test. Use least squares.")
    design, name = fit.design, obs.group.column
    if not spec.separate:
        columns = np.arange(design.width)[design.parts[1 + obs.terms.index(obs.group)].columns]
        sentences = f"The groups of {name} differ in level", f"The groups of {name} do not clearly differ"
    elif fit.estimator.smooths:
        return _as_natural_splines(fit)
    else:
        columns = np.arange(design.basis.size, design.curve_width)
        columns = columns[columns % design.basis.size > 0]
        sentences = f"The curves of {name} differ in shape", f"The curves of {name} may well be parallel"
    columns = np.setdiff1d(columns, fit.solution.aliased)
    spread = fit.covariance.cov_factor[columns]
    if fit.exact or not len(columns) or not np.isfinite(spread).all():
        return HypothesisTest("The fit leaves nothing to test the groups with.")
    lengths = np.linalg.norm(spread, axis=1)
    whitened, _, rank, _ = np.linalg.lstsq(spread / lengths[:, None], fit.solution.coef[columns] / lengths)
    return _tested("Wald", float(whitened @ whitened), int(rank), fit, sentences)


def _as_natural_splines(fit: BasisFit) -> HypothesisTest:
    spec, df = fit.spec, max(1, round(smooth_edfs(fit)[0] / fit.observations.groups))
    if spec.smooth:
        return HypothesisTest("Separate smooths have no test beside further smooths. Make those covariates.")
    plain = spec.updated(model="natural", df=df, basis=None, k=None, criterion=None, penalties=None)
    try:
        verdict = group_test(refit(fit.observations, plain))
    except KnotlabError:
        return HypothesisTest("A group has too few rows for a test of the curves' shapes.")
    return replace(verdict, text=f"{verdict.text} The test uses natural splines with {df} df.")
