"""What every benchmark shares: a timer and a row of the results table.

A benchmark is a module of this package with `run() -> Iterator[Result]`, listed in `__main__.py`.
"""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

# R's peers are left out where R, segmented, mgcv or changepoint is missing.
RSCRIPT = shutil.which("Rscript")
if (
    RSCRIPT
    and subprocess.run(
        [RSCRIPT, "-e", "library(segmented); library(mgcv); library(changepoint)"], capture_output=True
    ).returncode
):
    RSCRIPT = None


@dataclass(frozen=True)
class Result:
    work: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


def seconds(work: Callable[[], object], budget: float = 0.5, least: int = 3) -> float:
    """The median time of `work`, repeated for `budget` seconds and at least `least` times."""
    times: list[float] = []
    while len(times) < least or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def against(work: str, ours: float, name: str, theirs: float, times: float) -> Result:
    """Our time beside a peer's, with the target of being `times` as fast."""
    ratio = theirs / ours
    factor = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.2g}"
    return Result(
        work, duration(ours), f"{name}: {duration(theirs)} ({factor}×)", f"{times:,g}×", ratio >= times
    )
