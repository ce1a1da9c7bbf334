import pandas as pd
import pytest

from knotlab.data.reading import AmbiguousError
from knotlab.errors import KnotlabError


@pytest.mark.parametrize(
    ("cell", "stamp"),
    [
        *[
            (cell, "2024-01-31")
            for cell in (
                *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24", "31jan2024"),
                *("January 31st, 2024", "Wed, 31 Jan 2024", "31. Januar 2024", "2024年1月31日"),
            )
        ],
        *[
            (cell, "2020-04-01")
            for cell in ("2020-Q2", "Q2 2020", "2020q2", "2020-04", "Apr 2020", "2020M04")
        ],
        ("2020-W01", "2019-12-30"),
        ("1500-03-01", "1500-03-01"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("1/31/2024 1:05:09 pm", "2024-01-31 13:05:09"),
        ("2024-01-31T10:00:00.25-05:30", "2024-01-31 15:30:00.25"),
        ("2024-01-31T10:00:00Z", "2024-01-31 10:00"),
    ],
)
def test_written_dates_are_read(column, cell, stamp):
    assert column([cell, cell])[0].tolist() == [pd.Timestamp(stamp)] * 2


def test_an_ambiguous_order_asks_and_the_option_settles_it(column):
    cells = ["01/01/2020", "03/04/2020"]
    with pytest.raises(AmbiguousError, match=r'03/04/2020.*row 3.*dates="dmy".*--dates') as caught:
        column(cells)
    assert [r.label for r in caught.value.readings] == [
        "03/04/2020 is 3 April 2020",
        "03/04/2020 is 4 March 2020",
    ]
    assert column(cells, dates="mdy")[0][1] == pd.Timestamp("2020-03-04")
    assert column([*cells, "13/04/2020"])[0][1] == pd.Timestamp("2020-04-03")


def test_both_orders_in_one_column_are_never_mixed(column):
    cells = ["13/01/2020", "01/14/2020", "02/03/2020"]
    with pytest.raises(AmbiguousError, match="both orders"):
        column(cells)
    found, notes = column(cells, dates="dmy")
    assert found.isna().tolist() == [False, True, False]
    assert "row 3: not a date" in notes


def test_a_day_not_in_the_calendar_is_missing(column):
    found, notes = column(["2023-02-28", "2023-02-29", "2024-02-29"])
    assert found.isna().tolist() == [False, True, False]
    assert "“2023-02-29” as missing in row 3" in notes


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2.10", "1.3.11"],
        ["2017-1", "2017-2", "2018-1", "2018-2"],
        [f"2017-{week}" for week in range(1, 15)],
        [f"1001-{part}" for part in range(1, 9)],
    ],
)
def test_versions_terms_weeks_and_serial_numbers_stay_text(column, cells):
    assert column(cells)[0].tolist() == cells


@pytest.mark.parametrize("number", [2021, 202101, 20210101, 44197, 1609459200, 1609459200000])
def test_numbers_become_dates_on_request(column, number):
    assert column([number, number])[0][0] == number
    assert column([number, number], types={"v": "date"})[0][0] == pd.Timestamp("2021-01-01")


def test_day_numbers_under_the_name_date_are_dates(read):
    frame = read("Date,sales to date\n44197,44197\n44198,44198\n").frame
    assert frame.iloc[0].tolist() == [pd.Timestamp("2021-01-01"), 44197]


def test_months_need_no_leading_zero(column):
    found, notes = column([f"2017-{month}" for month in range(1, 13)])
    assert found.tolist() == list(pd.date_range("2017-01", periods=12, freq="MS"))
    assert "each period as its first day" in notes


def test_day_numbers_of_the_1950s_are_dates(read):
    table = read("Date,y\n21551,1\n21582,2\n")
    assert table.frame["Date"].tolist() == [pd.Timestamp("1959-01-01"), pd.Timestamp("1959-02-01")]
    assert "21551 is 1959-01-01" in table.revisions[0]


@pytest.mark.parametrize("numbers", [[1958.2, 1958.3], [1, 365], [720, 721]])
def test_other_numbers_under_the_name_date_stay_numbers(read, numbers):
    assert read("date,y\n{},1\n{},2\n".format(*numbers)).frame["date"].tolist() == numbers


def test_the_type_date_reads_decimal_years(column):
    found, _ = column([2020.5, 2021], types={"v": "date"})
    assert found.tolist() == [pd.Timestamp("2020-07-02"), pd.Timestamp("2021-01-01")]


def test_the_type_date_refuses_numbers_that_count_something_else(column):
    with pytest.raises(KnotlabError, match="holds no dates"):
        column([720, 721], types={"v": "date"})
