import numpy as np
import pytest
from playwright.sync_api import expect


def test_points_are_clicked_in_dragged_and_deleted_while_the_fit_follows(lab):
    lab.choose("Learn", "Draw your own points")
    for point in ((2, 2), (5, 5)):
        lab.page.mouse.click(*lab.pixel(*point))
        lab.settle()
    assert lab.type("Add a point", "8, 8").figure("Linear", "R²") == pytest.approx(1, abs=0.001)
    lab.page.mouse.move(*lab.pixel(8, 8))
    expect(lab.page.locator(".readout")).to_contain_text("leverage 0.83")
    lab.page.mouse.down()
    lab.page.mouse.move(*lab.pixel(8, 4), steps=5)
    r2 = np.corrcoef([2, 5, 8], [2, 5, 4])[0, 1] ** 2
    expect(lab.page.locator("#comparison")).to_contain_text(f"{r2:.1f}")
    expect(lab.page.locator(".curve.before")).to_have_count(1)
    lab.page.mouse.up()
    assert lab.settle().figure("Linear", "R²") == pytest.approx(r2, abs=0.03)
    assert lab.click("Undo").figure("Linear", "R²") > 0.99
    lab.page.mouse.dblclick(*lab.pixel(5, 5))
    expect(lab.page.locator(".datum")).to_have_count(2)
