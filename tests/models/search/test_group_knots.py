"""A curve for each group, each with knots of its own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import knotlab


def table(places=(3, 5, 7), seed=0, each=50, noise=0.3, change=2.0):
    random, group = np.random.default_rng(seed), np.repeat(np.arange(len(places)), each)
    x = random.uniform(0, 10, len(group))
    y = group / 2 + change * np.maximum(x - np.array(places)[group], 0) + random.normal(0, noise, len(x))
    return pd.DataFrame({"x": x, "y": y, "g": [f"g{j:02}" for j in group], "z": random.normal(size=len(x))})


def fit(frame, model="piecewise", **options):
    return knotlab.fit(frame, "x", "y", model, group="g", separate=True, **{"find_knots": 1} | options)


@pytest.mark.parametrize(
    "options",
    [{}, {"model": "step"}, {"jump": True}, {"flat": "last"}, {"degree": 2}, {"find_knots": 2}],
    ids=str,
)
def test_the_fit_is_that_of_each_group_alone(options):
    frame = table(places=(7, 3, 5))
    together, options = fit(frame, **options), {"model": "piecewise", "find_knots": 1} | options
    alone = [knotlab.fit(rows, "x", "y", **options) for _, rows in frame.groupby("g")]
    assert together.summary()["rss"] == pytest.approx(sum(each.summary()["rss"] for each in alone))
    assert together.summary()["edf"] == sum(each.summary()["edf"] for each in alone)
    columns = ["estimate", "lower", "upper"]
    assert_allclose(together.breakpoints()[columns], pd.concat(each.breakpoints()[columns] for each in alone))
    assert_allclose(together.predict(frame)["fit"], pd.concat(each.rows()["fitted"] for each in alone))


def test_slopes_and_the_equation_use_each_groups_knot():
    found = fit(table(noise=0))
    slopes = found.segments().query("kind == 'slope'")
    assert_allclose(slopes["estimate"], [0, 2] * 3, atol=1e-6)
    assert [line.rpartition(" ")[2] for line in found.equation().splitlines()[::2]] == ["3", "5", "7"]


def test_a_covariate_is_shared_while_the_knots_are_not():
    frame = table(noise=0.05).eval("y = y + 5 * z")
    found = fit(frame, covariates=["z"])
    assert found.breakpoints()["estimate"].tolist() == pytest.approx([3, 5, 7], abs=0.06)
    assert found.terms()["estimate"].iloc[-1] == pytest.approx(5, abs=0.02)


def test_fifty_subjects_get_two_knots_each_even_in_the_same_places():
    x = np.tile(np.arange(20.0), 50)
    frame = pd.DataFrame({"x": x, "y": np.clip(x, 6, 13), "g": np.repeat(np.arange(50), 20)})
    assert fit(frame, find_knots=2).summary()["knots"] == pytest.approx([6] * 50 + [13] * 50)


def test_auto_gives_each_group_its_own_count_and_the_answer_names_them():
    frame = table(places=(3, 99, 7))
    found = fit(frame, find_knots="auto")
    assert found.breakpoints()["group"].tolist() == ["g00", "g02"]
    answer = found.changes()
    assert answer["changes"]["estimate"].tolist() == pytest.approx([3, 7], abs=0.3)
    assert "change at different places" in answer["details"]
    assert "No change stands out for g01." in answer["details"]


@pytest.mark.parametrize("change", [0.3, 2.0])
def test_a_common_knot_is_rarely_rejected(change):
    false = sum(
        fit(table((5, 5, 5), seed, 30, change=change)).knot_test()["p_value"] <= 0.05 for seed in range(80)
    )
    assert false <= stats.binom.ppf(0.995, 80, 0.05)


def test_a_shared_knot_is_not_dragged_into_a_short_groups_range():
    frame = table(places=(7, 7), noise=0).query("g == 'g00' or x < 4")
    found = fit(frame, shared_knots=True)
    assert found.summary()["knots"] == pytest.approx([7], abs=1e-3)
    assert "Dropped" in found.notes[0]


def test_each_groups_smooth_has_its_own_penalty():
    frame = table(places=(99, 99), each=150)
    frame.loc[frame.g == "g01", "y"] += 2 * np.sin(1.5 * frame.x)
    found = knotlab.fit(frame, "x", "y", "gam", group="g", separate=True)
    alone = sum(knotlab.fit(rows, "x", "y", "gam").summary()["edf"] for _, rows in frame.groupby("g"))
    assert found.summary()["edf"] == pytest.approx(alone, abs=0.7)
