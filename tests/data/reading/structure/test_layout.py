import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knotlab.errors import KnotlabError

XY = "1,2.5\n2,4.5\n4,7.5\n"
NAMED = "a,2.5\nb,4.5\nc,7.5\n"


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Trial 4\n\nx,y\n", ""),
        ("Trial 4, second run\nx,y\n", ""),
        ("# Exported: 2020-01-01\n# a, b, c\nx,y\n", ""),
        ("Source:,Lab\nRate:,100\nx,y\n", ""),
        ("Operator,Lab\nRate,100\n\nx,y\n", ""),
        ("sep=,\nx,y\n", ""),
        ("```csv\nx,y\n", "```\n"),
        ("x,y\n(a.u.),kg\n", ""),
        ("x,y\n", "Total,14.5\n"),
        ("x,y\n", "Total,14.5\nMean,4.8\n"),
        ("x,y\n", ",14.5\n"),
        ("x,y\n", "\nSource: the lab\n2020 figures are provisional\n"),
        ("x,y\n", "\nExported:,2020-01-01\n"),
        ("x,y\n", "\nu,v\n7,8\n9,10\n"),
        ("x,y\n", "x,y\n"),
    ],
)
@pytest.mark.parametrize("body", [XY, NAMED])
def test_only_the_data_rows_are_data(read, above, below, body):
    if body == NAMED and (", second" in above or "u,v" in below):
        above, below = "Sales by region,\nx,y\n", "\nx,z\nd,8\ne,10\n"
    table = read(above + body + below)
    assert list(table.frame) == ["x", "y"]
    assert table.frame["y"].tolist() == [2.5, 4.5, 7.5]
    assert table.lines.tolist() == [above.count("\n") + row for row in (1, 2, 3)]
    assert any("Skipped row" in note for note in table.notes)


@pytest.mark.parametrize(
    ("text", "names", "size"),
    [
        (XY, ["column 1", "column 2"], 3),
        ("Title\n" + NAMED, ["column 1", "column 2"], 3),
        (",y\n" + XY, ["column 1", "y"], 3),
        ("x,x,x (2),\n1,2,3,4\n", ["x", "x (3)", "x (2)", "column 4"], 1),
        ("x,y,\n1,2,\n3,4,\n", ["x", "y"], 2),
        ("x,y\nr1,1,2\nr2,3,4\n", ["row name", "x", "y"], 2),
        ("x,y\n1,2,\n3,4,\n", ["x", "y"], 2),
        ("land,2019,2020\na,1,2\nb,3,4\n", ["land", "2019", "2020"], 2),
        ("nm,400,410,420\n1,2,3,4\n2,3,4,5\n", ["nm", "400", "410", "420"], 2),
        ("id,A,,B,\n,lo,hi,lo,hi\n1,2,3,4,5\n2,3,4,5,6\n", ["id", "A lo", "A hi", "B lo", "B hi"], 2),
        ("x,y\na,pending\n" + NAMED, ["x", "y"], 4),
        ("x,y\n0,pending\n" + XY, ["x", "y"], 4),
        ("x,y\nNA,NA\n" + XY, ["x", "y"], 4),
        ("x,y\n" + XY + "pending,3\n", ["x", "y"], 4),
        ("x,y\n" + NAMED + "d,\n", ["x", "y"], 4),
        ("t,m\n" + XY, ["t", "m"], 3),
        ("#,y\n" + XY, ["#", "y"], 3),
        ("# made by a script\n# x y\n1 2\n3 4\n", ["x", "y"], 2),
        ("a,b\nc,d\ne,f\n", ["a", "b"], 2),
        ("x\n1,5\n2,25\n", ["x"], 2),
        ("city\nNew York\nLos Angeles\n", ["city"], 2),
        ('  x    "y z"\n  1   2.5 \n 10   3.5\n', ["x", "y z"], 2),
        ("| x | y |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n", ["x", "y"], 2),
        ("x (a,b);y (c,d)\n1,5;2,5\n3,5;4,5\n", ["x (a,b)", "y (c,d)"], 2),
        ('x, "y, z"\n1, "a, b"\n2, "c"\n', ["x", "y, z"], 2),
        ("[mm],[s]\n" + XY, ["[mm]", "[s]"], 3),
    ],
)
def test_the_header_is_found(read, text, names, size):
    frame = read(text).frame
    assert (list(frame), len(frame)) == (names, size)


def test_any_name_is_just_a_name(read):
    names = ["<img src=x onerror=alert(1)>", "=1+1", "C", 'Q("a")', "größe (m²)", "NA"]
    assert list(read(",".join(names) + "\n1,2,3,4,5,6\n").frame) == names


def test_subtotals_are_known_by_their_sums(read):
    table = read("g,y\na,1\nb,2\nNorth total,3\nc,4\nd,6\nSouth total,10\nGrand total,13\n")
    assert table.frame["g"].tolist() == list("abcd")
    assert "rows 4 and 7–8" in table.notes[0]


def test_a_company_called_total_is_data(read):
    table = read("firm,y\nShell,10\nTotal,7\nEni,5\nBP,9\n")
    assert len(table.frame) == 4
    assert "Kept row 3" in table.notes[0]


def test_a_last_row_that_happens_to_be_the_sum_is_data(read):
    assert len(read("x,y\n1,2\n2,4\n3,6\n6,12\n").frame) == 4


def test_the_user_overrules_the_header_and_the_range(read):
    text = "junk,,\nid,x,y\nr,1,2\ns,3,4\nt,5,6\nTotal,9,12\n"
    assert read(text, range="B2:C4").frame.to_dict("list") == {"x": [1, 3], "y": [2, 4]}
    assert read(text, header=2, range="4:5").frame["id"].tolist() == ["s", "t"]
    assert read(text, range="2:6").lines.tolist() == [3, 4, 5, 6]
    assert list(read(text, header=3).frame) == ["r", "1", "2"]
    assert read("x,y\n" + XY, header=0).lines.tolist() == [1, 2, 3, 4]
    for options in ({"header": 9}, {"header": 6}, {"range": "F1:G9"}, {"range": "20:30"}):
        with pytest.raises(KnotlabError, match=r"mine\.dat"):
            read(text, **options)


def test_a_row_with_an_unquoted_separator_is_never_shifted(read):
    table = read("x,y\n1,900\n2,1,250\n3,800\n4,700\n")
    assert table.frame["y"].tolist() == [900, 800, 700]
    assert "row 3" in table.notes[0]
    with pytest.raises(KnotlabError, match="rows 3–5"):
        read("x,y\n1,900\n2,1,250\n3,1,800\n4,2,700\n")


@pytest.mark.parametrize("size", [6, 600])
def test_short_rows_keep_their_places(read, size):
    frame = read("x,y,z\n" + "".join(f"{i},{i}{',7' * (i % 3 > 0)}\n" for i in range(size))).frame
    assert frame["y"].tolist() == list(range(size))
    assert frame["z"].isna().tolist() == [i % 3 == 0 for i in range(size)]


@pytest.mark.parametrize("row", ['"2,b', '2,"b'])
def test_an_open_quote_does_not_swallow_rows(read, row):
    with pytest.raises(KnotlabError, match=r"row 3 .* never closed"):
        read(f"x,y\n1,a\n{row}\n3,c\n")


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.data())
def test_the_table_is_found_whatever_surrounds_it(read, data):
    def draw(*choices):
        return data.draw(st.sampled_from(choices))

    width, size, margin = draw(2, 3, 5), draw(4, 7), [""] * draw(0, 1)
    numbers = st.lists(st.integers(1, 10**5).map(lambda n: n / 4), min_size=width, max_size=width)
    body = data.draw(st.lists(numbers, min_size=size, max_size=size))
    names = ["dose", "yield", "depth", "mass", "cost"][:width]
    rows = [*draw([], [["Field trial"]], [["Field trial"], []], [["Site:", "North"], ["Plots:", 12], []])]
    rows += [names, *draw([], [["kg"] * width])]
    lines = []
    for row in body:
        rows += [*draw([], [], [[]]), row]
        lines.append(len(rows))
    rows += draw([], [["Total", *map(sum, list(zip(*body, strict=True))[1:])]])
    rows += draw([], [[], ["Source: field notes"]])
    padding, text = draw(0, width), io.StringIO()
    writer = csv.writer(
        text, delimiter=draw(*",;\t|"), lineterminator=draw("\n", "\r\n", "\r"), quoting=draw(0, 1)
    )
    writer.writerows(margin + row + [""] * (padding - len(row)) for row in rows)
    table = read(text.getvalue())
    assert list(table.frame) == names
    assert table.frame.to_numpy().tolist() == body
    assert table.lines.tolist() == lines


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(
        st.sampled_from([*',,,;\t\n\n\n\r" #-', "1", "2.5", "x", "Total", "NA", "1/2/20", "é", "kg"]),
        max_size=30,
    ),
    st.sampled_from([{}, {}, {"header": 0}, {"header": 2}, {"range": "B2:C5"}, {"separator": " "}]),
)
def test_any_text_gives_a_sound_table_or_a_refusal(read, pieces, options):
    try:
        table = read("".join(pieces), **options)
    except KnotlabError:
        return
    assert len(table.frame) == len(table.lines) > 0
    assert table.frame.columns.is_unique
    assert all(table.frame.columns)
    assert all(kind == "str" or kind.kind in "ifbM" for kind in table.frame.dtypes)


def test_subtotals_with_no_label_are_skipped(read):
    assert read("g,x,y\nA,1,2\nA,2,3\n,3,5\nB,3,4\nB,4,7\n,7,11\n").lines.tolist() == [2, 3, 5, 6]


def test_a_max_of_average_age_is_data(read):
    rows = "".join(f"p{i},{20 + i % 5 * 5}\n" for i in range(10))
    assert len(read(f"name,age\n{rows}Max,30\n").frame) == 11


def test_a_row_of_descriptions_is_not_the_header(read):
    table = read("t,h,w\nelapsed time,above ground,wind speed\n1,2,3\n2,3,5\n")
    assert (list(table.frame), table.lines.tolist()) == (["t", "h", "w"], [3, 4])


def test_tabs_that_line_up_columns_are_not_empty_cells(read):
    assert read("height\ty\n1\t\t2\n3\t\t4\n").frame.to_dict("list") == {"height": [1, 3], "y": [2, 4]}
    assert read("x\ty\tz\n1\t\t2\n3\t\t4\n").frame["z"].tolist() == [2, 4]


@pytest.mark.parametrize("text", ["a", '"a,b"', '"a\nb"'])
@pytest.mark.parametrize("middle", ["", "a remark\n"])
def test_a_long_file_keeps_its_rows_in_order(read, text, middle):
    rows = [f"{i},{i}.5,{text}\n" for i in range(100_000)]
    table = read("".join(["Title\n\nx,y,g\n", *rows[:50_000], middle, *rows[50_000:], "Total,1\n"]))
    assert table.frame["x"].tolist() == list(range(100_000))
    assert (table.frame["y"] == table.frame["x"] + 0.5).all()
    assert table.lines[[0, -1]].tolist() == [4, 100_003 + bool(middle)]


@pytest.mark.parametrize(
    "units",
    [
        ",$000",
        "year,000",
        ",£'000",
        "years,£ million",
        "days,mg per kg",
        ",per 1000",
        "h,cells/ml",
        ",% of GDP",
        "d,mg kg-1",
    ],
)
def test_a_row_of_units_is_neither_header_nor_data(read, units):
    table = read(f"x,y\n{units}\n{XY}")
    assert (list(table.frame), table.lines.tolist()) == (["x", "y"], [3, 4, 5])
    assert "row 2, units" in " ".join(table.notes)


@pytest.mark.parametrize("header", ["dose,mg per kg", "x,5 d", "year,miles per gallon"])
def test_a_header_may_read_like_units_or_flags(read, header):
    assert list(read(f"Trial 4\n{header}\n{XY}").frame) == header.split(",")


def test_a_first_value_of_zero_is_data(read):
    assert read("id,g\n000,a\n001,b\n").frame["id"].tolist() == ["000", "001"]
    assert read("x,y\n1,$0\n2,$5\n").frame["y"].tolist() == [0, 5]


def test_years_are_a_header_above_a_withheld_column(read):
    rows = "".join(f"r{i},{i},Suppressed,{i + 5}\n" for i in range(4))
    assert list(read(f"area,2019,2020,2021\n{rows}").frame) == ["area", "2019", "2020", "2021"]


def test_a_name_over_unnamed_columns_covers_its_replicates(read):
    text = "dose,control,,,treated,,\n0,1,2,3,4,5,6\n1,2,3,4,6,7,8\n"
    assert read(text).stackable == "B:G"
    frame = read(text, stack="B:G").frame
    assert frame["name"].tolist() == (["control"] * 3 + ["treated"] * 3) * 2
    assert frame["value"].tolist() == [1, 2, 3, 4, 5, 6, 2, 3, 4, 6, 7, 8]


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("size", [5, 2000])
def test_a_trailing_remark_leaves_the_values_in_place(read, separator, size):
    remarks = [None] * (size - 2) + ["Provisional", "not yet checked"]
    rows = (separator.join(filter(None, [f"{x}", f"{x}.5", remark])) for x, remark in enumerate(remarks))
    table = read(f"x{separator}y\n" + "\n".join(rows))
    assert table.frame["y"].tolist() == [x + 0.5 for x in range(size)]
    assert table.frame["column 3"].dropna().tolist() == remarks[-2:]


def test_a_label_pushed_past_the_header_is_no_remark(read):
    assert read("y,g\n900,a\n1,250,b\n800,c\n").frame["y"].tolist() == [900, 800]
