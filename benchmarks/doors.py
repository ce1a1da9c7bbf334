"""From a cold start: `import knotlab`, and `knotlab fit` beside a three-line statsmodels script."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .tables import table
from .timing import Result, against, duration, seconds

SCRIPT = """import sys, pandas as pd, statsmodels.formula.api as smf
frame = pd.read_csv(sys.argv[1])
print(smf.ols(sys.argv[2], frame).fit().summary())"""
JOBS = {
    "knot search, interval and test": ["--model", "piecewise", "--find-knots", "1"],
    "GAM": ["--model", "gam"],
    "LOESS": ["--model", "loess"],
    "lasso, with cross-validation": ["--covariates", "z0,z1", "--estimator", "lasso", "--cv"],
    "AR(1) errors and a forecast": ["--x", "t", "--errors", "ar1", "--forecast", "12"],
    "logistic spline": ["--y", "yes", "--family", "binomial", "--model", "natural"],
}


def timed(*words: str, least: int = 3) -> float:
    return seconds(
        lambda: subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL), 0, least
    )


def run() -> Iterator[Result]:
    yield Result("`import knotlab`", duration(timed("-c", "import knotlab")))
    yield against(
        "`from knotlab import fit`",
        timed("-c", "from knotlab import fit"),
        "statsmodels.api",
        timed("-c", "import statsmodels.api"),
        1,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "table.csv")
        command = ["-m", "knotlab", "fit", path, "--x", "x", "--y", "y", "--json"]
        for rows in (300, 1_000_000):
            frame = table(rows, covariates=2)
            frame.assign(t=frame["x"].rank(method="first"), yes=(frame["y"] > 5).astype(int)).to_csv(
                path, index=False
            )
            for model, formula in (("linear", "y ~ x"), ("bspline", "y ~ bs(x, df=6)")):
                ours, theirs = timed(*command, "--model", model), timed("-c", SCRIPT, path, formula)
                yield against(f"`knotlab fit`, {model}, {rows:,} rows", ours, "statsmodels script", theirs, 1)
            for name, words in JOBS.items():
                yield Result(
                    f"`knotlab fit`, {name}, {rows:,} rows", duration(timed(*command, *words, least=1))
                )
