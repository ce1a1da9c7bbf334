import numpy as np
import pytest

import knotlab


@pytest.mark.parametrize("seed", range(8))
def test_a_weak_knots_set_holds_every_place_that_fits_well_with_the_other_knot_anywhere(seed):
    x, grid = np.linspace(0, 10, 100), np.linspace(0.6, 9.4, 23)
    y = 0.6 * (np.maximum(x - 3, 0) - np.maximum(x - 7, 0)) + np.random.default_rng(seed).normal(size=100)
    fit = knotlab.fit({"x": x, "y": y}, "x", "y", model="piecewise", find_knots=2)
    least, sets = fit.summary()["rss"], fit.breakpoints()["pieces"]

    def ratio(pair):
        columns = np.column_stack([np.ones(100), x, np.maximum(x[:, None] - pair, 0)])
        return (np.linalg.lstsq(columns, y)[1].sum() / least - 1) * 94

    good = [(a, b) for a in grid for b in grid[grid > a + 1] if ratio((a, b)) < 3]
    assert good
    for pair in good:
        for place, pieces in zip(pair, sets, strict=True):
            assert any(low <= place <= high for low, high in pieces)
