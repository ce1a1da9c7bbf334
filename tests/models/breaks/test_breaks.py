"""Break tests and confidence sets. benchmarks/study.py measures their rates closely."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import knotlab
from knotlab.models.breaks import break_test, breakpoints, knots_supported

X = np.linspace(0, 10, 60)
HINGE = np.maximum(X - 6, 0)


def fit(y, x=X, model="piecewise", columns=None, **options):
    options = options if "knots" in options else {"find_knots": 1, **options}
    return knotlab.fit({"x": x, "y": y, **(columns or {})}, "x", "y", model, **options)._model


def normal(seed=0, n=60):
    return np.random.default_rng(seed).normal(size=n)


def autocorrelated(seed, n=60):
    return signal.lfilter([0.8], [1, -0.6], normal(seed, n + 20))[20:]


def covers(point, truth):
    return any(low <= truth <= high for low, high in point.pieces)


@pytest.mark.parametrize(
    "noise", [normal, autocorrelated, lambda seed: X * normal(seed)], ids=["even", "ar", "growing"]
)
def test_straight_lines_rarely_show_a_break(noise):
    false = sum(break_test(fit(X + noise(seed))).p_value <= 0.05 for seed in range(150))
    assert false <= stats.binom.ppf(0.995, 150, 0.05)


def test_a_series_with_several_rows_a_day_keeps_the_level():
    day = np.repeat(np.arange(60), 5)
    tests = [break_test(fit(autocorrelated(seed)[day] + 0.3 * normal(seed, 300), day)) for seed in range(60)]
    assert sum(test.p_value <= 0.05 for test in tests) <= stats.binom.ppf(0.995, 60, 0.05)


@pytest.mark.parametrize("change", [2, 20, 2000])
@pytest.mark.parametrize("errors", [None, "robust", "newey_west", "ar1"])
def test_a_strong_break_is_not_taken_for_autocorrelation(change, errors):
    assert break_test(fit(change * HINGE + normal(), errors=errors)).p_value < 0.01


@pytest.mark.parametrize(
    ("mean", "options", "verdict"),
    [
        (X, {}, "line"),
        (6 * HINGE, {}, "break"),
        ((X - 5) ** 2, {}, "bend"),
        (np.exp(X / 2), {}, "bend"),
        (5.0 * (X > 6), {"model": "step"}, "break"),
        (5.0 * (X > 6) + X, {"jump": True}, "break"),
        (2 * X, {"model": "step"}, "line"),
        ((X - 5) ** 2, {"model": "bspline"}, "bend"),
        (X, {"model": "bspline"}, "line"),
        (X, {"find_knots": "auto"}, "line"),
        (6 * HINGE, {"knots": [6]}, "break"),
    ],
)
def test_the_verdict_names_the_shape(mean, options, verdict):
    assert break_test(fit(mean + normal(), **options)).verdict == verdict


def test_a_few_rows_give_no_verdict():
    assert break_test(fit([1, 3, 2, 5, 4, 6.0], np.arange(6))).verdict == "unclear"


@pytest.mark.parametrize("y", [np.full(60, 3.0), 2 * X + 1])
def test_an_exact_line_has_no_break(y):
    found = fit(y)
    assert (break_test(found).verdict, break_test(found).p_value) == ("line", 1)
    assert breakpoints(found)[0].pieces == ((0, 10),)
    assert fit(y, find_knots="auto").spec.knots == ()


def test_one_more_break_is_found_only_while_one_is_missing():
    y = 4 * HINGE - 4 * np.maximum(X - 3, 0) + normal() / 2
    one, two, three = (fit(y, find_knots=count) for count in (1, 2, 3))
    assert break_test(one, more=True).p_value < 0.01 < 0.05 < break_test(two, more=True).p_value
    assert knots_supported(two)
    assert not knots_supported(three)


def test_a_covariate_that_explains_the_bend_leaves_no_break():
    z = 3 * HINGE + normal(1)
    assert break_test(fit(z + normal() / 4)).p_value < 0.01
    assert break_test(fit(z + normal() / 4, columns={"z": z}, covariates=["z"])).p_value > 0.05


@pytest.mark.parametrize("digits", [0, 1])
def test_results_do_not_depend_on_the_order_of_rows(digits):
    x = np.random.default_rng(0).uniform(0, 10, 400).round(digits)
    y = 0.15 * np.maximum(x - 6, 0) + normal(1, 400)
    forward, backward = fit(y, x), fit(y[::-1], x[::-1])
    assert break_test(forward).p_value == break_test(backward).p_value
    assert np.ravel(breakpoints(forward)[0].pieces) == pytest.approx(
        np.ravel(breakpoints(backward)[0].pieces), abs=1e-3
    )


@pytest.mark.parametrize(
    ("mean", "noise", "options"),
    [
        (0.3 * HINGE, normal, {}),
        (1.5 * HINGE, autocorrelated, {}),
        (1.5 * (X > 6), normal, {"model": "step"}),
    ],
    ids=["weak", "autocorrelated", "step"],
)
def test_confidence_sets_cover(mean, noise, options):
    missed = sum(not covers(breakpoints(fit(mean + noise(seed), **options))[0], 6) for seed in range(120))
    assert missed <= stats.binom.ppf(0.995, 120, 0.05)


def test_a_strong_break_has_the_delta_methods_interval():
    x = np.linspace(0, 10, 3000)
    points = [breakpoints(fit(3 * np.maximum(x - 6, 0) + normal(seed, 3000), x))[0] for seed in range(9)]
    widths = [(point.upper - point.lower) / point.se for point in points]
    assert np.median(widths) == pytest.approx(2 * 1.96, rel=0.05)


def test_robust_errors_follow_the_noise_near_the_knot():
    x = np.linspace(0, 10, 600)
    y = 3 * np.maximum(x - 2, 0) + (0.2 + x / 4) * normal(0, 600)
    (usual,), (robust,) = breakpoints(fit(y, x)), breakpoints(fit(y, x, errors="robust"))
    assert robust.upper - robust.lower < 0.7 * (usual.upper - usual.lower)
    assert robust.upper - robust.lower == pytest.approx(2 * 1.96 * robust.se, rel=0.3)


def test_sets_are_in_the_units_of_x():
    y = 2 * HINGE + normal()
    (plain,), (logged,) = (
        breakpoints(fit(y, errors="independent", **axis)) for axis in ({}, {"x": np.exp(X), "log_x": True})
    )
    assert np.log([logged.estimate, logged.lower, logged.upper]) == pytest.approx(
        [plain.estimate, plain.lower, plain.upper], abs=1e-3
    )
    assert logged.se == pytest.approx(plain.se * logged.estimate, rel=1e-4)


def test_only_estimated_knots_have_sets():
    assert [point.index for point in breakpoints(fit(2 * HINGE + normal(), knots=[2], find_knots=1))] == [1]


def test_a_model_without_knots_is_refused():
    with pytest.raises(knotlab.KnotlabError, match="has no knots"):
        break_test(knotlab.fit(pd.DataFrame({"x": X, "y": normal()}), "x", "y")._model)


@pytest.mark.parametrize("question", [break_test, breakpoints])
def test_a_penalised_fit_is_refused(question):
    with pytest.raises(knotlab.KnotlabError, match="without a penalty"):
        question(fit(6 * HINGE + normal(), knots=[5], knots_from="dragged", estimator="ridge", alpha=1))
