import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knotlab.data.reading import AmbiguousError
from knotlab.errors import KnotlabError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
nan = np.nan


def is_no_missing_code(number):
    return set(str(abs(number)).rstrip("0")) != {"9"}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["0,250", "1,250"], [0.25, 1.25]),
        (["1,234,567", "1,250"], [1234567, 1250]),
        (["1.234.567", "1.250"], [1234567, 1250]),
        (["12,34,567", "1,00,000.5"], [1234567, 100000.5]),
        (["1 234,5", "2\xa0000", "3\u202f000"], [1234.5, 2000, 3000]),
        (["1'234.5", "2’000"], [1234.5, 2000]),
        (["$1,250", "-$3", "$-4", "($5)", "$ (6)"], [1250, -3, -4, -5, -6]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["−1.5", "2.5-", "(3)", "+4"], [-1.5, -2.5, -3, 4]),
        (["1,5E+3", "2e−2"], [1500, 0.02]),
        (["5 kg", "6.5kg", "7"], [5, 6.5, 7]),
        (["１２．５", "3"], [12.5, 3]),
        (["1.5", "2,5", "3.5"], [1.5, 2.5, 3.5]),
    ],
)
def test_written_numbers_are_read_and_noted(column, cells, values):
    found, notes = column(cells)
    assert found.tolist() == values
    assert notes or "１" in cells[0]


@pytest.mark.parametrize("cells", [["1.250", "2.500"], ["0.828", "1e-3", ".5", "5."], ["1999", "2000"]])
def test_plain_numbers_need_no_note(column, cells):
    found, notes = column(cells)
    assert (found.tolist(), notes) == ([float(cell) for cell in cells], "")


@pytest.mark.parametrize(
    "odd",
    ["NA", "n/a", "-", ".", "#DIV/0!", "inf", "pending", "<0.5", "0x1F", "10²", "1e999", "1,2,3", "1-2"],
)
@pytest.mark.parametrize("size", [5, 1000])
@pytest.mark.parametrize("step", [1, 0.5])
def test_one_odd_cell_is_missing_and_its_row_is_cited(column, odd, size, step):
    values = [row * step for row in range(size)]
    found, notes = column([*values[:3], odd, *values[3:]])
    np.testing.assert_array_equal(found, [*values[:3], nan, *values[3:]])
    assert f"“{odd}” as missing in row 5" in notes


@pytest.mark.parametrize(
    "cells",
    [
        ["1. < HS Grad", "2. HS Grad"],
        ["02134", "98105"],
        ["1"] * 333 + ["007"] + ["2"] * 333,
        ["9007199254740993", "1"],
        ["1"] * 333 + ["123456789012345678901"] + ["2"] * 333,
        ["$1", "€2", "£3", "$4", "€5"],
        ["1A", "2A", "3A"],
        ["3A4", "5B1"],
        ["1990s", "2000s"],
        ["none", "low", "-"],
        ["NA", "EU", "APAC"],
    ],
)
def test_labels_and_identifiers_stay_text(column, cells):
    assert column(cells)[0].tolist() == cells


def test_a_cell_in_another_unit_is_not_mixed_in(column):
    np.testing.assert_array_equal(column(["1 kg", "2 kg", "500 g"])[0], [1, 2, nan])
    np.testing.assert_array_equal(column(["10%", "20%", "0.3"])[0], [10, 20, nan])


def test_an_ambiguous_comma_asks_and_the_option_settles_it(column):
    with pytest.raises(AmbiguousError) as caught:
        column(["1,250", "900"])
    error = caught.value
    assert error.option == "decimal"
    assert [(r.value, r.label) for r in error.readings] == [(".", "1,250 is 1250"), (",", "1,250 is 1.25")]
    assert all(part in str(error) for part in ("“v”", "1,250", "row 2", 'decimal=","', "--decimal"))
    assert "=" not in error.question
    assert column(["1,250", "900"], decimal=",")[0].tolist() == [1.25, 900]
    assert column(["1,250", "900"], decimal=".")[0].tolist() == [1250, 900]


def test_another_column_settles_the_mark(read):
    assert read("a\tb\n1,250\t0.5\n2,250\t1\n").frame["a"].tolist() == [1250, 2250]
    assert read("a\tb\n1.250\t0,5\n2.250\t1\n").frame["a"].tolist() == [1250, 2250]
    with pytest.raises(AmbiguousError):
        read("a;b\n1.250;1\n950;2\n")


def test_types_overrule_the_guess(column):
    assert column(["01", "02"], types=[("v", "number")])[0].tolist() == [1, 2]
    assert column(["1.50", "NA"], types={"v": "text"})[0].tolist() == ["1.50", "NA"]
    np.testing.assert_array_equal(column(["a", "b", "3"], types={"v": "number"})[0], [nan, nan, 3])
    with pytest.raises(KnotlabError, match="holds no numbers"):
        column(["a", "b"], types={"v": "number"})
    with pytest.raises(KnotlabError, match="“w”"):
        column(["1", "2"], types={"w": "text"})


def test_true_and_false_are_logical(column):
    assert column(["TRUE", "FALSE"])[0].dtype == bool
    np.testing.assert_array_equal(column(["TRUE", "NA", "FALSE"])[0], [1, nan, 0])


@seeded
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=8), st.sampled_from(".,")
)
def test_every_float_reads_back_exactly(column, values, mark):
    assert column([repr(value).replace(".", mark) for value in values], decimal=mark)[0].tolist() == values


@seeded
@given(
    st.lists(st.integers(-(10**14), 10**14).filter(is_no_missing_code), min_size=2, max_size=8),
    st.integers(0, 4),
    st.sampled_from([".,", ",.", ", ", ",\xa0", ".'"]),
    st.sampled_from(["{}", "€{}", "{} €", "{}%", "CHF {}"]),
    st.sampled_from(["-{}", "−{}", "({})", "{}-"]),
)
def test_a_formatted_number_is_read_right_or_asked_about(column, units, places, marks, unit, minus):
    values = [number / 10**places for number in units]
    digits = [f"{abs(value):,.{places}f}".translate(str.maketrans(".,", marks)) for value in values]
    cells = [(minus if v < 0 else "{}").format(unit.format(d)) for v, d in zip(values, digits, strict=True)]
    assert column(cells, decimal=marks[0])[0].tolist() == values
    if marks == ",." and not places:
        return  # with no comma anywhere, 1.250 is an ordinary decimal
    try:
        assert column(cells)[0].tolist() == values
    except AmbiguousError:
        assert places in (0, 3)


@pytest.mark.parametrize(
    "flag", [" b", " ep", "e", "p", "*", "#", " **", "†", " (p)", " [note 3]", " (Unreliable)", "ᵇ", " E"]
)
def test_a_flag_does_not_lose_its_number(column, flag):
    found, notes = column([f"12.5{flag}", 13, f"-1,250.5{flag}", 15, 16])
    assert found.tolist() == [12.5, 13, -1250.5, 15, 16]
    assert "without their flags, in rows 2 and 4" in notes


def test_a_column_may_be_flagged_throughout(read):
    table = read("geo,2019,2020\nAT,125 b,130 p\nBE,98 e,99 p\nCZ,77 b,: c\n")
    np.testing.assert_array_equal(table.frame[["2019", "2020"]], [[125, 130], [98, 99], [77, nan]])


@pytest.mark.parametrize(
    "cells", [["1 a", "1 b", "2 a", "2 b"], ["720p", "1080p", "480p"], ["1 (low)", "2 (mid)", "3 (high)"]]
)
def test_labels_are_not_flagged_numbers(column, cells):
    assert column(cells)[0].tolist() == cells


@pytest.mark.parametrize("odd", ["2 d", "5k", "5 (million)", "5 (kg)"])
def test_a_unit_or_a_multiplier_is_no_flag(column, odd):
    np.testing.assert_array_equal(column(["3 h", "4 h", odd, "6 h"])[0], [3, 4, nan, 6])


@pytest.mark.parametrize(
    ("words", "every"), [(["Suppressed"], 4), (["Suppressed", "(D)", "[c]"], 2), (["pending", "lost"], 3)]
)
def test_repeated_words_among_measurements_are_missing(column, words, every):
    values = [nan if row % every == 1 else row + 0.5 for row in range(40)]
    found, notes = column([words[row % len(words)] if np.isnan(v) else v for row, v in enumerate(values)])
    np.testing.assert_array_equal(found, values)
    assert f"“{words[0]}”" in notes


def test_a_column_may_be_mostly_withheld(column):
    found, _ = column([*["Suppressed"] * 30, 12, 15, 12])
    assert found.dropna().tolist() == [12, 15, 12]


@pytest.mark.parametrize(
    "cells",
    [
        ["control", "10", "20", "50"] * 10,
        ["1", "2", "3+", "3+"] * 10,
        [*map(str, range(10)), *["red", "green", "blue"] * 3],
    ],
)
def test_levels_that_include_numbers_stay_text(column, cells):
    assert column(cells)[0].tolist() == cells
