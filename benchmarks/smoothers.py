"""GAMs against mgcv and pyGAM, LOESS against statsmodels, and the smoothers' sliders."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.nonparametric.smoothers_lowess import lowess

import knotlab
from knotlab.models.fitting import fit_model

from .timing import RSCRIPT, Result, against, duration, seconds

FRAME_SECONDS = 0.02  # 50 fits a second
COVARIATES = [f"z{j}" for j in range(5)]


def table(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.uniform(0, 10, (n, 6)), columns=["x", *COVARIATES])
    return frame.assign(y=np.sin(frame.x) + np.sqrt(frame.z0) + 0.1 * frame.z1 + rng.normal(size=n))


def live(frame: pd.DataFrame, setting: str, values: list, **options: object) -> float:
    """The time of one step of a drag or a slider: a refit, its AICc and its band at 200 points."""
    fit, steps = knotlab.fit(frame, "x", "y", **options)._model, cycle(values)
    points = fit.observations.along(np.linspace(0, 10, 200))

    def step() -> object:
        moved = fit_model(fit.observations, fit.resolved_spec.updated(**{setting: next(steps)}), fit)
        moved.held = fit  # as in a frame
        return moved.band(points), moved.summary().aicc

    return seconds(step, 0.3, 5)


def within(work: str, ours: float, most: float = FRAME_SECONDS) -> Result:
    return Result(work, duration(ours), target=f"under {duration(most)}", met=ours < most)


def _bam(frame: pd.DataFrame) -> tuple[float, float]:
    with tempfile.NamedTemporaryFile() as file:
        frame.to_numpy().T.tofile(file.name)
        runs = 7 if len(frame) < 100_000 else 1
        command = [
            str(RSCRIPT),
            str(Path(__file__).with_name("bam.R")),
            file.name,
            str(len(frame)),
            str(runs),
        ]
        time, edf = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return float(time), float(edf)


def _once(work: Callable[[], object]) -> float:
    return seconds(work, 0, 1)


def gams() -> Iterator[Result]:
    from pygam import LinearGAM, s

    for n, smooth in ((20_000, []), (20_000, ["z0", "z1"]), (1_000_000, []), (1_000_000, ["z0", "z1"])):
        frame = table(n)[["y", "x", *smooth]]
        fit = partial(knotlab.fit, frame, "x", "y", "gam", smooth=smooth)
        ours, work = seconds(fit), f"GAM, {n:,} rows, {'three smooths' if smooth else 'one smooth'}"
        if RSCRIPT:
            theirs, edf = _bam(frame)
            yield against(
                f"{work} (edf {fit().summary()['edf']:.1f}; bam's {edf:.1f})", ours, "bam", theirs, 2
            )
        if not smooth:
            search = partial(LinearGAM(s(0, n_splines=10)).gridsearch, frame[["x"]], frame.y, progress=False)
            yield against(work, ours, "pyGAM's grid search", _once(search), 10)


def loess() -> Iterator[Result]:
    """statsmodels gets the largest `delta` tried at which it is as near the exact curve as ours."""
    for n in (300, 2000, 20_000, 1_000_000):
        frame = table(n).sort_values("x")[["x", "y"]]
        fit = partial(knotlab.fit, frame, "x", "y", "loess", span=0.3, degree=1)
        ours, work = seconds(lambda fit=fit: fit()._model.eta), f"LOESS, {n:,} rows"
        theirs = partial(lowess, frame.y, frame.x, 0.3, 0, is_sorted=True)
        some = np.linspace(0, n - 1, 41).astype(int)
        exact = theirs(xvals=frame.x.to_numpy()[some])
        error = max(np.abs(fit()._model.eta[some] - exact).max(), 1e-9)
        for delta in (0.2, 0.1, 0.05, 0.02, 0.01, 0):
            if np.abs(theirs(delta=delta)[some, 1] - exact).max() <= error:
                break
        time = seconds(partial(theirs, delta=delta), least=1)
        yield against(f"{work} (error {error:.0e})", ours, f"statsmodels, delta {delta}", time, 2)


def sliders() -> Iterator[Result]:
    for n in (300, 22_687, 1_000_000):
        frame, knots = table(n), [(2.5, knot, 7.5) for knot in np.linspace(3, 7, 50)]
        drag = live(frame, "knots", knots, model="bspline", covariates=COVARIATES)
        yield within(f"Drag with five covariates, {n:,} rows", drag)
        df = live(frame, "df", list(np.linspace(3, 30, 50)), model="smoothing")
        yield within(f"Smoothness slider, {n:,} rows", df)
        span = live(frame, "span", list(np.linspace(0.1, 1, 5)), model="loess")
        yield within(f"Span slider, {n:,} rows", span, 0.25)


def run() -> Iterator[Result]:
    yield from sliders()
    yield from loess()
    yield from gams()
