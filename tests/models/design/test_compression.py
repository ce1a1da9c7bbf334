"""Stand-in rows give what the real rows give."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.signal import lfilter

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


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("options", [{"jump": True}, {"degree": 2}, {}])
def test_ar1_errors_on_many_rows_are_generalised_least_squares(options, missing):
    random = np.random.default_rng(5)
    x, z, w = np.arange(30_000.0), random.normal(size=30_000), random.uniform(1, 2, 30_000)
    y = z + np.maximum(x - 9000, 0) / 2000 + lfilter([1], [1, -0.6], random.normal(size=30_000)) / np.sqrt(w)
    kept = (random.random(30_000) >= missing) | (x == 9000)
    x, y, z, w = (column[kept] for column in (x, y, z, w))
    table = {"x": x, "y": y, "z": z, "w": w}
    fit = knotlab.fit(
        table,
        "x",
        "y",
        "piecewise",
        knots=[9000, 20_000.5],
        covariates="z",
        weights="w",
        errors="ar1",
        **options,
    )
    past, degree = (x[:, None] - [9000, 20_000.5]) / 1e4, options.get("degree", 1)
    columns = [(x[:, None] / 1e4) ** np.arange(degree + 1), np.maximum(past, 0) ** degree]
    rows = np.column_stack([*columns, *([past > 0] if "jump" in options else []), z, y]) * np.sqrt(w)[:, None]

    def gls(phi):
        rho = phi ** np.diff(x)[:, None]
        white = np.vstack([rows[:1], (rows[1:] - rho * rows[:-1]) / np.sqrt(1 - rho**2)])
        coef, rss = np.linalg.lstsq(white[:, :-1], white[:, -1])[:2]
        return len(x) * np.log(rss[0]) + np.log(1 - rho**2).sum(), coef

    phi = minimize_scalar(lambda phi: gls(phi)[0], bounds=(0, 0.99), options={"xatol": 1e-9}).x
    residuals = rows @ np.append(-gls(phi)[1], 1)
    assert fit.summary()["phi"] == pytest.approx(phi, abs=1e-6)
    assert fit.rows()["residual"].to_numpy() == pytest.approx(residuals / np.sqrt(w), abs=1e-6)
    assert fit.summary()["rss"] == pytest.approx(residuals @ residuals, rel=1e-8)
