"""An analysis from format 1 shows the fits that it showed, or says what was corrected."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from knotlab.analysis.rows import Filter
from knotlab.analysis.state import Card
from knotlab.models.spec import Spec
from knotlab.storage.migration import migrate_json
from knotlab.storage.opening import bring_up_to_date
from tests.components.visitor import Visitor

FOLDER = Path(__file__).parent.parent / "fixtures" / "formats" / "1-migrated"
RELEASED = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))
CASES = RELEASED["cases"]


@pytest.fixture(autouse=True)
def stored(store):
    shutil.copytree(FOLDER / "store", store, copy_function=shutil.copyfile)  # as if just used


def opened(case, link="private"):
    visitor = Visitor(RELEASED["browser"])
    assert visitor.visit(CASES[case][link]) is None
    return visitor


def assert_same_rows(lab, case):
    assert lab.table.lines[lab.selection.excluded].tolist() == CASES[case]["excluded_lines"]
    assert lab.table.lines[lab.selection.held_out].tolist() == CASES[case]["held_out_lines"]


def assert_as_released(lab, case):
    assert_same_rows(lab, case)
    shown = {str(card.id): fit.terms().set_index("term")["estimate"].to_dict() for card, fit in lab.fits}
    assert shown == {card: pytest.approx(terms) for card, terms in CASES[case]["fits"].items()}


@pytest.mark.parametrize("link", ["private", "shared"])
@pytest.mark.parametrize("case", ["stata", "german", "series", "filtered"])
def test_a_link_keeps_its_event_baseline_and_test_rows(case, link):
    visitor = opened(case, link)
    assert_as_released(visitor.lab, case)
    assert visitor.edit() is None and not visitor.notice  # it is said once
    reader = Visitor()
    assert reader.upload("a.knotlab", visitor.post("export", kind="saved")) is None
    assert_as_released(reader.lab, case)


@pytest.mark.parametrize("case", ["stata", "filtered"])
def test_a_saved_file_keeps_them_too(case):
    visitor = Visitor()
    assert visitor.upload("a.knotlab", (FOLDER / f"{case}.knotlab").read_bytes()) is None
    assert_as_released(visitor.lab, case)


@pytest.mark.parametrize(
    ("case", "words"),
    [("german", "y is Nein, not Ja"), ("no_events", "4 more rows: y never varies where site is east")],
)
def test_what_a_new_analysis_would_do_otherwise_is_said(case, words):
    assert words in opened(case).notice


def test_intervals_that_changed_are_named_with_the_way_back():
    assert (
        "intervals have changed" in (notice := opened("missing_code").notice)
        and "Independent errors" in notice
    )


def test_loess_keeps_the_span_that_was_its_default():
    cards = [{"spec": {"model": "loess"}}, {"spec": {"model": "loess", "span": 0.3}}]
    assert [card["spec"]["settings"] for card in migrate_json({"cards": cards}, 1)["cards"]] == [
        [["span", 0.75]],
        [["span", 0.3]],
    ]


def test_nothing_is_said_where_nothing_differs():
    assert opened("filtered").notice == ""


@pytest.mark.parametrize(("case", "words"), [("missing_code", "99.99"), ("totals", "span its months")])
def test_a_file_that_reads_differently_says_so_and_keeps_its_exclusions(case, words):
    visitor = opened(case)
    assert "read more exactly" in visitor.notice and words in visitor.notice
    assert_same_rows(visitor.lab, case)
    copy = opened(case, "shared")
    assert "read more exactly" not in copy.notice
    assert_as_released(copy.lab, case)


def test_kept_test_rows_stay_when_a_row_is_excluded_and_go_with_the_seed():
    lab = opened("filtered").lab
    test = lab.selection.held_out.tolist()
    assert (
        lab.of(replace(lab.analysis, excluded=(int(lab.selection.used[0]),))).selection.held_out.tolist()
        == test
    )
    assert lab.of(replace(lab.analysis, seed=8)).selection.held_out.tolist() != test


def test_too_many_test_rows_to_list_are_drawn_again_and_called_seen(monkeypatch):
    monkeypatch.setattr("knotlab.storage.migration.MOST_LISTED", 5)
    visitor = opened("filtered")
    assert "drawn afresh" in visitor.notice and visitor.lab.analysis.test == "spent"


def test_an_expired_upload_is_migrated_when_it_comes_back(store):
    original = opened("stata").lab.analysis.source.key
    content = (store / f"{original}.data").read_bytes()
    shutil.rmtree(store)
    visitor = opened("stata")
    assert visitor.upload("trial.dta", content) is None
    assert_as_released(visitor.lab, "stata")


def test_a_copy_keeps_the_declared_order_of_levels():
    visitor, guest = opened("stata"), Visitor()
    assert guest.visit(visitor.post("share")["link"]) is None
    assert guest.lab.table.frame["dose"].cat.categories.tolist() == ["low", "medium", "high"]
    assert guest.lab.table.frame["y"].cat.ordered


def test_small_numbers_that_were_called_dates_become_numbers_and_keep_their_knots():
    visitor = Visitor()
    rows = "".join(f"{720 + i},{abs(i - 6) + i % 2}\n" for i in range(14))
    assert visitor.upload("months.csv", f"month,y\n{rows}".encode()) is None
    start = visitor.lab.analysis
    # Format 1 read 726 as 26 December 1901, which is 24,843 days before 1970.
    stored = replace(
        start,
        source=replace(start.source, options=replace(start.source.options, types=(("month", "date"),))),
        cards=(Card(1, Spec(model="piecewise", knots=(-24843.0,))),),
        filters=(Filter("month", low=-24848.0),),
        unmigrated=True,
    )
    analysis, said = bring_up_to_date(stored, visitor.lab.browser)
    assert analysis.cards[0].spec.knots == (726,) and analysis.filters[0].low == 721
    assert "month is read as numbers" in said and len(visitor.lab.of(analysis).selection.used) == 13


@pytest.mark.parametrize(("df", "differs"), [(None, True), (5, False)])
def test_groups_that_shared_a_chosen_penalty_are_said_to_differ(df, differs):
    lab = opened("stata").lab
    card = Card(1, Spec(model="smoothing", df=df, group="dose", separate=True, family="binomial"))
    said = bring_up_to_date(replace(lab.analysis, cards=(card,), unmigrated=True), lab.browser)[1]
    assert ("its own smoothness" in said) == differs
