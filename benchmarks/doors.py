"""The Python API and the command line. A command runs from a cold start, beside a statsmodels script."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import knotlab

from .tables import table
from .timing import Result, against, duration, seconds

SCRIPT = """import sys, pandas as pd, statsmodels.formula.api as smf
from statsmodels.genmod.families import Binomial
from statsmodels.robust.norms import TukeyBiweight
frame = pd.read_csv(sys.argv[1])
print(smf.{}.summary())"""
PEERS = {
    "linear": ("", "ols('y ~ x', frame).fit()"),
    "B-spline": ("--model bspline --df 6", "ols('y ~ bs(x, df=6)', frame).fit()"),
    "robust errors": ("--errors robust", "ols('y ~ x', frame).fit(cov_type='HC3')"),
    "median": ("--estimator quantile", "quantreg('y ~ x', frame).fit(0.5)"),
    "resistant": ("--estimator resistant", "rlm('y ~ x', frame, M=TukeyBiweight()).fit()"),
    "logistic": ("--y yes --family binomial", "glm('yes ~ x', frame, family=Binomial()).fit()"),
}
COMMANDS = {
    "knot search, interval and test": "--model piecewise --find-knots 1",
    "find changes": "--changes",
    "questions": "--model natural --contrast 8 --reference 2 --peak --inverse 5",
    "three groups, each with a knot": "--model piecewise --group site --separate --find-knots 1",
    "GAM": "--model gam",
    "LOESS": "--model loess",
    "lasso, with cross-validation": "--covariates z0,z1 --estimator lasso --cv",
    "AR(1) errors and a forecast": "--x t --errors ar1 --forecast 12",
}
Fit = Callable[..., knotlab.Fit]


def questions(fit: Fit) -> object:
    curve = fit("natural")
    return curve.contrast(8, 2), curve.peak(), curve.inverse(5), curve.shape_tests()


def exports(fit: Fit) -> object:
    hinge = fit("piecewise", knots=[6])
    return hinge.equation("latex"), hinge.equation("spreadsheet"), hinge.formulas(), hinge.plot()


CALLS: dict[str, Callable[[Fit], Any]] = {
    "linear, with its terms": lambda fit: fit().terms(),
    "robust errors": lambda fit: fit(errors="robust").terms(),
    "median": lambda fit: fit(estimator="quantile").terms(),
    "resistant": lambda fit: fit(estimator="resistant").terms(),
    "find changes": lambda fit: fit().changes(),
    "questions": questions,
    "three groups, each with a knot": lambda fit: fit(
        "piecewise", group="site", separate=True, find_knots=1
    ).breakpoints(),
    "equations, formulas and a figure": exports,
}


def _table(rows: int) -> pd.DataFrame:
    frame = table(rows, covariates=2)
    site = np.random.default_rng(1).choice(["north", "south", "west"], rows)
    return frame.assign(t=frame["x"].rank(method="first"), yes=(frame["y"] > 5).astype(int), site=site)


def _command_seconds(folder: str, *words: str, least: int = 3) -> float:
    """With compiled bytecode, as an installed package has. It is kept in `folder`."""
    env = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *words]
    return seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL, env=env), 0, least)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        timed, path = partial(_command_seconds, folder), str(Path(folder, "table.csv"))
        ours, theirs = timed("-c", "from knotlab import fit"), timed("-c", "import statsmodels.api")
        yield against("`from knotlab import fit`", ours, "statsmodels.api", theirs, 1)
        command = ["-m", "knotlab", "fit", path, "--x", "x", "--y", "y", "--json"]
        for rows, least in ((300, 3), (1_000_000, 1)):
            frame = _table(rows)
            frame.to_csv(path, index=False)
            for name, (flags, fitting) in PEERS.items():
                ours = timed(*command, *flags.split(), least=least)
                theirs = timed("-c", SCRIPT.format(fitting), path, least=least)
                yield against(f"`knotlab fit`, {name}, {rows:,} rows", ours, "statsmodels script", theirs, 2)
            for name, flags in COMMANDS.items():
                ours = timed(*command, *flags.split(), least=least)
                yield Result(f"`knotlab fit`, {name}, {rows:,} rows", duration(ours))
            for name, call in CALLS.items():
                ours = seconds(partial(call, partial(knotlab.fit, frame, "x", "y")), 0, least)
                yield Result(f"`knotlab.fit`, {name}, {rows:,} rows", duration(ours))
