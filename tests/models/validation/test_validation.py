"""Cross-validation and held-out scores, and that held-out rows decide nothing."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.signal import lfilter

from knotlab.analysis.requests import requested
from knotlab.data.reading import Table
from knotlab.models.design.folds import Folds
from knotlab.models.errors import is_series
from knotlab.models.fitting import fit_model
from knotlab.models.observations import Observations
from knotlab.models.validation.complexity import complexity_curve
from knotlab.models.validation.cross_validation import cross_validate
from knotlab.models.validation.scores import binned_proportions, held_out_scores
from knotlab.models.validation.selection import select_features
from tests.models.tables import fitted, table

FRAME = table(150)
OTHERS = ["z", "v", "noise1", "noise2"]
CHOOSING = [
    {"model": "natural", "df": 5, "covariates": ["z", "g"], "weights": "w"},
    {"model": "piecewise", "find_knots": 1},
    {"model": "gam", "smooth": ["v"]},
    {"model": "smoothing"},
    {"model": "bspline", "df": 8, "estimator": "lasso", "covariates": OTHERS},
    {"estimator": "ridge", "covariates": OTHERS},
    {"estimator": "pcr", "covariates": OTHERS},
]


def asked(frame, x="x", y="y", model="linear", **options):
    """The rows, and the spec before any choice is made from them."""
    request = requested(Table(frame, [], (), None, np.arange(len(frame))), x, y, model, options)
    return Observations(request.selection.training, x, y, request.spec), request.spec


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        *((FRAME, options) for options in CHOOSING),
        (FRAME, {"model": "loess"}),
        (FRAME, {"model": "step", "knots": [3, 6], "group": "g", "separate": True}),
        (FRAME, {"y": "count", "family": "poisson", "offset": "z"}),
        (FRAME, {"y": "w", "log_y": True, "estimator": "bayes", "prior": 20}),
        (FRAME, {"x": "time", "errors": "ar1"}),
        (table(5000), {"model": "natural", "df": 4, "covariates": ["z"]}),
    ],
)
def test_each_fold_is_a_fresh_fit_to_its_training_rows(frame, options):
    rows, spec = asked(frame, **options)
    result, folds, errors = cross_validate(rows, spec, 3), Folds.of(rows, 3, 1, is_series(spec)), []
    for fold in range(3):
        training, test = (frame.iloc[rows.order[at]] for at in (folds.training(fold), folds.blocks[fold]))
        errors.append(held_out_scores(fitted(training.sort_index(), **options), test).mse)
    assert_allclose(result.fold_errors, errors, rtol=1e-7)
    if not spec.weights:
        assert_allclose([result.error, result.se], [np.mean(errors), stats.sem(errors)], rtol=1e-3)


def test_a_dragged_knot_is_searched_for_again_and_a_fixed_one_is_held():
    rows, searched = asked(FRAME, model="piecewise", knots=[2], find_knots=1)
    dragged = replace(searched, knots=(2.0, 9.0), fixed=(2.0,), knots_from="dragged", find_knots=None)
    assert cross_validate(rows, dragged, 3).error == cross_validate(rows, searched, 3).error
    assert np.isfinite(cross_validate(rows, dragged.updated(estimator="ridge", alpha=1.0), 3).error)


def test_a_fold_for_each_row_is_leave_one_out():
    rows, spec = asked(FRAME[:20], model="quadratic")
    assert cross_validate(rows, spec, 50).error == pytest.approx(fit_model(rows, spec).summary().loocv_mse)


def test_folds_are_the_same_rows_whatever_x_is():
    one, other = asked(FRAME)[0], asked(FRAME, x="z", covariates=["g"])[0]
    assert_array_equal(*(rows.in_frame_order(Folds.of(rows).block) for rows in (one, other)))


def test_forward_folds_train_only_on_the_past():
    rows = asked(FRAME.assign(x=FRAME.x.round()))[0]
    folds = Folds.of(rows, forward=True)
    assert [rows.x[folds.training(k)].max() < rows.x[folds.blocks[k]].min() for k in range(6)] == [True] * 6


def test_a_fold_that_cannot_be_fitted_gives_its_reason():
    result = cross_validate(*asked(FRAME[:5], model="polynomial", degree=4))
    assert np.isnan(result.error)
    assert "cannot carry" in result.reason


def spoiled(frame, rows):
    changed = frame.copy()
    numbers = ["x", "y", *OTHERS]
    changed.loc[rows, numbers] = np.random.default_rng(5).normal(50, 100, (len(rows), len(numbers)))
    return changed


@pytest.mark.parametrize("options", CHOOSING)
def test_held_out_rows_change_no_knot_penalty_or_scaling(options):
    fit = fitted(FRAME, holdout=0.3, **options)
    changed = spoiled(FRAME, FRAME.index.difference(fit.observations.frame.index))
    again = fitted(changed, holdout=0.3, **options)
    assert again.resolved_spec == fit.resolved_spec
    assert_array_equal(again.solution.coef, fit.solution.coef)
    assert not np.array_equal(
        fitted(changed, **options).solution.coef, fitted(FRAME, **options).solution.coef
    )


@pytest.mark.parametrize("method", ["univariate", "recursive", "pcr"])
def test_held_out_rows_change_no_selection(method):
    rows, spec = asked(FRAME, covariates=OTHERS, holdout=0.3)
    changed = spoiled(FRAME, FRAME.index.difference(rows.frame.index))
    before = select_features(rows, spec, method, 3)
    after = select_features(*asked(changed, covariates=OTHERS, holdout=0.3), method, 3)
    assert (before.order, before.specs) == (after.order, after.specs)
    assert_array_equal(before.held_out, after.held_out)


def test_binary_scores_follow_their_definitions():
    frame = FRAME.assign(y=np.where(FRAME.yes, "yes", "no"))
    fit, test = fitted(frame[:100], x="z", family="binomial"), frame[100:]
    scores, chance, yes = held_out_scores(fit, test), fit.predict(test)["fit"].to_numpy(), test.yes == 1
    assert scores.auc == pytest.approx(np.greater.outer(chance[yes], chance[~yes]).mean())
    assert scores.log_loss == pytest.approx(-np.log(np.where(yes, chance, 1 - chance)).mean())
    assert scores.mae == pytest.approx(np.abs(yes - chance).mean())
    assert scores.r2 == pytest.approx(1 - np.square(yes - chance).mean() / yes.var(ddof=0))


def test_binned_proportions_pool_tied_values():
    frame = FRAME.assign(x=FRAME.x // 2)
    bins = binned_proportions(fitted(frame, y="yes", family="binomial"))
    assert_allclose(bins[["proportion", "trials"]], frame.groupby("x").yes.agg(["mean", "size"]))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "natural"},
        {"model": "smoothing"},
        {"model": "gam", "k": 30},
        {"model": "loess"},
        {"model": "bspline", "df": 20, "estimator": "ridge"},
    ],
)
def test_training_error_falls_with_complexity_and_held_out_error_turns(options):
    frame = FRAME.assign(y=np.sin(FRAME.x / 2) + 0.3 * FRAME.noise1)
    rows, spec = asked(frame[:100], **options)
    curve, tested = complexity_curve(rows, spec, folds=4), complexity_curve(rows, spec, frame[100:])
    assert curve.training[-1] < curve.training[curve.best] < curve.training[0]
    adopted = fit_model(rows, tested.specs[2])
    assert tested.held_out[2] == pytest.approx(np.mean((adopted.predict(frame[100:])["fit"] - frame.y) ** 2))


@pytest.mark.parametrize("forward", [False, True])
def test_the_standard_error_of_a_series_covers_its_mean_error(forward):
    results = []
    for y in lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(150, 200))):
        fit = fitted({"x": np.arange(200), "y": y})
        results.append(cross_validate(fit.observations, fit.spec, forward=forward))
    errors, ses = np.transpose([(each.error, each.se) for each in results])
    assert np.mean(np.abs(errors - errors.mean()) < 2 * ses) > 0.88
    assert np.median(ses) < 1.5 * errors.std()
