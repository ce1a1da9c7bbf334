"""Where a forecast starts, its calendar and its groups."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.tseries.holiday import USFederalHolidayCalendar
from scipy.signal import lfilter

import knotlab
from knotlab.cli import main
from knotlab.models.inference.calendar import following

J = np.arange(60)
SERIES = pd.DataFrame(
    {"x": J, "y": J / 10 + lfilter([1], [1, -0.7], np.random.default_rng(1).normal(size=60))}
)


@pytest.mark.parametrize("options", [{"holdout": 0.2}, {"exclude": [58, 59]}, {"holdout": 0.2, "lags": 1}])
def test_a_forecast_starts_after_the_tables_last_row(options):
    assert knotlab.fit(SERIES, "x", "y", **options).forecast(2)["x"].tolist() == [60, 61]


def test_a_lag_starts_from_the_last_held_out_row():
    fit = knotlab.fit(SERIES, "x", "y", lags=1, holdout=0.2)
    first = fit.terms()["estimate"] @ [1, 60, SERIES.y[59]]
    assert_allclose(fit.forecast(2)["fit"], [first, fit.terms()["estimate"] @ [1, 61, first]])


@pytest.mark.parametrize("options", [{"lags": 2}, {"errors": "ar1"}])
def test_excluded_last_rows_are_forecast_across(options):
    excluded = knotlab.fit(SERIES, "x", "y", exclude=[58, 59], **options).forecast(3)
    shorter = knotlab.fit(SERIES[:58], "x", "y", **options).forecast(5)[2:]
    assert_allclose(excluded.drop(columns="note"), shorter.drop(columns="note"))


@pytest.mark.parametrize(
    "step", ["BME", "BMS", "BQE", "BYE", "WOM-3FRI", "LWOM-FRI", "4W", "30D", "2MS", "2W"]
)
def test_dates_keep_to_their_rule(step):
    dates = pd.date_range("2019-01-01 16:00", periods=50, freq=step)
    assert following(dates[:36].to_series(), dates[35], 14).tolist() == dates[36:].tolist()


def test_a_holiday_at_the_end_of_a_month_does_not_repeat_the_month():
    month_end = pd.offsets.CustomBusinessMonthEnd(calendar=USFederalHolidayCalendar())
    dates = pd.date_range("2020-01-01", "2021-05-31", freq=month_end)  # ends on Friday 28 May
    assert following(dates.to_series(), dates[-1], 2).strftime("%F").tolist() == ["2021-06-30", "2021-07-30"]


def test_the_thirtieth_returns_after_february():
    dates = pd.to_datetime(["2020-11-30", "2020-12-30", "2021-01-30", "2021-02-28"])
    assert following(dates.to_series(), dates[-1], 1)[0] == pd.Timestamp("2021-03-30")


def test_every_group_has_its_forecast(tmp_path, capsys):
    frame = pd.DataFrame({"x": J // 2, "g": [*"ab"] * 30, "o": J % 2, "y": J // 2 * (1 + J % 2) + J % 2})
    ahead = knotlab.fit(frame, "x", "y", group="g", separate=True, offset="o").forecast(2)
    assert ahead[["x", "g"]].to_numpy().tolist() == [[30, "a"], [31, "a"], [30, "b"], [31, "b"]]
    assert_allclose(ahead["fit"], [30, 31, 61, 63])
    frame.to_csv(path := tmp_path / "t.csv")
    main(["fit", str(path), *["--x", "x", "--y", "y", "--group", "g", "--forecast", "1", "--json"]])
    assert [row["g"] for row in json.loads(capsys.readouterr().out)["forecast"]] == ["a", "b"]
