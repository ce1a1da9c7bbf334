"""Penalised splines and LOESS, against derivations and SciPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline

from knotlab import KnotlabError
from knotlab.models.diagnostics.partial import adjusted_y, partial_residuals, predictors, smoothed
from knotlab.models.diagnostics.smoothness import criterion_curve, smooths
from knotlab.models.fitting import fit_model
from tests.models.tables import fitted, table

FRAME = table()


def test_smoothing_spline_is_scipys_at_the_same_penalty():
    fit = fitted(table(80), "smoothing", weights="w")
    rows = fit.observations
    theirs = make_smoothing_spline(
        rows.x, rows.y, rows.w, fit.resolved_spec.get("penalties")[0] * np.ptp(rows.x) ** 3
    )
    assert_allclose(fit.fitted, theirs(rows.x), atol=1e-6)


@pytest.mark.parametrize("df", [2, 2.5, 9, 60, 150])
def test_df_is_the_trace_of_the_smoother(df):
    assert fitted(FRAME, "smoothing", df=df, covariates=["z"]).leverage.sum() == pytest.approx(
        df + 1, abs=1e-5
    )


def test_df_beyond_the_data_is_capped_with_a_note():
    fit = fitted(FRAME.assign(x=FRAME.x // 2), "smoothing", df=12)
    assert fit.edf == pytest.approx(5, abs=1e-2)
    assert "too few values" in fit.notes[0]


@pytest.mark.parametrize("basis", ["tp", "cr", "ps"])
@pytest.mark.parametrize("values", [2, 3, 4, 11])
def test_few_values_of_x_shrink_the_basis(basis, values):
    frame = FRAME.assign(x=FRAME.index % values, v=FRAME.v > 0)
    assert 3 - 1e-6 <= fitted(frame, "gam", basis=basis, smooth=["v"]).edf <= values + 1 + 1e-6


@pytest.mark.parametrize("model", ["smoothing", "gam", "loess"])
def test_units_of_x_and_y_change_nothing(model):
    moved = fitted(FRAME.assign(x=1e9 + 1e3 * FRAME.x, y=1e-6 * FRAME.y + 5), model)
    assert_allclose((moved.fitted - 5) * 1e6, fitted(FRAME, model).fitted, atol=1e-4)


@pytest.mark.parametrize("model", ["smoothing", "gam", "loess"])
@pytest.mark.parametrize("slope", [0, 2])
def test_an_exact_line_stays_a_line(model, slope):
    fit = fitted(FRAME.assign(y=3 + slope * FRAME.x), model)
    assert_allclose(
        fit.predict(pd.DataFrame({"x": [-5, 20]}))["fit"], [3 - 5 * slope, 3 + 20 * slope], atol=1e-7
    )


@pytest.mark.parametrize(
    "options",
    [
        {"smooth": ["v"]},
        {"smooth": ["v"], "criterion": "gcv", "group": "g", "separate": True},
        {"y": "count", "family": "poisson", "smooth": ["v"]},
        {"y": "yes", "family": "binomial"},
        {"x": "time", "errors": "ar1"},
    ],
)
def test_settled_spec_gives_the_same_fit_at_the_criterions_minimum(options):
    fit = fitted(FRAME, "gam", **options)
    assert_allclose(fit_model(fit.observations, fit.resolved_spec).eta, fit.eta, atol=1e-5)
    curve = criterion_curve(fit)
    assert curve.current == pytest.approx(curve.best, abs=1e-2)
    assert smooths(fit)["edf"].sum() + 1 == pytest.approx(fit.edf)


@pytest.mark.parametrize("options", [{"model": "smoothing"}, {"model": "gam", "smooth": ["v"]}])
def test_each_point_of_the_criterion_curve_can_be_adopted(options):
    fit = fitted(FRAME, **options)
    curve = criterion_curve(fit)
    for j in (0, 30, 50):
        adopted = fit_model(fit.observations, curve.specs[j])
        assert smooths(adopted)["edf"][0] + 1 == pytest.approx(curve.edf[j], abs=1e-4)


def test_correlated_errors_and_overdispersion_are_not_taken_for_wiggles():
    rng = np.random.default_rng(3)
    noise = pd.Series(rng.normal(size=300)).ewm(alpha=0.2).mean()
    frame = pd.DataFrame({"x": np.arange(300), "y": noise, "count": rng.negative_binomial(1, 0.02, 300)})
    assert fitted(frame, "smoothing", errors="ar1").edf < 4 < 15 < fitted(frame, "smoothing").edf
    assert fitted(frame, "gam", y="count", family="poisson").edf < 5


def test_a_basis_too_small_for_the_curve_is_flagged():
    frame = FRAME.assign(y=FRAME.y + 2 * np.sin(4 * FRAME.x))
    assert smooths(fitted(frame, "gam", smooth=["v"], covariates=["z"]))["too_small"].tolist() == [
        True,
        False,
    ]


def direct_loess(x, y, w, at, span, degree):
    distance = np.abs(x - at)
    weights = w * np.maximum(1 - (distance / np.sort(distance)[int(span * len(x)) - 1]) ** 3, 0) ** 3
    return np.polyfit(x - at, y, degree, w=np.sqrt(weights))[-1]


@pytest.mark.parametrize(("n", "tolerance"), [(300, 1e-8), (30_000, 1e-3)])
@pytest.mark.parametrize(("span", "degree"), [(0.75, 2), (0.1, 1), (0.3, 0)])
def test_loess_is_a_weighted_polynomial_at_each_x(n, tolerance, span, degree):
    frame = table(n).assign(x=lambda d: np.exp(d.x / 2))
    fit = fitted(frame, "loess", span=span, degree=degree, weights="w")
    rows, some = fit.observations, np.linspace(0, n - 1, 23).astype(int)
    direct = [direct_loess(rows.x, rows.y, rows.w, at, span, degree) for at in rows.x[some]]
    assert_allclose(fit.fitted[some], direct, atol=tolerance)


def test_loess_on_ties_wider_than_its_window_gives_their_means():
    frame = FRAME.assign(x=FRAME.index % 3)
    predicted = fitted(frame, "loess", span=0.2).predict(pd.DataFrame({"x": [0, 1, 2]}))["fit"]
    assert_allclose(predicted, frame.groupby("x").y.mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "loess", "span": 0.01}, "larger span"),
        ({"model": "gam", "smooth": ["g"]}, "holds text"),
        ({"model": "gam", "k": [5, 6, 7], "smooth": ["v"]}, "2 in all"),
        ({"model": "gam", "criterion": "gcv", "errors": "ar1"}, "Use REML"),
    ],
)
def test_unsound_smoothers_are_refused(options, message):
    with pytest.raises(KnotlabError, match=message):
        fitted(FRAME, **options)


@pytest.mark.parametrize("options", [{}, {"separate": True}, {"log_y": True}])
def test_adjusted_y_keeps_its_residual_about_the_drawn_curve(options):
    frame = FRAME.assign(y=FRAME.y + 10)
    fit = fitted(frame, "gam", covariates=["z"], smooth=["v"], group="g", offset="w", **options)
    rows, scale = fit.observations, np.log if fit.spec.log_y else np.asarray
    level = rows.group.codes(frame.g)[rows.order]
    drawn = np.choose(level, [fit.band(rows.along(rows.x, j)).fit for j in range(3)])
    adjusted = adjusted_y(fit, rows.points(), fit.response(rows.y))
    assert_allclose(scale(adjusted) - scale(drawn), fit.residuals, atol=1e-9)


def test_partial_residuals_lie_about_each_terms_curve():
    fit = fitted(FRAME, "gam", covariates=["z", "g"], smooth=["v"], season=3.0)
    assert predictors(fit) == ["x", "z", "g", "season", "v"]
    for index in range(5):
        partial = partial_residuals(fit, index)
        curve = np.interp(partial.x, partial.grid, partial.curves[0].fit)
        assert_allclose(partial.residuals - curve, fit.residuals, atol=1e-3)


def test_the_dashed_smooth_of_a_line_is_that_line():
    x = np.append(FRAME.x, np.nan)
    grid, curve = smoothed(x, 2 * x + 1)
    assert_allclose(curve, 2 * grid + 1)
    assert len(grid) == 60
