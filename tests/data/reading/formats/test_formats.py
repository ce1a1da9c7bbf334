import datetime
import decimal
import gzip
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from pyarrow import parquet

from knotlab.data.reading import ReadOptions, read_table
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from tests.shared import SHARED, needs_shared

FRAME = pd.DataFrame(
    {
        "day": pd.to_datetime(["2020-01-31", "2020-03-04", "2021-12-01"]),
        "place": ["Zürich", "São Paulo", "Köln"],
        "size": [1.125, np.nan, -0.1],
    }
)
WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path.open("wb"), index=False, engine="openpyxl"),
    "parquet": FRAME.to_parquet,
    "stata": lambda path: FRAME.to_stata(path, write_index=False, version=118),
    "old stata": lambda path: FRAME.to_stata(path, write_index=False, version=114),
    "spss": lambda path: pyreadstat.write_sav(FRAME, path),
    "json lines": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    **{
        f"json {orient}": lambda path, orient=orient: FRAME.to_json(path, orient=orient, date_format="iso")
        for orient in ("records", "columns", "split")
    },
    **{
        encoding: lambda path, encoding=encoding: FRAME.to_csv(path, index=False, encoding=encoding)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")
    },
}


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def save_ods(path, rows):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def ods_row(value, rows, columns):
    return (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell office:value-type="float" '
        f'office:value="{value}" table:number-columns-repeated="{columns}"/></table:table-row>'
    )


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_table(read, stored, kind):
    WRITERS[kind](stored)
    pd.testing.assert_frame_equal(read().frame, FRAME, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "stata", "spss", "json records"])
def test_a_truncated_file_is_refused_under_the_users_name(read, stored, kind):
    WRITERS[kind](stored)
    with pytest.raises(KnotlabError, match=r"mine\.dat") as caught:
        read(stored.read_bytes()[: stored.stat().st_size // 2])
    assert stored.name not in str(caught.value)


@pytest.mark.parametrize(
    "content",
    [b"", b" \n", gzip.compress(b"x,y\n1,2", mtime=0), b"<html>", bytes(range(256)) * 9, b"[]", b'{"a": 1}'],
)
def test_what_is_no_table_is_refused(read, content):
    with pytest.raises(KnotlabError, match=r"mine\.dat"):
        read(content)


def test_short_utf8_is_never_taken_for_another_encoding(read):
    assert list(read("t (°C);€\n1;2\n").frame) == ["t (°C)", "€"]
    assert list(read("wartość;y\n1;2\n".encode("cp1250"), encoding="cp1250").frame) == ["wartość", "y"]


def test_ods_is_read(read, stored):
    save_ods(stored, ods_row(1.5, 3, 2))
    assert read().frame.to_numpy().tolist() == [[1.5, 1.5]] * 3


def test_the_first_sheet_with_a_table_is_read_unless_another_is_chosen(read, stored):
    rows = [["x", "y"], [1, 2], [2, 4], [4, 5]]
    save_workbook(stored, About=[["Read me"]], Data=[[], *rows], More=[["u", "v"], [7, 8]])
    table = read()
    assert (table.sheets, table.sheet, table.lines.tolist()) == (("About", "Data", "More"), "Data", [3, 4, 5])
    assert list(read(sheet="More").frame) == ["u", "v"]
    with pytest.raises(KnotlabError, match="“About”, “Data” and “More”"):
        read(sheet="Other")


def test_stored_numbers_ignore_the_decimal_mark_of_text(read, stored):
    save_workbook(stored, S=[["x", "y"], [1.125, 1.125], [2.375, "2,5"], [3.625, "#DIV/0!"]])
    table = read(decimal=",")
    np.testing.assert_array_equal(table.frame, [[1.125, 1.125], [2.375, 2.5], [3.625, np.nan]])
    assert any("“#DIV/0!” as missing in row 4" in note for note in table.notes)


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter"])
def test_formulas_with_no_saved_value_are_missing_and_noted(read, stored, writer):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [5, "=A3*2", 7]})
    with stored.open("wb") as file:
        frame.to_excel(file, index=False, engine=writer)
    table = read()
    np.testing.assert_array_equal(table.frame["y"], [5, np.nan, 7])
    assert "Formulas in row 3" in table.notes[0]


def test_a_formula_gives_its_saved_value(read, stored):
    with xlsxwriter.Workbook(stored) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", 1])
        sheet.write_formula(2, 0, "=A2*2", None, 2)
        sheet.write_formula(3, 0, "=A2*0", None, 0)
    assert read().frame["y"].tolist() == [1, 2, 0]


def test_parquet_types_become_those_of_a_table(read, stored):
    noon = datetime.datetime(2020, 1, 1, 12)
    columns = {
        "id": [2**53 + 1, None],
        "money": [decimal.Decimal("1.125"), decimal.Decimal("0.100")],
        "level": pa.array(["1", "2"]).dictionary_encode(),
        "at": pa.array([noon, noon], pa.timestamp("ms", "Asia/Tokyo")),
        "nested": [[1], [2]],
    }
    parquet.write_table(pa.table(columns), stored)
    table = read()
    assert table.frame.iloc[0].tolist() == ["9007199254740993", 1.125, "1", noon]
    assert any("“nested”" in note for note in table.notes)


def test_value_labels_replace_codes_unless_numbers_are_asked_for(read, stored):
    pyreadstat.write_sav(pd.DataFrame({"g": [1, 2]}), stored, variable_value_labels={"g": {1: "lo", 2: "hi"}})
    assert read().frame["g"].tolist() == ["lo", "hi"]
    assert read(types={"g": "number"}).frame["g"].tolist() == [1, 2]


def test_json_records_may_be_wrapped_and_nested(read):
    records = [{"id": 2**63 + 1, "size": {"w": 1.5}}, {"id": 2, "size": {"w": 2.5}}]
    frame = read(json.dumps({"count": 2, "items": records})).frame
    assert frame.to_dict("list") == {"id": [str(2**63 + 1), "2"], "size.w": [1.5, 2.5]}


@pytest.mark.parametrize("kind", ["utf-8", "xlsx", "parquet", "stata", "json records"])
@pytest.mark.parametrize(("limit", "size"), [("rows", 3), ("columns", 3), ("cells", 9)])
def test_a_table_may_reach_a_limit_but_not_pass_it(read, stored, monkeypatch, kind, limit, size):
    WRITERS[kind](stored)
    monkeypatch.setattr(LIMITS, limit, size)
    assert read().frame.shape == (3, 3)
    monkeypatch.setattr(LIMITS, limit, size - 1)
    with pytest.raises(KnotlabError, match=f"{size} {limit}; the limit is {size - 1}"):
        read()


def test_small_files_that_unpack_to_too_much_are_refused(read, stored, monkeypatch):
    monkeypatch.setattr(LIMITS, "unpacked_mb", 1)
    with zipfile.ZipFile(stored, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 3_000_000)
    with pytest.raises(KnotlabError, match="unpacks to 3 MB"):
        read()
    parquet.write_table(pa.table({"text": ["a" * 1000] * 3000}), stored)
    with pytest.raises(KnotlabError, match="unpacks to 3 MB"):
        read()


def test_a_cell_in_the_far_corner_is_refused_without_harm(read, stored):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(stored)
    with pytest.raises(KnotlabError, match="stray cells"):
        read()


@pytest.mark.parametrize(
    "options",
    [
        *({"header": value} for value in (-1, "2", True)),
        *({"range": value} for value in ("B", "F9:B3", "0:3", ":", 3)),
        *({"encoding": value} for value in ("klingon", "rot13")),
        *({"types": value} for value in ({"x": "float"}, "x", 3)),
        {"decimal": ";"},
        {"dates": "ymd"},
        {"separator": "ab"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(KnotlabError):
        ReadOptions(**options)


def test_options_from_json_are_equal_and_hashable():
    assert {ReadOptions(types=[["x", "text"]])} == {ReadOptions(types=(("x", "text"),))}


@needs_shared
def test_clean_reference_files_read_as_pandas_reads_them():
    for path in sorted(SHARED.glob("reference/data/*.csv")):
        expected = pd.read_csv(path, sep=None, engine="python", dtype=str)
        frame = read_table(path).frame
        for name, cells in expected.items():
            convert = {"f": float, "i": int, "b": "TRUE".__eq__, "M": pd.Timestamp}.get(
                frame[name].dtype.kind
            )
            assert frame[name].tolist() == list(map(convert or str, cells)), (path.name, name)
            assert convert or not cells.str.fullmatch(r"[-\d.]+").any()


def test_a_frame_can_be_edited_in_place_and_no_other_changes(read):
    text = "i,x,day\n" + "".join(f"{i},{i}.5,2020-01-0{i}\n" for i in range(1, 5))
    frame = read(text, range="1:4").frame
    frame.iloc[0] = frame.iloc[2]
    assert frame.iloc[0].tolist() == [3, 3.5, pd.Timestamp("2020-01-03")]
    assert read(text).frame["x"].tolist() == [1.5, 2.5, 3.5, 4.5]
