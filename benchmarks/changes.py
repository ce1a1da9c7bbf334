"""How often `find_knots="auto"` finds the right number of changes, by simulation.

`python -m benchmarks.changes [RUNS]` prints the tables of docs/breaks.md.
"""

import sys
from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

import knotlab
from knotlab.models.arrays import Array

NOISES: dict[str, Callable[[np.random.Generator, int], Array]] = {
    "even": lambda random, n: random.normal(size=n),
    "growing": lambda random, n: random.normal(size=n) * np.linspace(0.2, 2, n),
    "AR(1) 0.6": lambda random, n: lfilter([1], [1, -0.6], random.normal(size=n + 50))[50:],
    "t₃": lambda random, n: random.standard_t(3, n),
    "random walk": lambda random, n: random.normal(size=n).cumsum(),
}
MODELS = {
    "Steps": {"model": "step"},
    "Hinges": {"model": "piecewise"},
    "Either": {"model": "piecewise", "jump": "auto"},
}
# Name, model, rows, noise, and the change of level or slope at each row, in standard deviations of the noise
SIGNALS: list[tuple[str, str, int, str, dict[int, float]]] = [
    ("A pulse of 20 rows", "Steps", 2000, "even", {700: 3, 720: -3}),
    ("A step 8 rows from the end", "Steps", 600, "even", {592: 4}),
    ("39 steps up and down", "Steps", 4000, "even", {100 * j: 3 * (-1) ** j for j in range(1, 40)}),
    ("A staircase of 11", "Steps", 144, "even", {12 * j: 3.5 for j in range(1, 12)}),
    ("Two steps", "Steps", 300, "AR(1) 0.6", {90: 5, 200: -5}),
    ("Two steps", "Steps", 300, "t₃", {90: 4, 200: -4}),
    ("Two steps", "Steps", 300, "growing", {90: 3, 200: -3}),
    ("A bend 15 rows from the end", "Hinges", 800, "even", {785: 0.8}),
    ("Six bends", "Hinges", 700, "even", {100 * j: 0.08 * (-1) ** j for j in range(1, 7)}),
    ("Two bends", "Hinges", 40, "even", {12: -1.2, 26: 1.5}),
    ("Two bends", "Either", 200, "even", {60: 0.15, 140: -0.2}),
]


def share_right(model: str, n: int, noise: str, changes: dict[int, float], runs: int) -> str:
    x, random, right = np.arange(n), np.random.default_rng([n, len(changes)]), 0
    mean = sum(by * (x >= at if model == "Steps" else np.maximum(x - at, 0)) for at, by in changes.items())
    for _ in range(runs):
        table = {"x": x, "y": mean + NOISES[noise](random, n)}
        found = knotlab.fit(table, "x", "y", find_knots="auto", **MODELS[model]).summary()["knots"]
        right += len(found) == len(changes)
    return f"{100 * right / runs:.0f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(runs: int) -> None:
    print_row("Signal", "Model", "Rows", "Noise", "Right count")
    print_row(*["---"] * 5)
    for name, model, n, noise, changes in SIGNALS:
        print_row(name, model, n, noise, share_right(model, n, noise, changes, runs))
    print()
    print_row("Noise", *(f"{model}, {n}" for model in MODELS for n in (30, 200)))
    print_row(*["---"] * 7)
    for noise in NOISES:
        print_row(noise, *(share_right(model, n, noise, {}, runs) for model in MODELS for n in (30, 200)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
