"""A new shape, error model, estimator, control or panel needs its own code and one line of a registry."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import knotlab
from knotlab.cli import main
from knotlab.components import actions, page
from knotlab.components.export.downloads import DOWNLOADS
from knotlab.components.inspector.tabs import PAGES
from knotlab.models.errors import ERRORS
from knotlab.models.estimators import ESTIMATORS
from knotlab.models.estimators.base import Estimator
from knotlab.models.shapes import SHAPES
from knotlab.models.solvers.least_squares import r_factor, solve
from knotlab.models.spec.parameters import Parameter
from tests.components import client
from tests.components.client import Client, problems, table
from tests.servers import ROOT
from tests.test_docs import examples

RECIPES = {}
exec("\n".join(examples(ROOT / "docs/architecture.md", "python")), RECIPES)
X = np.linspace(0, 10, 41)
FRAME = pd.DataFrame({"x": X, "y": np.abs(X - 6) + np.sin(np.arange(41) ** 2) / 3 + 5 * (X == 2)})
DROPPED = Parameter("dropped", "Rows dropped", "whole", 0, 5, default=1)


def trimming(design):
    def solver(rows):
        def misses(solution):
            return rows[:, -1] - rows[:, :-1] @ solution.coef

        worst_last = np.argsort(np.abs(misses(solve(r_factor(rows)))))
        solution = solve(r_factor(rows[worst_last[: len(rows) - DROPPED.of(design.spec)]]))
        return replace(solution, rss=float(np.square(misses(solution)).sum()))

    return solver


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    trimmed = Estimator("Trimmed", trimming, (DROPPED,), reads_rows=True, linear=False, fits_glms=False)
    monkeypatch.setitem(SHAPES, "rounded", RECIPES["ROUNDED"])
    monkeypatch.setitem(ERRORS, "survey", RECIPES["SURVEY"])
    monkeypatch.setitem(ESTIMATORS, "trimmed", trimmed)


def least_squares(last_column, dropped=0):
    design, y = np.column_stack([X**0, X, last_column]), FRAME["y"].to_numpy()
    kept = np.argsort(np.abs(y - design @ np.linalg.lstsq(design, y)[0]))[: len(y) - dropped]
    coef, rss = np.linalg.lstsq(design[kept], y[kept])[:2]
    return coef, np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * rss / 38), design @ coef


HINGE = np.maximum(X - 6, 0)
# The menu that offers it, the choice, its own control and value, the options of `fit`, and the expected fit
CASES = {
    "shape": (
        "Add a model",
        "Rounded hinge",
        "Softness",
        0.1,
        {"model": "rounded", "softness": 0.1},
        least_squares(np.logaddexp(0, X - 6)),
    ),
    "errors": (
        "Errors",
        "Survey",
        "Design effect",
        9,
        {"model": "piecewise", "errors": "survey", "design_effect": 9},
        least_squares(HINGE),
    ),
    "estimator": (
        "Estimator",
        "Trimmed",
        "Rows dropped",
        2,
        {"model": "piecewise", "estimator": "trimmed", "dropped": 2},
        least_squares(HINGE, 2),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_fits_from_python_and_the_command_line(case, tmp_path, capsys):
    options, (coef, se, _) = CASES[case][-2:]
    fit = knotlab.fit(FRAME, "x", "y", knots=[6], **options)
    np.testing.assert_allclose(fit.terms()["estimate"], coef)
    if case == "errors":
        np.testing.assert_allclose(fit.terms()["se"], 3 * se)
    assert fit.with_knots([5]).summary()["rss"] != fit.summary()["rss"] and fit.cross_validate()["mse"] > 0
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    flags = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", str(value))]
    assert (
        main(["fit", str(tmp_path / "t.csv"), "--x", "x", "--y", "y", "--knots", "6", "--json", *flags]) == 0
    )
    np.testing.assert_allclose(
        [term["estimate"] for term in json.loads(capsys.readouterr().out)["terms"]], coef
    )


@pytest.mark.parametrize("case", CASES)
def test_it_is_offered_dragged_inspected_and_exported_on_the_page(case, tmp_path, monkeypatch, program):
    menu, choice, control, value, _, (coef, se, fitted) = CASES[case]
    lab = Client().upload(FRAME.to_csv(index=False))
    assert lab.choose(menu, choice) is None
    lab.do(**lab.control(control)["send"], value=str(value))
    card = lab.lab.selected[0].id
    move = {"action": "move_knot", **lab.knot(card), "value": 6}
    curve = lab.post("frame", move, details=True).json["drawing"]["curves"][0]
    np.testing.assert_allclose(np.interp(X, curve["x"], curve["y"]), fitted, atol=2e-3)
    lab.do(**move)
    for tab in PAGES:
        assert problems(lab.do("show", name="tab", value=tab).views()) == [], tab
    lab.do("fix_knots", card=card, value=True).do("show", name="tab", value="fit").do(
        "show", name="forecast", value=2
    )
    assert float(table(lab.views(), "Coefficients")["x"]["Estimate"].replace("−", "-")) == pytest.approx(
        coef[1], rel=1e-3
    )
    for kind, download in DOWNLOADS.items():
        response = lab.post("export", {"kind": kind})
        assert "Content-Disposition" in response.headers, (kind, response.json)
        (tmp_path / download.name).write_bytes(response.data)
    monkeypatch.chdir(tmp_path)
    exec((tmp_path / "knotlab-fit.py").read_text(encoding="utf-8"), names := {})
    np.testing.assert_allclose(names["data"].sort_values("row")["fitted"], fitted, rtol=1e-6)
    if case == "errors":
        assert sorted(names["coefficients"]["se"]) == pytest.approx(sorted(3 * se))
    subprocess.run([program("Rscript"), "knotlab-fit.R"], check=True, capture_output=True)


def test_a_control_and_a_panel():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(actions.ACTIONS, "set_seed", actions._by_name(RECIPES["set_seed"])["set_seed"])
        page.PANELS.append(RECIPES["SEED_PANEL"])
        client.app.cache_clear()
        try:
            lab = Client()
            send = lab.control("Seed")["send"]
            assert lab.do(**send, value="7").control("Seed")["value"] == "7"
            assert "not a whole number" in lab.send(**send, value="x")
        finally:
            page.PANELS.pop()
            client.app.cache_clear()
