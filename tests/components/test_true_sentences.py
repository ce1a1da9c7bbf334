"""A sentence on the page is true of the numbers beside it."""

import json
import re

import numpy as np
import pytest

import knotlab
from knotlab.models.diagnostics.findings import findings
from tests.components.client import Client, nodes, table, text_of
from tests.components.test_honesty import comparison, page_on


def sample(name):
    return Client().do("open_sample", value=name)


def details(page, tab):
    return page.do("show", name="tab", value=tab).views()["details"]


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


@pytest.mark.parametrize("name", ["nile", "engel", "hinge", "steps", "quantity_sales"])
def test_the_verdict_quotes_the_gap_that_the_table_shows(name):
    page = sample(name).do("show", name="criteria", value=True)
    cells = table(page.views(), "Comparison of the models")
    sentence = comparison(page).sentence
    first, second = (float(row["ΔAICc"]) for title, row in cells.items() if title in sentence)
    quoted = float(re.search(r"([\d.]+) (below|apart)", sentence)[1])
    assert quoted == pytest.approx(abs(first - second), abs=0.11)


def test_a_curve_with_a_parameter_for_each_row_is_not_best():
    found = comparison(page_on(x=np.arange(6) + 0.5, y=noise(6)).do("add_model", value="bspline"))
    spline = found.entries[-1]
    assert spline.fit.exact and found.best is not spline
    assert re.search("too few rows to rank .*B-spline", found.sentence)


def test_the_strong_changes_of_a_short_series_are_not_put_down_to_luck():
    x = np.arange(24.0) + 50
    y = (x - 48) * np.where((x > 63) & (x < 70), 9, 1) * (1 + 0.06 * noise(24))
    page = page_on(year=x, y=y).do("find_changes")
    assert comparison(page).best.card == page.lab.analysis.selected


def test_a_bend_between_three_doses_is_found():
    dose = np.repeat([0.5, 1, 2], 20)
    bent, straight = (
        knotlab.fit({"x": dose, "y": mean + noise(60)}, "x", "y").changes()["headline"]
        for mean in (np.interp(dose, [0.5, 1, 2], [2.5, 5, 6.3]), 2 * dose)
    )
    assert "bends" in bent and "No change" in straight


@pytest.mark.parametrize("seed", range(3))
def test_a_peak_looks_sharp_and_a_narrow_bump_does_not(seed):
    x = np.linspace(0, 10, 200)
    peak, bump = (
        knotlab.fit({"x": x, "y": mean + 0.03 * noise(200, seed)}, "x", "y").changes()["details"]
        for mean in (np.maximum(1 - np.abs(x - 4), 0), np.exp(-np.square((x - 4) / 0.6) / 2))
    )
    assert "look sharp" in peak and "look sharp" not in bump


def test_long_random_walks_seldom_get_knots():
    walks = ({"x": np.arange(200), "y": noise(200, seed).cumsum()} for seed in range(40))
    fits = (knotlab.fit(walk, "x", "y", "piecewise", jump="auto", find_knots="auto") for walk in walks)
    assert sum(bool(fit.summary()["knots"]) for fit in fits) <= 3


def test_ripples_are_not_counted_as_peaks():
    x = np.linspace(0, 10, 200)
    fit = knotlab.fit({"x": x, "y": 9 * np.sin(x) + noise(200)}, "x", "y", "loess", span=0.2)
    assert "has 2 peaks" in fit.ask("peak")
    flat_top = knotlab.fit({"x": x, "y": 9 * np.minimum(x, 3) + noise(200)}, "x", "y", "loess", span=0.2)
    assert len(flat_top.peak()) > 3 and "has a peak" in flat_top.ask("peak")


def test_the_first_comparison_on_a_step_spans_a_step():
    answer = text_of(sample("nile").do("ask", value="contrast").views()["details"])
    assert "differs by −130" in answer


def test_a_table_sorted_by_y_has_no_pattern_among_tied_x():
    x = np.tile(np.arange(10.0), 20)
    fit = knotlab.fit({"x": x, "y": np.sort(noise(200))}, "x", "y")
    assert findings(fit._model) == []


def test_the_knots_of_two_groups_bound_no_segment():
    assert "rests on" not in text_of(details(sample("fertiliser"), "diagnostics"))


def test_a_groups_own_thin_segment_is_named_and_can_be_removed():
    page = sample("fertiliser")
    card = page.lab.analysis.selected
    page.do("move_knot", **page.knot(card.id, 2), value=230)
    view = details(page, "diagnostics")
    assert "The segment of sand from 230 to 240 rests on 2 rows" in text_of(view)
    events = (json.loads(node["data-event"]) for node in nodes(view) if "data-event" in node)
    page.do(**next(event for event in events if event.get("label") == "Remove the knot at 230"))
    assert page.lab.analysis.selected.spec.knots == card.spec.knots[:2]


def test_no_ratio_is_given_for_one_day():
    ratios = table(details(sample("speed_limit"), "fit"), "Rate ratio for one unit of each term")
    assert list(ratios) == ["month ≥ 2018-07-01"]


def test_a_shaded_set_holds_the_lowest_point_of_its_curve():
    page, shaded = sample("wave"), 0
    card = page.lab.analysis.selected
    for _ in range(2):
        for index in range(len(card.spec.knots)):
            strip = page.do("show", name="knot", value=index).views()["strip"]
            lowest = strip["x"][np.nanargmin(np.array(strip["y"], float))]
            assert not strip["sets"] or any(low <= lowest <= high for low, high in strip["sets"])
            shaded += bool(strip["sets"])
        page.do("find_knots", card=card.id)
    assert shaded >= len(card.spec.knots)


def test_a_copied_equation_declares_edited_points():
    page = sample("quantity_sales").do("move_point", row=0, value="30, 900")
    events = (
        json.loads(node["data-event"]) for node in nodes(details(page, "export")) if "data-event" in node
    )
    copies = [event["text"] for event in events if event.get("do") == "copy"]
    assert len(copies) == 3 and all("Edited by hand" in text for text in copies)


def test_the_strip_of_a_groups_knot_gives_that_groups_miss():
    page = sample("fertiliser")
    strip, fit = page.views()["strip"], page.lab.selected[1]
    obs = fit.observations
    loam = fit.residuals[obs.group_codes == obs.group.levels.index("loam")]
    assert strip["caption"].startswith("Typical miss in loam")
    assert strip["scale"][0] == pytest.approx(np.sqrt(np.mean(loam**2)), rel=1e-4)


def test_no_rounding_error_is_shown_as_a_figure():
    page = sample("nile").do("add_model", value="natural")
    assert not re.search(r"e−1\d", text_of(details(page, "fit")))
    page = sample("quantity_sales").do("add_model", value="step")
    page.do("find_knots", card=page.lab.analysis.selected.id, value="auto")
    assert not re.search(r"e−1\d", text_of(details(page, "fit")))


def test_a_spline_with_searched_knots_has_no_intervals_for_its_terms():
    page = sample("wave")
    assert "95% from" in table(details(page, "fit"), "Coefficients")["B1(x)"]
    page.do("find_knots", card=page.lab.analysis.selected.id)
    assert list(table(details(page, "fit"), "Coefficients")["B1(x)"]) == ["Term", "Estimate"]


def test_knots_that_a_yes_no_x_had_no_room_for_come_back_with_another_x():
    rows = "".join(f"{j % 2},{j * j % 17},{j}\n" for j in range(40))
    page = Client().upload(f"low,y,age\n{rows}".encode())
    page.do("set_column", axis="x", value="low").do("set_column", axis="x", value="age")
    assert len(page.lab.analysis.card(3).spec.knots) == 1


def test_many_dragged_knots_are_cross_validated_only_when_asked():
    page = Client().do("open_sample", value="hinge").do("place_knots", card=3, placement="even", value=9)
    page.do("move_knot", **page.knot(3), value=page.knot(3)["knot"] + 0.01)
    views = page.do("show", name="tab", value="validate").views()
    assert table(views, "Comparison of the models")["Piecewise"]["On new data"] == "–"
    assert "Cross-validate" in text_of(views["details"])
