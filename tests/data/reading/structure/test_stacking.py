import numpy as np
import pandas as pd
import pytest

from knotlab.cli import main
from knotlab.data.reading import ReadOptions
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS

YEARS = "land,2019,2020,2021\na,1.5,2.5,3.5\nb,4.5,,6.5\n"


def test_years_across_become_numbers_down(read):
    table = read(YEARS, stack="B:D")
    expected = {
        "land": list("aaabbb"),
        "name": [2019, 2020, 2021] * 2,
        "value": [1.5, 2.5, 3.5, 4.5, None, 6.5],
    }
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert (table.lines.tolist(), table.stackable) == ([2, 2, 2, 3, 3, 3], "B:D")
    assert any("Stacked" in note for note in table.notes)


def test_letters_are_those_of_the_file_whatever_the_range(read):
    frame = read(",,,\n,id,u,v\n,a,1,2\n,b,3,4\n", stack="c:d", range="B2:D3").frame
    assert frame.to_dict("list") == {"id": ["a", "a"], "name": ["u", "v"], "value": [1, 2]}


def test_stacked_cells_share_a_decimal_mark_and_take_types(read):
    text = "id\t2020-01\t2020-02\na\t1,250\t0,5\nb\t2,250\t3\n"
    frame = read(text, stack="B:").frame
    assert frame["value"].tolist() == [1.25, 0.5, 2.25, 3]
    assert frame["name"][1] == pd.Timestamp("2020-02-01")
    assert read(text, stack="B:C", types={"name": "text"}).frame["name"][1] == "2020-02"


def test_totals_are_left_out_of_a_stack(read):
    table = read("g,u,v\na,1,2\nb,3,5\nc,4,4\nTotal,8,11\n", stack="B:C")
    assert table.frame["value"].tolist() == [1, 2, 3, 5, 4, 4]


def test_a_column_called_name_makes_way(read):
    assert list(read("name,u,v\na,1,2\nb,3,4\n", stack="B:C").frame) == ["name (2)", "name", "value"]


def test_typed_columns_are_stacked(read, stored):
    pd.DataFrame({"id": ["a", "b"], "1999": [1, 2], "2000": [0.125, np.nan]}).to_parquet(stored)
    assert read().stackable == "B:C"
    np.testing.assert_array_equal(read(stack="B:C").frame["value"], [1, 0.125, 2, np.nan])


@pytest.mark.parametrize(
    ("header", "letters"),
    [
        ("id,2019,2020,2021", "B:D"),
        ("id,2018/19,2019/20,area", "B:C"),
        ("year,Jan,Feb,Mar", "B:D"),
        ("dose,y,y,y", "B:D"),
        ("dose,rep 1,rep 2,rep 3", "B:D"),
        ("y,x1,x2,x3", None),
        ("id,2019,area,mass", None),
        ("1,2,3,4", None),
    ],
)
def test_stacking_is_offered_for_times_and_replicates_alone(read, header, letters):
    table = read(f"{header}\n1,2,3,5\n2,4,7,8\n3,5,8,12\n")
    assert table.stackable == letters
    assert any("stack" in note for note in table.notes) == bool(letters)
    assert not table.revisions


def test_a_bad_stack_is_refused(read, monkeypatch):
    for letters in ("B", "B2:C4", "C:B", "B:B", 3):
        with pytest.raises(KnotlabError):
            ReadOptions(stack=letters)
    with pytest.raises(KnotlabError, match="columns A:D"):
        read(YEARS, stack="D:H")
    monkeypatch.setattr(LIMITS, "rows", 5)
    with pytest.raises(KnotlabError, match="6 rows"):
        read(YEARS, stack="B:D")


def test_the_command_line_stacks(stored, capsys):
    stored.write_text(YEARS)
    assert main(["fit", str(stored), "--stack", "B:D", "--x", "name", "--y", "value"]) == 0
    assert "Stacked" in capsys.readouterr().out
