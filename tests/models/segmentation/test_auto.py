"""`find_knots="auto"` on signals whose changes are known. benchmarks/changes.py measures the rates."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import knotlab
from tests.shared import SHARED, needs_shared


def normal(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def auto(y, model="step", x=None, columns=None, **options):
    frame = {"x": np.arange(len(y)) if x is None else x, "y": y, **(columns or {})}
    return knotlab.fit(frame, "x", "y", model, **{"find_knots": "auto"} | options)


def knots(*arguments, **options):
    return auto(*arguments, **options).summary()["knots"]


def steps(n, places, sizes):
    return sum(size * (np.arange(n) > place) for place, size in zip(places, sizes, strict=True))


def hinges(n, places, sizes):
    return sum(size * np.maximum(np.arange(n) - place, 0) for place, size in zip(places, sizes, strict=True))


@pytest.mark.parametrize(
    ("n", "places", "sizes"),
    [
        (3000, np.arange(119.5, 2900, 120), np.tile([7, -7], 12)),
        (2000, [899.5, 939.5], [7, -7]),
        (200_000, [123_456.5, 123_496.5], [9, -9]),
        (500, [493.5], [8]),
        (120, np.arange(9.5, 110, 10), np.full(11, 7)),
    ],
    ids=["many", "pulse", "pulse in a long series", "late", "stairs"],
)
def test_plain_steps_are_all_found_in_their_exact_places(n, places, sizes):
    assert knots(steps(n, places, sizes) + normal(n)) == pytest.approx(places)


@pytest.mark.parametrize("model", ["step", "piecewise"])
@pytest.mark.parametrize(
    "noise",
    [
        lambda seed: normal(60, seed) * np.linspace(0.2, 2, 60),
        lambda seed: signal.lfilter([1], [1, -0.6], normal(90, seed))[30:],
        lambda seed: np.random.default_rng(seed).standard_t(3, 60),
    ],
    ids=["growing", "autocorrelated", "heavy"],
)
def test_noise_alone_rarely_gets_a_knot(model, noise):
    assert sum(bool(knots(noise(seed), model)) for seed in range(60)) <= stats.binom.ppf(0.995, 60, 0.04)


@pytest.mark.parametrize("n", [100, 20_000])
@pytest.mark.parametrize("row", [0, 37, -1])
def test_a_wild_row_neither_makes_a_change_nor_hides_one(n, row):
    y = steps(n, [69.5], [7]) + normal(n)
    y[row] += 500
    assert knots(y) == [69.5]


def test_a_smooth_trend_gets_no_steps():
    x = np.linspace(0, 1, 300)
    assert knots(20 * x + normal(300)) == knots(30 * x**2 + normal(300)) == []


@pytest.mark.parametrize("count", ["auto", 2])
def test_each_knot_is_a_bend_or_a_jump_as_the_data_ask(count):
    y = hinges(200, [60], [0.4]) + steps(200, [139.5], [-12]) + normal(200)
    fit = auto(y, "piecewise", jump="auto", find_knots=count)
    bend, jump = fit.summary()["knots"]
    assert (bend, jump) == (pytest.approx(60, abs=3), 139.5)
    x = np.arange(200)
    design = np.column_stack([x**0, x, np.maximum(x - bend, 0), np.maximum(x - jump, 0), x > jump])
    assert fit.summary()["rss"] == pytest.approx(np.linalg.lstsq(design, y)[1][0])
    sets = fit.breakpoints()
    assert (sets["lower"] < [60, 139.5]).all() and (sets["upper"] > [60, 139.5]).all()
    assert fit.break_test()["verdict"] == "break"
    assert fit.with_knots([50, 120]).terms()["term"].iloc[-1] == "x > 120"


@pytest.mark.parametrize("model", ["step", "piecewise"])
def test_exact_data_give_back_their_knots(model):
    places = [20.5, 31.5, 70.5]
    y = 1e6 + (steps if model == "step" else hinges)(100, places, [1, -3, 2.5])
    assert knots(y, model) == pytest.approx(places, abs=1e-5)


@pytest.mark.parametrize(("flat", "sign"), [("first", 1), ("last", -1)])
def test_a_flat_end_is_kept(flat, sign):
    y = 0.5 * np.maximum(sign * (np.arange(120) - 50), 0) + normal(120, 1)
    assert knots(y, "piecewise", flat=flat) == pytest.approx([50], abs=2)


def test_covariates_held_knots_and_min_points_are_respected():
    z = 5 * normal(400, 1)
    y = steps(400, [99.5, 299.5, 305.5], [6, 9, -9]) + 3 * z + normal(400)
    given = {"columns": {"z": z}, "covariates": ["z"]}
    assert knots(y, **given) == [99.5, 299.5, 305.5]
    assert knots(y, knots=[200], **given) == [99.5, 200, 299.5, 305.5]
    assert np.diff([0, *knots(y, min_points=30, **given), 400]).min() >= 29.5


def test_steps_in_counts_and_in_yes_no_outcomes_are_found():
    random, places = np.random.default_rng(0), np.arange(99.5, 1200, 100)
    eta = steps(1300, places, np.tile([1, -1], 6))
    assert knots(random.poisson(5 * np.exp(eta)), family="poisson") == pytest.approx(places, abs=4)
    chance = 0.15 + steps(1300, [399.5, 899.5], [0.6, -0.6])
    assert knots(random.random(1300) < chance, family="binomial") == pytest.approx([399.5, 899.5], abs=20)


def test_the_order_and_units_of_the_rows_do_not_matter():
    x = np.random.default_rng(2).uniform(0, 10, 400).round(1)
    y = np.abs(x - 4) + normal(400) / 2
    assert knots(1e9 * y[::-1] + 5, "piecewise", x[::-1]) == pytest.approx(knots(y, "piecewise", x))


@needs_shared
def test_joinpoints_example_has_its_three_joinpoints():
    frame = pd.read_csv(SHARED / "questions/data/incidence_female.csv")
    fit = knotlab.fit(frame, "year", "rate", "piecewise", log_y=True, se="se", find_knots="auto")
    assert fit.summary()["knots"] == pytest.approx([1985, 1995, 1998], abs=1)
    assert fit.break_test()["p_value"] < 0.05


def test_a_bend_in_strongly_correlated_noise_is_seldom_taken_for_a_random_walk():
    x, found = np.arange(200), 0
    for noise in signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(40, 200))):
        table = {"x": x, "y": 0.3 * np.maximum(x - 120, 0) + noise}
        found += bool(knotlab.fit(table, "x", "y", "piecewise", find_knots="auto").summary()["knots"])
    assert found >= 38
