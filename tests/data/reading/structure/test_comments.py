import numpy as np
import pytest

ROWS = [[1, 2.5, 7], [2, 4.5, 8], [4, 7.5, 3]]
NUMBERED = ["column 1", "column 2", "column 3"]


@pytest.mark.parametrize("mark", "#%")
@pytest.mark.parametrize("separator", [" ", ",", "\t", ";"])
@pytest.mark.parametrize("header", ["", "x y z\n", "{} x y z\n"])
def test_comments_are_neither_header_nor_data(read, mark, separator, header):
    comments = ["Readings from a hill station", "", "Units are arbitrary", 'A 12" gauge, 1958 to 1961', ""]
    above = "".join(f"{mark} {text}\n" for text in comments)
    first, *others = (separator.join(map(str, row)) + "\n" for row in ROWS)
    names = header.replace("x y z", separator.join("xyz")).format(mark)
    between = f"{mark} gauge replaced\n{mark} {first}"
    table = read(f"{above}{names}{first}{between}{''.join(others)}{mark} end of file\n")
    assert list(table.frame) == (list("xyz") if header else NUMBERED)
    assert table.frame.to_numpy().tolist() == ROWS
    assert "rows 1–5" in " ".join(table.notes)


def test_a_monthly_record_with_a_ragged_commented_header(read):
    text = (
        "#  (-99.99 missing data;  -1 no data for #daily means in month)\n#\n"
        "#            decimal     average    #days\n#             date\n"
        "1958   3    1958.208      315.71       -1\n1958   4    1958.292      -99.99       21\n"
        "1958   5    1958.375      317.50       27\n1958   6    1958.458      317.10       30\n"
    )
    frame = read(text).frame
    np.testing.assert_array_equal(frame["column 4"], [315.71, np.nan, 317.5, 317.1])
    np.testing.assert_array_equal(frame["column 5"], [np.nan, 21, 27, 30])


@pytest.mark.parametrize(
    "header", ["#,y", "# of cases,y", "#id,y", "% cover,y", "%,y", "%RH y", "#   y", "% change\ty"]
)
def test_a_name_may_start_with_a_mark(read, header):
    separator = next(found for found in ",\t " if found in header)
    table = read(header + "\n" + "".join(f"{x}{separator}{y}\n" for x, y, _ in ROWS))
    assert list(table.frame) == [header.split(separator)[0], "y"]
    assert (len(table.frame), table.revisions) == (3, [])


@pytest.mark.parametrize("labels", [["#1", "#2", "#3"], ["#red", "blue", "#ff0000"], ["1", "#N/A", "3"]])
def test_a_cell_may_start_with_a_mark(read, labels):
    table = read("g,y\n" + "".join(f"{label},{row}\n" for row, label in enumerate(labels)))
    assert (table.frame["y"].tolist(), table.revisions) == ([0, 1, 2], [])
