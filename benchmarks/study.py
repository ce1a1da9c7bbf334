"""Coverage, level and power by simulation, beside R's segmented and its Davies test.

`python -m benchmarks.study [RUNS]` prints the tables of docs/breaks.md. Each setting has its own seed.
"""

import io
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import knotlab
from knotlab.models.arrays import Array
from knotlab.models.breaks import break_test, breakpoints
from knotlab.models.fits import Fit

from .timing import RSCRIPT

SIZES = (20, 60, 500)
STRENGTHS = {"weak": 0.3, "medium": 0.6, "strong": 1.5}  # slope changes at 60 rows
NOISES: dict[str, Callable[[Array, Array], Array]] = {  # from x and independent normal draws
    "even": lambda x, draws: draws,
    "growing": lambda x, draws: draws * x / 5,
    "AR(1) 0.6": lambda x, draws: lfilter([1], [1, -0.6], draws * np.where(x > 0, 0.8, 1)),
}


def hinges(*changes: tuple[float, float]) -> Callable[[Array], Array]:
    return lambda x: sum((change * np.maximum(x - knot, 0) for knot, change in changes), np.zeros(len(x)))


@dataclass(frozen=True)
class Setting:
    name: str
    n: int
    mean: Callable[[Array], Array]
    knots: tuple[float, ...] = ()
    noise: str = "even"
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def x(self) -> Array:
        return np.linspace(0, 10, self.n)

    def samples(self, runs: int) -> Array:
        random = np.random.default_rng(zlib.crc32(f"{self.name} {self.n} {self.noise}".encode()))
        if self.options.get("family") == "poisson":
            return random.poisson(np.exp(self.mean(self.x)), (runs, self.n)).astype(float)
        return self.mean(self.x) + NOISES[self.noise](self.x, random.standard_normal((runs, self.n)))

    def fits(self, runs: int, count: int | str) -> Iterator[Fit]:
        options = {"model": "piecewise", "find_knots": count, **self.options}
        return (knotlab.fit({"x": self.x, "y": y}, "x", "y", **options)._model for y in self.samples(runs))

    def peers(self, runs: int, intervals: bool) -> pd.DataFrame:
        """Davies' p-value and segmented's interval for each run; missing where R failed or is absent."""
        names = ["p", "lower", "upper"]
        if not RSCRIPT:
            return pd.DataFrame(columns=names, dtype=float)
        with tempfile.NamedTemporaryFile() as file:
            np.vstack([self.x, self.samples(runs)]).tofile(file.name)
            script = Path(__file__).with_name("study.R")
            command = [RSCRIPT, str(script), file.name, str(self.n), str(intervals)]
            output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return pd.read_csv(io.StringIO(output), names=names)


def share(events: Iterable[Any]) -> str:
    happened = list(events)
    return f"{100 * np.mean(happened):.1f}" if happened else "–"


def coverage(fits: list[Fit], knots: tuple[float, ...]) -> list[str]:
    """How often each knot's set holds the truth, and its median total length."""
    sets = [[point.pieces for point in breakpoints(fit)] for fit in fits]
    covered = [
        share(any(low <= knot <= high for low, high in run[j]) for run in sets)
        for j, knot in enumerate(knots)
    ]
    widths = np.median([[np.diff(pieces).sum() for pieces in run] for run in sets], axis=0)
    return [" / ".join(covered), " / ".join(f"{width:.2f}" for width in widths)]


def one_break(setting: Setting, runs: int) -> list[str]:
    fits, peers = list(setting.fits(runs, 1)), setting.peers(runs, intervals=True)
    answered, tests = peers.dropna(), [break_test(fit) for fit in fits]
    return [
        *coverage(fits, setting.knots),
        share((answered.lower <= 6) & (answered.upper >= 6)),
        f"{(answered.upper - answered.lower).median():.2f}",
        share(test.p_value <= 0.05 for test in tests),
        share(peers.p <= 0.05),
        share(test.verdict == "break" for test in tests),
    ]


def no_break(setting: Setting, runs: int) -> list[str]:
    auto = setting.noise == "even" or (setting.n <= 60 and setting.noise != "growing" and not setting.options)
    return [
        share(break_test(fit).p_value <= 0.05 for fit in setting.fits(runs, 1)),
        share([] if setting.options else setting.peers(runs, intervals=False).p <= 0.05),
        share(not fit.spec.knots for fit in setting.fits(runs if auto else 0, "auto")),
    ]


def other(setting: Setting, runs: int) -> list[str]:
    fits = list(setting.fits(runs, len(setting.knots)))
    more = share(break_test(fit, more=True).p_value <= 0.05 for fit in fits)
    return [*coverage(fits, setting.knots), share(break_test(fit).p_value <= 0.05 for fit in fits), more]


def curve(setting: Setting, runs: int) -> list[str]:
    verdicts = [break_test(fit).verdict for fit in setting.fits(runs, 1)]
    return [share(each == verdict for each in verdicts) for verdict in ("line", "unclear", "bend", "break")]


def table(
    columns: str, measure: Callable[[Setting, int], list[str]], settings: list[Setting], runs: int
) -> None:
    header = ["Setting", "Rows", "Noise", *columns.split(", ")]
    print("\n|", " | ".join(header), "|\n|" + " --- |" * len(header))
    for setting in settings:
        print(
            "|",
            " | ".join([setting.name, str(setting.n), setting.noise, *measure(setting, runs)]),
            "|",
            flush=True,
        )


def main(runs: int) -> None:
    line, step, poisson = hinges(), {"model": "step"}, {"family": "poisson"}
    breaks = [
        Setting(name, n, hinges((6, change * np.sqrt(60 / n))), (6,))
        for n in SIZES
        for name, change in STRENGTHS.items()
    ]
    breaks += [Setting("strong", 60, hinges((6, 1.5)), (6,), noise) for noise in list(NOISES)[1:]]
    columns = "Covers, Width, segmented covers, segmented width, Power, Davies power, Verdict “break”"
    table(columns, one_break, breaks, runs)

    lines = [
        Setting("line", 13, line),
        *(Setting("line", n, line, (), noise) for n in SIZES for noise in NOISES),
    ]
    lines.append(Setting("level, step model", 60, line, (), "AR(1) 0.6", step))
    table("False breaks, Davies, Auto picks zero", no_break, lines, runs)

    others = [
        Setting("step of 1.5", 60, lambda x: 1.5 * (x > 6), (6,), options=step),
        Setting("step of 0.4", 500, lambda x: 0.4 * (x > 6), (6,), options=step),
        Setting("counts", 60, lambda x: 1 + hinges((6, 0.4))(x), (6,), "Poisson", poisson),
        Setting("two strong breaks", 100, hinges((3, 2), (7, -2)), (3, 7)),
        Setting("two weak breaks", 100, hinges((3, 0.6), (7, -0.6)), (3, 7)),
    ]
    table("Covers, Width, Power, False further break", other, others, runs)

    curves = [
        Setting("weak parabola", 60, lambda x: (x - 5) ** 2 / 10),
        Setting("strong parabola", 60, lambda x: (x - 5) ** 2 / 2),
        Setting("exponential", 60, lambda x: np.exp(x / 4)),
    ]
    table("line, unclear, bend, break", curve, curves, runs)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
