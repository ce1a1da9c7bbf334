"""Quantile and resistant fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import knotlab


def table(n=120, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 40, n)
    return pd.DataFrame(
        {"x": x, "y": np.maximum(x - 15, 0) + random.normal(size=n), "w": random.integers(1, 4, n)}
    )


@pytest.mark.parametrize(("n", "tau"), [(120, 0.5), (120, 0.9), (6000, 0.2)])
def test_a_quantile_curve_reaches_the_linear_programs_optimum(n, tau):
    frame = table(n)
    design = np.column_stack([np.ones(n), frame.x, np.maximum(frame.x - 20, 0)])
    bounds = np.column_stack([(tau - 1) * frame.w, tau * frame.w])
    least = -optimize.linprog(-frame.y, A_eq=design.T, b_eq=np.zeros(3), bounds=bounds).fun
    residuals = knotlab.fit(frame, "x", "y", "piecewise", knots=[20], quantile=tau, weights="w").rows()[
        "residual"
    ]
    assert (frame.w * residuals * (tau - (residuals < 0))).sum() == pytest.approx(least, rel=1e-7)


def test_several_quantiles_are_predicted_at_once():
    frame = table()
    predicted = knotlab.fit(frame, "x", "y", quantile=[0.9, 0.1, 0.5]).predict(frame)
    assert_allclose(predicted["fit"], predicted["q0.5"])
    assert_allclose(predicted["q0.9"], knotlab.fit(frame, "x", "y", quantile=0.9).predict(frame)["fit"])


# A median still follows a wild row at the very end of x, where a steep last segment can reach it.
@pytest.mark.parametrize(
    ("options", "rank"), [({"estimator": "resistant"}, 60), ({"quantile": 0.5}, 50)], ids=str
)
@pytest.mark.parametrize("count", [1, "auto"])
def test_a_wild_row_does_not_move_the_knot(options, rank, count):
    frame = table(60)
    frame.loc[frame.x.rank() == rank, "y"] += 300
    assert knotlab.fit(frame, "x", "y", "piecewise", find_knots=1).summary()["knots"][0] > 18
    found = knotlab.fit(frame, "x", "y", "piecewise", find_knots=count, **options)
    assert found.summary()["knots"] == pytest.approx([15], abs=1)
    assert found.landscape().set_index("x")["error"].idxmin() == pytest.approx(15, abs=1)
    with pytest.raises(knotlab.KnotlabError, match="by least squares"):
        found.break_test()


def test_a_resistant_fit_ignores_a_third_of_the_rows_and_marks_them():
    frame = table().assign(y=lambda rows: 2 * rows.x + rows.y - np.maximum(rows.x - 15, 0))
    wild = frame.x > frame.x.quantile(0.7)
    found = knotlab.fit(frame.assign(y=frame.y.mask(wild, 0)), "x", "y", estimator="resistant")
    assert found.terms()["estimate"][1] == pytest.approx(2, abs=0.05)
    assert ((found.rows()["weight"] == 0) == wild).all()
    assert f"{wild.sum()} rows" in found.notes[0]


@pytest.mark.parametrize(
    ("options", "slope"), [({"estimator": "resistant"}, 1), ({"quantile": 0.8}, 1.084162)], ids=str
)
def test_slope_intervals_cover_under_growing_noise(options, slope):
    x, missed = np.linspace(0, 10, 200), 0
    for seed in range(120):
        y = x + (1 + x / 10) * np.random.default_rng(seed).normal(size=200)
        term = knotlab.fit({"x": x, "y": y}, "x", "y", **options).terms().iloc[1]
        missed += not term["lower"] < slope < term["upper"]
    assert missed <= stats.binom.ppf(0.995, 120, 0.05)
