"""Formulas that are typed in, and formulas that are shown."""

import json
import subprocess

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import knotlab
from tests.models.tables import table

FRAME = table(120).assign(dose=lambda f: f["time"] % 11, day=pd.date_range("2020-01-01", periods=120))
FRAME = FRAME.assign(**{"floor area": FRAME["w"], "yield": FRAME["y"] + 9, "Sepal.Length": FRAME["v"]})


@pytest.mark.parametrize(
    ("formula", "in_patsy"),
    [
        ("y ~ z + bs(x, df=6) + g", None),
        ("y ~ 1 + g + x + C(dose)", None),
        ("y ~ bs(x, knots=[3, 6], degree=2) * g + z", None),
        ("y ~ x + C(g, Treatment('b'))", None),
        ("log(yield) ~ log(x) + log(Q('floor area'))", "np.log(Q('yield')) ~ np.log(x) + np.log(w)"),
        ("y ~ poly(x, 3) + Sepal.Length + `floor area`", "y ~ x + I(x**2) + I(x**3) + v + w"),
        (
            "y ~ ns(x, knots=c(3, 6), Boundary.knots=c(1, 9))",
            "y ~ cr(x, knots=[3, 6], lower_bound=1, upper_bound=9) - 1",
        ),
    ],
)
def test_a_formula_fits_and_predicts_as_statsmodels_does(formula, in_patsy):
    fit, model = knotlab.fit(FRAME, formula=formula), smf.ols(in_patsy or formula, FRAME).fit()
    expected = np.exp(model.fittedvalues) if formula.startswith("log") else model.fittedvalues
    assert_allclose(fit.predict(FRAME[:20])["fit"], expected[:20], atol=1e-8)
    assert fit.options["x"] == "x"


def test_smooths_become_a_gam():
    expected = knotlab.fit(FRAME, "x", "y", "gam", smooth=["v"], k=[10, 5], covariates=["z"])
    assert knotlab.fit(FRAME, formula="y ~ z + s(x) + s(v, k=5)").terms().equals(expected.terms())


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ x + open('touched', 'w')", "cannot use open"),
        ("y ~ bs(x, df=open('touched', 'w').write('abcdef'))", "Write out the number"),
        ("y ~ x + I(x**2)", "poly"),
        ("y ~ x * z", "only interaction"),
        ("y ~ x + x:g", "only interaction"),
        ("y ~ (x + z + v)**9", "only interaction"),
        ("y ~ x - 1", "intercept"),
        ("y ~ ns(x, 3) + ns(z, 3)", "Only x has a shape"),
        ("y ~ x + log(z)", "not positive"),
        ("y ~ bs(x, dof=3)", "takes a column, df"),
        ("y ~ bs(floor area)", "Q"),
        ("y ~ xx", "no column named xx"),
        ("y ~ g", "no numeric term"),
        ("x + z", "needs y"),
        ("y ~ bs(x", "cannot be read"),
        ("y ~ Q('x", "cannot be read"),
        ("y ~ x +", "cannot be read"),
        ("y ~ " + "(" * 2000 + "x" + ")" * 2000, "cannot"),
        (3, "takes a text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_rest_is_refused_and_never_run(formula, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(knotlab.KnotlabError, match=words):
        knotlab.fit(FRAME, formula=formula)
    assert not list(tmp_path.iterdir())


def test_a_formula_and_an_option_cannot_both_set_one_thing():
    with pytest.raises(knotlab.KnotlabError, match="already sets model"):
        knotlab.fit(FRAME, formula="y ~ x", model="gam")


SHOWN = [
    {"model": "polynomial", "covariates": ["floor area", "g"], "baseline": {"g": "b"}},
    {"model": "piecewise", "knots": [3, 6], "flat": "last", "jump": True, "y": "yield", "log_y": True},
    {"model": "piecewise", "knots": [4], "degree": 2, "continuity": 0, "log_x": True},
    {"model": "piecewise", "find_knots": 1, "group": "g", "separate": True},
    {"x": "time", "intervention": 60, "knots": [20], "season": 12},
    {"x": "day", "model": "piecewise", "knots": ["2020-03-01"]},
    {"model": "step", "group": "dose"},
    {"model": "bspline", "df": 5, "group": "g", "separate": True},
    {"model": "natural", "df": 4, "placement": "harrell"},
]
FITS = [knotlab.fit(FRAME, **{"x": "x", "y": "y"} | options) for options in SHOWN]


@pytest.mark.parametrize("fit", FITS, ids=repr)
def test_the_patsy_formula_is_the_same_model(fit):
    y, columns = patsy.dmatrices(fit.formulas()["patsy"], FRAME)
    residuals = y - columns @ np.linalg.lstsq(columns, y, rcond=None)[0]
    assert np.square(residuals).sum() == pytest.approx(fit.summary()["rss"], rel=1e-7)


def test_the_r_formula_is_the_same_model(tmp_path, program):
    FRAME.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "formulas").write_text("".join(fit.formulas()["R"] + "\n" for fit in FITS))
    script = """library(splines); data <- read.csv("data.csv", check.names = FALSE)
    rss <- sapply(readLines("formulas"), function(f) deviance(lm(as.formula(f), data)))
    cat(jsonlite::toJSON(rss, digits = NA))"""
    program("Rscript")
    found = json.loads(subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path))
    assert_allclose(found, [fit.summary()["rss"] for fit in FITS], rtol=1e-7)


def test_a_notebook_shows_the_fit_with_names_as_text():
    frame = FRAME.rename(columns={"x": "<b>x</b>"}).assign(g=FRAME["g"].replace("b", "b<script>"))
    page = knotlab.fit(frame, "<b>x</b>", "y", group="g")._repr_html_()
    assert "<table" in page and "&lt;b&gt;x&lt;/b&gt;" in page and "&lt;script&gt;" in page
    assert "<b>" not in page and "<script" not in page
