"""Counts, exposures and weights mean what their names say."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import knotlab
from knotlab import KnotlabError
from knotlab.models.diagnostics.residuals import classic_summary
from tests.models.tables import fitted, table

FRAME = table(60).assign(cases=np.random.default_rng(1).integers(1, 6, 60), who=np.arange(60) // 4)
FRAME["uneven"] = FRAME.x * FRAME.noise1
REPEATED = FRAME.loc[FRAME.index.repeat(FRAME.cases)]


@pytest.mark.parametrize(
    "options",
    [
        {"errors": "independent", "model": "natural", "covariates": ["g"]},
        {"y": "uneven"},
        {"errors": "robust"},
        {"cluster": "who"},
        {"y": "yes", "family": "binomial"},
        {"y": "count", "family": "poisson", "errors": "independent"},
        {"model": "gam", "errors": "independent"},
        {"model": "loess", "span": 0.5, "errors": "independent"},
        {"estimator": "bayes", "errors": "independent"},
    ],
)
def test_counts_equal_repeated_rows(options):
    counted, repeated = fitted(FRAME, counts="cases", **options), fitted(REPEATED, **options)
    for name in ("n", "r2", "adj_r2", "sigma", "aicc", "bic", "df_residual", "loocv_mse"):
        assert_allclose(counted.summary().value(name), repeated.summary().value(name), 1e-6, err_msg=name)
    for interval in ("confidence", "prediction"):
        assert_allclose(counted.predict(FRAME, interval), repeated.predict(FRAME, interval), rtol=1e-5)


def test_a_census_of_counts_is_not_expanded():
    frame = FRAME.assign(cases=FRAME.cases * 10**10)
    few, many = (fitted(each, counts="cases", errors="robust") for each in (FRAME, frame))
    assert many.summary()["n"] == frame.cases.sum()
    assert_allclose(many.terms()["se"] * 1e5, few.terms()["se"], rtol=0.03)
    assert np.isfinite(fitted(frame, counts="cases").terms()["lower"]).all() and "DF" in classic_summary(many)


def test_counts_beside_a_proportion_are_its_trials():
    frame = FRAME.assign(y=np.random.default_rng(0).binomial(FRAME.cases, 0.4) / FRAME.cases)
    as_counts, as_weights = (fitted(frame, family="binomial", **{k: "cases"}) for k in ("counts", "weights"))
    assert_allclose(as_counts.terms()["se"], as_weights.terms()["se"])


def test_an_exposure_is_an_offset_of_its_logarithm():
    fit = knotlab.fit(FRAME, "x", "count", family="poisson", exposure="w")
    theirs = smf.glm("count ~ x", FRAME, family=sm.families.Poisson(), exposure=FRAME.w).fit()
    assert_allclose(fit.rows()["fitted"], theirs.fittedvalues)
    rate, absent = fit.predict({"x": [3, 3], "w": [1, 50]})["fit"], fit.prediction_table({"x": [3]})
    assert rate[1] == pytest.approx(50 * rate[0]) == 50 * absent["fit"][0]
    assert absent["note"][0] == "w is taken as 1." and "log(w)" in fit.equation()


@pytest.mark.parametrize("options", [{"y": "yes", "family": "binomial"}, {"y": "count", "family": "poisson"}])
def test_the_size_of_survey_weights_does_not_shrink_the_errors(options):
    small, large = (fitted(FRAME.assign(w=FRAME.w * size), weights="w", **options) for size in (1, 20_000))
    assert_allclose(small.terms()["se"], large.terms()["se"], rtol=1e-6)
    assert "survey weights" in large.errors_sentence


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counts": "w"}, "whole numbers"),
        ({"counts": "cases", "weights": "w"}, "only one"),
        ({"counts": "cases", "errors": "ar1"}, "no order in time"),
        ({"exposure": "w"}, "Poisson"),
    ],
)
def test_a_column_that_cannot_mean_that_is_refused(options, message):
    with pytest.raises(KnotlabError, match=message):
        fitted(FRAME, **options)


def test_no_rows_give_no_predictions():
    assert fitted(FRAME, y="uneven", counts="cases").predict(pd.DataFrame({"x": []}), "prediction").empty
