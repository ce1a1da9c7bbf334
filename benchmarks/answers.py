"""How often the 95% intervals of the questions hold the truth: `python -m benchmarks.answers [RUNS]`.

A run in which a question has no answer, or none near the truth, counts as a miss.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import knotlab

ROWS = 100
X = np.linspace(0, 10, ROWS)
Curve = Callable[[Any], Any]


def parabola(x: Any) -> Any:
    return 2 - 0.12 * (x - 6) ** 2


def hinge(x: Any) -> Any:
    return 2 - 0.5 * np.abs(x - 6)


def interrupted(x: Any) -> Any:
    return 0.2 * x - (1 + 0.2 * (x - 6)) * (x >= 6)


def plateau(x: Any) -> Any:
    return 0.5 * np.minimum(x, 6) - 1


# The true curve, the model, and each question's call, arguments and true answer
SETTINGS: dict[str, tuple[Curve, dict[str, Any], list[tuple[str, tuple[Any, ...], float]]]] = {}
for name, curve, options, crossing in (
    ("Quadratic", parabola, {"model": "quadratic"}, 6 - (1 / 0.12) ** 0.5),
    ("GAM", parabola, {"model": "gam"}, 6 - (1 / 0.12) ** 0.5),
    ("Searched knot", hinge, {"model": "piecewise", "find_knots": 1}, 4.0),
):
    SETTINGS[name] = (
        curve,
        options,
        [
            ("contrast", (6, 2), curve(6) - curve(2)),
            ("average_slope", (5, 9), (curve(9) - curve(5)) / 4),
            ("peak", (), 6.0),
            ("inverse", (1,), crossing),
        ],
    )
SETTINGS["Intervention"] = interrupted, {"intervention": 6}, [("effect", (9,), -1.6)]
SETTINGS["Searched plateau"] = (
    plateau,
    {"model": "piecewise", "flat": "last", "find_knots": 1},
    [("plateau", (), 2.0)],
)

# Each draws y round the linear predictor
NOISES: dict[str, Callable[[Any, np.random.Generator], Any]] = {
    "Even": lambda eta, random: eta + random.normal(0, 0.5, ROWS),
    "Growing": lambda eta, random: eta + random.normal(0, 0.1 + 0.08 * X),
    "AR(1) 0.6": lambda eta, random: eta + lfilter([0.4], [1, -0.6], random.normal(size=ROWS + 50))[50:],
    "Counts": lambda eta, random: random.poisson(np.exp(eta)),
}


def coverage(setting: str, noise: str, runs: int) -> np.ndarray:
    curve, options, questions = SETTINGS[setting]
    random, counts, held = np.random.default_rng(0), noise == "Counts", np.zeros(len(questions))
    for _ in range(runs):
        frame = pd.DataFrame({"x": X, "y": NOISES[noise](curve(X), random)})
        fit = knotlab.fit(frame, "x", "y", family="poisson" if counts else "gaussian", **options)
        for j, (call, arguments, truth) in enumerate(questions):
            arguments = tuple(np.exp(arguments)) if counts and call == "inverse" else arguments
            truth = np.exp(truth) if counts and call == "plateau" else truth
            found = getattr(fit, call)(*arguments)
            held[j] += ((found["lower"] <= truth) & (truth <= found["upper"])).any()
    return 100 * held / runs


def main(runs: int) -> None:
    print(f"| Model | Question | {' | '.join(NOISES)} |\n|{' --- |' * (len(NOISES) + 2)}")
    for setting, (_, _, questions) in SETTINGS.items():
        columns = np.transpose([coverage(setting, noise, runs) for noise in NOISES])
        for (call, _, _), row in zip(questions, columns, strict=True):
            print(f"| {setting} | `{call}` | {' | '.join(f'{each:.0f}' for each in row)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
