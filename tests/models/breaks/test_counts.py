import numpy as np
import pandas as pd
import pytest

import knotlab


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_counted_cases_give_the_changes_of_the_repeated_rows(family):
    random = np.random.default_rng(4)
    x = random.integers(0, 20, 3000).astype(float)
    mean = 0.3 * np.maximum(x - 10, 0) - 1
    y = (mean + random.logistic(size=3000) > 0) * 1 if family == "binomial" else random.normal(mean).round()
    rows = pd.DataFrame({"x": x, "y": y})
    options = {"model": "piecewise", "find_knots": 1, "family": family}
    repeated = knotlab.fit(rows, "x", "y", **options)
    counted = knotlab.fit(rows.value_counts().reset_index(), "x", "y", counts="count", **options)
    own, other = (fit.breakpoints()[["estimate", "lower", "upper"]].to_numpy() for fit in (counted, repeated))
    assert own == pytest.approx(other, abs=0.1)
    assert counted.break_test()["p_value"] < 0.01
    assert counted.changes()["changes"]["estimate"].tolist() == pytest.approx([other[0, 0]], abs=0.1)
