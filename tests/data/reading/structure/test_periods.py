import pandas as pd
import pytest

MONTHS = pd.date_range("2018-01", periods=26, freq="MS")
QUARTERS = [f"{year} Q{quarter}" for year in (2018, 2019) for quarter in (1, 2, 3, 4)]


def table(labels):
    return "t,y\n" + "".join(f"{label},{row * row}.5\n" for row, label in enumerate(labels))


@pytest.mark.parametrize("month", ["%Y %b", "%Y-%m", "%YM%m", "%Y-%m-%d"])
@pytest.mark.parametrize("longer", [QUARTERS, ["2017", "2018", "2019", *QUARTERS]])
def test_quarters_and_years_among_their_months_are_skipped(read, month, longer):
    found = read(table([*longer, *MONTHS.strftime(month)]))
    assert found.frame["t"].tolist() == list(MONTHS)
    assert found.revised_lines.tolist() == list(range(2, len(longer) + 2))
    assert f"rows 2–{len(longer) + 1}" in found.revisions[0]
    assert list(found.skipped) == found.revised_lines.tolist()  # so they keep their place among predictions


def test_years_among_their_quarters_are_skipped(read):
    assert read(table([*QUARTERS[:4], "2018", *QUARTERS[4:], "2019"])).lines.tolist() == [
        2,
        3,
        4,
        5,
        7,
        8,
        9,
        10,
    ]


def test_the_year_may_be_in_another_column(read):
    labels = ["Jan", "Feb", "Mar", "Q1", "Apr", "May", "Jun", "Q2"]
    rows = "".join(f"{year},{label},{i}\n" for year in (2018, 2019) for i, label in enumerate(labels))
    assert read(f"year,month,y\n{rows}").frame["y"].tolist() == [0, 1, 2, 4, 5, 6] * 2


@pytest.mark.parametrize(
    "labels",
    [
        QUARTERS,
        [f"M{subject:02}" for subject in range(1, 14)],
        [*QUARTERS, "2020-01", "2020-02", "2020-03"],
        ["2018", "2018-03", "2018-07", "2019-02", "2019", "2019-11"],
    ],
)
def test_periods_that_do_not_cover_each_other_are_all_data(read, labels):
    found = read(table(labels))
    assert (len(found.frame), found.revisions) == (len(labels), [])


@pytest.mark.parametrize(("longer", "shorter", "size"), [("GDP", "prices", 34), ("Quarterly", "Monthly", 26)])
def test_another_series_is_kept_but_another_frequency_is_not(read, longer, shorter, size):
    rows = [f"{longer},{t},1\n" for t in QUARTERS] + [f"{shorter},{t:%Y-%m},2\n" for t in MONTHS]
    found = read("what,t,y\n" + "".join(rows))
    assert len(found.frame) == size
    assert "rows 2–9" in found.notes[0]


def test_a_range_or_the_type_text_keeps_the_longer_periods(read):
    text = table([*QUARTERS, *MONTHS.strftime("%Y-%m")])
    assert len(read(text, range="1:9").frame) == 8
    assert len(read(text, types={"t": "text"}).frame) == 34
