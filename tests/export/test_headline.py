"""The short equation and its reading, on curves that are known exactly."""

import numpy as np
import pandas as pd
import pytest

import knotlab
from knotlab.export.headline import Headline

X = np.arange(0.0, 101)
HINGE = np.maximum(X - 40, 0)
MONTHS = pd.date_range("1985-01-22", periods=101, freq="30D")
YEARS = (MONTHS - pd.Timestamp("1985-01-01")).days.to_numpy() / 365.25
GROUP = np.where(X % 2, "b", "a")
KNOT = {"model": "piecewise", "knots": [40]}
CASES = {
    "hinge": (
        {"y": 5 + 2 * X - 3 * HINGE},
        KNOT,
        "y = 5 + 2 x − 3 (x − 40)₊",
        "y rises 2 per unit of x until 40, then falls 1 per unit.",
    ),
    "threshold": (
        {"y": 5 + 3 * HINGE},
        KNOT | {"flat": "first"},
        "y = 5 + 3 (x − 40)₊",
        "y is level until 40, then rises 3 per unit of x.",
    ),
    "step": (
        {"y": 5 - 2 * (X > 40)},
        {"model": "step", "knots": [40]},
        "y = 5 − 2 [x > 40]",
        "y is level until 40, then drops 2.",
    ),
    "years": ({"x": X + 1900, "y": 7 + X / 2}, {}, "y = 7 + 0.5 (x − 1900)", "y rises 0.5 per unit of x."),
    "dates": (
        {"x": MONTHS, "y": 300 + 1.5 * YEARS},
        {},
        "y = 300 + 1.5 (x − 1985-01-01)",
        "y rises 1.5 per year.",
    ),
    "growth": ({"y": np.e * 1.02**X}, {"log_y": True}, "log(y) = 1 + 0.0198 x", "y rises 2% per unit of x."),
    "doubling": (
        {"x": X + 1, "y": 4 + np.log2(X + 1)},
        {"log_x": True},
        "y = 4 + 1.44 log(x)",
        "y rises 1 per doubling of x.",
    ),
    "adjusted": (
        {"z": X**2 % 7, "y": 1 + 2 * X + 3 * (X**2 % 7)},
        {"covariates": ["z"]},
        "y = 1 + 2 x + 3 z",
        "x, with the other terms held fixed.",
    ),
    "parallel": (
        {"g": GROUP, "y": 1 + 2 * X + 3 * (X % 2)},
        {"group": "g"},
        "y = 1 + 2 x + 3 [g = b]",
        "y rises 2 per unit of x.",
    ),
    "separate": (
        {"g": GROUP, "y": 1 + X - 3 * X * (X % 2)},
        {"group": "g", "separate": True},
        "y = 1 + x; y = 1 − 2 x",
        "For a, y rises 1 per unit of x. For b, it falls 2 per unit.",
    ),
    "parabola": (
        {"y": 100 + 120 * X - X**2},
        {"model": "quadratic"},
        "y = 100 + 120 x − x²",
        "y rises from 100 to 3700 near 60, then falls to 2100.",
    ),
    "odds": (
        {"y": 1 / (1 + 2 ** (5 - X / 10)), "n": 50},
        {"family": "binomial", "weights": "n"},
        "logit(y) = −3.47 + 0.0693 x",
        "the odds of y rise 7.18% per unit of x.",
    ),
    "groups apart": (
        {"g": np.where(X > 50, "b", "a"), "y": np.where(X > 50, 200 - X, X + 10) ** 2 / 100},
        {"model": "quadratic", "group": "g", "separate": True},
        "y = 1 + 0.2 x + 0.01 x²; y = 400 − 4 x + 0.01 x²",
        "For a, y rises from 1 to 36. For b, it falls from 222 to 100.",
    ),
    "wave": (
        {"y": 10 * np.sin(X / 8)},
        {"model": "natural", "n_knots": 12},
        "y = s(x)",
        "y turns 4 times, with a low of −10 and a high of 10.",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_equation_and_its_reading(case):
    columns, options, equation, reading = CASES[case]
    headline = Headline(knotlab.fit(pd.DataFrame({"x": X} | columns), "x", "y", **options)._model)
    assert "; ".join(line for line, _ in headline.equation_lines()) == equation
    assert headline.reading().endswith(reading)


def test_a_dated_equation_counts_from_the_start_of_a_year():
    assert "(x − 1985-01-01)" in knotlab.fit({"x": MONTHS, "y": YEARS**2}, "x", "y", "quadratic").equation()
