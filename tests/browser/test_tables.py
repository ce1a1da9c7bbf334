import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.servers import wait_until
from tests.shared import SHARED, needs_shared

LINE = "dose,y\n" + "".join(f"{x},{2 * x + x % 3}\n" for x in range(1, 21))


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def test_a_failed_upload_leaves_the_analysis_and_the_same_file_loads_twice(lab, file):
    lab.upload(file(LINE)).type("Knot 1 value", 7)
    for text, cause in (("", "empty"), ("a,b\nx,y\nz,w\n", "no numeric column")):
        assert cause in lab.upload(file(text, "bad.csv")).message
        assert lab.knots() == [7]
    assert lab.upload(file(LINE)).knots() == [7]
    assert lab.message == ""


def test_an_ambiguous_file_asks_and_shows_both_readings(lab, file):
    lab.upload(file("dose\ty\n" + "".join(f"{j},250\t{j * j}\n" for j in range(1, 13))))
    lab.page.locator("#message button", has_text="1.25").click()
    expect(lab.settle().handle()).to_have_attribute("aria-valuemin", "1.25")


def test_column_names_are_only_names(lab, file):
    names = ["<img src=x onerror=alert(1)>", "=1+1", 'Q("a")', "größe (m²)"]
    frame = pd.DataFrame(
        {name: [(j * (k + 1)) % 17 + j / 8 for j in range(30)] for k, name in enumerate(names)}
    )
    lab.upload(file(frame.to_csv(index=False))).choose("Adjust for", *names[2:])
    expect(lab.page.locator("#scatter .xtitle")).to_have_text(names[0])
    for tab in ("Numbers", "Basis", "Effects", "New rows", "Table"):
        expect(lab.tab(tab).page.locator(".blocks")).to_contain_text(names[0])
    assert lab.page.locator("main img").count() == 0


def test_points_are_excluded_only_by_the_button_and_can_be_restored(lab, file):
    lab.upload(file(LINE + "21,0\n"))
    before = lab.figure("Linear", "R²")
    wait_until(lambda: lab.pixel(21)[0] - lab.pixel(1)[0] > 300)  # Plotly has drawn the new axes
    lab.click_point(*lab.pixel(21, 0))
    lab.page.wait_for_selector("text=Exclude 1 point")
    assert lab.settle().figure("Linear", "R²") == before
    expect(lab.click("Exclude 1 point").page.locator("#rows")).to_contain_text("20 of 21 rows used")
    wait_until(lambda: lab.figure("Linear", "R²") > 0.99)
    lab.click("Restore 1 point")
    wait_until(lambda: lab.figure("Linear", "R²") == before)
    lab.click("Undo").upload(file(LINE + "21,42\n"))  # a corrected file starts with no exclusions
    expect(lab.page.locator("#rows")).to_have_text("All 21 rows used.")


def test_a_lasso_picks_rows_that_the_sample_does_not_draw(lab, file):
    lab.upload(file("x,y\n" + "".join(f"{j / 100},{10 * (j >= 3000) + j % 2}\n" for j in range(6000))))
    lab.click("Drag to select points")
    lab.page.mouse.move(*lab.pixel(20, 8))
    lab.page.mouse.down()
    for corner in ((20, 11.6), (61.5, 11.6), (61.5, 8), (20, 8)):
        lab.page.mouse.move(*lab.pixel(*corner), steps=4)
    lab.page.mouse.up()
    lab.page.wait_for_selector("text=Exclude 3,000 points")


def test_dates_work_as_x(lab):
    lab.choose("Table", "Carbon dioxide at Mauna Loa").type("Knot 1 value", "1975-06-01")
    assert lab.centre()[0] == pytest.approx(lab.pixel("1975-06-01")[0], abs=1)
    expect(lab.drag("1990-07-01").control("Knot 1 value")).to_have_value(re.compile("^1990-0[67]-"))
    expect(lab.page.locator("#tab-fit")).to_contain_text("per year")


def test_pasted_cells_open_as_a_table(lab):
    lab.page.evaluate("text => navigator.clipboard.writeText(text)", LINE.replace(",", "\t"))
    lab.page.keyboard.press("Control+V")
    expect(lab.page.locator("#rows")).to_have_text("All 20 rows used.")


def test_a_sheet_can_be_picked(lab, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, rows in (("Long", 30), ("Short", 12)):
            pd.DataFrame({"x": range(rows), "y": [j % 5 for j in range(rows)]}).to_excel(
                book, sheet_name=name, index=False
            )
    lab.upload(tmp_path / "book.xlsx").tab("Table").choose("Sheet", "Short")
    expect(lab.page.locator("#rows")).to_have_text("All 12 rows used.")


def test_an_upload_opens_only_in_its_own_browser_until_it_is_shared(lab, visitor, file):
    lab.upload(file(LINE)).type("Knot 1 value", 7)
    other = visitor().open(lab.page.url)
    assert "only in the browser that uploaded" in other.message
    assert "dose" not in other.page.content()
    lab.click("Share")
    expect(lab.page.locator("#message")).to_contain_text("until")
    assert other.open(lab.page.evaluate("navigator.clipboard.readText()")).table() == lab.table()
    assert other.drag(12).knots() != lab.knots() == [7]


@needs_shared
def test_house_prices_from_upload_to_a_dragged_partial_residual_spline(lab):
    lab.upload(SHARED / "reference/data/house_sales.csv").choose("x", "SqFtTotLiving").choose(
        "y", "AdjSalePrice"
    )
    before = lab.figure("Piecewise", "R²")
    assert lab.drag(3500).figure("Piecewise", "R²") > before
    lab.choose("Filter by", "ZipCode").type("ZipCode equals", 98105)
    expect(lab.page.locator("#rows")).to_contain_text("313 of 22,687")
    lab.choose("Adjust for", "SqFtLot", "Bathrooms", "Bedrooms", "BldgGrade").choose(
        "Add a model", "GAM", "B-spline"
    )
    expect(lab.page.locator("#toolbar")).to_contain_text("Partial residuals, with SqFtLot")
    assert (lab.figure("Linear", "R²"), lab.figure("B-spline", "R²")) == (0.7954, 0.8136)  # R's
    assert lab.drag(3300, index=2).figure("B-spline", "R²") != 0.8136
    lab.click("Quadratic")
    assert lab.figure("BldgGrade", "Estimate", 'table[aria-label="Coefficients"]') == 135_717


@needs_shared
def test_boston_from_holdout_to_selection_and_prediction(lab, file):
    path = SHARED / "reference/data/boston.csv"
    lab.upload(path).choose("x", "lstat").choose("y", "medv").click("Remove Quadratic").click(
        "Remove Piecewise"
    )
    lab.control("Adjust for")
    lab.click("Adjust for all numeric columns").tab("Validation").choose("Hold out", "20%")
    for estimator in ("Ridge", "Lasso"):
        lab.click("Duplicate Linear").choose("Estimator", estimator)
    assert "Test RMSE" not in lab.table()["Linear"]
    lab.click("Reveal the test error")
    assert all(2 < lab.figure(name, "Test RMSE") < 8 for name in lab.table())
    lab.click("Linear").choose("Vary", "Recursive elimination")
    lab.control("Adopt another").click()
    lab.page.get_by_role("option").nth(3).click()
    assert lab.settle().click("More columns").figure("Linear", "Parameters") == 5
    assert "Validation RMSE" in lab.table()["Linear"]
    lab.tab("New rows").upload(
        file(pd.read_csv(path).head(3).assign(lstat=[5, 99, None]).to_csv(index=False)), "Upload rows"
    )
    notes = [row["Note"] for row in lab.table('table[aria-label="Predictions"]').values()]
    assert [bool(note) for note in notes] == [False, True, True]


def test_a_file_dropped_on_the_page_opens(lab):
    files = """text => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], 'dropped.csv'));
        return transfer;
    }"""
    lab.page.dispatch_event("#plot", "drop", {"dataTransfer": lab.page.evaluate_handle(files, LINE)})
    expect(lab.page.locator("#rows")).to_have_text("All 20 rows used.")


def test_the_table_scrolls_to_its_last_row_and_a_long_menu_searches(lab, file):
    lab.choose("Table", "King County house sales").tab("Table")
    lab.page.eval_on_selector(".scrolling", "box => box.scrollTop = box.scrollHeight")
    expect(lab.page.locator("#preview tbody tr:last-child th")).to_have_text(re.compile("^2161[34]$"))
    lab.upload(
        file(
            ",".join(f"c{j}" for j in range(150))
            + "".join("\n" + ",".join(str(i * j % 11 + i) for j in range(150)) for i in range(30))
        )
    )
    lab.control("y").click()
    lab.page.locator(".dash-dropdown-search").fill("c149")
    expect(lab.page.get_by_role("option")).to_have_count(1)


def test_repeated_subjects_are_asked_about_and_then_allowed_for(lab, file):
    rows = (
        f"{who},{day},{day + 5 * (who % 4) + (who * day) % 3}\n"
        for who in range(301, 313)
        for day in range(6)
    )
    lab.upload(file("Subject,day,score\n" + "".join(rows)))
    expect(lab.page.locator("#scatter .xtitle")).to_have_text("day")
    lab.click("Yes, of each Subject")
    expect(lab.page.locator(".blocks")).to_contain_text("12 subjects in Subject")
