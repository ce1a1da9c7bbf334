"""Tests between two models and between groups, given only where their distribution is known."""

import math
from dataclasses import dataclass, replace

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError

from ..arrays import Array
from ..diagnostics.smoothness import smooth_edfs
from ..fits import BasisFit, Fit, has_basis
from ..fits.uncertainty import Uncertainty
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


def _tested(name: str, gain: float, df: int, df_resid: float, sentences: tuple[str, str]) -> HypothesisTest:
    """`gain` is a χ² statistic; with an estimated scale, gain / df is an F statistic."""
    from scipy.special import chdtrc, fdtrc

    gain = max(gain, 0)
    if math.isinf(df_resid):
        method, statistic, p_value = f"{name} test", gain, float(chdtrc(df, gain))
    else:
        method, statistic, p_value = "F test", gain / df, float(fdtrc(df, df_resid, gain / df))
    shown = formats.p_value(p_value)
    text = f"{sentences[p_value >= 0.05]} ({method}, p {shown if shown[0] == '<' else f'= {shown}'})."
    return HypothesisTest(text, method, statistic, df, df_resid, p_value)


def wald_test(uncertainty: Uncertainty, contrasts: Array, sentences: tuple[str, str]) -> HypothesisTest:
    """That every row's combination of the solved coefficients is zero, under the fit's own errors.

    `sentences` say what it means if they are not, and if they may be. The t statistics of uncorrelated
    combinations are pooled; where the covariance is a sum of squared scores, as Hotelling's T².
    """
    fit, width = uncertainty.fit, contrasts.shape[1]
    spread = contrasts @ uncertainty.textbook.bread[:width]
    sizes = np.linalg.norm(spread, axis=1, keepdims=True)
    if not uncertainty.has_intervals or not (used := sizes[:, 0] > 0).any():
        return HypothesisTest("The fit leaves nothing to test this with.")
    turn, values, _ = np.linalg.svd(spread[used] / sizes[used], full_matrices=False)
    contrasts = (turn / values.clip(1e-300)).T[values > 1e-9 * values[0]] @ (contrasts[used] / sizes[used])
    found, meat, df = uncertainty.interval(lambda _: contrasts), uncertainty.covariance.meat, len(contrasts)
    spread = contrasts @ uncertainty.covariance.cov_factor[:width] / found.se.clip(1e-300)[:, None]
    whitened, _, rank, _ = np.linalg.lstsq(spread, found.t, 1e-7)
    df_resid = fit.interval_df if (found.df == fit.interval_df).all() else float(1 / np.mean(1 / found.df))
    gain = float(whitened @ whitened)
    if meat and meat.empirical:
        gain, df_resid = gain * (df_resid - df + 1) / df_resid, df_resid - df + 1
    if rank < df or not df_resid > 0.5:
        return HypothesisTest(f"There are too few independent rows or subjects to test {df} terms at once.")
    return _tested("Wald", gain, df, df_resid, sentences)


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
    if len({(fit.spec.errors, fit.spec.cluster, fit.spec.time) for fit in (a, b)}) > 1:
        return "The models differ in their errors, subjects or time. Give both the same."
    return None


def _extra_directions(larger: BasisFit, smaller: BasisFit) -> Array | None:
    """The contrasts of the larger model that are zero under the smaller. None unless it contains that."""
    width, blocks = larger.design.width, larger.observations.blocks(2 * larger.design.width)
    both = r_factor_of_blocks(
        np.hstack([fit.design.matrix(fit.observations.points(block)) for fit in (larger, smaller)])
        for block in blocks
    )
    columns = np.delete(both[:, width:], smaller.solution.aliased, axis=1).T
    solutions = [solve(r_factor(np.column_stack([both[:, :width], column]))) for column in columns]
    if any(each.rss > ALIASED**2 * (c @ c) for each, c in zip(solutions, columns, strict=True)):
        return None
    whitening = np.linalg.pinv(both[:, :width] @ solutions[0].cov_factor) @ both[:, :width]
    inside = whitening @ np.transpose([each.coef for each in solutions])
    return np.linalg.qr(inside, mode="complete")[0][:, len(columns) :].T @ whitening


def compare(a: Fit, b: Fit) -> HypothesisTest:
    """The smaller model against the larger: as R's anova on well-behaved rows, and otherwise by Wald."""
    if reason := _obstacle(a, b):
        return HypothesisTest(reason)
    smaller, larger = sorted((a, b), key=lambda fit: fit.edf)
    assert has_basis(smaller) and has_basis(larger)
    if (contrasts := _extra_directions(larger, smaller)) is None:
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
    uncertainty = larger.uncertainty.beside(smaller.uncertainty)
    if uncertainty.covariance.meat or larger.autoregression:
        return wald_test(uncertainty, contrasts, sentences)
    return _tested("likelihood-ratio", gain, df, larger.interval_df, sentences)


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
    elif spec.estimated or spec.owners:
        return _at_pooled_knots(fit)
    else:
        columns = np.arange(design.basis.size, design.curve_width)
        columns = columns[columns % design.basis.size > 0]
        sentences = f"The curves of {name} differ in shape", f"The curves of {name} may well be parallel"
    return wald_test(
        fit.uncertainty, np.eye(design.width)[np.setdiff1d(columns, fit.solution.aliased)], sentences
    )


def _at_pooled_knots(fit: BasisFit) -> HypothesisTest:
    """A search for separate curves goes where they happen to differ. One for parallel curves cannot."""
    try:
        pooled = refit(fit.observations, replace(fit.spec.search_spec(), separate=False, owners=()))
        shared = replace(fit.spec, knots=pooled.spec.knots, knots_from="given", fixed=(), owners=())
        verdict = group_test(refit(fit.observations, shared))
    except KnotlabError:
        return HypothesisTest("A group has too few rows for a test of the curves' shapes.")
    return replace(verdict, text=f"{verdict.text} The test uses the knots that suit parallel curves best.")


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
