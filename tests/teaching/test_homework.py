import codecs
import csv
import io
import json
import shutil
import zipfile

import numpy as np
import pytest

from knotlab.components.inspector.tabs import PAGES
from knotlab.settings import SETTINGS
from knotlab.storage.links import to_json
from tests.components.client import Client, nodes, problems, table, text_of
from tests.storage.make_fixtures import FORMATS
from tests.teaching.classroom import Student, Teacher, teacher_of_plants


@pytest.fixture
def teacher(store):
    return teacher_of_plants()


def gradebook(teacher):
    text = teacher.file("gradebook").removeprefix(codecs.BOM_UTF8).decode()
    return {row["Student"]: row for row in csv.DictReader(io.StringIO(text))}


def test_the_teachers_file_alone_marks_and_reissues_on_another_server(teacher, tmp_path, monkeypatch):
    ada = Student(teacher.link(), "Ada").do("exclude", value=[5])
    files = {
        "a": ada.hand_in(23.5, "4,321.8", "Slower", "Frost."),
        "b": Student(teacher.link(), "=Bob()").hand_in(30.0, "4321.9", "Slower", "+1"),
    }
    assert len(files["a"]) < 4000
    kept = teacher.file()
    monkeypatch.setattr(SETTINGS, "store", tmp_path / "another")
    later = Teacher().reopen(kept).do("move_step", step=3, by=-1).drop(files)
    assert problems(later.views()) == []
    marks = gradebook(later)
    assert [(name, row["Total"], row["Out of"]) for name, row in marks.items()] == [
        ("'=Bob()", "1", "4"),
        ("Ada", "4", "4"),
    ]
    assert [row["Step 4 answer"] for row in marks.values()] == ["'+1", "Frost."]
    shown = later.do("show_answers", step=1, student="Ada").lab
    assert (shown.selected[1].spec.knots, shown.selected[1].n) == ((23.5,), 39)
    later.do("write_step", step=2, name="tolerance", value="1%")
    assert gradebook(later)["'=Bob()"]["Total"] == "3"
    assert gradebook(later.drop({"c": Student(later.link(), "Cy").hand_in(22.0)}))["Cy"]["Total"] == "1"


def test_marked_work_gives_a_students_browser_no_answer(teacher):
    best = teacher.lab.analysis.homework.assignment.steps[0].start.selected.spec.knots[0]
    student = Student(teacher.link(), "Ada")
    sent = [to_json(student.lab.analysis).decode()]
    assert abs(student.knot(3)["knot"] - best) > 3
    assert list(student.lab.table.frame) == ["day", "height"]
    for tab in PAGES:
        student.do("show", name="tab", value=tab)
        frame = student.post("frame", {"action": "move_knot", **student.knot(3), "value": 12.0}, details=True)
        sent.append(text_of(list(student.answer(1, 11.0).views().values())) + json.dumps(frame.json["live"]))
        assert frame.json["drawing"]["curves"][0]["lower"] is None
        assert student.views()["strip"]["sets"] == []
    for step, wrong in ((2, "1"), (3, "Faster")):
        views = student.answer(step, wrong).views()
        assert "Not quite" not in text_of(views["lesson"])
        sent.append(json.dumps(views["lesson"]))
    everything = " ".join([*sent, student.file("hand_in").decode()])
    for secret in (f"{best:.4f}"[:5], "4321", "0.125", "Because", '"answer"', '"measure"', '"tolerance"'):
        assert secret not in everything
    student.do("go_to_step", step=1)
    assert "hidden" in student.send("find_knots", card=3)
    assert "hidden" in student.send("settle_knot", **student.knot(3))
    assert "hidden" in student.post("export", {"kind": "report"}).json["error"]
    assert "hidden" in student.post("share").json["error"]
    assert "teacher's file" in student.post("homework", {"kind": "teacher"}).json["error"]


def test_the_teachers_address_and_shared_links_keep_the_answers_too(teacher):
    other = Client()
    other.token = teacher.token
    assert "only in the browser" in other.send()
    other.token = teacher.post("share").json["link"]
    assert other.lab.analysis.homework is None
    assert b"4321" not in teacher.post("export", {"kind": "saved"}).data


def test_practice_gives_feedback_at_once(teacher):
    student = Student(teacher.do("set_homework", name="marked", value=False).link(), "Ada")
    assert "too far off" in text_of(student.answer(1, 30.0).views()["lesson"])
    assert "Right." in text_of(student.answer(1, 23.0).views()["lesson"])
    assert "Not quite" in text_of(student.answer(2, "4321.9").views()["lesson"])
    assert "Right. Because." in text_of(student.answer(2, "4321.875").views()["lesson"])
    assert "not a number" in student.send("answer_step", step=2, value="12 cm")


def test_each_student_is_marked_on_their_own_simulated_table(store):
    teacher = (
        Teacher().do("open_sample", value="line").do("select_model", card=1).do("learn", value=":homework")
    )
    teacher.add("number", measure="term 1", tolerance="0.0001").do(
        "set_homework", name="individual", value=True
    )
    students = {name: Student(teacher.link(), name) for name in ("Ada", "Bob", "Cy", " ADA")}
    slopes = {name: np.polyfit(*page.lab.table.frame.to_numpy().T, 1)[0] for name, page in students.items()}
    assert slopes["Ada"] == slopes[" ADA"] != slopes["Bob"]
    assert "hidden" in students["Ada"].send("simulate", name="seed", value=5)
    copied = {"Ada": "Ada", "Bob": "Bob", "Cy": "Ada"}
    files = {name: students[name].hand_in(f"{slopes[source]:.5f}") for name, source in copied.items()}
    later = Teacher().reopen(teacher.file()).drop(files)
    assert [row["Total"] for row in gradebook(later).values()] == ["1", "1", "0"]
    assert later.do("show_answers", step=1, student="Bob").lab.table.frame.equals(
        students["Bob"].lab.table.frame
    )


def test_bad_files_are_named_and_the_rest_are_marked(teacher):
    ada, other = (
        Student(teacher.link(), "Ada"),
        teacher_of_plants().do("set_homework", name="title", value="Week 2"),
    )
    first, bob = ada.hand_in(30.0), Student(teacher.link(), "Bob").hand_in(23.0, "1")
    files = {
        "ada-late": ada.hand_in(23.0),
        "ada-early": first,
        "bob": bob,
        "bob (1)": bob,
        "cut": bob[:300],
        "edited": bob.replace(b'"2":"1"', b'"2":"4321.75"'),
        "foreign": Student(other.link(), "Cy").hand_in(23.0),
        "newer": bob.replace(b'"format":1', b'"format":9'),
        "essay.pdf": b"%PDF",
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    teacher.do("add_hand_ins", key=teacher.store(packed.getvalue(), "all.zip")["key"])
    views = teacher.views()
    assert {name: row["Out of 4"] for name, row in table(views, "Marks").items()} == {"Ada": "1", "Bob": "1"}
    listed = next(node for node in nodes(views) if node.get("id") == "unmarked")["children"]
    said = dict(text_of(item).split(" : ", 1) for item in listed)
    words = {"ada-early": "earlier", "bob (1)": "the same", "cut": "damaged", "edited": "edited"}
    words |= {"foreign": "Week 2", "newer": "newer", "essay.pdf": "not a knotlab"}
    assert {name: words[name] in text for name, text in said.items()} == dict.fromkeys(words, True)
    for step in range(1, 5):
        assert problems(teacher.do("show_answers", step=step, student="Bob").views()) == []


def test_a_student_hands_in_after_the_link_expires_and_resumes_from_the_hand_in(teacher):
    link = teacher.link()
    ada = Student(link, "Ada").answer(1, 20.0).answer(2, "7")
    again = Student(link, "Someone").drop({"mine": ada.file("hand_in")})
    assert (again.lab.analysis.homework.student, again.knot(3)["knot"]) == ("Ada", 20)
    shutil.rmtree(SETTINGS.store)
    assert json.loads(ada.file("hand_in"))["hand_in"]["answers"] == {"1": "20.0", "2": "7"}
    assert "Download hand-in" in text_of(ada.views()["lesson"])


def test_an_unfinished_question_is_not_issued(teacher):
    assert teacher.add("number").post("assign").json["error"].startswith("Step 5: The question has no answer")


def test_a_knot_left_on_another_steps_answer_is_pointed_out(teacher):
    teacher.do("show_step", step=1).add("text")
    assert problems(teacher.views()) == ["Step 5 shows a knot on the answer to step 1."]


@pytest.mark.parametrize("folder", sorted(FORMATS.glob("homework-*")), ids=lambda path: path.name)
def test_homework_of_every_format_opens(folder, store):
    """The fixtures are never made again. tests/teaching/make_fixtures.py says what is in them."""
    teacher = Teacher().reopen((folder / "plants.knotlab-teacher").read_bytes())
    teacher.drop({path.name: path.read_bytes() for path in folder.glob("*.knotlab-handin")})
    assert {name: row["Total"] for name, row in gradebook(teacher).items()} == {"Ada": "5", "Zoë": "1"}
    assert teacher.do("show_answers", step=1, student="Ada").lab.selected[1].spec.knots == (23.5,)
    student = Client()
    student.token = (folder / "link.txt").read_text(encoding="utf-8")
    shutil.copytree(folder / "store", store, copy_function=shutil.copyfile, dirs_exist_ok=True)
    assert student.do("give_name", value="Ada").lab.selected[1].n == 40
    slope = student.do("go_to_step", step=5).lab.selected[1].terms()["estimate"][1]
    assert slope == pytest.approx(float(gradebook(teacher)["Ada"]["Step 5 answer"]), abs=1e-5)


def test_a_hosts_dated_table_travels_in_the_teachers_file(store, tmp_path, monkeypatch):
    rows = "".join(
        f"2021-03-{day:02},{abs(day - 12) + day * day % 5 / 10},{day % 2}\n" for day in range(1, 31)
    )
    (tmp_path / "visits.csv").write_text(f"day,visits,shop\n{rows}")
    monkeypatch.setattr(SETTINGS, "content", tmp_path)
    teacher = Teacher().do("open_sample", value="visits.csv").do("learn", value=":homework")
    teacher.do("set_filter", column="day", part="low", value="2021-03-03")
    teacher.add("knot", measure="", answer="2021-03-12", tolerance="1")
    ada = Student(teacher.link(), "Ada").do("exclude", value=[20])
    files = {"a": ada.do("move_knot", **ada.knot(3), value="2021-03-13").file("hand_in")}
    kept, rss = teacher.file(), ada.lab.selected[1].rss
    monkeypatch.setattr(SETTINGS, "content", None)
    later = Teacher().reopen(kept)
    assert not later.lab.view.all_columns
    assert [gradebook(later.drop(files))["Ada"][name] for name in ("Total", "Step 1 answer")] == [
        "1",
        "2021-03-13 00:00:00",
    ]
    assert later.do("show_answers", step=1, student="Ada").lab.selected[1].rss == rss
    assert problems(later.views()) == []


def test_points_that_a_student_enters_reach_the_teacher(store):
    teacher = Teacher().do("learn", value=":points").do("learn", value=":homework").add("text")
    ada = Student(teacher.link(), "Ada")
    for point in ("1 1", "2 3", "3 2"):
        ada.do("add_point", value=point)
    later = Teacher().reopen(teacher.file()).drop({"a": ada.hand_in("Done")})
    assert later.do("show_answers", step=1, student="Ada").lab.table.frame["y"].tolist() == [1, 3, 2]
