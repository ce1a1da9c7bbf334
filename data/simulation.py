"""Generated tables, whose true curve is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS

LOW, HIGH = 0.0, 10.0
MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class Curve:
    label: str
    at: Callable[[np.ndarray], np.ndarray]


CURVES = {
    "line": Curve("Straight line", lambda x: 1 + 0.5 * x),
    "hinge": Curve("Hinge at 6", lambda x: 1 + x - 2 * np.maximum(x - 6, 0)),
    "parabola": Curve("Parabola", lambda x: 7 - 0.2 * (x - 6) ** 2),
    "plateau": Curve("Plateau from 4", lambda x: 1 + 1.5 * np.minimum(x, 4)),
    "steps": Curve("Steps at 3 and 7", lambda x: 2 + 4 * (x > 3) - 2.5 * (x > 7)),
    "wave": Curve("Wave", lambda x: 4 + 2.5 * np.sin(1.1 * x) + 0.2 * x),
    "bump": Curve("Narrow bump", lambda x: 1 + 6 / (1 + (x - 5) ** 2)),
}


@dataclass(frozen=True)
class Simulation:
    """y is the curve plus normal noise. A new seed draws new noise at the same, evenly spaced x."""

    curve: str = "hinge"
    n: int = 80
    noise: float = 1.0
    seed: int = 1

    def __post_init__(self) -> None:
        most = min(MOST_ROWS, LIMITS.rows)
        if self.curve not in CURVES:
            raise KnotlabError(
                f"There is no true curve named {self.curve}. Choose one of {', '.join(CURVES)}."
            )
        if not 5 <= self.n <= most:
            raise KnotlabError(f"The simulation has {self.n:,} rows. Give from 5 to {most:,}.")
        if not 0 <= self.noise <= 1000:
            raise KnotlabError(f"The noise is {self.noise:g}. Give from 0 to 1000.")
        if self.seed < 0:
            raise KnotlabError(f"The seed is {self.seed}. Give 0 or more.")

    def truth(self, x: np.ndarray) -> np.ndarray:
        return CURVES[self.curve].at(x)

    def draw(self) -> pd.DataFrame:
        x = np.linspace(LOW, HIGH, self.n)
        # NumPy keeps RandomState's stream the same in every version, so a link always shows the same points.
        noise = np.random.RandomState(self.seed % 2**32).normal(0, self.noise, self.n)
        return pd.DataFrame({"x": x, "y": self.truth(x) + noise})
