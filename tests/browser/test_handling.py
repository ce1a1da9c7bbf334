"""Keys, quick hands and slow networks."""

import pytest
from playwright.sync_api import expect

from tests.servers import wait_until


@pytest.fixture
def slow(lab):
    """With the natural spline's knots at 50 and 60, and 150 ms on every request."""
    lab.click("Natural spline").type("Knot 2 value", 60)
    network = lab.page.context.new_cdp_session(lab.page)
    network.send("Network.enable")
    delay = {"offline": False, "latency": 150, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", delay)
    return lab


@pytest.mark.parametrize("where", ["handle", "slider"])
def test_a_knot_carried_past_its_neighbour_by_quick_taps_stays_in_hand(slow, where):
    (slow.handle() if where == "handle" else slow.control("Knot 1")).focus()
    for taps in (3, 2):
        for _ in range(taps):
            slow.page.keyboard.press("PageUp")
        slow.settle()
    assert slow.knots() == [60, pytest.approx(50 + 5 * 152 * 1.08 / 20, abs=0.6)]
    expect(slow.handle(1) if where == "handle" else slow.control("Knot 2")).to_be_focused()


def test_undo_takes_back_a_typed_knot_and_leaves_the_tab(lab):
    lab.type("Knot 1 value", 89).page.keyboard.press("Control+z")
    expect(lab.control("Knot 1 value")).to_have_value("65")
    assert lab.settle().knots() == [65]
    lab.click("Redo").tab("Export").click("Undo")
    expect(lab.page.locator("#tab-export")).to_be_visible()


def test_arrows_step_through_the_data_on_a_slider_that_snaps(lab):
    lab.tick("Snap knots").control("Knot 1").focus()
    for expected in (70, 85):
        lab.page.keyboard.press("ArrowRight")
        assert lab.settle().knots() == [expected]


def test_escape_takes_back_a_run_of_key_moves(lab):
    for _ in range(3):
        lab.handle().press("PageUp")
    lab.page.keyboard.press("Escape")
    wait_until(lambda: lab.settle().knots() == [65])
    expect(lab.page.get_by_role("button", name="Undo")).to_be_disabled()


def test_the_focus_survives_deleting_knots(lab):
    lab.click("Natural spline").handle(1).press("Delete")
    expect(lab.settle().handle(0)).to_be_focused()
    lab.page.keyboard.press("Delete")
    expect(lab.page.get_by_role("button", name="Add knot")).to_be_focused()


def test_a_second_click_does_not_reach_the_button_that_took_the_firsts_place(lab):
    def slow_double_click(name):
        lab.page.get_by_role("button", name=name, exact=True).hover()
        for count in (1, 2):
            lab.page.mouse.down(click_count=count)
            lab.page.mouse.up(click_count=count)
            lab.settle()

    lab.click("Natural spline")
    slow_double_click("Remove knot 1")
    assert lab.knots() == [120]
    lab.choose("Learn", "5. Is the break real?")
    slow_double_click("Next")
    expect(lab.page.locator("#lesson h2")).to_contain_text("2 of")


def test_a_typed_value_goes_before_the_click_that_ends_it(lab):
    lab.control("Knot 1 value").fill("89")
    assert lab.click("Duplicate Piecewise").table()["Piecewise 2"]["R²"] == "0.9607"


def test_dragging_on_the_plot_zooms_only_when_asked_to(lab):
    def sweep():
        lab.page.mouse.move(*lab.pixel(100, 3000))
        lab.page.mouse.down()
        lab.page.mouse.move(*lab.pixel(160, 1500), steps=4)
        lab.page.mouse.up()
        return lab.settle().pixel(100)

    home = lab.pixel(100)
    assert sweep() == home
    lab.click("Drag to zoom")
    assert sweep() != home
    assert lab.click("Show everything").pixel(100) == home


def test_a_release_is_one_request_and_the_address_may_refuse_to_change(lab):
    lab.page.evaluate("() => { history.replaceState = () => { throw new Error('too often'); }; }")
    sent = []
    lab.page.on(
        "request", lambda request: "_dash-update" in request.url and sent.append(request.post_data_json)
    )
    assert lab.drag(120).drag(100).knots()[0] == pytest.approx(100, abs=0.3)
    edits = [body["inputs"][0]["value"] for body in sent if "event" in body["inputs"][0]["value"]]
    assert len({edit["token"] for edit in edits}) == 2 and all("scene" in edit["panels"] for edit in edits)
    assert "[native code]" in lab.page.evaluate("String(fetch)")
