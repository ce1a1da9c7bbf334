"""The generated table of the benchmarks: a hinge at 6, with noise."""

import numpy as np
import pandas as pd


def table(rows: int, covariates: int = 0, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, rows)
    others = {f"z{j}": random.normal(size=rows).round(3) for j in range(covariates)}
    y = 1 + x - 2 * np.maximum(x - 6, 0) + sum(others.values()) + random.normal(size=rows)
    return pd.DataFrame({"x": x, "y": y.round(4), **others})
