import csv
import io

import openpyxl
import pandas as pd
import pytest

from knotlab.errors import KnotlabError
from knotlab.export import tables

TEXTS = [
    "=1+1",
    "+1",
    "-2+3",
    "@SUM(A1)",
    "\t=1",
    " =1",
    "'x",
    "{=A1}",
    "<r><t>a</t></r>",
    "http://a.b",
    "007",
]
FRAME = pd.DataFrame(
    {
        "=name": TEXTS,
        "number": [-1 / 3, None, *range(9)],
        "day": pd.to_datetime(["2020-02-29", None, "1850-01-01", *["2021-01-01"] * 8]),
    }
)


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CELLS", 12)


def test_no_csv_text_starts_like_a_formula_and_numbers_keep_every_digit():
    tables.write_csv(FRAME, file := io.BytesIO())
    names, *rows = csv.reader(io.StringIO(file.getvalue().decode("utf-8-sig")))
    assert names == ["'=name", "number", "day"]
    assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in rows)
    assert [row[0].removeprefix("'") for row in rows] == TEXTS
    assert [row[1:] for row in rows[:2]] == [[repr(-1 / 3), "2020-02-29"], ["", ""]]


def test_workbook_text_is_text_and_dates_are_dates():
    tables.write_workbook({"Sheet": FRAME}, file := io.BytesIO())
    text, number, day = openpyxl.load_workbook(file).active.columns
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in text] == [
        (each, "s", None) for each in ["=name", *TEXTS]
    ]
    assert [cell.value for cell in number[1:3]] == [pytest.approx(-1 / 3, rel=1e-15), None]
    assert [cell.value for cell in day[1:4]] == [pd.Timestamp("2020-02-29"), None, "1850-01-01"]


def test_a_table_too_long_for_a_sheet_is_refused_not_cut(monkeypatch):
    monkeypatch.setattr(tables, "SHEET_ROWS", 10)
    with pytest.raises(KnotlabError, match="Download the CSV"):
        tables.write_workbook({"Sheet": FRAME}, io.BytesIO())
