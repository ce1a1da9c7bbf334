"""Smoothers against mgcv, smooth.spline, loess and lowess."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from knotlab.models.diagnostics.partial import partial_residuals
from knotlab.models.diagnostics.smoothness import smooths
from tests.reference import HOUSE, expected, reference_fit
from tests.shared import needs_shared

pytestmark = needs_shared

GAMS = {
    "house_gam_default": {"covariates": HOUSE, "criterion": "gcv"},
    **{
        f"house_gam_{basis}_{criterion}": {"covariates": HOUSE, "basis": basis, "criterion": criterion}
        for basis in ("cr", "ps")
        for criterion in ("reml", "gcv")
    },
    "wage_gam_two_smooths": {"basis": "cr", "k": [10, 5], "smooth": ["year"], "covariates": ["education"]},
    "mcycle_smooth_spline_exact": {"model": "smoothing", "criterion": "gcv"},
}


def assert_figures(fit, case, figures, tolerance):
    for figure in figures:
        assert fit.summary()[figure] == pytest.approx(case[figure], rel=tolerance), figure


@pytest.mark.parametrize("name", GAMS)
def test_penalised_spline_matches_mgcv(name):
    case, (fit, new) = expected(name), reference_fit(name, **{"model": "gam", **GAMS[name]})
    if name == "wage_gam_two_smooths":  # mgcv stops early on a flat criterion; these are at conv.tol = 1e-11
        assert_figures(fit, case, ["edf"], 5e-3)
        assert_allclose(fit.predict(new)["fit"], case["prediction"]["fit"], rtol=5e-4)
        assert_allclose(smooths(fit._model)["edf"], [5.08370023565, 1.17744885258], rtol=1e-5)
        return
    assert_figures(
        fit, case, ["edf", "r2", "adj_r2", "sigma", "deviance", "loglik", "loocv_mse", "aic"], 5e-4
    )
    for column in ("fit", "se"):
        assert_allclose(fit.predict(new)[column], case["prediction"][column], rtol=5e-4)
    for column in ("estimate", "se"):
        assert_allclose(fit.terms()[column], [c[column] for c in case["coefficients"]], rtol=5e-4)
    assert_allclose(smooths(fit._model)["edf"], [s["edf"] for s in case["smooths"]], rtol=5e-4)


def test_smoothing_spline_is_close_to_smooth_spline():
    name = "mcycle_smooth_spline_gcv"
    case, (fit, new) = expected(name), reference_fit(name, model="smoothing", criterion="gcv")
    assert_figures(fit, case, ["edf", "rss", "sigma", "loocv_mse"], 5e-4)
    assert_allclose(fit.predict(new)["fit"], case["prediction"]["fit"], atol=0.01)


def test_loess_matches_r_evaluated_directly():
    case, (fit, new) = expected(name := "mcycle_loess_direct"), reference_fit(name, model="loess", span=0.3)
    assert_figures(fit, case, ["edf", "rss", "sigma", "r2"], 1e-8)
    for column in ("fit", "se"):
        assert_allclose(fit.predict(new)[column], case["prediction"][column], rtol=1e-8)


def test_loess_with_rs_span_is_the_curve_that_r_interpolates():
    fit, new = reference_fit("mcycle_loess_default", model="loess", span=0.75)
    # From loess(accel ~ times, surface = "direct"), which R's own default misses by up to 12.5.
    direct = [-22.1232817080336, -63.2298093418379, -91.5464160175802, 0.5974119156521, 16.6691179136511]
    assert_allclose(fit.predict(new)["fit"][1:-1], direct, rtol=1e-8)


@pytest.mark.parametrize("passes", [0, 3])
def test_robust_loess_matches_lowess(passes):
    name = f"mcycle_lowess_iter{passes}"
    fit, new = reference_fit(name, model="loess", span=0.2, degree=1, iterations=passes)
    joined = np.interp(new["times"][1:-1], fit._model.observations.x, fit._model.fitted)
    assert_allclose(joined, expected(name)["prediction"]["fit"][1:-1], rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("house_linear", {}),
        ("house_poly2", {"model": "quadratic"}),
        ("house_bs_quartiles", {"model": "bspline", "df": 6}),
    ],
)
def test_partial_residuals_match_r(name, arguments):
    fit = reference_fit(name, covariates=HOUSE, **arguments)[0]._model
    for index, part in enumerate(fit.design.parts):
        theirs = next(v for term, v in expected(name)["partial_residuals"].items() if part.column in term)
        ours = fit.observations.in_frame_order(partial_residuals(fit, index).residuals)
        assert_allclose(ours[:5], theirs, rtol=1e-8)
