"""The page, as a user handles it."""

from playwright.sync_api import expect

from knotlab.components.inspector.tabs import PAGES
from tests.servers import wait_until

SETTLED = """() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(
    () => done(document.body.dataset.state === 'idle' && !document.querySelector('.gliding')))))"""


class Driver:
    def __init__(self, page):
        self.page, self.problems = page, []
        page.set_default_timeout(20_000)
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.problems.append(str(error)))

    def _logged(self, message):
        """Plotly misplaces a title whose chart is removed while it is being drawn, which nobody sees."""
        misplaced = "plotly" in message.location.get("url", "") and 'length, "-Infinity"' in message.text
        if message.type == "error" and not misplaced:
            self.problems.append(message.text)

    def open(self, url):
        self.page.goto(url)
        self.page.wait_for_selector("#source .control", state="attached")
        self.page.wait_for_selector("#scatter .main-svg", state="attached")
        return self.settle()

    def settle(self):
        while True:
            self.page.wait_for_selector("body[data-state=idle]", state="attached", timeout=60_000)
            if self.page.evaluate(SETTLED):
                return self

    def resize(self, width, height):
        """Wait until every plot has taken the size of its place."""
        self.page.set_viewport_size({"width": width, "height": height})
        fitted = """() => [...document.querySelectorAll('.js-plotly-plot')].every(
            plot => !plot.checkVisibility()
            || Math.abs(plot._fullLayout.width - plot.clientWidth)
            + Math.abs(plot._fullLayout.height - plot.clientHeight) < 3)"""
        wait_until(lambda: self.page.evaluate(fitted))
        return self.settle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.click()
        return self.settle()

    def tab(self, name):
        """Open a page of the inspector by its title."""
        tab = next(page.tab for page in PAGES.values() if page.title == name)
        if not self.page.get_by_role("tab", name=name, exact=True).count():
            self.click(tab, "tab")
        return self.click(name, "tab")

    def control(self, label):
        """The input or menu button of a control, with any fold round it opened."""
        control = self.page.locator(f'.control[data-name="{label}"]').first
        control.evaluate("element => element.closest('details')?.setAttribute('open', '')")
        return control.locator("button.dash-dropdown, input:not([aria-hidden])").first

    def choose(self, label, *options):
        for option in options:
            self.control(label).click()
            if (search := self.page.locator(".dash-dropdown-search")).count():
                search.fill(option)
            self.page.get_by_role("option", name=option, exact=True).click()
            self.settle()
        return self

    def type(self, label, text):
        self.control(label).fill(str(text))
        self.page.keyboard.press("Enter")
        return self.settle()

    def tick(self, label):
        switch = self.page.locator("[role=switch]", has_text=label).first
        switch.evaluate("element => element.closest('details')?.setAttribute('open', '')")
        switch.click()
        return self.settle()

    def upload(self, path, button="Upload"):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=button, exact=True).click()
        with self.page.expect_response("**/api/upload"):
            chooser.value.set_files(path)
        expect(self.page.locator("#message")).not_to_contain_text("Loading", timeout=60_000)
        return self.settle()

    def pixel(self, x, y=None):
        """Where Plotly draws a value, from its own axes."""
        return self.page.evaluate(
            """([x, y]) => {
                const plot = document.querySelector('#scatter .js-plotly-plot');
                const box = plot.getBoundingClientRect();
                const {xaxis, yaxis} = plot._fullLayout;
                return [box.left + xaxis._offset + xaxis.d2p(x),
                        box.top + yaxis._offset + (y === null ? 20 : yaxis.d2p(y))];
            }""",
            [x, y],
        )

    def click_point(self, x, y):
        """Plotly clicks the point that it last hovered over, so the pointer must pass no other."""
        self.page.mouse.move(x + 1, y)
        self.page.mouse.move(x, y)
        self.page.wait_for_selector(".hovertext", state="attached")
        self.page.mouse.click(x, y)

    def handle(self, index=0):
        return self.page.locator(f'[data-knot].active[data-index="{index}"]')

    def centre(self, index=0):
        self.handle(index).scroll_into_view_if_needed()
        box = self.handle(index).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, x, index=0, release=True):
        start = self.centre(index)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(self.pixel(x)[0], start[1], steps=8)
        if release:
            self.page.mouse.up()
            self.settle()
        return self

    def knots(self):
        handles = self.page.locator("[data-knot].active").all()
        return sorted(float(handle.get_attribute("aria-valuenow")) for handle in handles)

    def table(self, selector="#comparison"):
        """Each row's cells by heading, under its first cell."""
        head, *rows = self.page.locator(selector).evaluate(
            """table => [...table.rows].map(row =>
                [...row.cells].map(cell => (cell.querySelector('button') ?? cell).textContent))"""
        )
        return {row[0]: dict(zip(head, row, strict=True)) for row in rows}

    def figure(self, row, column, selector="#comparison"):
        return float(self.table(selector)[row][column].replace(",", "").replace("−", "-"))

    @property
    def message(self):
        return self.page.inner_text("#message")
