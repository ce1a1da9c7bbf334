import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from knotlab.components.inspector.tabs import PAGES


def violations(lab):
    found = Axe().run(lab.page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], [node["target"] for node in each["nodes"]]) for each in serious]


@pytest.mark.parametrize("dark", [False, True])
def test_axe_finds_nothing_serious(lab, dark):
    if dark:
        lab.click("Dark theme").choose("Learn", "5. Is the break real?")
    lab.page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for name in (page.title for page in PAGES.values()):
        assert violations(lab.tab(name)) == [], name


def test_keyboard_alone_reaches_the_handles_and_keeps_its_place(lab):
    for _ in range(60):
        lab.page.keyboard.press("Tab")
        if lab.page.evaluate("'knot' in document.activeElement.dataset"):
            break
    expect(lab.page.get_by_role("slider", name="Piecewise knot 1")).to_be_focused()
    for name, role in (("Residuals", "tab"), ("Hide Linear", "button"), ("Add knot", "button")):
        control = lab.page.get_by_role(role, name=name)
        control.press("Enter")
        lab.settle()
        expect(control).to_be_focused()


def test_a_lesson_sets_up_the_lab_and_keeps_the_students_work(lab):
    lab.choose("Learn", "1. From a line to a hinge")
    assert list(lab.table()) == ["Linear"]
    lab.choose("Add a model", "Quadratic").click("Next")
    assert list(lab.table()) == ["Linear", "Quadratic"]
    assert lab.click("Next").knots() == [55]


def test_the_simulator_fans_out_and_trades_bias_for_variance(lab):
    lab.choose("Learn", "Simulator: bias and variance")
    expect(lab.page.locator(".curve.fan")).to_have_count(40)
    table = 'table[aria-label="Bias and variance"]'
    assert lab.figure("Linear", "Bias²", table) > 10 * lab.figure("B-spline", "Bias²", table)
    # A least-squares fit's variance averages σ² p / n over its own x.
    assert lab.figure("B-spline", "Variance", table) == pytest.approx(0.8**2 * 7 / 120, rel=0.3)
    before = lab.table()
    assert lab.click("Draw again").table() != before


def test_the_challenge_hides_the_answer_until_it_is_revealed(lab):
    lab.choose("Learn", "Challenge: beat the search")
    assert lab.page.locator("#strip .curve.line").count() == lab.page.get_by_text("Find knots").count() == 0
    lab.type("Knot 1 value", 80).click("Reveal the optimum")
    expect(lab.page.locator("#lesson")).to_contain_text("against 0.9607, which has its knots at 89")


def test_a_point_selected_in_one_plot_is_marked_in_all(lab):
    lab.tab("Residuals")
    point = lab.page.locator(".chart .trace .point").first
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    lab.click_point(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    marked = """() => [...document.querySelectorAll('.js-plotly-plot')]
        .filter(plot => plot.data.some(trace => trace.name === 'Selected' && trace.customdata.length))
        .length === 6"""
    expect(lab.page.get_by_text("Exclude 1 point")).to_have_count(2)
    lab.settle()
    assert lab.page.evaluate(marked)


def test_the_plot_downloads_and_a_saved_analysis_opens_in_another_browser(lab, visitor, server, tmp_path):
    lab.drag(100).tab("Export")
    for name in ("Plot as SVG", "Plot as PNG", "Save this analysis"):
        with lab.page.expect_download() as download:
            lab.page.get_by_role("button", name=name).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert "Natural spline" in (tmp_path / "knotlab.svg").read_text(encoding="utf-8")
    assert (tmp_path / "knotlab.png").read_bytes()[1:4] == b"PNG"
    other = visitor().open(server.url).choose("Table", "Nile floods").upload(next(tmp_path.glob("*.knotlab")))
    assert (other.knots(), other.table()) == (lab.knots(), lab.table())


def test_the_figure_editor_previews_what_is_saved_with_the_plots_zoom(lab):
    lab.tab("Export").type("Title", "Sales turn")
    preview = lab.page.locator("#figure-preview")
    expect(preview).to_have_attribute("src", re.compile("Sales%20turn"))
    whole = preview.get_attribute("src")
    lab.page.evaluate(
        "Plotly.relayout(document.querySelector('#scatter .js-plotly-plot'), {'xaxis.range': [61, 64]})"
    )
    expect(preview).to_have_attribute("src", re.compile("%3E62.5%3C"))
    assert "%3E62.5%3C" not in whole


def test_share_warns_of_a_local_address_and_gives_an_iframe_without_a_clipboard_api(lab):
    lab.page.evaluate("""() => {
        window.pasted = navigator.clipboard.readText.bind(navigator.clipboard);
        Object.defineProperty(navigator, 'clipboard', {value: undefined});
    }""")
    lab.click("Share")
    expect(lab.page.locator("#message")).to_contain_text("127.0.0.1 is this computer")
    lab.click("Copy as an iframe")
    assert re.fullmatch(r'<iframe src="http://.*/\?embed#2\..*></iframe>', lab.page.evaluate("pasted()"))
    lab.page.evaluate("knotlab.commands.copy({text: 'x'.repeat(50000)})")
    assert len(lab.page.evaluate("pasted()")) == 50_000
