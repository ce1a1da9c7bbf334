"""A question is asked, its probes are dragged, and its answer follows and travels in the link."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.servers import ROOT, wait_until

SALES = pd.read_csv(ROOT / "data/samples/quantity_sales.csv")
PARABOLA = np.polynomial.Polynomial.fit(SALES["Quantity"], SALES["Sales"], 2)


def probe(lab, name):
    return lab.page.locator(f'.probe[aria-label="{name}"]')


def place(lab, name):
    return float(probe(lab, name).get_attribute("aria-valuenow"))


def figure(lab, before):
    found = re.search(rf"{before} ([+−]?[\d,.]+)", lab.page.inner_text("#answer"))
    return float(found[1].replace(",", "").replace("−", "-"))


def grip(lab, name):
    box = probe(lab, name).locator("span").bounding_box()
    lab.page.mouse.move(x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    lab.page.mouse.down()
    return x, y


def test_the_answer_follows_a_probe_by_pointer_and_keys_and_travels_in_the_link(lab, visitor):
    expect(lab.page.locator(".probe")).to_have_count(0)
    lab.click("Quadratic").tab("Ask").click("How does one Quantity compare with another?")

    def is_right():
        expected = PARABOLA(place(lab, "At")) - PARABOLA(place(lab, "Compared with"))
        return figure(lab, "differs by") == pytest.approx(expected, abs=0.51)

    before, (x, y) = place(lab, "Compared with"), grip(lab, "Compared with")
    lab.page.mouse.move(x - 120, y, steps=6)
    assert place(lab, "Compared with") < before - 10
    wait_until(is_right)
    expect(lab.page.locator(".redrawn .trace").nth(3).locator(".js-line")).to_be_visible()
    lab.page.mouse.up()
    before = place(lab.settle(), "At")
    probe(lab, "At").focus()
    lab.page.keyboard.press("Shift+ArrowLeft")
    assert place(lab.settle(), "At") < before and is_right()
    assert visitor().open(lab.page.url).page.inner_text("#answer") == lab.page.inner_text("#answer")
    assert lab.tab("Numbers").page.locator(".probe").count() == 0


def test_a_height_is_dragged_past_the_top_of_the_curve(lab):
    lab.click("Quadratic").tab("Ask").click("Which Quantity gives this Sales?").type("Height", 3500)
    assert figure(lab, "twice, at Quantity =") == pytest.approx((PARABOLA - 3500).roots()[0], abs=0.51)
    x, y = grip(lab, "Height")
    lab.page.mouse.move(x, y - 400, steps=6)
    expect(lab.page.locator("#answer")).to_contain_text("does not reach")
    lab.page.mouse.up()


def test_an_intervention_is_typed_and_its_counterfactual_drawn(lab):
    lab.choose("Table", "Nile floods").tab("Ask").click("What did an intervention do?")
    lab.type("First treated year", 1899).type("At", 1899)
    nile = pd.read_csv(ROOT / "data/samples/nile.csv")
    before, after = (
        np.polyfit(part["year"], part["volume"], 1) for _, part in nile.groupby(nile["year"] >= 1899)
    )
    assert figure(lab, "by") == pytest.approx(np.polyval(after - before, 1899), abs=0.51)
    expect(lab.page.locator("#overlay .curve.ghost")).to_have_count(1)
