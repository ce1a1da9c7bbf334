"""The Ask tab, the controls that serve it, and its place in the report."""

import pytest

from knotlab.analysis.questions import PROBES
from knotlab.components.export.downloads import settled_comparison
from knotlab.components.export.report import report
from knotlab.models.shapes import SHAPES
from tests.components.client import Client, nodes, problems


def on(sample):
    return Client().do("open_sample", value=sample)


def sentences(page):
    (found,) = (node["text"] for node in nodes(page.views()) if node.get("id") == "answer")
    return [text for (text,) in found]


@pytest.mark.parametrize("model", SHAPES)
def test_every_shape_answers_every_question_or_says_why_not(model):
    page = on("wave").do("add_model", value=model)
    for kind in PROBES:
        found = problems(page.do("ask", value=kind).views())
        assert len(found) == (model == "step" and kind in ("peak", "trough")), found


def test_a_retyped_intervention_stays_fixed_in_advance():
    page = on("nile").do("ask", value="effect").do("set_intervention", value="1905")
    spec = page.do("set_intervention", value="1899").lab.selected[0].spec
    assert (spec.intervention, spec.knots, spec.knots_from, spec.estimated) == (1899, (1899,), "given", ())
    spec = page.do("find_knots", card=page.lab.selected[0].id).lab.selected[0].spec
    assert spec.given_knots == (1899,) and len(spec.estimated) == 1


def test_probes_start_again_on_other_columns():
    page = on("readmission")
    assert page.lab.view.question.probes == (35, 25)
    assert "bmi" not in sentences(page.do("set_column", axis="x", value="age"))[0]
    assert page.lab.view.question.probes == ()


def test_harrells_knots_and_typed_outer_knots():
    page = on("wave").do("add_model", value="natural")
    card = page.lab.selected[0].id
    spec = page.do("place_knots", card=card, placement="harrell", value=2).lab.selected[0].spec
    assert (spec.knots, spec.get("boundary")) == ((3.5, 6.5), pytest.approx((0.5, 9.5)))
    assert page.do("set_option", card=card, name="boundary", value="1, 9").lab.selected[0].spec.get(
        "boundary"
    ) == (1, 9)


@pytest.mark.parametrize("sample", ["yearly_rates", "speed_limit", "fertiliser", "readmission"])
def test_a_sample_opens_on_its_question_and_the_report_has_the_answer(sample):
    page = on(sample)
    lab, said = page.lab, sentences(page)
    assert all("95% CI" in text for text in said)
    assert " ".join(said) in report(lab, settled_comparison(lab), {}, {})
    for tab in ("fit", "break", "basis", "diagnostics", "validate", "export"):
        assert problems(page.do("show", name="tab", value=tab).views()) == [], tab


def test_a_probe_can_be_released_after_its_tab_has_been_left():
    page = Client().do("ask", value="contrast").do("show", name="tab", value="fit")
    assert page.do("move_probe", probe=1, value=120).lab.view.question.probes[1] == 120
    assert "has been closed" in page.do("ask").send("move_probe", probe=1, value=100)
