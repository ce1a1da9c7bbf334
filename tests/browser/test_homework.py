from playwright.sync_api import expect

from tests.teaching.classroom import PLANTS


def write(page, label, text):
    box = page.page.get_by_label(label, exact=True)
    box.fill(text)
    box.blur()
    return page.settle()


def download(page, button, folder):
    with page.page.expect_download() as started:
        page.page.get_by_role("button", name=button).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_homework_goes_from_teacher_to_student_and_back(lab, visitor, server, tmp_path):
    (tmp_path / "plants.csv").write_text(PLANTS)
    lab.upload(tmp_path / "plants.csv").choose("Learn", "Set or mark homework").click("Add as a step")
    write(lab, "Text and question", "Where does growth stop?").choose("Answer with", "Place the knot")
    lab.click("Add as a step").choose("Answer with", "Free text")
    teachers_file = download(write(lab, "Title", "Week 3"), "Save the teacher's file", tmp_path)
    lab.click("Copy the students' link")
    expect(lab.page.locator("#message")).to_contain_text("can see day and height")
    link = lab.page.evaluate("navigator.clipboard.readText()")

    student = write(visitor().open(link), "Your name", "<b>Zoë</b>")
    assert student.page.get_by_text("Find knots").count() == 0
    student.drag(23).page.keyboard.press("PageDown")  # a clicker, while the handle has the focus
    expect(student.page.locator("#lesson h2")).to_contain_text("2 of 2")
    student.settle().page.get_by_label("Your answer").fill("Half typed")
    student.page.reload()
    expect(student.page.get_by_label("Your answer")).to_have_value("Half typed", timeout=20_000)
    hand_in = download(student.settle(), "Download hand-in", tmp_path)
    assert hand_in.name == "b Zoë b - Week 3.knotlab-handin"

    marker = visitor().open(server.url)
    marker.page.locator("#file").evaluate("input => input.multiple = true")
    marker.page.set_input_files("#file", [hand_in, teachers_file, tmp_path / "plants.csv"])
    expect(marker.page.locator("#unmarked")).to_contain_text("plants.csv: This is not", timeout=20_000)
    row = marker.settle().table("#marks")["<b>Zoë</b>"]
    assert (row["Out of 1"], row["Step 2"]) == ("1", "Half typed")
    assert abs(marker.click("<b>Zoë</b>").knots()[0] - 23) < 0.2
    assert '"<b>Zoë</b>",1,1' in download(marker, "Gradebook CSV", tmp_path).read_text(encoding="utf-8")
    assert student.problems == marker.problems == []
