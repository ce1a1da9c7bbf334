import numpy as np
import pandas as pd
import pytest

LEVELS = [315.7 + row * 3.5 for row in range(30)]
TEMPERATURES = [row * 2.5 - 38 for row in range(30)]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (LEVELS, [-99.99]),
        (LEVELS, [-99.99, -99.99, -999]),
        (LEVELS, [9999]),
        (LEVELS, [999.9, 999.9]),
        (TEMPERATURES, [-99.9, -99.9]),
        (TEMPERATURES, [-9999]),
        (list(range(0, 3000, 100)), [-999]),
        ([row / 20 for row in range(30)], [-9.99, -9.99, -0.99, -0.99]),
        ([1, 2, 3, 4, 5] * 3, [99, 99, -9, -9]),
    ],
)
def test_a_code_of_nines_apart_from_the_values_is_missing(column, values, codes):
    found, notes = column([*values[:3], *codes, *values[3:]])
    np.testing.assert_array_equal(found, [*values[:3], *[np.nan] * len(codes), *values[3:]])
    assert f"“{codes[0]}”" in notes


@pytest.mark.parametrize(
    "values",
    [
        [*range(100), 99],
        [*range(900, 1000, 3), 999],
        [*range(60, 130), 99, 99],
        [*range(-99, 99, 9), -99],
        [-9, -9, *range(-7, 20)],
        [-99, *range(0, 5000, 100)],
        [3, 11, 33, 99] * 3,
        [0, 33, 66, 99] * 3,
        [4.99, 9.99, 19.99, 29.99, 99.99, 99.99],
        [0.1, 0.2, 0.15, 0.99, 0.99],
        [0, 99, 0, 99],
        [1, 2, 3, 9, 9],
    ],
)
def test_nines_that_belong_to_their_column_are_values(column, values):
    assert column(values)[0].tolist() == values


def test_a_lone_large_number_of_nines_is_kept_and_pointed_out(column):
    found, notes = column([*range(20), 999])
    assert found[20] == 999
    assert "kept 999 in row 22" in notes


def test_a_code_named_above_the_table_is_missing_where_it_stands_apart(read):
    rows = "".join(
        f"{days},{change},{age}\n" for days, change, age in [(-1, -1, 99), (28, -3, 80), (30, 2, 81)]
    )
    table = read(f"# 99 = missing; -1 no data for days\ndays,change,age\n{rows}")
    np.testing.assert_array_equal(table.frame, [[np.nan, -1, np.nan], [28, -3, 80], [30, 2, 81]])
    assert (len(table.revisions), len(table.revised_lines)) == (2, 0)


def test_the_type_number_keeps_a_code(column):
    assert column([*LEVELS, -99.99], types={"v": "number"})[0].min() == -99.99


def test_codes_are_found_in_a_typed_file(read, stored):
    pd.DataFrame({"v": np.float32([*LEVELS, -99.99])}).to_stata(stored, write_index=False)
    assert read().frame["v"].isna().tolist() == [False] * 30 + [True]
