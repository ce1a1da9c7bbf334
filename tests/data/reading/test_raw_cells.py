import openpyxl
import pandas as pd
import pytest

from knotlab.data.reading import ReadOptions, read_cells
from knotlab.errors import KnotlabError


def test_cells_are_shown_as_they_stand(stored):
    stored.write_text("Title\n\nx;y\n1,50;NA\n")
    cells = read_cells(stored)
    assert cells.rows == (("Title", ""), ("", ""), ("x", "y"), ("1,50", "NA"))
    assert (cells.lines, cells.letters, cells.sheets) == ((1, 2, 3, 4), ("A", "B"), ())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x,y\n1,900\n2,1,250\n3,1,800\n4,2,700\n", {}),
        ('x,y\n1,"a\n2,b\n', {}),
        ('[{"x": 1,}]', {}),
        ("x,y\n", {}),
        ("x,y\n1,2\n", {"header": 90}),
        ("x,y\n1,2\n", {"sheet": "Data"}),
        ("é,x\n1,2\n", {"encoding": "ascii"}),
    ],
)
def test_a_refused_file_still_shows_its_cells(read, stored, text, options):
    with pytest.raises(KnotlabError):
        read(text, **options)
    assert "x" in "".join(read_cells(stored, ReadOptions(**options)).rows[0])


def test_a_large_table_shows_its_corner_or_the_rows_at_its_header(stored):
    stored.write_text("".join(",".join([str(row)] * 40) + "\n" for row in range(1, 5000)))
    cells = read_cells(stored)
    assert (cells.lines[-1], cells.letters[-1], cells.rows[-1][0]) == (30, "O", "30")
    cells = read_cells(stored, ReadOptions(header=70))
    assert cells.rows[cells.lines.index(70)][0] == "70"


def test_a_workbook_shows_any_sheet_with_its_own_row_numbers(stored):
    book = openpyxl.Workbook()
    book.active["C4"], book.active["D5"] = "Summary", 2.5
    book.create_sheet("Empty")
    long = book.create_sheet("Long")
    for row in range(1, 100):
        long.cell(row + 2, 1, row)
    book.save(stored)
    cells = read_cells(stored, ReadOptions(sheet="Sheet"))
    assert (cells.sheets, cells.sheet) == (("Sheet", "Empty", "Long"), "Sheet")
    assert (cells.lines, cells.letters, cells.rows) == ((4, 5), ("C", "D"), (("Summary", ""), ("", "2.5")))
    assert read_cells(stored, ReadOptions(sheet="Empty")).rows == ()
    assert read_cells(stored, ReadOptions(sheet="Gone")).sheet == "Long"
    assert read_cells(stored, ReadOptions(sheet="Long")).lines == tuple(range(3, 33))


def test_a_file_that_names_its_columns_gives_the_names_apart(stored):
    pd.DataFrame({"g": pd.Categorical(["b", "a"]), "y": [1.5, None]}).to_parquet(stored)
    cells = read_cells(stored)
    assert (cells.names, cells.rows) == (("g", "y"), (("b", "1.5"), ("a", "")))


@pytest.mark.parametrize("content", [b"", b"<html>", b"PAR1\x00"])
def test_a_file_with_no_cells_is_refused(stored, content):
    stored.write_bytes(content)
    with pytest.raises(KnotlabError, match="mine"):
        read_cells(stored, name="mine")
