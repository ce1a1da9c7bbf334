"""Small seeded tables for the tests of the statistics."""

import numpy as np
import pandas as pd

import knotlab


def table(n=200, seed=0):
    """A wave in x, with a straight z, a curved v, noise columns and groups, as three kinds of outcome."""
    rng = np.random.default_rng(seed)
    x, z, v = rng.uniform(0, 10, n), rng.normal(size=n), rng.uniform(-2, 2, n)
    g = rng.choice(["a", "b", "c"], n)
    mean = np.sin(x) + 0.8 * z + 0.5 * v**2 + 0.7 * (g == "b")
    columns = {"x": x, "z": z, "v": v, "g": g, "w": rng.uniform(0.5, 2, n), "time": np.arange(n, dtype=float)}
    columns |= {f"noise{j}": rng.normal(size=n) for j in (1, 2, 3)}
    columns["y"] = mean + rng.normal(0, 0.4, n)
    columns["yes"] = (rng.random(n) < 1 / (1 + np.exp(1 - mean))).astype(int)
    columns["count"] = rng.poisson(np.exp(0.5 + 0.5 * mean))
    return pd.DataFrame(columns)


def fitted(frame, model="linear", x="x", y="y", **options):
    """The fit behind the public interface."""
    return knotlab.fit(frame, x, y, model, **options)._model
