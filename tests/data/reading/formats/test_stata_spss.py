import numpy as np
import pandas as pd
import pyreadstat
import pytest

SPSS_2020 = (pd.Timestamp("2020-01-01").date() - pd.Timestamp("1582-10-14").date()).days * 86400
WRITERS = [pyreadstat.write_dta, pyreadstat.write_sav]


@pytest.mark.parametrize("write", WRITERS)
def test_labels_are_ordered_by_their_codes(read, stored, write):
    labels = {0: "survived", 1: "died", 9: "unused"}
    write(pd.DataFrame({"g": [1, 0, np.nan, 1]}), stored, variable_value_labels={"g": labels})
    table = read()
    expected = pd.Categorical(["died", "survived", None, "died"], ["survived", "died"], ordered=True)
    pd.testing.assert_series_equal(table.frame["g"], pd.Series(expected, name="g"))
    assert table.revisions == table.notes != []


@pytest.mark.parametrize(
    ("display", "number", "stamp"),
    [
        ("%tm", 720, "2020-01-01"),
        ("%tmMon_CCYY", -1, "1959-12-01"),
        ("%tq", 241, "2020-04-01"),
        ("%th", 121, "2020-07-01"),
        ("%tw", 60 * 52 + 1, "2020-01-08"),
        ("%td", 21915, "2020-01-01"),
        ("%tdDD/NN/CCYY", 21915, "2020-01-01"),
        ("%-tdMonth_dd,_CCYY", 21915, "2020-01-01"),
        ("%tcDDmonCCYY_HH:MM", 21915 * 86_400_000 + 60_000, "2020-01-01 00:01"),
        *[
            (display, SPSS_2020, "2020-01-01")
            for display in ("MOYR8", "QYR8", "WKYR10", "DATE9", "DATETIME20")
        ],
    ],
)
def test_a_date_format_makes_a_number_a_date(read, stored, display, number, stamp):
    write = pyreadstat.write_dta if "%" in display else pyreadstat.write_sav
    write(pd.DataFrame({"t": [number, np.nan], "y": 1.0}), stored, variable_format={"t": display})
    table = read()
    assert table.frame["t"].tolist() == [pd.Timestamp(stamp), pd.NaT]
    assert bool(table.revisions) == (display not in ("%td", "DATE9", "DATETIME20"))
    assert read(types={"t": "date"}).frame["t"][0] == pd.Timestamp(stamp)
    assert read(types={"t": "number"}).frame["t"][0] == number


@pytest.mark.parametrize(("write", "number"), list(zip(WRITERS, (21915, SPSS_2020), strict=True)))
def test_an_unformatted_date_counts_from_its_programs_epoch(read, stored, write, number):
    write(pd.DataFrame({"date": [float(number)]}), stored)
    assert read().frame["date"][0] == number
    assert read(types={"date": "date"}).frame["date"][0] == pd.Timestamp("2020-01-01")


def test_times_are_seconds_and_an_impossible_date_is_missing(read, stored):
    frame = pd.DataFrame({"lap": [347.0, 90_000], "seen": [SPSS_2020, 9e11]})
    pyreadstat.write_sav(frame, stored, variable_format={"lap": "TIME8", "seen": "DATETIME20"})
    table = read()
    assert table.frame.to_dict("list") == {"lap": [347, 90_000], "seen": [pd.Timestamp("2020"), pd.NaT]}
    assert "missing in row 2" in table.notes[1]


def test_user_missing_codes_are_missing_and_noted(read, stored):
    frame = pd.DataFrame({"age": [30.0, 98, 97, -1], "g": ["a", "?", None, "b"]})
    pyreadstat.write_sav(frame, stored, missing_ranges={"age": [{"lo": 97, "hi": 99}, -1], "g": ["?"]})
    table = read()
    assert table.frame.isna().to_dict("list") == {
        "age": [False, True, True, True],
        "g": [False, True, True, False],
    }
    assert "“98”, “97” and “-1” as missing in rows 2–4" in table.notes[0]
    assert not table.revisions


def test_a_stata_float_is_read_as_it_prints(read, stored):
    pd.DataFrame({"v": np.float32([0.3, 12.7])}).to_stata(stored, write_index=False)
    assert read().frame["v"].tolist() == [0.3, 12.7]
