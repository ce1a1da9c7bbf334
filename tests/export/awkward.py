"""A table whose names and labels would break any export that treated them as code."""

import numpy as np
import pandas as pd

from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import new_analysis, sample_source
from knotlab.data.reading import Table
from knotlab.data.samples import register

X, Y = 'dose, "mg" {{ x }}', "=y $ in 100% \\ größe"
AGE, KIND, WEIGHT = "`a`\nstop('no'); raise SystemExit", "@kind_of ~ thing", "row"
LEVELS = ["=1+1", "NA", "007", 'it\'s "so", é\\', "'quoted", "<r>a</r>"]


def frame(n=150):
    rng = np.random.default_rng(7)
    x, age, kind = rng.uniform(1, 10, n), rng.normal(40, 9, n), rng.integers(0, len(LEVELS), n)
    mean = 1 + 0.5 * x - np.maximum(x - 6, 0) + 0.02 * age + 0.1 * kind
    noise = np.convolve(rng.normal(0, 0.2, n + 2), [1, 0.7, 0.4], "valid")
    steps = np.cumsum(1 + (rng.random(n) < 0.08))
    return pd.DataFrame(
        {
            X: x,
            Y: 2 + mean + noise,
            AGE: age,
            KIND: pd.Series(np.array(LEVELS)[kind], dtype="str"),
            WEIGHT: rng.integers(1, 5, n),
            "twice": 2 * age,
            "gappy": np.where(rng.random(n) < 0.1, np.nan, age + rng.normal(0, 5, n)),
            "flag": rng.random(n) < 0.5,
            "count": rng.poisson(np.exp(mean - 1.5)),
            "wild": rng.negative_binomial(2, 2 / (2 + np.exp(mean))),
            "answer": pd.Series(
                np.where(rng.random(n) < 1 / (1 + np.exp(3.3 - mean)), "yes", "-no"), dtype="str"
            ),
            "exposure": rng.normal(0, 0.2, n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(steps, "D"),
            "moment": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(x * 3600, 3), "s"),
            "week": steps // 7,
            "stamp": 1.7e9 + 1000 * x,
        }
    )


def lab_on(*models, table=None, **setup):
    """A lab with the first of `models` selected."""
    table = frame() if table is None else table
    key = register(Table(table, [], (), None, np.arange(len(table)) + 2), "awkward", first=False)
    setup = {"x": X, "y": Y, "models": list(models), "selected": 1} | setup
    return Lab(new_analysis(sample_source(key), setup, "browser"), "browser")
