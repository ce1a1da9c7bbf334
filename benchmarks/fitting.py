"""A cubic spline with five knots: the refit and the first fit, beside SciPy and patsy with statsmodels."""

import itertools
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import patsy
import statsmodels.api as sm
from scipy.interpolate import make_lsq_spline

import knotlab

from .tables import table
from .timing import Result, against, duration, seconds

KNOTS = np.array([1.5, 3.2, 5.0, 6.7, 8.4])


def moving() -> Callable[[], np.ndarray]:
    """Every knot is somewhere new in each call."""
    shifts = itertools.cycle(np.random.default_rng(1).uniform(-0.5, 0.5, (997, 5)))
    return lambda: KNOTS + next(shifts)


def with_patsy(frame: pd.DataFrame, knots: np.ndarray) -> float:
    matrix = patsy.dmatrix("bs(x, knots=knots, degree=3)", {"x": frame["x"], "knots": knots})
    return float(sm.OLS(frame["y"].to_numpy(), matrix).fit().rsquared)


def refit(frame: pd.DataFrame) -> float:
    fit, knots = knotlab.fit(frame, "x", "y", "bspline", knots=KNOTS), moving()
    assert abs(fit.summary()["r2"] - with_patsy(frame, KNOTS)) < 1e-9
    return seconds(lambda: fit.with_knots(knots()).summary()["r2"])


def scipy_refit(frame: pd.DataFrame) -> float:
    """In its fastest mode, on rows sorted beforehand, and without computing R²."""
    x, y = np.ascontiguousarray(frame.sort_values("x")[["x", "y"]].to_numpy().T)
    knots = np.r_[[x[0]] * 4, KNOTS, [x[-1]] * 4]
    return seconds(lambda: make_lsq_spline(x, y, knots, method="norm-eq", check_finite=False))


def peak_mb(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run() -> Iterator[Result]:
    small, large = table(300), table(1_000_000)
    ours, theirs = refit(large), seconds(lambda: with_patsy(large, KNOTS))
    yield against("Refit, 1,000,000 rows", ours, "SciPy", scipy_refit(large), 100)
    yield against("Refit, 1,000,000 rows", ours, "patsy + statsmodels", theirs, 1000)
    few = refit(table(1000))
    yield Result(
        "Refit, 1,000,000 rows against 1,000",
        f"{ours / few:.1f} times {duration(few)}",
        "",
        "at most 3",
        ours <= 3 * few,
    )
    yield against(
        "Refit, 300 rows", refit(small), "patsy + statsmodels", seconds(lambda: with_patsy(small, KNOTS)), 10
    )

    def first(frame: pd.DataFrame = large) -> float:
        return knotlab.fit(frame, "x", "y", "bspline", knots=KNOTS).summary()["r2"]

    yield against(
        "First fit, 300 rows",
        seconds(lambda: first(small)),
        "patsy + statsmodels",
        seconds(lambda: with_patsy(small, KNOTS)),
        2,
    )
    yield against("First fit, 1,000,000 rows", time := seconds(first), "patsy + statsmodels", theirs, 2)
    yield Result("Its peak memory", f"{(peak := peak_mb(first)):.0f} MB", "", "under 500 MB", peak < 500)
    tenth = table(100_000)
    longer, larger = time / seconds(lambda: first(tenth)), peak / peak_mb(lambda: first(tenth))
    growth = f"{longer:.1f}× the time, {larger:.1f}× the memory"
    yield Result("Its growth from 100,000 rows", growth)
    yield from awkward()


def awkward() -> Iterator[Result]:
    """Inputs of other kinds, each with statsmodels on the same model."""
    base, random = table(100_000, covariates=50, seed=3), np.random.default_rng(3)
    zs = [name for name in base if name.startswith("z")]
    cases = {
        "heavy ties": (base.assign(x=base["x"].round()), 5, []),
        "skewed x": (base.assign(x=np.exp(base["x"])), 5, []),
        "dates": (base.assign(x=pd.Timestamp("2001-01-01") + pd.to_timedelta(base["x"] * 365, "D")), 5, []),
        "20 knots": (base, 20, []),
        "50 covariates": (base, 5, zs),
        "a factor of 200 levels": (base.assign(g=random.integers(200, size=len(base)).astype(str)), 5, ["g"]),
    }
    for name, (frame, count, others) in cases.items():
        yield from awkward_case(name, frame, count, others)


def awkward_case(name: str, frame: pd.DataFrame, count: int, others: list[str]) -> Iterator[Result]:
    def first() -> knotlab.Fit:
        return knotlab.fit(frame, "x", "y", "bspline", n_knots=count, covariates=others)

    numeric, formula = (
        frame.assign(x=pd.to_numeric(frame["x"])),
        " + ".join([f"y ~ bs(x, df={count + 3})", *others]),
    )
    theirs, fit = seconds(lambda: sm.OLS.from_formula(formula, numeric).fit().rsquared, least=1), first()
    knots = fit.summary()["knots"]
    again = duration(seconds(lambda: fit.with_knots(knots).summary()["r2"], 0.2))
    row = against(f"First fit, 100,000 rows, {name}", seconds(first), "statsmodels", theirs, 2)
    yield Result(row.work, f"{row.ours} (refit {again})", row.peer, row.target, row.met)
