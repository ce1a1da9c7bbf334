import json

import pandas as pd
import pytest

COLUMNS = {"g": ["a", "b", "c"], "y": [1.5, 2.5, 4.5]}
INDEXES = {
    "dates": pd.date_range("1969-12-31", periods=3, freq="3000D"),
    "years": pd.Index([1990, 1991, 1995]),
    "labels": pd.Index(["north", "south", "east"]),
}


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_a_pandas_index_is_the_first_column(read, index, orient):
    frame = read(pd.DataFrame(COLUMNS, INDEXES[index]).to_json(orient=orient, date_format="iso")).frame
    assert frame.iloc[:, 0].tolist() == list(INDEXES[index])
    assert frame.iloc[:, 1:].to_dict("list") == COLUMNS


def test_an_index_in_milliseconds_is_dates(read):
    frame = read(json.dumps({"y": {"-86400000": 1, "0": 2, "1577836800000": 3}})).frame
    assert frame["index"].tolist() == list(pd.to_datetime(["1969-12-31", "1970-01-01", "2020-01-01"]))


def test_a_series_is_a_table(read):
    frame = read(pd.Series(COLUMNS["y"], INDEXES["years"]).to_json()).frame
    assert frame.to_dict("list") == {"index": [1990, 1991, 1995], "value": COLUMNS["y"]}


def test_records_keyed_by_name_are_rows(read):
    table = read(json.dumps({name: {"x": x, "y": 2 * x} for x, name in enumerate("abc")}))
    assert table.frame.to_dict("list") == {"key": list("abc"), "x": [0, 1, 2], "y": [0, 2, 4]}
    assert not table.revisions


def test_numbers_read_as_text_are_written_as_python_writes_them(read):
    numbers = [sign * 1.2345678901234567 * 10.0**power for sign in (1, -1) for power in range(-9, 15)]
    numbers += [0.0001, 0.1, 9999999999.5, 1e16, 1e-5]
    table = read(json.dumps({"v": [*numbers, 12.0, 2**60, True]}), types={"v": "text"})
    assert table.frame["v"].tolist() == [*map(repr, numbers), "12", str(2**60), "True"]
