"""A question that is put to a curve, and where its probes start."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from knotlab.models.fits import Fit

Kind = Literal["contrast", "average_slope", "effect", "peak", "trough", "inverse"]
# The values that each question takes, named as in its Python call. All are values of x but "y".
PROBES: dict[Kind, tuple[str, ...]] = {
    "contrast": ("x", "reference"),
    "average_slope": ("start", "end"),
    "effect": ("x",),
    "peak": (),
    "trough": (),
    "inverse": ("y",),
}


@dataclass(frozen=True)
class Question:
    kind: Kind
    probes: tuple[float, ...] = ()  # in the order of `PROBES`


def with_probes(question: Question, fit: Fit) -> Question:
    """`question` with telling values for probes that it lacks."""
    if len(question.probes) == len(PROBES[question.kind]):
        if question.kind == "effect" and fit.spec.intervention is not None:  # which may have moved past it
            return Question("effect", (max(*question.probes, fit.spec.intervention),))
        return question
    if question.kind == "effect" and fit.spec.intervention is not None:
        return Question("effect", (fit.spec.intervention,))
    obs = fit.observations
    first, low, middle, high, last = obs.axis.drawn(
        obs.x[np.round(np.array([0, 0.1, 0.5, 0.9, 1]) * (obs.n - 1)).astype(int)]
    ).tolist()
    heights = fit.response(
        fit.linear_mean(obs.along(obs.axis.inverse_transform(np.linspace(obs.low, obs.high))))
    )
    span = float(np.ptp(heights)) or 1.0
    at = high if high > middle else last
    level = np.ptp(fit.linear_mean(obs.along(np.array([middle, at])))) < 1e-9 * span
    starts = {
        "x": at,
        "reference": middle if not level else low if low < at else first,
        "start": first,
        "end": last,
        "y": round(float(heights.min() + np.ptp(heights) / 2), 1 - int(np.floor(np.log10(span)))),
    }
    return Question(question.kind, tuple(starts[name] for name in PROBES[question.kind]))
