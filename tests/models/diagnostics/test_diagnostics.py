"""Diagnostics, findings and tests between models, against statsmodels and SciPy."""

from functools import partial

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.api import families
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.tsa.stattools import acf

from knotlab.models.diagnostics import residuals as diagnostics
from knotlab.models.diagnostics.findings import findings
from knotlab.models.fitting import refit
from knotlab.models.inference.nested import compare, group_test
from knotlab.models.rules import checked
from tests.models.tables import fitted, table

FRAME = table()
textbook = partial(fitted, errors="independent")
CLEAN = FRAME.assign(y=FRAME.x + FRAME.noise1)


def test_diagnostic_arrays_match_statsmodels():
    fit, theirs = fitted(FRAME, covariates=["z", "v"]), smf.ols("y ~ x + z + v", FRAME.sort_values("x")).fit()
    standardized = theirs.get_influence().resid_studentized_internal
    assert_allclose(diagnostics.quantile_quantile(fit).y, np.sort(standardized))
    assert_allclose(diagnostics.quantile_quantile(fit).x, stats.norm.ppf((np.arange(200) + 0.5) / 200))
    assert_allclose(diagnostics.scale_location(fit).y, np.abs(standardized) ** 0.5)
    assert_allclose(diagnostics.autocorrelation(fit, 5).values, acf(theirs.resid, nlags=5)[1:])
    factors = [variance_inflation_factor(theirs.model.exog, j) for j in (1, 2, 3)]
    assert_allclose(list(diagnostics.inflation_factors(fit).values()), factors)


def test_a_sound_model_has_no_findings():
    assert findings(fitted(CLEAN, covariates=["z"])) == []


@pytest.mark.parametrize(
    ("kind", "frame", "options"),
    [
        ("variance", CLEAN.assign(y=np.exp(CLEAN.x / 3 + CLEAN.noise1 / 4)), {}),
        ("collinearity", CLEAN.assign(v=CLEAN.z + CLEAN.noise2 / 20), {"covariates": ["z", "v"]}),
        ("segment", CLEAN, {"model": "piecewise", "knots": [5, CLEAN.x.nlargest(3).iloc[-1]]}),
        ("autocorrelation", CLEAN.assign(y=CLEAN.noise1.ewm(alpha=0.3).mean()), {"x": "time"}),
        ("basis", CLEAN.assign(y=3 * np.sin(3 * CLEAN.x) + CLEAN.noise1), {"model": "gam"}),
    ],
)
def test_a_fault_is_found_and_its_remedy_removes_it(kind, frame, options):
    fit = fitted(frame, **options)
    remedy = next(found.remedy for found in findings(fit) if found.kind == kind)
    cured = refit(fit.observations, checked(fit.spec.updated(**remedy.changes)))
    assert kind not in [found.kind for found in findings(cured)]


@pytest.mark.parametrize(
    ("kind", "x", "y"),
    [
        ("variance", "x", CLEAN.x * CLEAN.noise1),
        ("autocorrelation", "time", CLEAN.noise1.ewm(alpha=0.3).mean()),
    ],
)
def test_a_finding_says_whether_the_intervals_allow_for_it(kind, x, y):
    fits = (make(CLEAN.assign(y=y), x=x) for make in (fitted, textbook))
    allowed, ignored = (next(found for found in findings(fit) if found.kind == kind) for fit in fits)
    assert "Intervals and tests allow for that" in allowed.text
    assert "tests allow" not in ignored.text and ignored.remedy.changes == {"errors": "auto"}


def test_classic_summary_has_lms_figures_whatever_the_errors():
    frame = CLEAN.assign(y=CLEAN.x * CLEAN.noise1 * 100)
    text, theirs = diagnostics.classic_summary(fitted(frame)), smf.ols("y ~ x", frame).fit()
    assert f"{theirs.bse['x']:.3f}" in text and "The coefficient table's do not." in text
    assert f"F-statistic: {theirs.fvalue:.4g} on 1 and 198 DF" in text
    assert f"{theirs.resid.quantile(0.75):.5g}" in text


def test_an_influential_row_is_named_by_its_position():
    frame = CLEAN.copy()
    frame.loc[17, ["x", "y"]] = 30, -20
    assert [f.remedy.exclude for f in findings(fitted(frame)) if f.kind == "influence"] == [(17,)]


def test_classic_summary_is_statsmodels_only_where_that_holds():
    text = diagnostics.classic_summary(fitted(FRAME, "quadratic", covariates=["z"]))
    assert "OLS Regression Results" in text
    assert f"{smf.ols('y ~ x + I(x**2) + z', FRAME).fit().params['x']:.4f}" in text
    assert "Generalized Linear" in diagnostics.classic_summary(fitted(FRAME, y="count", family="poisson"))
    for model in ("gam", "loess"):
        assert "Regression Results" not in diagnostics.classic_summary(fitted(FRAME, model))


def test_nested_models_get_the_f_or_likelihood_ratio_test():
    hinge = "x + I(np.maximum(x - 4, 0))"
    theirs = smf.ols(f"y ~ {hinge} + z", FRAME).fit().compare_f_test(smf.ols("y ~ x", FRAME).fit())
    ours = compare(textbook(FRAME, "piecewise", knots=[4], covariates=["z"]), textbook(FRAME))
    assert_allclose([ours.statistic, ours.p_value, ours.df], theirs)
    small, large = (
        smf.glm(f"yes ~ {terms}", FRAME, family=families.Binomial()).fit() for terms in ("x", hinge)
    )
    binary = {"y": "yes", "family": "binomial"}
    ours = compare(textbook(FRAME, **binary), textbook(FRAME, "piecewise", knots=[4], **binary))
    assert ours.p_value == pytest.approx(stats.chi2.sf(small.deviance - large.deviance, 1))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "piecewise", "knots": [3, 6]}, "Neither"),
        ({"model": "bspline", "knots": [4], "knots_from": "dragged"}, "break test"),
        ({"model": "gam"}, "smoother"),
        ({"model": "polynomial", "weights": "w"}, "weights"),
        ({"model": "polynomial", "errors": "robust"}, "differ in their errors"),
        ({"model": "polynomial", "degree": 2}, "same model"),
    ],
)
def test_no_test_is_given_where_none_is_valid(options, reason):
    verdict = compare(fitted(FRAME, "quadratic"), fitted(FRAME, **options))
    assert verdict.method is None
    assert reason in verdict.text


def test_group_test_is_the_f_test_of_levels_or_of_shapes():
    one, parallel, separate = (smf.ols(f"y ~ {terms}", FRAME).fit() for terms in ("x", "x + g", "x * g"))
    assert group_test(textbook(FRAME, group="g")).p_value == pytest.approx(parallel.compare_f_test(one)[1])
    ours = group_test(textbook(FRAME, group="g", separate=True))
    assert ours.p_value == pytest.approx(separate.compare_f_test(parallel)[1])
    crossing = FRAME.assign(y=FRAME.y + (FRAME.g == "c") * np.cos(FRAME.x) * 2)
    assert group_test(fitted(crossing, "gam", group="g", separate=True)).p_value < 1e-4
