"""Each written equation is evaluated as its reader would, and compared with the fit."""

import math
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import knotlab
from knotlab.errors import KnotlabError
from knotlab.export.notation import Exact, Latex
from knotlab.export.spreadsheet import Spreadsheet
from tests.export.awkward import AGE, KIND, frame, lab_on

FUNCTIONS = {"EXP": math.exp, "LN": math.log, "SIN": math.sin, "COS": math.cos, "POWER": pow}
FUNCTIONS |= {"IF": lambda test, yes, no: yes if test else no, "NA": lambda: math.nan, "PI": lambda: math.pi}
FUNCTIONS |= {"EXACT": str.__eq__, "TRUE": True, "FALSE": False}
CASES = [
    ({"model": "polynomial", "degree": 6}, {"x": "stamp"}),
    ({"model": "piecewise", "knots": [3.14159265358979, 6], "jump": True, "covariates": [AGE, KIND]}, {}),
    ({"model": "step", "knots": ["2020-03-01"], "season": 7, "lags": 1, "log_y": True}, {"x": "day"}),
    ({"model": "bspline", "group": "flag"}, {"x": "moment"}),
    ({"model": "natural", "log_x": True, "group": KIND, "separate": True, "covariates": ["day"]}, {}),
    ({"model": "gam", "basis": "cr", "family": "poisson", "offset": "exposure"}, {"y": "count"}),
    ({"model": "quadratic", "family": "binomial", "group": "row"}, {"y": "answer"}),
]


def as_python(formula):
    """The functions and operators used have Python's precedence; only text and = are spelt differently."""
    parts = re.split(r'("(?:[^"]|"")*")', formula.removeprefix("="))
    parts[1::2] = [repr(text[1:-1].replace('""', '"')) for text in parts[1::2]]
    assert all(re.fullmatch(r"[A-Z0-9+\-*/(),.<= ]*", part) for part in parts[::2])
    parts[::2] = [re.sub("(?<!<)=", "==", part) for part in parts[::2]]
    return compile("".join(parts), "formula", "eval")


def in_cell(value):
    return (
        (value - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
        if isinstance(value, pd.Timestamp)
        else value
    )


@pytest.mark.parametrize(("model", "setup"), CASES)
def test_the_spreadsheet_formula_gives_the_fitted_values(model, setup):
    fit = lab_on(model, **setup).selected[1]
    formula = Spreadsheet(fit)
    code = as_python(str(formula))
    values = [
        eval(code, FUNCTIONS | {cell: in_cell(row[name]) for name, cell in formula.cells.items()})
        for row in fit.observations.frame.to_dict("records")
    ]
    np.testing.assert_allclose(values, fit.rows()["fitted"], rtol=1e-9)


@pytest.mark.parametrize(
    "model", [{"model": "loess"}, {"model": "gam", "smooth": [AGE]}, {"model": "smoothing"}]
)
def test_a_model_that_no_cell_can_hold_is_refused(model):
    with pytest.raises(KnotlabError, match="Use a script"):
        str(Spreadsheet(lab_on(model).selected[1]))


def test_the_text_has_every_digit():
    table = frame().iloc[:, :2].set_axis(["x", "y"], axis=1)
    fit = lab_on({"model": "bspline", "knots": [math.pi, 7]}, table=table, x="x", y="y").selected[1]
    lines = Exact(fit).lines()
    assert lines[0].condition == f"x <= {math.pi}"
    values = [
        next(
            eval(line.formula.replace("^", "**"), {"x": x})
            for line in lines
            if eval(line.condition, {"x": x})
        )
        for x in table["x"]
    ]
    np.testing.assert_allclose(values, fit.rows()["fitted"], rtol=1e-12)


def test_latex_has_cases_and_escapes_names():
    x = np.arange(8.0)
    table = pd.DataFrame({"a_1 & {b}": x, "\\input 5%": 1 + np.abs(x - 3) * 2e-7})
    lab = lab_on({"model": "piecewise", "knots": [3]}, table=table, x=table.columns[0], y=table.columns[1])
    head, first, second, end = str(Latex(lab.selected[1])).splitlines()
    name = r"\text{a\_1 \& \{b\}}"
    assert (head, end) == (r"\text{\textbackslash{}input 5\%} = \begin{cases}", r"\end{cases}")
    assert first.endswith(rf"\times 10^{{-7}}) \cdot {name} & {name} \le 3 \\")
    assert float(re.search(r"\+ \(([\d.]+) ", second)[1]) == pytest.approx(2)


def test_latex_compiles_with_subscripts_greek_and_symbols(program, tmp_path):
    names = ["CO₂ (µg/m³) ≥ 5 °C", "ΔΡ × δ¹³C & größe_%", "λ±ο"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=names)
    latex = knotlab.fit(frame, *names[:2], "piecewise", covariates=names[2:]).equation("latex")
    assert r"CO\textsubscript{2} ($\mu$g/m\textsuperscript{3})" in latex
    document = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}\[{latex}\]\end{{document}}"
    )
    (tmp_path / "fit.tex").write_text(document, encoding="utf-8")
    done = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "fit.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-800:]
