import json

import pytest

from knotlab.analysis.setup_keys import TABS
from knotlab.components.inspector.tabs import PAGES
from knotlab.settings import SETTINGS
from tests.components.client import Client, table, text_of


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Opens a lesson whose second step holds these lines, and gives the page and any refusal."""
    monkeypatch.setattr(SETTINGS, "content", tmp_path)
    (tmp_path / "plants.csv").write_text(
        "id;day;height\n" + "".join(f"{j + 7};{j};{j * j},5\n" for j in range(9))
    )

    def open_lesson(lines):
        first = 'table = "plants.csv"\nsetup = { x = "day", y = "height", read = { range = "1:9" } }'
        text = f'title = "W"\n[[step]]\ntext = "a"\n{first}\n[[step]]\ntext = "b"\n{lines}'
        (tmp_path / "week.toml").write_text(text, encoding="utf-8")
        page = Client()
        return page, page.send("learn", value="week") or page.send("learn", value="week", step=1)

    return open_lesson


def test_a_later_step_keeps_x_y_and_the_way_of_reading(opened):
    page, refusal = opened('setup.models = [{ model = "quadratic" }]')
    assert refusal is None
    assert (page.lab.analysis.x, page.lab.analysis.y, len(page.lab.table.frame)) == ("day", "height", 8)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('setup.models = ["linear"]', "setup.models is a table"),
        ('setup.models = "linear"', "setup.models must be a list"),
        ("setup.models = [{ knot = [3] }]", "no key setup.models[1].knot. Did you mean knots?"),
        ("setup.models = [{ holdout = 0.5 }]", "setup.models[1].holdout is misplaced"),
        ('setup.models = [{ model = "lineal" }]', "lineal"),
        ("setup.view.bases = true", "setup.view.bases. Did you mean basis?"),
        ('setup.view.band = "wide"', "setup.view.band has a bad value"),
        ('setup.view.tab = "brake"', "setup.view.tab is brake"),
        ("setup.basis = true", "Move it under setup.view"),
        ('x = "day"', "step.x is misplaced"),
        ('tsak = "t"', "Did you mean task?"),
        ("setup.where.day = { form = 3 }", "setup.where.day.form"),
        ("setup.simulation.n = 30", "needs a simulated table"),
        ("setup = { selected = 2, models = [{}] }", "setup.selected is 2"),
        ('setup.x = "dya"', "no column named dya"),
        ('table = "absent.csv"', "no table named absent.csv"),
        ('hide = ["r2"]', "step.hide has r2"),
        ('question = { choices = ["a", "b"], answer = "c" }', "none of its choices"),
        ('question = { answer = "many" }', "“many” is not a number"),
        ("question = { knot = 4 }", "no tolerance"),
    ],
)
def test_a_slip_is_named_by_its_file_step_and_key(opened, lines, words):
    refusal = opened(lines)[1]
    assert refusal.startswith("In week.toml, step 2: ")
    assert words in refusal


def test_a_step_can_open_any_tab():
    assert set(TABS) <= set(PAGES)


def test_going_back_and_forth_keeps_models_and_answers():
    page, key = Client(), "1-line-to-hinge"
    page.do("learn", value=key).do("answer_lesson", step=0, value="0,29").do("add_model", value="gam")
    page.do("learn", value=key, step=2).do("move_knot", **page.knot(3), value=80.0)
    assert [card.spec.model for card in page.do("learn", value=key).lab.analysis.cards] == ["linear", "gam"]
    assert "Right." in text_of(page.views()["lesson"])
    assert page.do("learn", value=key, step=3).knot(3)["knot"] == 80
    assert page.do("learn", value=key, step=3, afresh=True).knot(3)["knot"] == 55


def test_choosing_a_table_leaves_the_guide_open():
    page = Client().do("learn", value="8-choosing-a-method", step=1).do("open_sample", value="nile")
    assert "2 of 4" in text_of(page.views()["lesson"])
    page.upload(b"a,b\n1,2\n2,5\n3,4\n4,9\n5,8\n6,9\n").do("learn", value="8-choosing-a-method", step=2)
    assert page.lab.analysis.x == "a"


def test_the_simulator_describes_the_knots_on_screen():
    page = Client().do("open_sample", value="hinge").do("show", name="fan", value=True)

    def bias(knot):
        page.do("move_knot", **page.knot(3), value=knot)
        return float(table(page.views(), "Bias and variance")["Piecewise"]["Bias²"])

    assert bias(6.0) < 0.01 < 0.5 < bias(2.0)
    assert "searches again" in text_of(page.do("find_knots", card=3).views()["data"])


def test_the_challenge_shows_no_score_and_gives_no_short_cut():
    page = Client().do("learn", value=":challenge")
    page.do("move_knot", **page.knot(3), value=89.0)
    for tab in PAGES:
        page.do("show", name="tab", value=tab)
        frame = page.post("frame", {"action": "move_knot", **page.knot(3), "value": 89.0}, details=True)
        assert "R²" not in json.dumps([page.views(), frame.json], ensure_ascii=False), tab
    assert "challenge away" in page.send("settle_knot", **page.knot(3))
    assert "challenge away" in page.send("find_knots", card=3)
    assert "challenge away" in page.post("export", {"kind": "comparison"}).json["error"]
