"""Whatever is pressed, dragged or clicked twice, the page shows what its link and the Python API give."""

import os
import random

import pytest

from knotlab.analysis.lab import Lab
from knotlab.components.blocks.faults import FAULT
from knotlab.errors import OUT_OF_DATE
from knotlab.settings import SETTINGS
from knotlab.storage.links import from_token
from tests.components.walking import TYPED, assert_table_matches_the_api, mixed_table

STEPS = 10
BUTTONS = """button:enabled:not([data-event*='"do"'], [data-event*='delete_upload'], [role=combobox])"""
CONTROLS = f"""input:not([aria-hidden]), [role=combobox]:not([aria-label=Table], [aria-label=Learn]),
    [data-knot], #undo:enabled, #redo:enabled, {BUTTONS}"""
HANDLES = "[data-knot], .probe span, .datum, .grip"
TEXTS = """() => ['#equation', '#reading', '#comparison', '#verdict', '#answer'].map(
    part => document.querySelector(part)?.textContent)"""
PICK = """([selector, share]) => {
    const found = [...document.querySelectorAll(selector)].filter(
        each => each.checkVisibility({visibilityProperty: true}) && each.getBoundingClientRect().width);
    return found[Math.floor(share * found.length)];
}"""
SLOW = {"offline": False, "latency": 150, "downloadThroughput": 1.25e6, "uploadThroughput": 1.25e6}


class Walk:
    """Each step is one thing that a user does. Half are done in the part of the page under test."""

    def __init__(self, lab, seed, part):
        self.page, self.dice, self.part = lab.page, random.Random(seed), part
        self.page.on("request", self.log)

    def log(self, request):
        """A failure shows the edits that led to it."""
        if "_dash-update-component" in request.url:
            print(request.post_data_json["inputs"][0]["value"].get("event") or "", end=" ")

    def any_of(self, selector, inside=None):
        inside = inside or self.dice.choice([self.part, ".columns, header"])
        return self.page.evaluate_handle(
            PICK, [f":is({inside}) :is({selector})", self.dice.random()]
        ).as_element()

    def centre(self, element):
        """None if there is no such element, or a reply has just replaced it."""
        if element:
            element.evaluate("element => element.scrollIntoView({block: 'nearest'})")
        box = element and element.bounding_box()
        return box and (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def use_a_control(self):
        self.page.evaluate("document.querySelectorAll('aside details').forEach(fold => fold.open = true)")
        control = self.any_of(CONTROLS) or self.any_of(CONTROLS, "header")
        kind = control.evaluate("element => element.role === 'combobox' ? 'menu' : element.type ?? 'handle'")
        if kind == "menu":
            control.click()
            option = self.any_of("[role=option]", "body")
            option.click() if option else self.page.keyboard.press("Escape")
        elif kind == "text":
            control.fill(self.dice.choice(TYPED))
            self.page.keyboard.press("Enter")
        else:
            control.press("PageUp" if kind in ("range", "handle") else "Space")

    def click_twice(self):
        if place := self.centre(self.any_of(f"{BUTTONS}, {HANDLES}")):
            self.page.mouse.dblclick(*place)

    def click_the_plot(self):
        x, y = self.centre(self.page.query_selector("#canvas"))
        place = x + self.dice.uniform(-200, 200), y + self.dice.uniform(-60, 60)
        self.page.mouse.click(*place, click_count=self.dice.choice([1, 2]))

    def drag(self):
        if place := self.centre(self.any_of(HANDLES, "#plot")):
            self.page.mouse.move(*place)
            self.page.mouse.down()
            to = place[0] + self.dice.uniform(-250, 250), place[1] + self.dice.uniform(-60, 60)
            self.page.mouse.move(*to, steps=4)
            self.page.mouse.up()

    def undo(self):
        self.page.keyboard.press("Control+z")

    def step(self, hurried):
        """A `hurried` user points again before the last reply has come."""
        pointing = [self.click_twice, self.click_twice, self.click_the_plot, self.drag, self.drag, self.undo]
        moves = [self.dice.choice(pointing + 6 * [self.use_a_control])]
        if hurried and moves != [self.use_a_control]:
            moves += self.dice.choices(pointing, k=2)
        for move in moves:
            move()


def mixed(lab, folder):
    mixed_table().to_csv(folder / "mixed.csv", index=False)
    return lab.upload(folder / "mixed.csv")


# How each walk starts, the part of the page that it favours, and whether its connection is slow.
WALKS = {
    "estimators": (lambda lab, folder: mixed(lab, folder).choose("Estimator", "Ridge"), "#cards", False),
    "groups": (
        lambda lab, folder: mixed(lab, folder).choose("Group by", "site").choose("Filter by", "z"),
        "#data",
        False,
    ),
    "probes": (lambda lab, _: lab.tab("Ask").click("Which Quantity gives this Sales?"), "#details", True),
    "points": (lambda lab, _: lab.choose("Explore", "Edit the points", "My line"), "#plot, #toolbar", True),
    "basis": (lambda lab, _: lab.tick("Basis"), "#plot, #details", True),
    "lesson": (lambda lab, _: lab.choose("Learn", "1. From a line to a hinge"), "#lesson", False),
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALKS", 1))))
@pytest.mark.parametrize("name", WALKS)
def test_no_error_and_no_stale_or_wrong_figure(lab, server, name, seed, tmp_path, monkeypatch):
    monkeypatch.setattr(SETTINGS, "store", server.log.parent / "store")
    begin, part, slow = WALKS[name]
    slow ^= seed % 2 == 1  # a longer run tries each walk both ways
    page, walk = begin(lab, tmp_path).page, Walk(lab, f"{name} {seed}", part)
    browser, network = page.context.cookies()[0]["value"], page.context.new_cdp_session(page)
    if slow:
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", SLOW)
    for _ in range(STEPS):
        walk.step(hurried=slow)
        assert FAULT not in lab.settle().message
        assert slow or OUT_OF_DATE not in lab.message  # in a hurry, one may press a control that is going
        if page.locator("#comparison").count():
            analysis = from_token(page.url.partition("#")[2], browser)
            assert_table_matches_the_api(Lab(analysis, browser), lab.table())
    network.detach()
    assert lab.click("Fit", "tab").message == ""
    shown = page.evaluate(TEXTS), lab.knots()
    page.reload()
    assert shown == (lab.open(page.url).page.evaluate(TEXTS), lab.knots())
