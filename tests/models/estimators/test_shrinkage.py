"""Ridge, lasso and principal components, against glmnet, scikit-learn and their optimality conditions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from knotlab.models.design.folds import Folds
from knotlab.models.diagnostics.paths import coefficient_path, setting_values
from knotlab.models.fitting import fit_model
from tests.models.tables import fitted, table
from tests.reference import BOSTON, expected, reference_fit
from tests.shared import needs_shared

FRAME = table()
OTHERS = ["z", "v", "noise1", "noise2", "noise3"]
COLUMNS = FRAME[["x", *OTHERS]]


@needs_shared
@pytest.mark.parametrize("scaling", ["scaled", "unscaled"])
@pytest.mark.parametrize("estimator", ["ridge", "lasso"])
def test_fit_matches_glmnet(estimator, scaling):
    case = expected(name := f"boston_{estimator}_{scaling}")
    fit, new = reference_fit(
        name, covariates=BOSTON, estimator=estimator, alpha=case["alpha"], standardize=scaling == "scaled"
    )
    for figure in ("r2", "rss", "edf", "loocv_mse"):
        assert fit.summary()[figure] == pytest.approx(case[figure], rel=1e-8), figure
    assert_allclose(fit.terms()["estimate"], [c["estimate"] for c in case["coefficients"]], rtol=1e-8)
    assert_allclose(fit.predict(new)["fit"], case["prediction"]["fit"], rtol=1e-8)
    assert fit.terms()["p_value"].isna().all()


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        ({"estimator": "ridge", "alpha": 30}, Ridge(30)),
        ({"estimator": "lasso", "alpha": 0.05}, Lasso(0.05, tol=1e-14)),
        ({"estimator": "ridge", "alpha": 5, "y": "yes"}, LogisticRegression(C=1 / 5, tol=1e-12)),
        (
            {"estimator": "ridge", "alpha": 50, "y": "count"},
            PoissonRegressor(alpha=50 / FRAME.w.sum(), tol=1e-12),
        ),
    ],
)
def test_weighted_fit_matches_scikit_learn(options, theirs):
    y = options.get("y", "y")
    family = {"y": "gaussian", "yes": "binomial", "count": "poisson"}[y]
    scaler = StandardScaler().fit(COLUMNS, sample_weight=FRAME.w)
    theirs.fit(scaler.transform(COLUMNS), FRAME[y], sample_weight=FRAME.w)
    ours = fitted(FRAME, covariates=OTHERS, weights="w", family=family, **options).terms()["estimate"]
    assert_allclose(ours[1:], theirs.coef_.ravel() / scaler.scale_, atol=1e-6)


@pytest.mark.parametrize("alpha", [0.05, 1e-3, 1e-5])
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (200, {"model": "polynomial", "degree": 8}),
        (200, {"model": "piecewise", "n_knots": 30, "covariates": ["z", "twin", "same"]}),
        (12, {"model": "bspline", "df": 10, "covariates": OTHERS}),
        (200, {"model": "natural", "y": "yes", "family": "binomial", "covariates": OTHERS}),
    ],
)
def test_lasso_meets_its_optimality_conditions(rows, options, alpha):
    fit = fitted(FRAME[:rows].assign(twin=FRAME.z, same=0.1), estimator="lasso", alpha=alpha, **options)
    terms = scale((fit.design.matrix(fit.observations.points()) @ np.linalg.inv(fit.design.reported))[:, 1:])
    pull, signs = fit.residuals @ terms / rows / alpha, np.sign(fit.terms()["estimate"][1:].to_numpy())
    assert_allclose(pull[signs != 0], signs[signs != 0], atol=1e-4)
    assert np.abs(pull).max() < 1 + 1e-4
    assert fit.edf == 1 + np.count_nonzero(signs)


@pytest.mark.parametrize(("estimator", "theirs"), [("ridge", Ridge()), ("lasso", Lasso(tol=1e-12))])
def test_chosen_penalty_is_that_of_a_grid_search_that_rescales_each_fold(estimator, theirs):
    fit = fitted(FRAME, covariates=OTHERS, estimator=estimator)
    split = PredefinedSplit(fit.observations.in_frame_order(Folds.of(fit.observations).block))
    grid = {f"{estimator}__alpha": setting_values(fit)}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), theirs), grid, scoring="neg_mean_squared_error", cv=split
    )
    assert [fit.summary().alpha] == list(search.fit(COLUMNS.to_numpy(), FRAME.y).best_params_.values())
    assert fit.resolved_spec.get("alpha") == fit.summary().alpha


@pytest.mark.parametrize("rows", [300, 3000])
def test_a_glms_chosen_penalty_drops_noise_and_keeps_signal(rows):
    frame = table(rows).assign(**{f"n{j}": np.random.default_rng(j + 1).normal(size=rows) for j in range(15)})
    covariates = ["z", *(f"n{j}" for j in range(15))]
    fit = fitted(frame, y="yes", family="binomial", covariates=covariates, estimator="lasso")
    assert fit.terms()["estimate"][2] > 0.3
    assert fit.edf < 13


def test_ridge_fits_separated_outcomes():
    fit = fitted(FRAME.assign(y=FRAME.x > 5), family="binomial", estimator="ridge")
    assert ((fit.fitted > 0.5) == fit.observations.y).mean() > 0.98


def test_principal_components_match_scikit_learn():
    scores = PCA(2).fit_transform(scale(FRAME[OTHERS]))
    columns = np.column_stack([FRAME.x, scores])
    fit = fitted(FRAME, covariates=OTHERS, estimator="pcr", components=2)
    assert_allclose(fit.rows()["fitted"], LinearRegression().fit(columns, FRAME.y).predict(columns))
    assert fit.edf == 4


@pytest.mark.parametrize("outcome", [{}, {"y": "count", "family": "poisson"}])
@pytest.mark.parametrize("estimator", ["ridge", "lasso", "pcr"])
def test_the_path_passes_through_the_fit(estimator, outcome):
    fit = fitted(FRAME, "quadratic", covariates=OTHERS, estimator=estimator, **outcome)
    path = coefficient_path(fit)
    assert_allclose(path.estimates[path.values == path.current][0], fit.terms()["estimate"][1:], atol=1e-5)
    assert_allclose(fit_model(fit.observations, fit.resolved_spec).eta, fit.eta)
    assert np.abs(path.standardized[0, 2:]).max() < 0.02 * np.abs(path.standardized[-1]).max()
