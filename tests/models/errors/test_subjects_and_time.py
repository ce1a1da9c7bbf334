"""Rows that come in subjects, in several series, or in an order of their own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter

import knotlab
from knotlab import KnotlabError
from knotlab.models.design.folds import Folds
from knotlab.models.diagnostics.subjects import id_columns, is_named_as_id, likely_subjects
from knotlab.models.errors import clusters
from tests.models.tables import fitted
from tests.shared import SHARED, needs_shared


def panel(subjects=12, days=8, seed=0):
    rng = np.random.default_rng(seed)
    who, x = np.repeat(np.arange(subjects), days), np.tile(np.arange(days, dtype=float), subjects)
    level, slope = rng.normal(size=(2, subjects))[:, who]
    frame = pd.DataFrame({"x": x, "who": who + 100, "diet": who % 2, "z": rng.normal(size=len(x))})
    return frame.assign(y=3 * level + (2 + slope) * x + rng.normal(size=len(x)))


def test_in_a_balanced_panel_the_slope_has_the_t_interval_of_the_subjects_slopes():
    frame = panel()
    slopes = [np.polyfit(own.x, own.y, 1)[0] for _, own in frame.groupby("who")]
    theirs = stats.ttest_1samp(slopes, 0)
    for options in ({}, {"group": "who"}):
        ours = fitted(frame, cluster="who", **options).terms().iloc[1]
        assert_allclose(
            [ours.lower, ours.upper, ours.p_value], [*theirs.confidence_interval(), theirs.pvalue]
        )


def test_two_diets_are_compared_as_their_subjects_means_are():
    frame = panel()
    means = frame.groupby("who")[["diet", "y"]].mean()
    theirs = stats.ttest_ind(means.y[means.diet == 0], means.y[means.diet == 1])
    assert knotlab.fit(frame, "x", "y", group="diet", cluster="who").group_test()["p_value"] == pytest.approx(
        theirs.pvalue
    )


def test_cr2_is_its_dense_formula_in_an_unbalanced_panel():
    frame = panel().sample(frac=0.7, random_state=0)
    design = np.column_stack([np.ones(len(frame)), frame.x, frame.z])
    loadings = np.linalg.pinv(design)
    rest, columns = np.eye(len(frame)) - design @ loadings, []
    for rows in frame.groupby("who").indices.values():
        values, vectors = np.linalg.eigh(rest[np.ix_(rows, rows)])
        columns.append(rest[:, rows] @ (vectors / np.sqrt(values)) @ vectors.T @ loadings[2, rows])
    gram, se = np.array(columns) @ np.transpose(columns), np.linalg.norm(np.array(columns) @ frame.y)
    ours = fitted(frame, covariates=["z"], cluster="who").terms().iloc[2]
    half_width = se * stats.t.ppf(0.975, np.trace(gram) ** 2 / np.square(gram).sum())
    assert_allclose([ours.se, ours.upper - ours.estimate], [se, half_width])


def test_very_many_subjects_get_nearly_the_same_errors(monkeypatch):
    frame = panel(600, 4)
    exact = fitted(frame, cluster="who").terms()
    monkeypatch.setattr(clusters, "MOST_SUBJECTS", 100)
    assert_allclose(fitted(frame, cluster="who").terms()[["se", "upper"]], exact[["se", "upper"]], rtol=1e-3)


@needs_shared
def test_sleepstudy_has_rs_cr2_and_newey_west_does_not_shrink_it():
    sleep = SHARED / "questions/data/sleep.csv"
    terms = knotlab.fit(sleep, "Days", "Reaction", cluster="Subject").terms()
    assert_allclose(
        terms[["se", "lower"]], [[6.824556532069, 237.006549165321], [1.545788896295, 7.205956466152]]
    )
    tied = knotlab.fit(sleep, "Days", "Reaction", errors="newey_west")
    assert tied.terms()["se"][1] > 1.23 and "name the column of subjects" in tied.notes[-1]


@needs_shared
def test_ar1_within_groups_has_nlmes_likelihood():
    fit = knotlab.fit(SHARED / "reported/ar1_in_groups.csv", "x", "y", group="g", errors="ar1")
    assert fit.summary()["loglik"] == pytest.approx(-134.51129926951, abs=1e-6)
    assert np.isfinite(fit.forecast(2)["prediction_upper"]).all()


@pytest.mark.parametrize("errors", ["auto", "ar1", "newey_west"])
def test_time_orders_the_rows_as_it_would_as_x(errors):
    z, noise = lfilter([1], [1, -0.8], np.random.default_rng(1).normal(size=(2, 300)))
    frame = pd.DataFrame({"z": z, "y": z + noise, "day": np.arange(300)}).sample(frac=1, random_state=0)
    by_time = fitted(frame, x="z", covariates=["day"], time="day", errors=errors).terms().set_index("term")
    by_x = fitted(frame, x="day", covariates=["z"], errors=errors).terms().set_index("term")
    assert_allclose(by_time.loc["z"][["estimate", "se"]], by_x.loc["z"][["estimate", "se"]], rtol=0.02)
    assert by_time.loc["z", "estimate"] == pytest.approx(by_x.loc["z", "estimate"], rel=1e-6)


def test_rows_that_share_a_days_shock_count_as_one():
    rng, day = np.random.default_rng(0), np.repeat(np.arange(200), 10)
    frame = pd.DataFrame({"x": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")})
    frame["y"] = rng.normal(size=200)[day] + rng.normal(size=2000)
    assert fitted(frame).terms()["se"][1] == pytest.approx(np.sqrt(1.1 / 200 / day.var()), rel=0.2)


def test_folds_and_hold_outs_keep_subjects_whole_and_time_in_order():
    frame = panel(20).assign(when=lambda d: np.random.default_rng(0).permutation(len(d)))
    fit = knotlab.fit(frame, "x", "y", cluster="who", holdout=0.25)
    assert frame.who[fit.rows().index].value_counts().tolist() == [8] * 15
    rows = fit._model.observations
    assert (pd.Series(Folds.of(rows, 5).block).groupby(rows.cluster).nunique() == 1).all()
    rows = knotlab.fit(frame, "z", "y", time="when", holdout=0.25)._model.observations
    assert rows.time.max() == 119
    assert (np.diff(Folds.of(rows, 5, forward=True).block[np.argsort(rows.time)]) >= 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": "one"}, "need several"),
        ({"errors": "ar1"}, "Name the subjects or groups"),
        ({"errors": "ar1", "group": "who", "model": "piecewise", "find_knots": 1}, "automatic errors"),
        ({"time": "z", "lags": 1}, "order of x"),
    ],
)
def test_what_has_no_meaning_is_refused_with_a_remedy(options, message):
    with pytest.raises(KnotlabError, match=message):
        fitted(panel().assign(one=1), **options)


def test_a_subject_column_is_proposed_only_if_its_rows_share_their_residuals():
    frame = panel()
    ids = id_columns(frame, np.arange(96), "x")
    assert likely_subjects(fitted(frame), ids) == "who"
    assert likely_subjects(fitted(frame, cluster="who"), ids) is None
    assert likely_subjects(fitted(frame, y="z"), ids) is None


def test_an_id_is_known_by_its_name():
    names = ["Subject", "patient_no", "userID", "Chick", "id", "tree height", "width", "fluid", "patient age"]
    assert [is_named_as_id(pd.Series([1, 2], name=name)) for name in names] == [True] * 5 + [False] * 4
