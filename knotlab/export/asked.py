"""What a script has to do to answer a question, in neither language."""

from dataclasses import dataclass, replace

import numpy as np

from knotlab.analysis.questions import Question, with_probes
from knotlab.errors import KnotlabError
from knotlab.models.fits import has_basis
from knotlab.models.fits.intervals import t_critical
from knotlab.models.inference.crossings import linked
from knotlab.models.inference.differences import continuation, curve_count
from knotlab.models.inference.slopes import slope_unit

from .answers import answer
from .recipe import Recipe

AT_NEW_X = ("polynomial", "step", "piecewise", "bspline", "natural")  # the curves that a script can evaluate


@dataclass(frozen=True)
class Asked:
    kind: str
    text: str  # knotlab's answer
    computed: bool = False  # whether the script works it out again
    curves: int = 1
    critical: float = 0.0
    approximate: bool = False  # knotlab's interval is not simply the estimate ± critical × se
    points: tuple[float, ...] = ()  # values of the script's x, for a difference
    weights: tuple[float, ...] = ()  # and their weights in it
    target: float | None = None  # of the linear predictor, for an inverse


def asked(recipe: Recipe, question: Question, rescaled: bool) -> Asked | None:
    """None if the fit has no answer."""
    fit, obs, kind = recipe.fit, recipe.rows, question.kind
    probes = with_probes(question, fit).probes
    try:
        quoted = Asked(kind, f"knotlab's answer to the question asked: {answer(fit, Question(kind, probes))}")
    except KnotlabError:
        return None
    if not has_basis(fit) or recipe.fitter != "least_squares" or recipe.curve not in AT_NEW_X:
        return quoted
    t = np.empty(0) if kind == "inverse" else obs.axis.transform(probes)
    if rescaled or fit.design.own or fit.spec.get("orthogonal") or ((t < obs.low) | (t > obs.high)).any():
        return quoted
    weights = np.array([1.0, -1.0][: len(t)])
    if kind == "average_slope":
        weights *= slope_unit(obs)[1] / (t[0] - t[1])
    elif kind == "effect":
        nodes, shares = continuation(fit.design, t, 0)
        t, weights = np.append(t, nodes), np.append(1, -shares)
    x = t + obs.axis.origin if obs.axis.log or kind == "effect" else np.array(probes[: len(t)])
    return replace(
        quoted,
        computed=True,
        curves=curve_count(obs, heights=kind == "inverse"),
        critical=float(t_critical(fit.interval_df)),
        approximate=bool(recipe.meat or fit.choices_sentences),
        points=tuple(x.tolist()),
        weights=tuple(weights.tolist()),
        target=linked(fit, probes[0]) if kind == "inverse" else None,
    )
