import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest


@pytest.mark.parametrize("split", ["{}/{:02}", "{}-{:02}", "{}–{:02}", "FY{}/{:02}"])
def test_split_years_are_their_first_year(column, split):
    years = list(range(1998, 2012))
    found, notes = column([split.format(year, (year + 1) % 100) for year in years])
    assert found.tolist() == years
    assert "split years" in notes


def test_split_years_may_be_written_in_full(column):
    np.testing.assert_array_equal(column(["2018/2019", "n/a", "2019/2020"])[0], [2018, np.nan, 2019])


@pytest.mark.parametrize("cells", [["2010-11", "2010-11"], ["2010-11", "2010-12", "2011-01"]])
def test_months_are_not_split_years(column, cells):
    assert column(cells)[0].tolist() == list(map(pd.Timestamp, cells))


def test_longer_spans_of_years_stay_text(column):
    assert column(["1990-1994", "1995-1999"])[0].tolist() == ["1990-1994", "1995-1999"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["5:47", "6:02", "5:59", "12:00", "0:45"], [347, 362, 359, 720, 45]),
        (["00:30", "01:00", "01:30", "02:00", "02:30"], [30, 60, 90, 120, 150]),
        (["58:12", "1:02:03"], [3492, 3723]),
        (["125:30", "-0:30", "DNF"], [7530, -30, np.nan]),
        (["1:02.5", "0:59,25"], [62.5, 59.25]),
        (["0 days 00:05:47", "1 days 02:00:00"], [347, 93_600]),
    ],
)
def test_durations_count_their_last_part(column, cells, values):
    found, notes = column(cells)
    np.testing.assert_array_equal(found, values)
    assert "as seconds" in notes


@pytest.mark.parametrize(
    "cells",
    [
        ["12:30", "13:00"],
        [f"{hour:02}:30" for hour in range(8, 18)],
        ["22:45", "23:30", "00:15", "01:10", "23:05"],
        ["1:10", "1:20", "1:40", "1:80", "1:50", "1:30"],
    ],
)
def test_times_of_day_and_ratios_stay_text(column, cells):
    assert column(cells)[0].tolist() == cells


def test_times_of_day_are_minutes_on_request(column):
    assert "times of day" in column(["12:30", "13:00"])[1]
    assert column(["12:30", "13:00"], types={"v": "number"})[0].tolist() == [750, 780]


def test_cells_formatted_as_times_are_seconds(read, stored):
    book = openpyxl.Workbook()
    book.active.append(["lap", "worked"])
    book.active.append([datetime.time(0, 5, 47), datetime.timedelta(hours=7, minutes=30)])
    book.active.append([datetime.time(0, 6, 2), datetime.timedelta(hours=50)])
    book.save(stored)
    assert read().frame.to_dict("list") == {"lap": [347, 362], "worked": [27_000, 180_000]}
