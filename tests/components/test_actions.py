import numpy as np
import pytest

from knotlab.analysis.titles import rows_sentence, title_of
from knotlab.data.lessons import lesson, lesson_files
from knotlab.data.samples import samples
from knotlab.settings import SETTINGS
from tests.components.client import Client, controls, problems
from tests.components.walking import mixed_table

TABLE = mixed_table().to_csv(index=False)


@pytest.mark.parametrize("key", samples())
def test_each_sample_opens_with_every_model_fitted(key):
    page = Client().do("open_sample", value=key)
    assert len(page.lab.fits) == len(page.lab.analysis.cards) > 1
    assert problems(page.views()) == []


@pytest.mark.parametrize("key", lesson_files())
def test_each_step_of_each_lesson_sets_up_the_lab(key):
    page = Client()
    for step in range(len(lesson(key).steps)):
        page.do("learn", value=key, step=step)
        assert len(page.lab.fits) == len(page.lab.analysis.cards)
        assert problems(page.views()) == []


def test_a_teachers_folder_adds_tables_and_lessons(tmp_path, monkeypatch):
    monkeypatch.setattr(SETTINGS, "content", tmp_path)
    (tmp_path / "plants.csv").write_text(TABLE)
    (tmp_path / "week1.toml").write_text(
        'title = "W"\n[[step]]\ntext = "t"\ntable = "plants.csv"\nsetup.y = "count"'
    )
    (tmp_path / "broken.toml").write_text("title = ")
    page = Client().do("learn", value="week1")
    assert (page.lab.analysis.x, page.lab.analysis.y) == ("x", "count")
    assert "broken.toml is not valid TOML" in page.send("learn", value="broken")
    assert "no table named" in page.send("open_sample", value=f"../{tmp_path.name}/plants.csv")


def test_a_broken_model_never_blanks_the_others():
    page = Client().do("add_model", value="polynomial").do("set_option", card=5, name="degree", value=9)
    page.do("set_filter", column="Quantity", part="high", value="100")
    assert [card.id for card, _ in page.lab.fits] == [1, 2, 3, 4]
    assert problems(page.views()["cards"]) == [
        "8 rows cannot carry 10 parameters. Use fewer knots or a lower degree."
    ]


def test_a_filter_moves_only_the_knots_that_no_longer_fit():
    page = Client().do("set_filter", column="Quantity", part="high", value="110")
    assert page.lab.analysis.card(3).spec.knots == (65,)
    knots = page.lab.analysis.card(4).spec.knots
    assert len(knots) == 2
    assert 50 in knots
    assert max(knots) < 110


def test_all_models_use_the_same_rows():
    page = Client().upload(TABLE).do("set_option", card=1, name="covariates", value=["z"])
    assert {fit.n for _, fit in page.lab.fits} == {88}
    assert "2 no value for z" in rows_sentence(page.lab.selection)


def test_log_of_a_column_with_zeros_is_refused_with_the_count_and_changes_nothing():
    page = Client().upload(TABLE).do("set_column", axis="y", value="count")
    token, zeros = page.token, (mixed_table()["count"] == 0).sum()
    assert f"zero or negative in {zeros} rows" in page.send("set_for_all", name="log_y", value=True)
    assert page.token == token


def test_models_on_another_scale_are_not_ranked():
    page = Client().do("set_option", card=1, name="log_y", value=True).do("select_model", card=3)
    rows = page.views()["comparison-panel"][0]["props"]["rows"]
    assert [row["badge"] == "not ranked" for row in rows] == [True, False, False, False]


def test_knots_found_before_a_split_owe_nothing_to_the_held_out_rows():
    frame, knots = mixed_table(), []
    for _ in range(2):
        page = Client().upload(frame.to_csv(index=False)).do("find_knots", card=3).do("hold_out", value=0.3)
        knots.append(page.lab.analysis.card(3).spec.knots)
        held = page.lab.selection.held_out
        frame.loc[held, "y <b>"] = 40 * np.abs(frame["x"][held] - 3)
    assert knots[0] == knots[1]


def test_a_yes_no_column_as_y_becomes_a_logistic_model():
    page = Client().upload(TABLE).do("set_column", axis="y", value="yes")
    assert [fit.spec.family for _, fit in page.lab.fits] == ["binomial"] * 4


@pytest.mark.parametrize("model", ["smoothing", "gam"])
def test_a_smoother_adopts_a_point_of_the_overfitting_picture(model):
    page = Client().do("open_sample", value="wave").do("add_model", value=model).do("adopt", value=0)
    assert page.lab.selected[1].edf == pytest.approx(2, abs=0.05)


def test_the_smoothness_slider_starts_at_the_automatic_choice():
    page = Client().do("open_sample", value="wave").do("add_model", value="smoothing")
    (slider,) = (each for each in controls(page.views()["cards"]) if each["kind"] == "slider")
    assert np.exp(slider["value"]) == pytest.approx(page.lab.selected[1].edf)


def test_a_teachers_table_asks_when_ambiguous_and_loses_exclusions_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(SETTINGS, "content", tmp_path)
    rows = [f"{j},250\t{j * j}\n" for j in range(1, 13)]
    (tmp_path / "doses.tsv").write_text("dose\ty\n" + "".join(rows))
    page = Client()
    choices = page.edit({"action": "open_sample", "value": "doses.tsv"})["choices"]
    assert page.do(**choices[0][1]).do("exclude", value=[0]).do(None).lab.analysis.excluded == (0,)
    (tmp_path / "doses.tsv").write_text("dose\ty\n" + "".join(reversed(rows)))
    assert page.do(None).lab.analysis.excluded == ()


def test_a_model_is_named_for_what_sets_it_apart():
    page = Client().do("set_option", card=3, name="errors", value="ar1")
    assert [title_of(page.lab.analysis, card) for card, _ in page.lab.fits][1:3] == [
        "Quadratic",
        "Piecewise, AR(1)",
    ]
    page.do("set_for_all", name="errors", value="ar1")
    assert title_of(page.lab.analysis, page.lab.analysis.card(3)) == "Piecewise"
