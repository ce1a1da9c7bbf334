"""Edits keep the user's work, and do what they say."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from knotlab.analysis.titles import title_of
from tests.components.client import Client, controls, nodes, problems, table, text_of
from tests.components.walking import mixed_table

FRAME = mixed_table()


def opened(frame=FRAME):
    return Client().upload(frame.to_csv(index=False))


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO(), engine="xlsxwriter") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return file.getvalue()


def test_the_event_is_named_and_choosing_the_other_turns_the_slope():
    page = opened().do("set_column", axis="y", value="yes").do("select_model", card=1)
    slope = page.lab.selected[1].terms()["estimate"][1]
    assert page.choose("Chance of", "yes = no") is None
    assert page.lab.selected[1].terms()["estimate"][1] == pytest.approx(-slope) and slope > 0
    assert page.views()["scatter"]["layout"]["yaxis"]["title"]["text"] == "P(yes = no)"
    for tab in ("fit", "basis", "predict"):
        assert "P(yes = no)" in str(page.do("show", name="tab", value=tab).views()["details"])


def test_a_baseline_is_chosen_for_every_model_and_goes_with_its_factor():
    page = opened().do("set_for_all", name="covariates", change="add", value="site")
    assert page.choose("Baseline of site", "b") is None
    assert {tuple(fit.terms()["term"][-2:]) for _, fit in page.lab.fits} == {("site: a", "site: c")}
    assert (
        not page.do("set_for_all", name="covariates", change="remove", value="site")
        .lab.selected[0]
        .spec.baseline
    )


def test_a_text_outcome_says_why_it_cannot_be_y_until_it_is_filtered_to_two_labels():
    page = opened(FRAME.assign(yes=["Yes", "unknown", *FRAME["yes"][2:]]))
    assert page.choose("y", "yes") is None and page.lab.selected[1].n == 89
    assert "site has 3: a, b and c. Filter the rows to two." in page.choose("y", "site")
    assert page.do("set_filter", column="site", part="values", value=["a", "b"]).choose("y", "site") is None
    assert page.lab.selected[1].observations.event == "b"


def test_a_zero_dose_is_drawn_on_log_x_left_of_every_knot():
    dose = np.repeat([0, 0.1, 0.3, 1, 3, 10, 30], 3)
    page = opened(pd.DataFrame({"dose": dose, "y": np.log(np.maximum(dose, 1)) + np.sin(np.arange(21)) / 9}))
    page.do("set_option", card=3, name="flat", value="first").do(
        "set_option", card=3, name="log_x", value=True
    )
    views = page.views()
    axis, x = views["scatter"]["layout"]["xaxis"], views["scatter"]["data"][0]["x"]
    assert (axis["ticktext"][0], len(x)) == ("0", 21) and 10 ** axis["range"][0] < min(x) == axis["tickvals"][
        0
    ]
    assert min(views["scene"]["models"]["3"]["curves"][0]["x"]) > 0
    assert views["scene"]["range"][0] == 0.1 < np.exp(page.control("Knot 1")["min"]) < 0.11


def test_adjusting_all_models_for_one_column_keeps_each_models_own():
    page = opened().do("set_option", card=1, name="covariates", value=["w"]).do("select_model", card=3)
    assert page.choose("Adjust for", "z") is None
    assert [card.spec.covariates for card in page.lab.analysis.cards[:2]] == [("w", "z"), ("z",)]


def test_a_curve_for_each_group_drops_no_knot():
    page = opened(FRAME.assign(site=["rare"] * 4 + ["usual"] * 86)).do(
        "place_knots", card=3, placement="even", value=4
    )
    before = page.lab.analysis.card(3).spec.knots
    page.do("set_for_all", name="group", value="site").do("set_for_all", name="separate", value=True)
    assert page.lab.analysis.card(3).spec.knots == before
    assert "Dropped" in page.lab.fit(page.lab.analysis.card(3).spec).notes[0]


def test_a_filter_says_which_knots_it_moved():
    page = Client().do("set_filter", column="Quantity", part="high", value="110")
    assert "Natural spline had 1 knot moved" in page.notice


def test_a_season_shows_in_the_name():
    page = Client().do("open_sample", value="co2").do("set_option", card=3, name="season", value=365.25)
    assert title_of(page.lab.analysis, page.lab.analysis.card(3)).startswith("Piecewise, season")


@pytest.mark.parametrize(
    ("sample", "offered"), [("quantity_sales", False), ("engel", False), ("nile", True), ("co2", True)]
)
def test_seasons_lags_and_forecasts_are_offered_for_series_alone(sample, offered):
    views = Client().do("open_sample", value=sample).do("show", name="tab", value="predict").views()
    names = {control["name"] for control in controls(views)}
    assert ("Lags of y" in names, "Steps ahead" in names) == (offered, offered)


def test_the_same_click_twice_changes_one_thing():
    page = Client().do("select_model", card=4)
    remove = page.knot(4)
    assert "moved or removed" in page.do("remove_knot", **remove).send("remove_knot", **remove)
    assert page.lab.analysis.card(4).spec.knots == (120,)
    page.do("open_sample", value="engel").do("show", name="tab", value="diagnostics")
    remedy = next(
        json.loads(n["data-event"]) for n in nodes(page.views()) if "remedy" in n.get("data-event", "")
    )
    once = page.do(**remedy).token
    assert "no longer applies" in page.send(**remedy) and page.token == once


@pytest.mark.parametrize(
    ("typed", "kept"), [("2,4", {2, 4}), ("2, 4", {2, 4}), ("0,5", {0.5}), ("2;2,5", None)]
)
def test_a_comma_in_a_filter_is_settled_by_the_column_or_asked_about(typed, kept):
    frame = FRAME.assign(w=np.resize([0.5, 2, 2.5, 4, 5], 90))
    page = opened(frame)
    refusal = page.send("set_filter", column="w", part="values", value=typed)
    assert set(frame["w"][page.lab.selection.used]) == kept if kept else "Write 2.5 or 2, 5." in refusal


@pytest.mark.parametrize(
    ("typed", "words"), [("-1", "Give a whole number from 0 to 50"), ("1.5", "“1.5” is not a whole number")]
)
def test_a_bad_count_of_knots_is_refused_in_plain_words(typed, words):
    assert words in Client().send("place_knots", card=3, placement="quantile", value=typed)


def test_a_locked_knot_is_not_settled_and_a_duplicate_keeps_it_locked():
    page = Client()
    page.do("lock_knot", **page.knot(4))
    assert "locked" in page.send("settle_knot", **page.knot(4))
    assert page.do("duplicate_model", card=4).lab.analysis.card(5).locked == (50,)


def test_the_smoothness_slider_stops_at_what_the_rows_can_carry():
    page = Client().do("add_model", value="smoothing")
    (slider,) = (each for each in controls(page.views()["cards"]) if each["kind"] == "slider")
    assert np.exp(slider["max"]) == pytest.approx(12)


def test_a_test_set_once_seen_is_never_unseen_again():
    page = opened().do("hold_out", value=0.2)
    unseen = page.token
    page.do("reveal_test").do("hold_out", value=0).do("add_knot", card=3).do("hold_out", value=0.2)
    assert page.lab.analysis.test == "spent"
    page.token = page.edit({}, back_to=unseen)["token"]
    assert page.lab.analysis.test == "spent"


def test_a_refused_workbook_shows_its_cells_and_a_corrected_one_keeps_its_sheet():
    summary = pd.DataFrame({"measure": ["mean", "sd", "n"], "value": [1.5, 2.5, 90]})
    page = Client().upload(workbook(Summary=summary, Rows=FRAME), "book.xlsx")
    assert page.lab.analysis.y == "Sales" and "only one numeric column" in page.notice
    assert table(page.views()["details"], "Cells of the file")["2"]["A"] == "mean"
    assert "p." in page.token[:4] and "p." not in page.post("share").json["link"][:4]
    assert page.choose("Sheet", "Rows") is None
    assert (page.lab.view.opening, page.lab.selected[1].n) == (None, 90)
    assert page.upload(workbook(Summary=summary, Rows=FRAME[:70]), "book 2.xlsx").lab.selected[1].n == 70


def test_years_across_the_columns_are_offered_for_stacking():
    wide = pd.DataFrame(
        {"town": list("abcd"), **{str(2000 + j): np.arange(4) + j**2 + 0.5 for j in range(6)}}
    )
    page = opened(wide)
    offer = next(
        json.loads(n["data-event"]) for n in nodes(page.views()) if "stack" in n.get("data-event", "")
    )
    assert page.do(**offer).lab.selected[1].n == 24


def test_every_uploaded_row_comes_back_in_order_with_its_columns():
    page = Client().do("select_model", card=1)
    rows = "id,Quantity\n" + "".join(f"r{j},{10 * j + 30}{',5' * (j == 3)}\n" for j in range(8))
    page.do("predict_upload", key=page.store(rows, "new.csv")["key"]).do("show", name="tab", value="predict")
    text = page.post("export", {"kind": "predictions"}).data
    found = pd.read_csv(io.BytesIO(text))
    assert found["id"].fillna("").tolist() == ["r0", "r1", "r2", "", "r4", "r5", "r6", "r7"]
    assert found["note"].notna().tolist() == found["fit"].isna().tolist() == [j == 3 for j in range(8)]
    assert "r3, 60, 5" in found["note"][3] and b"'" not in text
    assert problems(page.views()) == ["1 row could not be read. The notes say why."]


def test_a_workbook_of_rows_to_predict_asks_for_its_sheet():
    page, sheets = (
        Client(),
        {name: pd.DataFrame({"Quantity": range(40, 40 + n)}) for name, n in (("A", 2), ("B", 5))},
    )
    choices = page.edit(
        {"action": "predict_upload", "key": page.store(workbook(**sheets), "new.xlsx")["key"]}
    )["choices"]
    assert "5 rows from new.xlsx" in text_of(
        page.do(**choices[1][1]).do("show", name="tab", value="predict").views()["details"]
    )


def test_each_group_has_its_forecast():
    frame = pd.DataFrame({"t": np.tile(np.arange(20), 2), "g": np.repeat(["a", "b"], 20)})
    page = opened(frame.assign(y=frame["t"] + 100 * (frame["g"] == "b"))).do(
        "set_for_all", name="group", value="g"
    )
    views = page.do("show", name="tab", value="predict").do("show", name="forecast", value=2).views()
    for panel in ("scatter", "details"):
        dashed = [node["y"] for node in nodes(views[panel]) if node.get("line", {}).get("dash") == "dash"]
        np.testing.assert_allclose(dashed, [[20, 21], [120, 121]])


def test_two_shares_of_a_file_are_told_apart_and_outlive_it():
    page = opened()
    page.post("share")
    page.do("set_for_all", name="covariates", value=["z"]).post("share")
    page.do("delete_upload", key=page.lab.analysis.source.key)
    assert (
        "2 shares" in page.notice
        and "with x and y <b> in 90 rows" in page.notice
        and "x, y <b> and z" in page.notice
    )
