"""Prediction tables and forecasts."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import AutoReg

from knotlab.models.inference.forecast import forecast
from knotlab.models.inference.prediction import prediction_table
from tests.models.tables import fitted, table

FRAME = table()
SERIES = FRAME.assign(x=FRAME.time, y=0.02 * FRAME.time + lfilter([1], [1, -0.6], FRAME.noise1))


def test_both_intervals_match_statsmodels():
    ours = prediction_table(fitted(FRAME, covariates=["z", "g"], errors="independent"), FRAME[:5])
    theirs = smf.ols("y ~ x + z + g", FRAME).fit().get_prediction(FRAME[:5]).summary_frame()
    assert_allclose(ours.drop(columns="note"), theirs)


def test_each_doubtful_row_has_its_note():
    new = pd.DataFrame({"x": [5, 12, None, 5, 5, "abc"], "z": [0, 0, 0, 9, 0, 0], "g": [*"aaaaqa"]})
    predicted = prediction_table(fitted(FRAME, "gam", covariates=["z"], group="g", separate=True), new)
    assert predicted["note"].tolist() == [
        "",
        "Extrapolated in x.",
        "No value for x.",
        "Extrapolated in z.",
        "This g is not in the data.",
        "This x cannot be read.",
    ]
    assert predicted["fit"].isna().tolist() == [False, False, True, False, True, True]


def test_no_rows_give_an_empty_table():
    assert prediction_table(fitted(FRAME, season=3.0, group="g", separate=True), FRAME[:0]).empty


def test_a_well_determined_count_gets_poissons_interval():
    frame = pd.DataFrame({"x": np.arange(20_000), "y": np.random.default_rng(1).poisson(7, 20_000)})
    predicted = prediction_table(fitted(frame, family="poisson"), frame[9000:9001])
    assert_allclose(predicted[["prediction_lower", "prediction_upper"]], [stats.poisson.interval(0.95, 7)])


@pytest.mark.parametrize("step", ["MS", "ME", "QS", "YE", "W", "D", "B", "h", "15min"])
def test_future_dates_follow_the_calendar_despite_gaps_and_order(step):
    dates = pd.date_range("2001-01-01", periods=43, freq=step, tz="Europe/Paris")
    frame = pd.DataFrame({"x": dates[:40], "y": FRAME.y[:40]}).drop([5, 6, 20])[::-1]
    assert forecast(fitted(frame), 3)["x"].tolist() == dates[40:].tolist()


def test_lagged_forecast_matches_statsmodels_once_the_lags_are_well_known():
    y = lfilter([1], [1, -0.6, -0.2], np.random.default_rng(3).normal(size=100_000))
    ours = forecast(fitted({"x": np.arange(len(y)), "y": y}, lags=2, errors="independent"), 6)
    theirs = AutoReg(y, 2, "ct").fit().get_prediction(len(y), len(y) + 5)
    assert_allclose(ours["fit"], theirs.predicted_mean)
    assert_allclose(ours["prediction_upper"] - ours["prediction_lower"], 2 * 1.96 * theirs.se_mean, rtol=1e-3)


def test_ar1_forecast_decays_from_the_last_residual_to_the_trend_and_season():
    fit = fitted(SERIES, errors="ar1", season=12, covariates=["z"])
    ours = forecast(fit, 40)
    trend = prediction_table(fit, ours[["x"]].assign(z=SERIES.z.mean()))
    assert_allclose(ours["fit"] - trend["fit"], fit.residuals[-1] * fit.phi ** np.arange(1, 41), atol=1e-12)
    assert ours["prediction_upper"].iloc[-1] == pytest.approx(
        trend["prediction_upper"].iloc[-1], abs=0.05 * fit.sigma
    )
    assert ours["note"][0].startswith("With z at ")


@pytest.mark.parametrize("options", [{"lags": 1}, {"errors": "ar1"}])
def test_forecast_intervals_cover(options):
    rng, covered = np.random.default_rng(2), []
    for _ in range(150):
        y = lfilter([1], [1, -0.6], rng.normal(size=125))
        ahead = forecast(fitted({"x": np.arange(120), "y": y[:120]}, **options), 5)
        covered.append((ahead["prediction_lower"] < y[120:]) & (y[120:] < ahead["prediction_upper"]))
    assert 0.91 < np.mean(covered) < 0.98
