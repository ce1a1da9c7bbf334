"""The questions about a model's knots that several panels ask."""

from dataclasses import replace

from knotlab.errors import KnotlabError
from knotlab.models.breaks import Breakpoint, breakpoints
from knotlab.models.breaks.description import best_description, general_model
from knotlab.models.breaks.verdict import searchable
from knotlab.models.fits import Fit
from knotlab.models.fitting import fit_model
from knotlab.models.inference.changes import Changes, find_changes
from knotlab.models.rules import break_test_refusal, checked
from knotlab.models.search.placing import refined
from knotlab.models.spec import Spec

from . import footprint
from .lab import Lab
from .scheduling import run_job
from .state import Card


def optimum(lab: Lab) -> Fit:
    """The selected model with as many knots, each in its best place. No segment is too short for it."""
    card, fit = lab.selected
    if not card.spec.knots:
        raise KnotlabError("The selected model has no knots. Select one that has.")
    asked = checked(replace(card.spec.search_spec(card.spec.count_beside(()), keep=()), min_points=1))

    def best() -> Fit:
        found = fit_model(fit.observations, asked)
        if found.deviance <= fit.deviance or break_test_refusal(fit.spec):
            return found
        return refined(searchable(fit))

    return run_job(lab, "optimum", card.spec, best, size=footprint.kept_by_fit(fit))


def intervals(lab: Lab, card: Card, fit: Fit) -> list[Breakpoint]:
    """Of the knots that were not fixed in advance. Every position of their handles shares one result."""
    spec = card.spec
    if spec.knots_from != "searched" and not spec.owners:
        spec = spec.search_spec(len(spec.knots or ()) - len(spec.given_knots))
    return run_job(lab, "breakpoints", spec, lambda: breakpoints(fit))


def _general(lab: Lab) -> Spec:
    card = lab.analysis.selected
    return general_model(card.spec if card else Spec())


def best_model(lab: Lab) -> Spec:
    """The best description of the data, with the selected model's other terms, outcome and errors."""
    spec = _general(lab)
    obs = lab.observations(spec)
    return checked(run_job(lab, "description", spec, lambda: best_description(obs, spec).spec))


def changes(lab: Lab) -> Changes:
    """The same, with each change's evidence and interval."""
    spec = _general(lab)
    obs = lab.observations(spec)
    return run_job(lab, "changes", spec, lambda: find_changes(obs, spec), size=40 * obs.n)
