"""The best description of how y changes with x, whichever model was asked about.

Steps compete with lines that bend or jump, and both with a level, a line and a smooth curve.
"""

import math
from dataclasses import dataclass, replace

from ..errors import ERRORS
from ..fits import fit_basis
from ..observations import Observations
from ..rules import has_own_knots
from ..search.working import fitted_or_none
from ..segmentation.criterion import Segmentation
from ..segmentation.proposal import coarsened
from ..spec import Spec
from .count_path import KnotCountPath
from .detection import LEVEL, SMOOTH, Detection, detect
from .searching import search_knots

# The criterion sees one mean for each value of x. With fewer values, as in a trial of a few doses, a bend is
# judged against the spread of the rows within each.
FEW_VALUES = 8


@dataclass(frozen=True)
class Description:
    spec: Spec
    detection: Detection | None  # that found the spec's knots, or failed to; None if each group has its own
    phi: float = 0.0  # between neighbouring cells of what the description leaves over

    @property
    def straight(self) -> bool:
        """Whether nothing was found beyond a straight line."""
        return not self.spec.knots and self.spec.model != "polynomial"


def general_model(spec: Spec) -> Spec:
    """Lines that may bend or jump, with the other terms, outcome and errors of `spec`."""
    zero_dose = spec.log_x and spec.get("flat") == "first"
    kept = {each.name: spec.get(each.name) for each in ERRORS[spec.errors].parameters}
    cleared = dict.fromkeys(
        [
            "monotone",
            "through",
            "owners",
            "knots",
            "intervention",
            "jumps",
            "fixed",
            "knots_from",
            "find_knots",
            "n_knots",
            "df",
            "placement",
        ]
    )
    return replace(spec, model="piecewise", estimator=None, smooth=(), settings=()).updated(
        **cleared | kept | {"criterion": None},
        covariates=(*spec.covariates, *spec.smooth),
        flat="first" if zero_dose else None,
        jump=None if spec.separate else "auto",
    )


def best_description(obs: Observations, spec: Spec) -> Description:
    """`obs` must be those of `general_model(spec)`."""
    found = _by_criterion(obs, general_model(spec))
    if found.straight and obs.groups == 1 and 3 <= len(obs.distinct) < min(FEW_VALUES, obs.n / 2):
        parabola = fitted_or_none(obs, found.spec.updated(model="polynomial", degree=2))
        if parabola and parabola.terms()["p_value"].iloc[2] <= LEVEL:
            return replace(found, spec=parabola.spec)
    return found


def _by_criterion(obs: Observations, spec: Spec) -> Description:
    if has_own_knots(spec) and obs.groups > 1:
        own = search_knots(obs, spec.search_spec("auto", keep=()))
        return Description(
            own if own.knots or spec.get("flat") else spec.updated(model="linear", min_points=None), None
        )
    lines = detect(KnotCountPath.of(obs, spec))
    plain = spec.updated(jump=None, min_points=None)
    if lines.proposal is None or spec.get("flat"):
        return Description(
            lines.spec if lines.count or spec.get("flat") else plain.updated(model="linear"), lines
        )
    steps = detect(KnotCountPath.of(obs, spec.updated(model="step", jump=None)))
    # Each is (score, description). A coefficient that needs no search costs log n, as in BIC.
    scorer, slope = _Scorer(lines, steps), math.log(lines.proposal.null.problem.series.n)
    line = (
        scorer(lines.proposal.null) + slope,
        _described(plain.updated(model="linear"), lines, lines.proposal.null),
    )

    found = []
    if lines.count:
        found.append(
            (scorer(lines.proposal.best, lines) + slope, _described(lines.spec, lines, lines.proposal.best))
        )
    if steps.count and steps.proposal and not lines.smooth_degree:
        score = scorer(steps.proposal.best, steps)
        if score < (scorer(lines.proposal.null, lines) + slope if not lines.count else math.inf):
            found.append((score, _described(steps.spec, steps, steps.proposal.best)))
    curves = {
        degree: (
            scorer(rival) + degree * slope + SMOOTH,
            _described(plain.updated(model="polynomial", degree=degree), lines, rival),
        )
        for degree, rival in lines.proposal.smooth_rivals().items()
    }
    if not found:
        return _best([*curves.values()] if lines.smooth_degree else [line, *curves.values()])
    if len(_best(found).spec.knots or ()) == 1:  # one bend is seldom told from a curve, so it gets both names
        return _best(found)
    if scorer.dispersion:
        curves = {
            k: (scorer.deviance(each.spec) + k * slope + SMOOTH, each) for k, (_, each) in curves.items()
        }
    return _best([*found, *(curve for degree, curve in curves.items() if degree > 1)])


def _best(scored: list[tuple[float, Description]]) -> Description:
    return min(scored, key=lambda pair: pair[0])[1]


def _described(spec: Spec, detection: Detection, fit: Segmentation) -> Description:
    return Description(spec, detection, fit.best_phi[0])


class _Scorer:
    """Scores that compare across the detections of lines and of steps in the same rows."""

    def __init__(self, lines: Detection, steps: Detection) -> None:
        self.obs = lines.path.obs
        self.coarse = any(each.proposal and each.proposal.coarse for each in (lines, steps))
        self.dispersion = None
        if not self.obs.family.least_squares:
            self.dispersion = min(fit_basis(self.obs, each.spec).dispersion for each in (lines, steps))

    def deviance(self, spec: Spec) -> float:
        assert self.dispersion
        fit = fitted_or_none(self.obs, spec)
        return fit.deviance / self.dispersion if fit else math.inf

    def __call__(self, fit: Segmentation, detection: Detection | None = None) -> float:
        """Each GLM is linearised at its own fit, so two are compared by the deviance of their `detection`."""
        if detection and self.dispersion:
            return self.deviance(detection.spec) + fit.price
        return Segmentation(coarsened(fit.problem), fit.knots, fit.phi).score if self.coarse else fit.score
