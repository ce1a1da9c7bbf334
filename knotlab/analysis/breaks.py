"""The questions about a model's knots that several panels ask."""

from dataclasses import replace

from knotlab.errors import KnotlabError
from knotlab.models.breaks import Breakpoint, breakpoints
from knotlab.models.fits import Fit
from knotlab.models.fitting import fit_model
from knotlab.models.rules import checked

from .lab import Lab
from .scheduling import run_job
from .state import Card


def optimum(lab: Lab) -> Fit:
    """The selected model with as many knots, each in its best place."""
    card, fit = lab.selected
    if not card.spec.knots:
        raise KnotlabError("The selected model has no knots. Select one that has.")
    asked = checked(
        replace(card.spec, knots=(), fixed=(), find_knots=len(card.spec.knots), knots_from="searched")
    )
    return run_job(lab, "optimum", asked, lambda: fit_model(fit.observations, asked))


def intervals(lab: Lab, card: Card, fit: Fit) -> list[Breakpoint]:
    return run_job(lab, "breakpoints", card.spec, lambda: breakpoints(fit))
