import numpy as np
import pandas as pd
import pytest

from knotlab.errors import KnotlabError

nan = np.nan
CASES = {
    "touching": (
        "   x      y    z\n1990   19.5*****\n1991   21.2    1\n1992   22.212345\n"
        "1993   22.9    3\n1994  122.9-12.5\n",
        {"x": range(1990, 1995), "y": [19.5, 21.2, 22.2, 22.9, 122.9], "z": [nan, 1, 12345, 3, -12.5]},
    ),
    "touching signs": (
        "week     sst anom\n   1    23.4-0.4\n   2    23.4 0.8\n   3    24.2-0.3\n   4    24.4 0.5\n",
        {"week": range(1, 5), "sst": [23.4, 23.4, 24.2, 24.4], "anom": [-0.4, 0.8, -0.3, 0.5]},
    ),
    "empty cells": (
        "Rainfall at the hill station\n\nyear    rain    snow\n----    ----    ----\n1990    19.5       3\n"
        "1991               4\n1992     2.2\n1993    22.9      15\n\nSource: the 1994 yearbook\n",
        {"year": range(1990, 1994), "rain": [19.5, nan, 2.2, 22.9], "snow": [3, 4, nan, 15]},
    ),
    "labels with blanks": (
        "city             size  mean age\nNew York         8.25      36.9\nRome             2.75      45.1\n"
        "Rio de Janeiro    6.2      35.0\nArea 51          0.97      37.5\n",
        {
            "city": ["New York", "Rome", "Rio de Janeiro", "Area 51"],
            "size": [8.25, 2.75, 6.2, 0.97],
            "mean age": [36.9, 45.1, 35, 37.5],
        },
    ),
    "names with blanks": (
        "Year  Mean temp  Rain\n1990       19.5     3\n1991       21.5     4\n1992        2.5    15\n",
        {"Year": range(1990, 1993), "Mean temp": [19.5, 21.5, 2.5], "Rain": [3, 4, 15]},
    ),
    "flags and remarks": (
        "   x      y      z\n1990   19.5 b    3\n1991   21.2      4\n1992   22.2      5  not yet checked\n"
        "1993   22.9 p    6  Provisional\n1994   23.0      7\n",
        {
            "x": range(1990, 1995),
            "y": [19.5, 21.2, 22.2, 22.9, 23],
            "z": range(3, 8),
            "column 4": [nan, nan, "not yet checked", "Provisional", nan],
        },
    ),
    "comments": (
        "# Made by the night shift\n# x y z\n1990   19.5    3\n1991           4\n"
        "1992   22.2    5\n1993   22.9    6\n",
        {"x": range(1990, 1994), "y": [19.5, nan, 22.2, 22.9], "z": range(3, 7)},
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_aligned_columns_are_cut_by_position(read, case, line_end):
    text, columns = CASES[case]
    table = read(text.replace("\n", line_end))
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(columns), check_dtype=False, check_exact=True)
    assert "by their positions" in table.revisions[0]


def test_a_long_file_is_cut_by_all_of_its_rows(read):
    rows = [f"{x:6}{x * x:10}{x % 7:4}\n" for x in range(4000)]
    rows[3000] = f"{3000:6}{'':10}{1:4}\n"
    table = read("     x         y   z\n" + "".join(rows))
    np.testing.assert_array_equal(table.frame["y"], [nan if x == 3000 else x * x for x in range(4000)])
    assert table.revised_lines.tolist() == [3002]


@pytest.mark.parametrize(
    "text",
    ["x y z\n1 2 3\n100 5\n4 5 6\n7 8\n2 3 4\n", "x  y  z\n1  2.5  3\n100  5\n14  15  6\n7  8\n2  3  4\n"],
)
def test_rows_that_are_not_lined_up_are_never_cut(read, text):
    with pytest.raises(KnotlabError, match="rows 3 and 5"):
        read(text)


def test_aligned_text_that_blanks_separate_needs_no_cutting(read):
    table = read("Table 3\n\n   x      y\n1990   19.5\n1991    2.2\n1992   22.2\n")
    assert (table.frame.shape, table.revisions) == ((3, 2), [])
