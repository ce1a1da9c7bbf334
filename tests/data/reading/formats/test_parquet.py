import zlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from knotlab.data.reading.formats.parquet import LINES

LEVELS = ["low", "mid", "high"]


def save_copy(path, **columns):
    """As knotlab stores a table to share."""
    table = pa.table(columns)
    with parquet.ParquetWriter(path, table.schema) as writer:
        writer.write_table(table, row_group_size=2)
        writer.add_key_value_metadata({LINES: zlib.compress(np.full(len(table), 2, "<i8").tobytes()).hex()})


@pytest.mark.parametrize("ordered", [True, False])
def test_a_pandas_categorical_keeps_its_order(read, stored, ordered):
    frame = pd.DataFrame({"g": pd.Categorical(["high", None, "low", "mid"], LEVELS, ordered)})
    frame.to_parquet(stored, row_group_size=2)
    table = read()
    pd.testing.assert_frame_equal(table.frame, frame)
    assert "order of levels" in table.revisions[0]
    assert read(types={"g": "text"}).frame["g"].dtype == "str"


def test_a_factor_from_r_keeps_its_order(read, stored):
    table = pa.table({"g": pa.array(pd.Categorical(["high", "low"], LEVELS))}, metadata={"r": "A\n3\n"})
    parquet.write_table(table, stored)
    assert read().frame["g"].cat.categories.tolist() == LEVELS


def test_a_stored_copy_is_read_back_as_it_was_written(read, stored):
    ordered = pd.Categorical(["high", "mid", "low", None, "low"], LEVELS, ordered=True)
    numbers = {"y": [1, 2, -999, -999, 3], "date": [44197, 44198, 44199, 44200, 44201]}
    save_copy(
        stored, g=pa.array(ordered), id=pa.array(["NA", "007", "1", "2", "3"]).dictionary_encode(), **numbers
    )
    table = read()
    expected = pd.DataFrame({"g": ordered, "id": ["NA", "007", "1", "2", "3"], **numbers})
    pd.testing.assert_frame_equal(table.frame, expected)
    assert table.lines.tolist() == [2, 4, 6, 8, 10]


@pytest.mark.parametrize(
    ("frequency", "starts"),
    [("M", ["2020-01", "2020-02"]), ("Q", ["2020-01", "2020-04"]), ("Y", ["2020", "2021"])],
)
def test_periods_are_their_first_days(read, stored, frequency, starts):
    periods = pd.PeriodIndex([*pd.period_range("2020-01", periods=2, freq=frequency), None])
    pd.DataFrame({"t": periods}).to_parquet(stored)
    table = read()
    assert table.frame["t"].tolist() == [*map(pd.Timestamp, starts), pd.NaT]
    assert table.revisions


@pytest.mark.parametrize(
    ("index", "columns"),
    [
        (pd.RangeIndex(1990, 2000, 5, name="year"), {"year": [1990, 1995]}),
        (pd.RangeIndex(2, name="step"), {"step": [0, 1]}),
        (pd.RangeIndex(1990, 1992), {"index": [1990, 1991]}),
        (pd.Index([1990, 1997], name="year"), {"year": [1990, 1997]}),
        (pd.RangeIndex(2), {}),
    ],
)
def test_a_pandas_index_is_a_column(read, stored, index, columns):
    pd.DataFrame({"y": [1.5, 2.5]}, index).to_parquet(stored)
    assert read().frame.to_dict("list") == {**columns, "y": [1.5, 2.5]}


def test_single_precision_is_read_as_it_prints(read, stored):
    pd.DataFrame({"v": np.float32([0.3, 1e-7, np.nan, 16777216]), "w": np.float32(0.5)}).to_parquet(stored)
    table = read()
    np.testing.assert_array_equal(table.frame["v"], [0.3, 1e-7, np.nan, 16777216])
    assert ["“v”" in note and "“w”" not in note for note in table.revisions] == [True]
