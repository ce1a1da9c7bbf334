"""Each shape against R (make_shapes.R), and the properties that every fit must have."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import knotlab
from knotlab.models.inference.equation import equation
from tests.servers import ROOT

R = json.loads(Path(__file__).with_name("shapes.json").read_text())
K = {"knots": [700, 1300]}
OPTIONS = {
    "polynomial": {"degree": 4, "orthogonal": True},
    "step": K,
    "piecewise": K,
    "bspline": K | {"degree": 2},
    "natural": K,
}
KNOTTED = [
    {"model": "step"},
    {"model": "natural"},
    {"model": "piecewise"},
    {"model": "piecewise", "jump": True, "flat": "last"},
    *({"model": "bspline", "degree": degree} for degree in range(1, 6)),
]
SHAPES = [{**shape, "knots": [2.5, 4, 7.25]} for shape in KNOTTED]
SHAPES += [{"model": "polynomial", "degree": degree} for degree in (1, 3, 10)]


def table(seed, rows, decimals):
    random = np.random.default_rng(seed)
    x = (
        np.round(random.uniform(0, 10, rows) * 2**decimals) / 2**decimals
    )  # exact in binary, also once shifted
    frame = pd.DataFrame({"x": x, "z": random.normal(size=rows), "w": random.uniform(0.1, 3, rows)})
    return frame.assign(y=np.sin(x) + frame.z + random.normal(size=rows), g=random.choice(["a", "b"], rows))


@pytest.mark.parametrize("model", R["fits"])
def test_weighted_fit_and_both_bands_match_r(model):
    frame, expected = pd.read_csv(ROOT / "data/samples/engel.csv"), R["fits"][model]
    options = OPTIONS.get(model, {}) | {"weights": "w", "errors": "independent"}
    fit = knotlab.fit(frame.assign(w=1 / frame.income), "income", "foodexp", model, **options)
    assert {name: fit.summary()[name] for name in expected["summary"]} == pytest.approx(
        expected["summary"], rel=1e-8
    )
    assert_allclose(fit.terms()[["estimate", "se", "statistic", "p_value"]], expected["terms"], rtol=1e-8)
    assert_allclose(fit.rows().head(), expected["rows"], rtol=1e-8)
    new = {"income": R["x"], "w": 1 / np.array(R["x"])}
    for interval in ("confidence", "prediction"):
        assert_allclose(fit.predict(new, interval)[["fit", "lower", "upper"]], expected[interval], rtol=1e-8)


@settings(max_examples=12)
@pytest.mark.parametrize("shape", KNOTTED, ids=str)
@given(
    seed=st.integers(0, 1000),
    rows=st.sampled_from([1500, 6000, 20_000]),
    decimals=st.sampled_from([2, 5, 20]),
    knots=st.lists(st.sampled_from([1.0, 2.3, 4.0, 5.125, 7.77, 9.0]), min_size=1, max_size=5, unique=True),
    others=st.sampled_from([{}, {"weights": "w", "covariates": ["z"]}, {"group": "g", "separate": True}]),
)
def test_the_fast_refit_equals_a_plain_fit_on_all_rows(shape, seed, rows, decimals, knots, others):
    frame = table(seed, rows, decimals)
    fit = knotlab.fit(frame, "x", "y", knots=[5], **shape, **others).with_knots(knots)._model
    data = fit.observations
    root = np.ones(rows) if data.w is None else np.sqrt(data.w)
    matrix = fit.design.matrix(data.points()) * root[:, None]
    coef, (rss,), *_ = np.linalg.lstsq(matrix, data.y * root)
    assert fit.rss == pytest.approx(rss, rel=1e-11)
    assert_allclose(fit.solution.coef, coef, atol=1e-8)
    assert_allclose(
        fit.solution.cov_factor @ fit.solution.cov_factor.T @ matrix.T @ matrix, np.eye(len(coef)), atol=1e-7
    )


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("rows", [200, 5000])
def test_row_order_shift_and_scale_change_no_fitted_value(shape, rows):
    frame = table(1, rows, 4)
    fitted = knotlab.fit(frame, "x", "y", **shape).rows()["fitted"]
    shuffled = knotlab.fit(frame.sample(frac=1, random_state=0), "x", "y", **shape).rows()["fitted"]
    assert_allclose(shuffled.sort_index(), fitted, atol=1e-10)
    for move in (lambda x: x + 1e9, lambda x: x - 1e9, lambda x: x * 1e-12, lambda x: x * 3e15):
        moved = shape | ({"knots": move(np.array(shape["knots"]))} if "knots" in shape else {})
        assert_allclose(
            knotlab.fit(frame.assign(x=move(frame.x)), "x", "y", **moved).rows()["fitted"], fitted, atol=1e-10
        )


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("shift", [0, 2000, 1.7e9])
def test_the_equation_reproduces_the_curve_inside_and_beyond_the_data(shape, shift):
    frame = table(2, 300, 4)
    shape = shape | ({"knots": np.add(shape["knots"], shift)} if "knots" in shape else {})
    fit, x = knotlab.fit(frame.assign(x=frame.x + shift), "x", "y", **shape), shift + np.arange(-1, 11, 0.25)
    pieces = equation(fit._model).curves[None]
    values = [next(piece(at) for piece in pieces if piece.low < at <= piece.high) for at in x]
    assert_allclose(values, fit.predict({"x": x})["fit"], rtol=1e-8, atol=1e-8)
