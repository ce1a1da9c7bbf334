"""Each answer against statsmodels on hand-made columns, or against a derivation."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import knotlab
from knotlab import KnotlabError
from tests.models.tables import table

FRAME = table(150)
PLAIN = {"errors": "independent"}
ENDS = ["estimate", "lower", "upper"]


def noisy(curve, n=120, sd=0.3, seed=0):
    x = np.linspace(0, 10, n)
    return pd.DataFrame({"x": x, "y": curve(x) + np.random.default_rng(seed).normal(0, sd, n)})


def ols(y, *columns):
    return sm.OLS(np.asarray(y), np.column_stack([np.ones(len(y)), *columns])).fit()


def ends_of(test):
    return [test.effect.item(), *test.conf_int()[0]]


def test_a_contrast_and_an_average_slope_are_t_tests_and_vcov_is_their_covariance():
    fit = knotlab.fit(FRAME, "x", "y", "quadratic", covariates=["z"], **PLAIN)
    model = ols(FRAME.y, FRAME.x, FRAME.x**2, FRAME.z)
    assert_allclose(fit.contrast(7, 2)[ENDS].iloc[0], ends_of(model.t_test([0, 5, 45, 0])))
    assert_allclose(fit.average_slope(2, 7)[ENDS].iloc[0], ends_of(model.t_test([0, 1, 9, 0])))
    assert_allclose(fit.vcov(), model.cov_params())
    assert fit.contrast([2, 7], 2).loc[0, ENDS].tolist() == [0, 0, 0]


def test_separate_curves_each_get_a_rate_ratio():
    fit = knotlab.fit(FRAME, "x", "count", family="poisson", group="g", separate=True, **PLAIN)
    slopes = smf.poisson("count ~ 0 + g + x:g", FRAME).fit(disp=0).params[3:]
    found = fit.contrast(6, 4)
    assert found["group"].tolist() == ["a", "b", "c"]
    assert_allclose(found["ratio"], np.exp(2 * slopes), rtol=1e-6)


def test_a_slope_and_a_covariate_have_ratios_and_a_splines_terms_have_none():
    common = {"family": "binomial", "covariates": ["z"], **PLAIN}
    line = knotlab.fit(FRAME, "x", "yes", **common).ratios()
    expected = np.exp(smf.logit("yes ~ x + z", FRAME).fit(disp=0).conf_int())
    assert_allclose(line[["ratio_lower", "ratio_upper"]][1:], expected[1:], rtol=1e-6)
    spline = knotlab.fit(FRAME, "x", "yes", "natural", df=3, **common).ratios()
    assert spline["term"][spline["ratio"].notna()].tolist() == ["z"]


def test_an_inverse_has_fiellers_interval():
    frame = noisy(lambda x: 1 + 0.5 * x, sd=1)
    model = ols(frame.y - 3, frame.x)
    form = np.outer(model.params, model.params) - stats.t.isf(0.025, model.df_resid) ** 2 * model.cov_params()
    expected = [
        -model.params[0] / model.params[1],
        *sorted(np.roots([form[1, 1], 2 * form[0, 1], form[0, 0]])),
    ]
    assert_allclose(knotlab.fit(frame, "x", "y", **PLAIN).inverse(3).iloc[0], expected, rtol=1e-7)


def test_several_solutions_are_all_given_and_none_is_said_plainly():
    fit = knotlab.fit(noisy(np.sin, 400, 0.05), "x", "y", "natural", df=10)
    assert_allclose(fit.peak()["estimate"], [np.pi / 2, 5 * np.pi / 2], atol=0.05)
    assert_allclose(fit.peak("min")["height"], [-1], atol=0.03)
    assert_allclose(fit.inverse(0.5)["estimate"], np.array([1, 5, 13, 17]) * np.pi / 6, atol=0.05)
    assert "has 2 peaks" in fit.ask("peak") and "reaches 0.5 in 4 places" in fit.ask("inverse", 0.5)
    assert fit.inverse(3).empty and "does not reach 3" in fit.ask("inverse", 3)
    line = knotlab.fit(noisy(lambda x: x), "x", "y")
    assert line.peak().empty and "highest at the end of the data, 10." in line.ask("peak")


def test_a_peak_that_the_data_do_not_show_has_an_open_interval():
    frame = noisy(lambda x: -0.05 * (x - 9) ** 2, sd=0.8)
    fit = knotlab.fit(frame, "x", "y", "quadratic", **PLAIN)
    assert ols(frame.y, frame.x, frame.x**2).t_test([0, 1, 20]).pvalue > 0.05
    assert fit.peak()["upper"].tolist() == [np.inf] and "beyond the data" in fit.ask("peak")


def test_a_peak_on_a_knot_has_an_interval_only_if_the_knot_was_estimated():
    frame = noisy(lambda x: -abs(x - 6), sd=0.8)
    given = knotlab.fit(frame, "x", "y", "piecewise", knots=[5]).peak()
    assert given["estimate"].tolist() == [5] and given["lower"].isna().all()
    found = knotlab.fit(frame, "x", "y", "piecewise", find_knots=1)
    ((estimate, lower, upper),) = found.peak()[ENDS].to_numpy()
    assert estimate == found.summary()["knots"][0] and 5.3 < lower < 6 < upper < 6.7


def test_a_plateau_is_no_peak_and_its_height_is_the_intercept_at_the_knot():
    frame = noisy(lambda x: np.minimum(x, 4))
    fit = knotlab.fit(frame, "x", "y", "piecewise", knots=[4], flat="last", **PLAIN)
    expected = ends_of(ols(frame.y, np.minimum(frame.x - 4, 0)).t_test([1, 0]))
    assert_allclose(fit.plateau()[ENDS].iloc[0], expected)
    assert fit.peak().empty and "level stretch" in fit.ask("peak")


def test_a_level_curve_has_no_solution_and_a_monotone_one_no_peak():
    level = knotlab.fit(FRAME.assign(y=3.0), "x", "y", "quadratic")
    assert level.inverse(3).empty and level.peak().empty and "level at 3" in level.ask("inverse", 3)
    assert knotlab.fit(table(120), "x", "y", "bspline", monotone="increasing").peak().empty


def test_a_step_passes_a_height_at_its_knot():
    fit = knotlab.fit(noisy(lambda x: 4.0 * (x > 3)), "x", "y", "step", knots=[3])
    assert fit.inverse(2)["estimate"].tolist() == [3] and "jumps past 2" in fit.ask("inverse", 2)


@pytest.mark.parametrize(("start", "first"), [(1, 30), (-29, 0), (1990, 2019)])
@pytest.mark.parametrize("bend", [False, True])
def test_the_first_treated_row_counts_as_after(start, first, bend):
    x = np.arange(start, start + 60)
    y = 0.1 * x - 3 * (x >= first) + np.random.default_rng(0).normal(0, 0.3, 60)
    knots = [start + 12] * bend
    fit = knotlab.fit({"x": x, "y": y}, "x", "y", intervention=first, knots=knots, **PLAIN)
    model = ols(y, x - start, *(np.maximum(x - k, 0) for k in knots), x >= first, np.maximum(x - first, 0))
    for later in (0, 9):
        expected = ends_of(model.t_test([0] * (2 + bend) + [1, later]))
        assert_allclose(fit.effect(first + later)[ENDS].iloc[0], expected, rtol=1e-7)
    assert f"x ≥ {first}" in fit.terms()["term"].tolist() and f"x ≥ {first}" in fit.equation()
    assert_allclose(fit.predict({"x": x})["fit"], model.fittedvalues, atol=1e-8)
    with pytest.raises(KnotlabError, match="before the intervention"):
        fit.effect(first - 1)


@pytest.mark.parametrize("count", [1, "auto"])
def test_a_search_beside_an_intervention_leaves_it_fixed(count):
    assert 5 in knotlab.fit(table(120), "x", "y", intervention=5, find_knots=count).summary()["knots"]
    frame = noisy(lambda x: 2 * np.maximum(x - 3, 0) - 4 * (x >= 7), 101)
    fit = knotlab.fit(frame, "x", "y", intervention=7, find_knots=count)
    assert fit.summary()["knots"] == [pytest.approx(3, abs=0.3), 7] and len(fit.breakpoints()) == 1
    assert fit.effect(7)["lower"][0] < -4 < fit.effect(7)["upper"][0] < -3.5


def test_an_intervention_on_dates_and_many_rows():
    days = pd.date_range("2000-01-01", periods=9000).repeat(3)
    y = 5.0 * (days >= "2011-03-01") + np.random.default_rng(0).normal(size=len(days))
    fit = knotlab.fit({"day": days, "y": y}, "day", "y", "step", intervention="2011-03-01")
    expected = y[days >= "2011-03-01"].mean() - y[days < "2011-03-01"].mean()
    assert fit.effect("2011-03-01")["estimate"][0] == pytest.approx(expected, rel=1e-10)


def test_shape_tests_are_the_f_tests_of_nested_models():
    fit = knotlab.fit(FRAME, "x", "y", "bspline", df=5, covariates=["z"], **PLAIN)
    full = smf.ols("y ~ bs(x, df=5) + z", FRAME).fit()
    expected = [full.compare_f_test(smf.ols(each, FRAME).fit())[1] for each in ("y ~ z", "y ~ x + z")]
    assert_allclose(fit.shape_tests()["p_value"], expected, rtol=1e-6)
    line = knotlab.fit(FRAME, "x", "y", **PLAIN)
    assert_allclose(line.shape_tests()["p_value"], [line.terms()["p_value"][1], np.nan])


@pytest.mark.parametrize(
    "options", [{"model": "piecewise", "find_knots": 2}, {"model": "gam"}, {"model": "loess"}]
)
def test_a_curve_that_the_data_shaped_is_tested_as_a_fixed_spline(options):
    expected = knotlab.fit(FRAME, "x", "y", "natural", df=4).shape_tests()["p_value"]
    assert_allclose(knotlab.fit(FRAME, "x", "y", **options).shape_tests()["p_value"], expected)


@pytest.mark.parametrize("n", [150, 20_000])
def test_harrells_knots_give_his_restricted_cubic_spline(n):
    frame = table(n)
    k = np.quantile(frame.x, [0.05, 0.275, 0.5, 0.725, 0.95])
    cubes = np.maximum(frame.x.to_numpy() - k[:, None], 0) ** 3
    columns = [
        cubes[j] - (cubes[3] * (k[4] - k[j]) - cubes[4] * (k[3] - k[j])) / (k[4] - k[3]) for j in range(3)
    ]
    model, fit = (
        ols(frame.y, frame.x, *columns),
        knotlab.fit(frame, "x", "y", "natural", df=4, placement="harrell"),
    )
    assert_allclose(fit.rows()["fitted"], model.fittedvalues, atol=1e-8)
    assert fit.summary()["rss"] == pytest.approx(model.ssr, rel=1e-10)
    assert fit.cross_validate()["mse"] == pytest.approx(model.scale, rel=0.1)


def test_a_knot_is_searched_for_between_the_outer_knots():
    def rss(knot):
        spline = f"cr(x, knots=[{knot}], lower_bound=2, upper_bound=8) - 1"
        return smf.ols(f"y ~ {spline}", FRAME).fit().ssr

    fit = knotlab.fit(FRAME, "x", "y", "natural", boundary=[2, 8], find_knots=1)
    assert fit.summary()["rss"] == pytest.approx(rss(fit.summary()["knots"][0]))
    assert fit.summary()["rss"] <= min(map(rss, np.linspace(2.2, 7.8, 15)))
    x, error = fit.landscape().dropna().iloc[5][["x", "error"]]
    assert error == pytest.approx(rss(x))


def test_a_search_at_observed_x_finds_the_best_pair_of_years():
    year = np.arange(1990, 2020)
    y = np.abs(year - 1998.4) - 2 * np.maximum(year - 2010.6, 0) + np.random.default_rng(1).normal(0, 0.5, 30)
    best = min(
        combinations(year[2:-2], 2), key=lambda ks: ols(y, year, *(np.maximum(year - k, 0) for k in ks)).ssr
    )
    fit = knotlab.fit({"year": year, "y": y}, "year", "y", "piecewise", find_knots=2, observed_knots=True)
    assert fit.summary()["knots"] == list(best) == fit.breakpoints()["estimate"].tolist()


@pytest.mark.parametrize(
    ("options", "call", "words"),
    [
        ({}, lambda fit: fit.effect(3), "no intervention"),
        ({}, lambda fit: fit.average_slope(3, 3), "two different"),
        ({}, lambda fit: fit.contrast([1, 2], [1, 2, 3]), "cannot be paired"),
        ({}, lambda fit: fit.peak("top"), "max or min"),
        ({}, lambda fit: fit.inverse("high"), "Give a number"),
        ({}, lambda fit: fit.ask("contrast", 1), "takes x and reference"),
        ({"log_x": True}, lambda fit: fit.contrast(0, 1), "no logarithm"),
        ({"y": "yes", "family": "binomial"}, lambda fit: fit.inverse(50), "between 0 and 1"),
        ({"model": "step"}, lambda fit: fit.peak(), "jumps"),
        ({"x": "time", "intervention": 50, "lags": 1}, lambda fit: fit.effect(60), "Lags of y"),
        ({"intervention": 50}, None, "rows on both sides"),
        ({"model": "natural", "intervention": 5}, None, "piecewise or step"),
        ({"model": "natural", "knots": [1], "boundary": [2, 8]}, None, "between the outer knots"),
        ({"model": "natural", "boundary": 2}, None, "two outer knots"),
        ({"model": "bspline", "placement": "harrell"}, None, "natural spline"),
    ],
)
def test_a_question_without_an_answer_is_refused_with_its_remedy(options, call, words):
    with pytest.raises(KnotlabError, match=words):
        call(knotlab.fit(FRAME, **{"x": "x", "y": "y"} | options))
