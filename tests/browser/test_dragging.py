import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.servers import ROOT, wait_until

SALES = pd.read_csv(ROOT / "data/samples/quantity_sales.csv")


def hinge_r2(knot):
    x, y = SALES["Quantity"], SALES["Sales"]
    rss = np.linalg.lstsq(np.column_stack([x**0, x, np.maximum(x - knot, 0)]), y)[1][0]
    return pytest.approx(1 - rss / (y.var() * 12), abs=5e-5)


def test_the_page_opens_with_four_fits_and_loads_nothing_from_elsewhere(visitor, server):
    lab, urls = visitor(), []
    lab.page.on("request", lambda request: urls.append(request.url))
    lab.open(server.url)
    assert list(lab.table()) == ["Linear", "Quadratic", "Piecewise", "Natural spline"]
    assert (lab.figure("Linear", "R²"), lab.figure("Quadratic", "R²")) == (0.2913, 0.86)
    expect(lab.handle()).to_have_attribute("data-label", "Drag me")
    assert all(url.startswith(server.url) for url in urls)


def test_curve_band_table_and_slider_follow_the_pointer_before_release(lab):
    lab.click("More columns")
    band, requests = lab.page.locator(".band").get_attribute("d"), []
    lab.page.on("request", lambda request: requests.append(request))
    lab.drag(89, release=False)
    wait_until(lambda: lab.figure("Piecewise", "R²") == hinge_r2(lab.knots()[0]))
    assert lab.knots()[0] == pytest.approx(89, abs=0.2)
    assert lab.page.locator(".band").get_attribute("d") != band
    assert float(lab.control("Knot 1 value").input_value()) == lab.knots()[0]
    assert float(lab.control("Knot 1").input_value()) == pytest.approx(lab.knots()[0], abs=0.1)
    assert lab.figure("Piecewise", "Parameters") == 4
    others = [request for request in requests if not request.url.endswith("api/frame")]
    assert all(
        list(request.post_data_json["inputs"][0]["value"]["panels"]) == ["strip"] for request in others
    )


def test_a_gesture_is_one_step_of_undo_and_survives_a_reload(lab):
    moved = lab.drag(120).knots()
    assert lab.click("Undo").knots() == [65]
    assert lab.figure("Piecewise", "R²") == hinge_r2(65)
    assert lab.click("Redo").knots() == moved
    lab.page.reload()
    lab.page.wait_for_selector("[data-knot]")
    assert lab.settle().knots() == moved


def test_typed_value_and_slider_move_the_handle(lab):
    lab.type("Knot 1 value", 89)
    assert lab.figure("Piecewise", "R²") == 0.9607
    assert lab.centre()[0] == pytest.approx(lab.pixel(89)[0], abs=1)
    expect(lab.page.locator("#tab-fit")).to_contain_text("Sales = −600.699 + 60.8764 × Quantity")
    lab.control("Knot 1").click(position={"x": 120, "y": 12})
    knot = lab.settle().knots()[0]
    assert knot > 130
    assert lab.figure("Piecewise", "R²") == hinge_r2(knot)


def test_knots_are_added_on_the_rail_cross_and_are_removed(lab):
    rail = lab.page.locator("#rail").bounding_box()
    lab.page.mouse.click(lab.pixel(130)[0], rail["y"] + 5)
    assert lab.settle().knots() == pytest.approx([65, 130], abs=0.3)
    lab.drag(48, index=1)
    assert [float(lab.control(f"Knot {j} value").input_value()) for j in (1, 2)] == pytest.approx(
        [48, 65], abs=0.3
    )
    lab.page.mouse.dblclick(*lab.centre(0))
    assert lab.settle().knots() == [65]
    lab.handle().press("Delete")
    assert lab.settle().knots() == []
    assert lab.figure("Piecewise", "R²") == 0.2913


def test_arrow_keys_nudge_and_keep_the_focus(lab):
    for _ in range(3):
        lab.handle().press("Shift+ArrowRight")
    assert lab.settle().knots()[0] == pytest.approx(65 + 3 * 152 * 1.08 / 20, abs=0.3)
    expect(lab.handle()).to_be_focused()
    assert lab.handle().press("Enter") is None
    assert lab.settle().knots() == [89]


def test_a_position_that_cannot_be_fitted_is_explained_and_the_last_good_fit_stays(lab):
    lab.type("Knot 1 value", 210)
    assert "Knot 210 is outside Quantity's range, 25 to 177" in lab.message
    expect(lab.control("Knot 1 value")).to_have_value("65")
    lab.choose("Add a model", "Step").type("Knot 1 value", 60).drag(64, index=1)
    assert "No value of Quantity lies between 60 and" in lab.message
    assert lab.knots()[1] >= 70


def test_handles_stay_in_place_through_zoom_and_resize(lab):
    lab.click("Drag to zoom").page.mouse.move(*lab.pixel(52, 5200))
    lab.page.mouse.down()
    lab.page.mouse.move(*lab.pixel(110, 1000), steps=5)
    lab.page.mouse.up()
    wait_until(lambda: lab.pixel(25)[0] < 300)
    lab.settle().resize(1000, 700)
    wait_until(lambda: lab.pixel(109)[0] < 1000 and abs(lab.centre()[0] - lab.pixel(65)[0]) < 1)
    assert lab.settle().drag(95).knots()[0] == pytest.approx(95, abs=0.2)
    assert lab.pixel(25)[0] < 300


def test_a_finger_drags_on_a_phone(visitor, server):
    lab = visitor(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True).open(server.url)
    (x, y), target, session = lab.centre(), lab.pixel(100)[0], lab.page.context.new_cdp_session(lab.page)
    for kind, points in (
        ("touchStart", [x]),
        ("touchMove", [x + 20]),
        ("touchMove", [target]),
        ("touchEnd", []),
    ):
        session.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": at, "y": y} for at in points]}
        )
    wait_until(lambda: lab.settle().knots()[0] == pytest.approx(100, abs=1))
    assert lab.page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_duplicate_is_pinned_while_the_other_moves(lab):
    lab.click("Duplicate Piecewise").drag(89)
    assert lab.figure("Piecewise 1", "R²") == hinge_r2(65)
    assert lab.figure("Piecewise 2", "R²") == hinge_r2(lab.knots()[0])
    lab.click("Hide Linear").click("Remove Quadratic")
    assert list(lab.table()) == ["Piecewise 1", "Natural spline", "Piecewise 2"]


def test_found_knot_gets_its_interval_verdict_and_the_best_mark(lab):
    assert lab.click("More columns").click("Find knots").knots() == [89]
    expect(lab.page.locator("tr", has=lab.page.locator(".badge.best"))).to_contain_text("Piecewise")
    assert lab.figure("Piecewise", "Parameters") == 4
    shaded, rider = (lab.page.locator(f"#strip .{part}").bounding_box() for part in ("set", "rider"))
    assert shaded["x"] < rider["x"] + rider["width"] / 2 == pytest.approx(lab.pixel(89)[0], abs=1)
    expect(lab.tab("Break").page.locator("#break-verdict")).to_contain_text("from 60.9 to −20 around 89")


def test_locked_knot_stays_while_the_rest_are_searched(lab):
    lab.click("Add knot").type("Knot 2 value", 140).click("Lock knot 2 in searches").click("Find knots")
    assert lab.knots()[1] == 140
    assert 80 < lab.knots()[0] < 100


def test_a_slow_search_shows_progress_and_can_be_cancelled(lab):
    def still_working(route):
        request = route.request.post_data_json["inputs"][0]["value"]
        reply = {"id": request["id"], "pending": 0.4, "panels": {}}
        route.fulfill(json={"multi": True, "response": {"reply": {"data": reply}}}) if request.get(
            "event"
        ) else route.continue_()

    lab.page.route("**/_dash-update-component*", still_working)
    lab.page.get_by_role("button", name="Find knots").click()
    expect(lab.page.locator("#message progress")).to_have_attribute("value", "0.4")
    assert lab.click("Cancel").knots() == [65]
    assert lab.message == ""


def test_frames_fetched_on_hover_are_drawn_without_waiting_for_the_server(lab):
    with lab.page.expect_response("**/api/frame") as fetched:
        lab.handle().hover()
    asked = fetched.value.request.post_data_json
    fitted = [
        stop for stop, frame in zip(asked["ahead"], fetched.value.json()["ahead"], strict=True) if frame
    ]
    stop = [asked["event"]["value"], *fitted][-1]
    lab.page.route("**/api/frame", lambda route: None)  # no further frame is ever answered
    lab.drag(100, release=False).page.mouse.move(lab.pixel(stop)[0], lab.centre()[1])
    wait_until(lambda: lab.figure("Piecewise", "R²") == hinge_r2(stop))
    lab.page.unroute_all(behavior="ignoreErrors")
