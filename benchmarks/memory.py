"""The peak memory of each kind of work, traced, beside the estimate by which the server admits it."""

import contextlib
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import knotlab
from knotlab.analysis import footprint
from knotlab.limits import MB
from knotlab.models import progress

from .tables import table
from .timing import Result

ROWS, SECONDS = 100_000, 2
HINGE, OTHERS = {"model": "piecewise", "n_knots": 2}, {"covariates": [f"z{j}" for j in range(16)]}
LOGISTIC, SERIES = {"y": "yes", "family": "binomial"}, {"x": "step"}
MODELS = {
    "Two knots": HINGE,
    "Two knots, 16 covariates": HINGE | OTHERS,
    "Two knots, logistic": HINGE | LOGISTIC,
    "30 jumps, logistic": HINGE | LOGISTIC | {"n_knots": 30, "jump": True},
    "Six knots, five separate groups": HINGE | {"n_knots": 6, "group": "group", "separate": True},
    "Two knots, 500 subjects": HINGE | {"cluster": "subject"},
    "30 knots, Newey–West": HINGE | SERIES | {"n_knots": 30, "errors": "newey_west", "lag": 1000},
    "20 knots, AR(1)": HINGE | SERIES | {"n_knots": 20, "errors": "ar1"},
    "20 knots, a series": HINGE | SERIES | {"n_knots": 20},
    "Lasso, 16 covariates": {"estimator": "lasso"} | OTHERS,
    "GAM, logistic": {"model": "gam", "k": 30} | LOGISTIC,
    "Smoothing spline": {"model": "smoothing"},
    "Smoothing spline, logistic": {"model": "smoothing"} | LOGISTIC,
    "LOESS": {"model": "loess"},
}


class Enough(BaseException):
    pass


def peak(work: Callable[[], Any]) -> int:
    """Of the first seconds, by which a loop has made all that it needs."""
    began = time.process_time()

    def stop_in_time(done: float) -> None:
        if time.process_time() - began > SECONDS:
            raise Enough

    token = progress.listener.set(stop_in_time)
    tracemalloc.start()
    with contextlib.suppress(Enough, knotlab.KnotlabError):
        work()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    progress.listener.reset(token)
    return most


def run() -> Iterator[Result]:
    frame, step = table(ROWS, covariates=16), np.arange(ROWS)
    frame = frame.assign(yes=(frame["y"] > 3) * 1, step=step, group=step % 5, subject=step % 500)
    for name, options in MODELS.items():
        fitting = partial(knotlab.fit, frame, **{"x": "x", "y": "y", **options})
        fit = fitting()
        rows, spec = fit._model.observations, fit._model.spec
        jobs = [fit.findings, fit.cross_validate, fit.landscape, fit.break_test, fit.breakpoints]
        jobs.append(partial(fitting, n_knots=None, find_knots="auto"))
        found = {
            "fit": (peak(fitting), footprint.of_fitting(rows, spec)),
            "errors": (peak(partial(fit.predict, frame[:9])), footprint.of_using_fit(rows, spec)),
            "jobs": (max(map(peak, jobs)), footprint.of_job(rows, spec)),
        }
        words = ", ".join(
            f"{kind} {used / MB:.0f} of {most / MB:.0f}" for kind, (used, most) in found.items()
        )
        yield Result(
            name,
            f"{words} MB",
            "",
            "within the estimates",
            all(used <= most for used, most in found.values()),
        )
