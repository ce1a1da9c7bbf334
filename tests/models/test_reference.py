"""Direct fits against R and NIST."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import knotlab
from tests.reference import BOSTON, HOUSE, expected, reference_fit
from tests.shared import SHARED, needs_shared, shared_cases

pytestmark = needs_shared

STATISTICS = ["n", "r2", "adj_r2", "sigma", "rss", "loglik", "aic", "bic", "loocv_mse", "edf", "deviance"]
DIRECT = {
    "quantity_linear": {},
    "quantity_poly2_aliased": {"model": "quadratic", "orthogonal": True, "covariates": ["Quantity"]},
    "quantity_poly2_raw": {"model": "quadratic"},
    "quantity_hinge_89": {"model": "piecewise", "knots": [89]},
    "house_linear": {"covariates": HOUSE},
    "house_poly2": {
        "model": "quadratic",
        "orthogonal": True,
        "covariates": ["SqFtLot", "BldgGrade", *HOUSE[1:3]],
    },
    "house_poly2_raw": {"model": "quadratic", "covariates": HOUSE},
    "house_bs_quartiles": {"model": "bspline", "df": 6, "covariates": HOUSE},
    "house_ns_df4": {"model": "natural", "df": 4, "covariates": HOUSE},
    "house_weighted": {"covariates": HOUSE, "weights": "w"},
    "house_sales_filtered": {"where": {"ZipCode": 98105}},
    "house_sales_factor": {"covariates": [*HOUSE, "PropertyType"]},
    "mcycle_bs_df10": {"model": "bspline", "df": 10},
    "mcycle_ns_df10": {"model": "natural", "df": 10},
    "wage_step": {"model": "step", "knots": [33.5, 49, 64.5]},
    "wage_poly4": {"model": "polynomial", "degree": 4, "orthogonal": True},
    "wage_ns_df4": {"model": "natural", "df": 4},
    "wage_ns_factor": {"model": "natural", "df": 5, "covariates": ["year", "education"]},
    "down_weighted": {"model": "quadratic", "orthogonal": True, "log_y": True, "weights": "cases"},
    "boston_linear": {"covariates": BOSTON},
    "nile_trend": {},
    "nile_newey_west": {"errors": "newey_west", "lag": 4},
}
# R's own iterations stop at about these precisions.
ITERATED = {
    "wage_logistic_linear": ({"y": "rich", "family": "binomial"}, 1e-6),
    "wage_logistic_ns": ({"y": "rich", "family": "binomial", "model": "natural", "df": 4}, 1e-6),
    "nile_ar1_ml": ({"errors": "ar1", "criterion": "ml"}, 1e-5),
    "nile_ar1_reml": ({"errors": "ar1", "criterion": "reml"}, 1e-5),
}


@pytest.mark.parametrize("name", [*DIRECT, *ITERATED])
def test_fit_matches_r(name):
    arguments, tolerance = ITERATED.get(name) or (DIRECT[name], 1e-8)
    case, (fit, new) = expected(name), reference_fit(name, **arguments)
    for figure in [*STATISTICS, "null_deviance", "phi"]:
        if case.get(figure) is not None:
            assert fit.summary()[figure] == pytest.approx(case[figure], rel=tolerance), figure
    coefficients = case["coefficients"]
    if name == "boston_linear":  # R lists lstat last
        coefficients = [coefficients[0], coefficients[-1], *coefficients[1:-1]]
    for column in ("estimate", "se"):
        assert_allclose(
            fit.terms()[column], np.array([c[column] for c in coefficients], float), rtol=tolerance
        )
    predicted, points = fit.predict(new), case["prediction"]
    mean, se = np.array(points.get("response", points["fit"])), np.array(points["se"])
    if arguments.get("log_y"):
        mean, se = np.exp(mean), se * np.exp(mean)
    if "response" in points:
        se = se * mean * (1 - mean)
    assert_allclose(predicted["fit"], mean, rtol=tolerance)
    assert_allclose(predicted["se"], se, rtol=tolerance)


@pytest.mark.parametrize("case", shared_cases("reference/nist.json"))
def test_fit_matches_nist_to_seven_digits(case):
    frame = knotlab.read(SHARED / "reference" / case["data"]).frame
    if case["degree"]:
        fit = knotlab.fit(frame, "x", "y", "polynomial", degree=case["degree"], errors="independent")
    else:
        fit = knotlab.fit(frame, "x1", "y", covariates=list(frame.columns[2:]), errors="independent")
    exact = case["rss"] == 0
    assert_allclose(fit.terms()["estimate"], [c["estimate"] for c in case["coefficients"]], rtol=1e-7)
    assert_allclose(fit.terms()["se"], [c["se"] for c in case["coefficients"]], rtol=1e-7, atol=1e-7 * exact)
    for figure in ("sigma", "r2", "rss"):
        assert fit.summary()[figure] == pytest.approx(case[figure], rel=1e-7, abs=1e-7 * exact)
