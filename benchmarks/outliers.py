"""Quantile and resistant fits from cold, against statsmodels and R's quantreg, and their drags."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import patsy
from statsmodels.regression.quantile_regression import QuantReg
from statsmodels.robust.norms import TukeyBiweight
from statsmodels.robust.robust_linear_model import RLM

import knotlab

from .regression import KNOTS
from .smoothers import live, table, within
from .timing import RSCRIPT, Result, against, seconds

PEERS = {"quantile": ("QuantReg", QuantReg), "resistant": ("RLM", partial(RLM, M=TukeyBiweight()))}


def _ours(frame: pd.DataFrame, estimator: str) -> object:
    return knotlab.fit(frame, "x", "y", "bspline", knots=(2.5, 5, 7.5), estimator=estimator)


def _statsmodels(frame: pd.DataFrame, estimator: str) -> object:
    return PEERS[estimator][1](*patsy.dmatrices("y ~ bs(x, knots=(2.5, 5, 7.5))", frame)).fit()


def _rq(frame: pd.DataFrame) -> float:
    with tempfile.NamedTemporaryFile() as file:
        frame.to_numpy().T.tofile(file.name)
        return float(subprocess.check_output([str(RSCRIPT), Path(__file__).with_name("rq.R"), file.name]))


def run() -> Iterator[Result]:
    for estimator, (peer, _) in PEERS.items():
        for n in (300, 20_000, 200_000):
            frame, work = table(n)[["x", "y"]], f"First fit, {estimator}, {n:,} rows"
            ours = seconds(partial(_ours, frame, estimator))
            yield against(work, ours, peer, seconds(partial(_statsmodels, frame, estimator), least=1), 2)
            if RSCRIPT and estimator == "quantile":
                yield against(work, ours, "rq", _rq(frame), 2)
        step = live(table(20_000), "knots", KNOTS, model="bspline", estimator=estimator)
        yield within(f"Drag, {estimator}, 20,000 rows", step, 1 / 20)
