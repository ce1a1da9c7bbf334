"""One screen, on which no text is cut off."""

import numpy as np
import pytest
from playwright.sync_api import expect

from knotlab.components.inspector.tabs import PAGES
from knotlab.data.samples import samples
from tests.browser.test_dragging import SALES
from tests.servers import wait_until

SCREENS = {"phone": (390, 844), "laptop": (1366, 768), "projector": (1024, 768)}
# Text that sticks out of its own box, or out of a box round it that hides or would scroll it sideways. Only
# tables of the user's own rows and fixed-width summaries may scroll sideways.
CLIPPED = """() => {
    const found = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const element = texts.currentNode.parentElement, range = document.createRange();
        if (!texts.currentNode.data.trim() || !element.checkVisibility()) continue;
        if (element.closest('.wide, pre, script, #js-plotly-tester, .hoverlayer, .ag-root-wrapper')) continue;
        range.selectNodeContents(texts.currentNode);
        const text = range.getBoundingClientRect();
        for (let box = element; box; box = box.parentElement) {
            const style = getComputedStyle(box), edges = box.getBoundingClientRect();
            if (style.clipPath.startsWith('inset')) break;
            if (style.display === 'contents') continue;
            const hides = style.overflowX !== 'visible' || box.matches('html, td, th, button');
            const sideways = text.left < edges.left - 1 || text.right > edges.right + 1;
            const below = style.overflowY === 'hidden' && !box.matches('#details')
                && text.bottom > edges.bottom + 3;
            if (hides && text.width && (sideways || below)) found.push(texts.currentNode.data);
        }
    }
    for (const input of document.querySelectorAll('input[type=text]')) {
        if (input.checkVisibility() && input.scrollWidth > input.clientWidth + 1) found.push(input.value);
    }
    return [...new Set(found)];
}"""


@pytest.mark.parametrize("key", samples())
def test_no_text_is_clipped_in_any_tab_on_any_screen(lab, key):
    lab.choose("Table", samples()[key].title).click("More columns")
    clipped = {}
    for title in (page.title for page in PAGES.values()):
        lab.tab(title).page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        for screen, size in SCREENS.items():
            if texts := lab.resize(*size).page.evaluate(CLIPPED):
                clipped[title, screen] = texts
    assert clipped == {}


def test_the_search_for_clipped_text_finds_some(lab):
    lab.page.evaluate("document.querySelector('#reading').style.whiteSpace = 'nowrap'")
    assert lab.resize(390, 844).page.evaluate(CLIPPED) == [lab.page.inner_text("#reading")]


@pytest.mark.parametrize("size", [(1366, 768), (1920, 1080)])
def test_a_laptop_shows_everything_without_scrolling(lab, size):
    lab.resize(*size)
    for selector in ("html", "#stage", "aside"):
        assert lab.page.eval_on_selector(selector, "box => box.scrollHeight <= box.clientHeight"), selector
    plot, inspector = (lab.page.locator(name).bounding_box() for name in ("#canvas", "#details"))
    assert plot["height"] >= 380 and inspector["x"] >= plot["x"] + plot["width"]
    assert list(lab.table()["Linear"]) == ["Model", "R²", "Typical miss", "On new data"]
    assert sorted(lab.page.locator("#overlay text").all_text_contents()) == sorted(lab.table())


def test_the_equation_reading_and_inspector_follow_the_pointer(lab):
    page = lab.drag(89, release=False).page
    expect(page.locator("#equation")).to_have_text("Sales = −601 + 60.9 Quantity − 80.9 (Quantity − 89)₊")
    expect(page.locator("#reading")).to_contain_text(
        "rises 60.9 per unit of Quantity until 89, then falls 20 per unit."
    )
    expect(page.locator('table[aria-label="Coefficients"]')).to_contain_text("−80.85")
    page.keyboard.press("Escape")
    page.mouse.up()
    expect(page.locator('table[aria-label="Coefficients"]')).to_contain_text("(Quantity − 65)₊")
    lab.tab("Basis").drag(89, release=False)
    expect(page.locator('table[aria-label="Design matrix"]')).to_contain_text("(Quantity − 89)₊")
    page.mouse.up()


def test_the_residuals_follow_the_pointer_to_where_the_release_puts_them(lab):
    page = lab.tab("Residuals").click("Residuals").page
    heights = """() => {
        const plot = document.querySelector('.chart .js-plotly-plot');
        return [...plot.querySelector('.trace').querySelectorAll('.point')]
            .map(point => plot._fullLayout.yaxis.p2c(point.transform.baseVal[0].matrix.f));
    }"""
    sticks = page.locator("#strip .sticks").get_attribute("d")
    lab.drag(89, release=False)
    x, y = SALES["Quantity"], SALES["Sales"]
    design = np.column_stack([x**0, x, np.maximum(x - lab.knots()[0], 0)])
    residuals = pytest.approx((y - design @ np.linalg.lstsq(design, y)[0]).tolist(), abs=2)
    wait_until(lambda: page.evaluate(heights) == residuals)
    assert page.locator("#strip .sticks").get_attribute("d") != sticks
    page.mouse.up()
    wait_until(lambda: lab.settle().page.evaluate(heights) == residuals)


@pytest.mark.parametrize("width", [1366, 800])
def test_presenting_shows_the_plot_larger_and_alone_until_escape(lab, width):
    before = lab.resize(width, 768).page.locator("#canvas").bounding_box()
    lab.click("Presentation mode")
    for selector, shown in {"#equation": True, "#score": True, "#comparison": False, "#cards": False}.items():
        assert lab.page.locator(selector).is_visible() == shown
    assert lab.page.locator("#canvas").bounding_box()["height"] > 1.3 * before["height"]
    lab.resize(width, 768).drag(89)
    expect(lab.page.locator("#score")).to_have_text("R² = 0.961")
    lab.page.keyboard.press("Escape")
    expect(lab.page.locator("#comparison")).to_be_visible()


def test_the_embedded_view_works_at_600_by_400(visitor, server):
    lab = visitor(viewport={"width": 600, "height": 400}).open(server.url + "?embed")
    assert lab.page.locator("#canvas").bounding_box()["height"] > 300
    assert lab.page.evaluate(CLIPPED) == []
    assert lab.drag(89).knots()[0] == pytest.approx(89, abs=0.5)
    assert lab.page.evaluate("document.documentElement.scrollHeight") == 400
