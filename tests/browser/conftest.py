import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Driver
from tests.servers import CHROMIUM, serving


@pytest.fixture(scope="session")
def chromium(program):
    path = program(CHROMIUM or "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-3d-apis"])


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def visitor(chromium):
    """Makes a browser with its own cookies."""
    contexts = []

    def make(**options):
        contexts.append(chromium.new_context(**{"viewport": {"width": 1366, "height": 768}, **options}))
        contexts[-1].grant_permissions(["clipboard-read", "clipboard-write"])
        return Driver(contexts[-1].new_page())

    yield make
    for context in contexts:
        context.close()


@pytest.fixture
def lab(visitor, server):
    """The page as it opens. The test fails on any error in the console or the server's log."""
    logged = server.log.stat().st_size
    driver = visitor().open(server.url)
    yield driver
    assert driver.problems == []
    assert server.log.read_text()[logged:] == ""
