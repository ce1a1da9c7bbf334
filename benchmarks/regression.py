"""Penalised and Bayesian drags, GLM refits against statsmodels, and cross-validation against scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import patsy
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from statsmodels.genmod.generalized_linear_model import GLM

from knotlab.models.observations import Observations
from knotlab.models.observations.families import FAMILIES
from knotlab.models.spec import Spec
from knotlab.models.validation.cross_validation import cross_validate

from .smoothers import COVARIATES, live, table, within
from .timing import Result, against, seconds

KNOTS = [(2.5, knot, 7.5) for knot in 5 + np.sin(np.linspace(0, 2 * np.pi, 100, endpoint=False))]


def estimators() -> Iterator[Result]:
    for n in (300, 22_687, 1_000_000):
        frame = table(n)
        for estimator, setting in (("ridge", "alpha"), ("lasso", "alpha"), ("bayes", "prior")):
            options = {"model": "bspline", "covariates": COVARIATES, "estimator": estimator, setting: 0.01}
            yield within(f"Drag, {estimator}, {n:,} rows", live(frame, "knots", KNOTS, **options))


def _statsmodels(frame: pd.DataFrame, family: str) -> object:
    y, matrix = patsy.dmatrices("y ~ bs(x, knots=(2.5, 5, 7.5))", frame)
    return GLM(y, matrix, FAMILIES[family].glm).fit()


def glms() -> Iterator[Result]:
    rng, x = np.random.default_rng(1), table(20_000).x
    outcomes = {
        "binomial": rng.binomial(1, 1 / (1 + np.exp(-np.sin(x)))),
        "poisson": rng.poisson(np.exp(np.sin(x))),
    }
    for family, y in outcomes.items():
        frame, work = pd.DataFrame({"x": x, "y": y}), f"Drag, {family}, 20,000 rows"
        ours = live(frame, "knots", KNOTS, model="bspline", family=family)
        yield against(work, ours, "patsy + statsmodels", seconds(partial(_statsmodels, frame, family)), 5)
        yield within(work, ours, 1 / 20)


def cross_validation() -> Iterator[Result]:
    """From the table, with five knots placed afresh at each fold's quantiles."""
    frame, spec = table(100_000)[["x", "y"]], Spec("bspline", n_knots=5)
    ours = seconds(lambda: cross_validate(Observations(frame, "x", "y", spec), spec))
    pipeline = make_pipeline(SplineTransformer(7, knots="quantile", include_bias=False), LinearRegression())
    folds = KFold(10, shuffle=True, random_state=1)
    theirs = seconds(
        lambda: cross_val_score(pipeline, frame[["x"]], frame.y, cv=folds, scoring="neg_mean_squared_error")
    )
    yield against("Ten-fold cross-validation of a spline, 100,000 rows", ours, "scikit-learn", theirs, 10)


def run() -> Iterator[Result]:
    yield from estimators()
    yield from glms()
    yield from cross_validation()
