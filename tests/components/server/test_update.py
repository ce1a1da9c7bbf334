"""The one callback, and the frames of a gesture."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from knotlab.components.blocks.faults import FAULT
from knotlab.components.page import PANELS
from knotlab.components.server import update
from tests.components.client import Client, problems
from tests.components.walking import mixed_table

TABLE = mixed_table()


def test_an_edit_returns_only_the_panels_that_changed():
    page = Client()
    page.views()
    first = page.update(panels=dict.fromkeys(panel.name for panel in PANELS))[0]["panels"]
    shown = {name: about["digest"] for name, about in first.items()}
    reply, contents = page.update(event={"action": "show", "name": "tab", "value": "export"}, panels=shown)
    assert reply["token"] != page.token and not reply["undoable"]
    assert list(contents) == ["details"]


@pytest.mark.parametrize("name", [panel.name for panel in PANELS])
def test_a_panel_that_fails_says_so_and_leaves_the_others(name, monkeypatch, faults):
    broken = [replace(each, render=lambda *_: 1 / 0) if each.name == name else each for each in PANELS]
    monkeypatch.setattr(update, "PANELS", broken)
    page = Client()
    assert page.update(panels={name: None})[0]["fault"] == FAULT
    for panel, view in zip(PANELS, page.views().values(), strict=True):
        assert problems(view) == ([FAULT] if panel.name == name and panel.prop == "children" else [])
    assert "ZeroDivisionError" in faults.buffer[0].getMessage()
    faults.buffer.clear()


def test_undo_leaves_the_inspector_where_it_is():
    page = Client()
    before = page.token
    page.do("remove_model", card=1).do("show", name="tab", value="data")
    page.token = page.edit({}, back_to=before)["token"]
    assert (len(page.lab.analysis.cards), page.lab.view.tab) == (4, "data")


def hinge(x, knot):
    return np.column_stack([np.ones(len(x)), x, np.maximum(np.asarray(x) - knot, 0)])


def frame_at(page, knot):
    frame = page.post("frame", {"action": "move_knot", **page.knot(3), "value": knot}).json
    cells = frame["live"]["comparison-panel"]["comparison"]["rows"][2]["cells"]
    return frame["drawing"]["curves"][0], float(cells[1])


@pytest.mark.parametrize(("y", "family"), [("yes", "Binomial"), ("count", "Poisson")])
def test_a_frame_of_a_glm_is_its_maximum_likelihood_fit(y, family):
    page = Client().upload(TABLE.to_csv(index=False)).do("set_column", axis="y", value=y)
    curve, r2 = frame_at(page.do("set_for_all", name="family", value=family.lower()), 8.25)
    outcome = (TABLE[y] == "yes") * 1 if y == "yes" else TABLE[y]
    fit = sm.GLM(outcome, hinge(TABLE["x"], 8.25), getattr(sm.families, family)()).fit()
    np.testing.assert_allclose(curve["y"], fit.predict(hinge(curve["x"], 8.25)), rtol=1e-5)
    assert r2 == pytest.approx(1 - fit.deviance / fit.null_deviance, abs=5.1e-5)


def test_a_frame_of_a_ridge_fit_solves_the_penalised_equations():
    page = (
        Client().upload(TABLE.to_csv(index=False)).do("set_option", card=3, name="estimator", value="ridge")
    )
    page.do("set_option", card=3, name="standardize", value=False).do(
        "set_option", card=3, name="alpha", value=40
    )
    curve, r2 = frame_at(page, 8.25)
    design, y = hinge(TABLE["x"], 8.25), TABLE["y <b>"].to_numpy()
    coef = np.linalg.solve(design.T @ design + np.diag([0, 40, 40]), design.T @ y)
    np.testing.assert_allclose(curve["y"], hinge(curve["x"], 8.25) @ coef, rtol=1e-5)
    assert r2 == pytest.approx(1 - np.square(y - design @ coef).mean() / y.var(), abs=5.1e-5)
