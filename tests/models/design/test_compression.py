"""Stand-in rows give what the real rows give."""

import numpy as np
import pytest

import knotlab


@pytest.mark.parametrize("shared", [True, False])
def test_groups_with_searched_knots_have_the_errors_of_nonlinear_least_squares(shared):
    random = np.random.default_rng(3)
    x, z, group = random.uniform(0, 10, 9000), random.normal(size=9000), random.integers(3, size=9000)
    y = z + 2 * np.maximum(x - 5 - 0.1 * group, 0) + random.normal(size=9000)
    table = {"x": x, "y": y, "z": z, "g": np.array(list("abc"))[group]}
    options = {"group": "g", "separate": True, "shared_knots": shared, "errors": "independent"}
    fit = knotlab.fit(table, "x", "y", "piecewise", covariates="z", find_knots=1, **options)
    found, member = fit.breakpoints(), np.eye(3)[group]
    knots = (found if shared else found.sort_values("group"))["estimate"].to_numpy()
    past = member * (x[:, None] - knots)
    matrix = np.column_stack([z, member, member * x[:, None], np.maximum(past, 0)])
    coef, rss = np.linalg.lstsq(matrix, y)[:2]
    moves = (past >= 0) * member * coef[-3:]
    jacobian = np.column_stack([matrix, moves.sum(axis=1) if shared else moves])
    variances = rss[0] / (9000 - jacobian.shape[1]) * np.linalg.inv(jacobian.T @ jacobian).diagonal()
    errors = fit._model.uncertainty.textbook.se(np.eye(jacobian.shape[1]))
    assert fit.summary()["rss"] == pytest.approx(rss[0], rel=1e-10)
    assert np.sort(errors[10:]) == pytest.approx(np.sort(np.sqrt(variances[10:])), rel=1e-6)
