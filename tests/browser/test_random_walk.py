import random

import pytest

from knotlab.analysis.lab import Lab
from knotlab.settings import SETTINGS
from knotlab.storage.links import from_token
from tests.components.walking import TYPED, assert_table_matches_the_api, mixed_table

CONTROLS = """:is(.columns, header) :is(input:not([aria-hidden]), [data-knot], #undo:enabled, #redo:enabled,
    button:enabled:not([data-event*='"do"'], [data-event*='delete_upload'])
    ):not([aria-label=Table], [aria-label=Learn]):visible"""


@pytest.mark.parametrize("seed", [1, 2])
def test_no_error_and_no_figure_that_differs_from_the_api(lab, server, seed, tmp_path, monkeypatch):
    monkeypatch.setattr(SETTINGS, "store", server.log.parent / "store")
    mixed_table().to_csv(tmp_path / "mixed.csv", index=False)
    dice, page = random.Random(seed), lab.upload(tmp_path / "mixed.csv").page
    browser = page.context.cookies()[0]["value"]
    for _ in range(40):
        page.evaluate("document.querySelectorAll('aside details').forEach(fold => fold.open = true)")
        controls = page.locator(CONTROLS)
        control = controls.nth(dice.randrange(controls.count()))
        kind = control.evaluate("element => element.role === 'combobox' ? 'menu' : element.type ?? 'handle'")
        if kind == "menu":
            control.click()
            options = page.get_by_role("option")
            options.nth(dice.randrange(options.count())).click() if options.count() else page.keyboard.press(
                "Escape"
            )
        elif kind == "text":
            control.fill(dice.choice(TYPED))
            page.keyboard.press("Enter")
        else:
            control.press("PageUp" if kind in ("range", "handle") else "Space")
        lab.settle()
        if page.locator("#comparison").count():
            shown = lab.table()
            analysis = from_token(page.url.partition("#")[2], browser)
            assert_table_matches_the_api(Lab(analysis, browser), shown)
