"""The same models on many draws of a simulation: their bias and variance."""

import contextlib
from dataclasses import dataclass, replace

import numpy as np

from knotlab.data.simulation import Simulation
from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.fitting import fit_model
from knotlab.models.observations import Observations
from knotlab.models.progress import checkpoint

from .lab import Lab
from .scheduling import run_job
from .state import Card

DRAWS = 40
PLACES = 101


@dataclass(frozen=True)
class Fan:
    """Both figures are averages over x."""

    x: Array
    curves: Array  # a row for each draw
    bias: float  # squared
    variance: float


def fan(lab: Lab, card: Card) -> Fan:
    """Each draw has new noise at the same x. Knots stay where they are, unless a search put them there."""
    simulation, a, used = lab.analysis.source.simulation, lab.analysis, lab.selection.used
    if simulation is None or (a.x, a.y) != ("x", "y") or card.spec.lags:
        raise KnotlabError("Drawing again needs a simulation, with y against x and no lags.")
    if a.source.edits:
        raise KnotlabError("Other draws would not have your edits. Remove the edits, or turn the draws off.")
    spec = card.spec.search_spec() if card.spec.knots_from == "searched" else card.spec
    return run_job(lab, "fan", spec, lambda: _fan(simulation, used, replace(card, spec=spec)))


def _fan(simulation: Simulation, used: Array, card: Card) -> Fan:
    low, high = simulation.draw()["x"].to_numpy()[used[[0, -1]]]
    x, curves = np.linspace(low, high, PLACES), []
    for draw in range(DRAWS):
        checkpoint(draw / DRAWS)
        frame = replace(simulation, seed=simulation.seed + draw).draw().iloc[used]
        with contextlib.suppress(KnotlabError):
            fit = fit_model(Observations(frame, "x", "y", card.spec), card.spec)
            curves.append(fit.response(fit.linear_mean(fit.observations.along(x))))
    if len(curves) < 2:
        raise KnotlabError("This model cannot be fitted to other draws. Simplify it.")
    variance = float(np.var(curves, axis=0, ddof=1).mean())
    # The mean of a few draws is itself noisy, which would count as bias.
    bias = float(np.square(np.mean(curves, axis=0) - simulation.truth(x)).mean()) - variance / len(curves)
    return Fan(x, np.array(curves), max(bias, 0.0), variance)
