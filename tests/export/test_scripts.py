"""Each script is run, and its own numbers are compared with the fit on screen."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from knotlab.data import samples
from knotlab.export import recipe
from knotlab.export.methods import Breaks
from knotlab.export.recipe import Preparation
from knotlab.export.scripts import DATA_FILE, python_script, r_script, script_data
from knotlab.export.tables import write_csv
from knotlab.models.shapes import SHAPES
from tests.export.awkward import AGE, KIND, LEVELS, WEIGHT, X, frame, lab_on

HINGE = {"model": "piecewise", "knots": [4.123456789012, 6.5]}
DATED = {"model": "piecewise", "knots": ["2020-03-01"]}
TERMS = {"covariates": [AGE, KIND], "weights": WEIGHT}
POISSON = {"family": "poisson", "offset": "exposure"}
DAY, COUNT, ANSWER = {"x": "day"}, {"y": "count"}, {"y": "answer"}
# Each is a model and the set-up around it.
CASES = {name: ({"model": name}, {}) for name in SHAPES} | {
    "orthogonal": ({"model": "polynomial", "degree": 5, "orthogonal": True}, {}),
    "no knots": ({"model": "natural", "knots": []}, {}),
    "one level": ({"model": "step", "knots": [], "group": "flag", "separate": True}, {}),
    "threshold": (HINGE | {"flat": "first", "jump": True}, {}),
    "plateau": (HINGE | {"flat": "last"}, {}),
    "terms": (HINGE | TERMS | {"group": "flag", "offset": "exposure"}, {}),
    "aliased": (HINGE | {"covariates": [AGE, "twice", KIND], "group": KIND}, {}),
    "logs": ({"model": "bspline", "degree": 2, "log_x": True, "log_y": True}, {}),
    "separate": (HINGE | {"group": KIND, "separate": True}, {}),
    "timestamps": ({"model": "polynomial", "degree": 4, "covariates": ["day"]}, {"x": "stamp"}),
    "moments": ({"model": "step"}, {"x": "moment"}),
    "robust": (HINGE | TERMS | {"errors": "robust"}, {}),
    "newey-west": (DATED | {"errors": "newey_west", "season": 7, "weights": WEIGHT}, DAY),
    "lags": (DATED | {"lags": 2, "log_y": True}, DAY | {"holdout": 0.1, "where": {WEIGHT: {"to": 4}}}),
    "ar1": (DATED | TERMS | {"errors": "ar1"}, DAY),
    "ar1 reml uneven": ({"model": "natural", "errors": "ar1", "criterion": "reml"}, {}),
    "logistic": (HINGE | {"family": "binomial", "covariates": [AGE]}, ANSWER),
    "poisson robust": (HINGE | TERMS | POISSON | {"errors": "robust"}, COUNT),
    "poisson newey-west": (DATED | POISSON | {"errors": "newey_west"}, DAY | COUNT),
    "overdispersed": (HINGE | POISSON, {"y": "wild"}),
    "ridge": ({"model": "natural", "estimator": "ridge"} | TERMS, {}),
    "ridge raw": ({"model": "polynomial", "estimator": "ridge", "alpha": 3, "standardize": False}, {}),
    "ridge logistic": (HINGE | {"estimator": "ridge", "alpha": 2, "family": "binomial"}, ANSWER),
    "lasso": ({"model": "polynomial", "degree": 5, "estimator": "lasso", "alpha": 0.002} | TERMS, {}),
    "lasso collinear": ({"model": "polynomial", "degree": 6, "estimator": "lasso", "alpha": 1e-5}, {}),
    "lasso poisson": (HINGE | TERMS | POISSON | {"estimator": "lasso", "alpha": 0.05}, COUNT),
    "pcr": (HINGE | TERMS | {"estimator": "pcr", "components": 3}, {}),
    "bayes": (HINGE | TERMS | {"estimator": "bayes", "prior": 20}, {}),
    "smoothing df": ({"model": "smoothing", "df": 6, "log_x": True, "errors": "robust"} | TERMS, {}),
    "gam terms": ({"model": "gam", "basis": "ps", "k": [12, 5, 5], "smooth": [AGE, "flag"]}, {}),
    "gam groups": ({"model": "gam", "basis": "cr", "group": "flag", "separate": True, "log_y": True}, {}),
    "gam poisson": ({"model": "gam", "criterion": "gcv", "covariates": [AGE]} | POISSON, {"y": "wild"}),
    "smoothing logistic": ({"model": "smoothing", "family": "binomial", "df": 5}, ANSWER),
    "gam poisson robust": ({"model": "gam", "errors": "robust"} | TERMS | POISSON, COUNT),
    "smoothing ar1": ({"model": "smoothing", "errors": "ar1"}, {}),
    "gam ar1": ({"model": "gam", "errors": "ar1", "season": 7, "covariates": [AGE]}, DAY),
    "gam lags": ({"model": "gam", "lags": 1, "log_y": True}, DAY),
    "gam thinned": ({"model": "gam"}, {"table": frame(2100)}),
    "missed bend": ({"model": "linear", "covariates": [AGE], "weights": WEIGHT}, {}),
    "uneven": ({"model": "quadratic"}, {"y": "wild"}),
    "shared days": ({"model": "linear", "covariates": [AGE], "time": "week"}, {}),
    "bayes uneven": ({"model": "linear", "estimator": "bayes", "prior": 5}, {"y": "wild"}),
    "gam uneven": ({"model": "gam", "covariates": [AGE]}, {"y": "wild"}),
    "subjects": (HINGE | TERMS | {"cluster": "week"}, {}),
    "subjects' levels": ({"model": "linear", "group": KIND, "cluster": KIND}, {}),
    "poisson subjects": (HINGE | {"family": "poisson", "exposure": WEIGHT, "cluster": KIND}, COUNT),
    "ar1 in subjects": ({"model": "linear", "errors": "ar1", "cluster": KIND, "time": "day"}, {}),
    "gam ar1 in time": (
        {"model": "gam", "errors": "ar1", "time": "day", "exposure": WEIGHT, "log_y": True},
        {},
    ),
    "newey-west ties": ({"model": "linear", "errors": "newey_west", "time": "week"}, {}),
    "counts": (HINGE | {"counts": WEIGHT}, {"y": "wild"}),
    "logistic counts": (HINGE | {"family": "binomial", "counts": WEIGHT, "errors": "robust"}, ANSWER),
    "survey": (HINGE | {"family": "binomial", "weights": WEIGHT}, ANSWER),
    "lowess": ({"model": "loess", "degree": 1, "span": 0.4, "iterations": 2}, {}),
    "loess weighted": ({"model": "loess", "span": 0.5, "iterations": 2, "weights": WEIGHT}, {}),
}
RECODED = {"timestamps"}  # the scripts centre and scale these terms
REPORT = """
answer <- list(row = data$row, fitted = as.vector(data$fitted), coefficients = as.data.frame(coefficients))
writeLines(jsonlite::toJSON(answer, digits = NA, dataframe = "columns"), "answer.json")
"""


def prepared_lab(everything):
    where = {KIND: LEVELS[:4], X: {"from": 1.5}, "flag": ["True"], "day": {"to": "2020-06-01"}}
    lab = lab_on(HINGE | TERMS, {"model": "linear", "covariates": ["gappy"]}, where=where, holdout=0.2)
    return lab.of(replace(lab.analysis, excluded=tuple(range(0, 150, 9))).with_view(all_columns=everything))


LABS = {name: lambda m=model, s=setup: lab_on(m, **s) for name, (model, setup) in CASES.items()}
LABS |= {"prepared": lambda: prepared_lab(False), "prepared, every row": lambda: prepared_lab(True)}


def export(folder, fit, preparation):
    folder.mkdir(exist_ok=True)
    with (folder / DATA_FILE).open("wb") as file:
        write_csv(script_data(fit, preparation), file)
    (folder / "fit.py").write_text(python_script(fit, preparation), encoding="utf-8")
    (folder / "fit.R").write_text(r_script(fit, preparation) + REPORT, encoding="utf-8")
    return folder


def run_python(folder):
    names = {}
    with contextlib.chdir(folder):
        exec((folder / "fit.py").read_text(encoding="utf-8"), names)
    return names["data"]["row"], names["data"]["fitted"], names["coefficients"]


def run_r(*folders):
    """One R process runs them all, each in an environment of its own."""
    each = "for (f in commandArgs(TRUE)) { setwd(f); try(source('fit.R', new.env())) }"
    return subprocess.run(["Rscript", "-e", each, *folders], capture_output=True, text=True).stderr


def r_answer(folder, errors=""):
    assert (folder / "answer.json").exists(), errors
    answer = json.loads((folder / "answer.json").read_text(encoding="utf-8"))
    return answer["row"], answer["fitted"], pd.DataFrame(answer["coefficients"])


def assert_same(answer, fit, lines, terms=True):
    rows, fitted, coefficients = answer
    assert sorted(rows) == list(lines)
    np.testing.assert_allclose(
        np.asarray(fitted)[np.argsort(np.asarray(rows))], fit.rows()["fitted"], rtol=1e-6
    )
    expected = fit.terms().dropna(subset="estimate").dropna(axis=1, how="all")
    if fit.spec.model == "gam":  # mgcv goes on to list lines and levels that knotlab counts in a smooth
        coefficients = coefficients.head(len(expected))
    for column in {"estimate", "se"} & set(expected) if terms else ():  # each library has its own order
        np.testing.assert_allclose(sorted(coefficients[column]), sorted(expected[column]), 1e-5, 1e-9)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    found = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samples, "_given", {})
        for name, make in LABS.items():
            lab = make()
            fit, lines = lab.selected[1], lab.table.lines[lab.selection.used]
            found[name] = export(tmp_path_factory.mktemp("script"), fit, Preparation.of_lab(lab)), fit, lines
    return found


@pytest.fixture(scope="module")
def r_errors(exported, program):
    program("Rscript")
    return run_r(*(folder for folder, _, _ in exported.values()))


@pytest.mark.parametrize("name", LABS)
def test_the_python_script_reproduces_the_fit(exported, name):
    folder, fit, lines = exported[name]
    assert_same(run_python(folder), fit, lines, name not in RECODED)
    smoother = fit.spec.model in ("smoothing", "gam", "loess") and name != "lowess"
    assert ("import knotlab" in (folder / "fit.py").read_text(encoding="utf-8")) == smoother


@pytest.mark.parametrize("name", LABS)
def test_the_r_script_reproduces_the_fit(exported, r_errors, name):
    folder, fit, lines = exported[name]
    assert_same(r_answer(folder, r_errors), fit, lines, name not in RECODED)
    assert "knotlab_fitted" not in (folder / "fit.R").read_text(encoding="utf-8")


@pytest.mark.parametrize("model", [{"model": "quadratic", "lags": 1}, {"model": "gam"}, {"model": "loess"}])
@pytest.mark.parametrize("language", ["python", "r"])
def test_a_bare_fit_of_an_unregistered_shape_still_exports(tmp_path, monkeypatch, program, model, language):
    if language == "r":
        program("Rscript")
    monkeypatch.setattr(recipe, "CURVES", {})
    monkeypatch.setattr(recipe, "FITTERS", {k: v for k, v in recipe.FITTERS.items() if v != "loess"})
    fit = lab_on(model).selected[1]
    folder = export(tmp_path, fit, None)
    answer = run_python(folder) if language == "python" else r_answer(folder, run_r(folder))
    assert_same(answer, fit, range(1, fit.n + 1), terms=model["model"] == "quadratic")


def test_a_found_breakpoint_leaves_with_its_interval_method_and_verdict(tmp_path):
    fit = lab_on({"model": "piecewise", "find_knots": 1}).selected[1]
    point, show = Breaks.of(fit).points[0], fit.observations.axis.show
    for script in (python_script(fit), r_script(fit)):
        text = script.replace("\n# ", " ")
        assert f"95% confidence set {show(point.lower)} to" in text and point.method in text
        assert "Verdict: break." in text and "holds the knots fixed" in text
    assert_same(run_python(export(tmp_path, fit, None)), fit, range(1, 151), terms=False)
    assert "holds the knots fixed" not in python_script(lab_on(HINGE).selected[1])


def test_a_script_refuses_the_data_of_another_analysis(tmp_path):
    export(tmp_path, lab_on(HINGE).selected[1], None)
    with (tmp_path / DATA_FILE).open("wb") as file:
        write_csv(script_data(lab_on(HINGE, holdout=0.2).selected[1]), file)
    with pytest.raises(AssertionError, match="not the one that was exported"):
        run_python(tmp_path)


def test_the_python_script_prints_to_a_pipe_in_cp1252(tmp_path):
    table = frame().assign(**{KIND: np.resize(["α", "β", "≥γ"], 150)})
    export(tmp_path, lab_on({"model": "linear", "covariates": [KIND]}, table=table).selected[1], None)
    output = subprocess.check_output(
        [sys.executable, "fit.py"], cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert rb"\u2265\u03b3" in output


@pytest.mark.parametrize("language", ["python", "r"])
def test_a_logistic_script_converges_with_large_weights(tmp_path, program, language):
    table = frame()
    table[WEIGHT] = (table[WEIGHT] * 1e7).round()
    model = HINGE | {"family": "binomial", "weights": WEIGHT, "errors": "independent"}
    fit = lab_on(model, table=table, **ANSWER).selected[1]
    folder = export(tmp_path, fit, None)
    if language == "r":
        program("Rscript")
        errors = run_r(folder)
        assert "converge" not in errors
        assert_same(r_answer(folder, errors), fit, range(1, fit.n + 1), terms=False)
    else:
        with contextlib.chdir(folder):
            exec((folder / "fit.py").read_text(encoding="utf-8"), names := {})
        assert names["model"].converged
