"""A script works out the question that was asked, and gets knotlab's answer."""

import contextlib

import numpy as np
import pandas as pd
import pytest

import knotlab
from knotlab.analysis.questions import Question
from knotlab.export.scripts import DATA_FILE, python_script, r_script, script_data
from knotlab.export.tables import write_csv
from tests.export.test_scripts import run_r
from tests.models.tables import table

SPLINE = {"model": "natural", "df": 4, "placement": "harrell", "covariates": ["z"]}
CASES = [
    (SPLINE | {"y": "yes", "family": "binomial"}, "contrast", (9.8, 2)),
    (
        {"model": "piecewise", "knots": [4], "log_x": True, "group": "g", "separate": True},
        "average_slope",
        (1, 8),
    ),
    ({"x": "time", "intervention": 70, "season": 12, "covariates": ["g"]}, "effect", (70,)),
    ({"x": "time", "model": "step", "intervention": 70}, "effect", (90,)),
    (SPLINE, "peak", ()),
    ({"model": "bspline", "df": 6}, "trough", ()),
    (SPLINE | {"group": "g"}, "inverse", (1.0,)),
]


def exported(folder, options, kind, probes):
    fit = knotlab.fit(table(), **{"x": "x", "y": "y", "errors": "independent"} | options)
    model, question = fit._model, Question(kind, probes)
    with (folder / DATA_FILE).open("wb") as file:
        write_csv(script_data(model), file)
    (folder / "fit.R").write_text(r_script(model, question=question) + 'write.csv(answers, "answers.csv")\n')
    expected = fit.peak("min") if kind == "trough" else getattr(fit, kind)(*probes)
    return python_script(model, question=question), expected[["estimate", "lower", "upper"]]


@pytest.mark.parametrize(("options", "kind", "probes"), CASES)
def test_both_scripts_give_the_answer(tmp_path, program, options, kind, probes):
    (script, expected), names = exported(tmp_path, options, kind, probes), {}
    with contextlib.chdir(tmp_path):
        exec(script, names)
    tolerance = 1.1e-3 if kind in ("peak", "trough", "inverse") else 1e-6  # a step of the scripts' grid
    assert len(expected)
    np.testing.assert_allclose(names["answers"][expected.columns], expected, atol=tolerance)
    program("Rscript")
    errors = run_r(tmp_path)
    assert (tmp_path / "answers.csv").exists(), errors
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "answers.csv")[expected.columns], expected, atol=tolerance
    )


def test_a_script_that_cannot_work_the_answer_out_quotes_it(tmp_path):
    script, _ = exported(tmp_path, {"model": "gam"}, "peak", ())
    assert "y has 2 peaks" in script and "answer_for" not in script
