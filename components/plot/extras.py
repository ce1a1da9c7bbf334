"""Curves that belong to no card: the truth, other draws, the optimum, a smooth of the points."""

import contextlib

import numpy as np

from knotlab.analysis.breaks import optimum
from knotlab.analysis.lab import Lab
from knotlab.analysis.simulator import fan
from knotlab.data.simulation import HIGH, LOW
from knotlab.errors import KnotlabError
from knotlab.models.diagnostics.partial import smoothed
from knotlab.models.estimators import estimator_of
from knotlab.models.inference.posterior import posterior_curves
from knotlab.runtime.jobs import Pending

from ..blocks import palette
from .points import cloud_of, held_fixed, sampled, shown_fit
from .scene import Curve, mean_along, vertices

SMOOTHED_ROWS = 20_000


def optimum_curves(lab: Lab) -> list[Curve]:
    if lab.view.challenge != "revealed":
        return []
    best = optimum(lab)
    x = vertices(best, beyond=False)[0]
    return [Curve("optimum", palette.TRUTH, "ghost selected", x, mean_along(best, x), label="optimum")]


def simulator_curves(lab: Lab) -> list[Curve]:
    simulation, a, found = lab.analysis.source.simulation, lab.analysis, []
    if simulation is None or "truth" in a.hidden or (a.x, a.y) != ("x", "y"):
        return []
    if lab.view.fan:
        with contextlib.suppress(Pending):
            card = lab.selected[0]
            drawn = fan(lab, card)
            found = [
                Curve(f"fan{j}", palette.colour(card.id), "fan", drawn.x, y)
                for j, y in enumerate(drawn.curves)
            ]
    if lab.view.truth:
        x = np.linspace(LOW, HIGH, 501)
        found.append(Curve("truth", palette.TRUTH, "ghost selected", x, simulation.truth(x), label="truth"))
    return found


def extras(lab: Lab) -> list[Curve]:
    """Curves that belong to no card."""
    found = []
    for source in (simulator_curves, optimum_curves, selected_extras):
        with contextlib.suppress(KnotlabError, Pending):
            found += source(lab)
    return found


def selected_extras(lab: Lab) -> list[Curve]:
    card, cloud, found = lab.selected[0], cloud_of(lab), []
    fit = shown_fit(lab, card.spec)
    if cloud.partial and fit.family.least_squares and held_fixed(fit) and not fit.observations.group:
        axis, at = fit.observations.axis, sampled(np.arange(fit.n), SMOOTHED_ROWS)
        x, y = cloud.used[1][at], cloud.used[2][at]
        t, trend = smoothed(axis.transform(x), np.log(y) if fit.spec.log_y else y)
        found.append(
            Curve(
                "smooth",
                palette.POINT,
                "ghost",
                axis.inverse_transform(t),
                fit.response(trend),
                label="smooth",
            )
        )
    if estimator_of(fit.spec).has_posterior:
        x = vertices(fit, beyond=False)[0]
        draws = posterior_curves(fit, fit.observations.along(x))
        found += [Curve(f"draw{j}", palette.colour(card.id), "fan", x, y.copy()) for j, y in enumerate(draws)]
    return found
