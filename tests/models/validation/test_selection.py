"""Feature selection against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

from knotlab.models.design.folds import Folds
from knotlab.models.validation.selection import select_features
from tests.models.tables import fitted, table

RNG = np.random.default_rng(4)
NAMES = list("abcdefgh")
COLUMNS = pd.DataFrame(RNG.normal(size=(100, 9)) @ RNG.normal(size=(9, 9)), columns=["x", *NAMES])
Y = 5 * COLUMNS.x + COLUMNS.c - 0.5 * COLUMNS.f + RNG.normal(0, 2, 100)
FIT = fitted(COLUMNS.assign(y=Y), covariates=NAMES)


def test_univariate_selection_is_select_k_best_repeated_in_each_fold():
    curve = select_features(FIT.observations, FIT.spec, "univariate")
    assert list(curve.order) == [NAMES[j] for j in np.argsort(-f_regression(COLUMNS[NAMES], Y)[0])]
    split = PredefinedSplit(FIT.observations.in_frame_order(Folds.of(FIT.observations).block))
    for count in (1, 3, 6):
        choose = make_column_transformer((SelectKBest(f_regression, k=count), NAMES), remainder="passthrough")
        theirs = make_pipeline(choose, LinearRegression())
        errors = -cross_val_score(theirs, COLUMNS, Y, cv=split, scoring="neg_mean_squared_error")
        assert curve.held_out[count] == pytest.approx(errors.mean())


def test_recursive_elimination_is_rfe_on_standardised_columns():
    curve = select_features(FIT.observations, FIT.spec, "recursive")
    ranking = RFE(LinearRegression(), n_features_to_select=1).fit(scale(COLUMNS), Y).ranking_
    assert ["x", *curve.order] == list(COLUMNS.columns[np.argsort(ranking)])
    assert curve.specs[2].covariates == tuple(sorted(curve.order[:2]))


@pytest.mark.parametrize("method", ["univariate", "recursive"])
@pytest.mark.parametrize(
    "options", [{"model": "gam"}, {"y": "count", "family": "poisson"}, {"estimator": "ridge", "alpha": 3}]
)
def test_a_factor_stays_whole_and_each_point_is_the_spec_to_adopt(method, options):
    frame = table(400)
    fit = fitted(frame, covariates=["noise1", "g", "noise2", "z"], **options)
    curve = select_features(fit.observations, fit.spec, method, 3)
    assert curve.order[:2] == ("z", "g")
    adopted = fitted(frame, covariates=curve.specs[2].covariates, **options)
    assert_allclose(curve.training[2], np.mean(adopted.residuals**2), rtol=1e-6)
