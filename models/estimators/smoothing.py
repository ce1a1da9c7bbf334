"""The estimator of penalised splines. A GLM chooses its penalties on each working model, as bam does."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.design import Design
from ..errors import ERRORS
from ..observations.families import overdispersed
from ..solvers.least_squares import Solution, solve
from ..spec import Spec
from ..spec.parameters import Parameter
from .base import Estimator
from .roughness import Criterion, Roughness

CRITERION = Parameter(
    "criterion", "Criterion", "choice", choices={"reml": "REML", "gcv": "GCV"}, default="reml", advanced=True
)
# The λ of each smooth, once it has been chosen
PENALTIES = Parameter("penalties", "Penalties", "number", 1e-300, default=(), several=True, internal=True)
SCORES = np.linspace(-2.4, 2.4, 7)  # the normal scores of the penalties over which intervals are averaged


@dataclass(frozen=True)
class Smoothness:
    """How the penalties were chosen. Smooths of a column with two values are lines, and have none."""

    problem: Roughness
    criterion: Criterion
    rho: Array


class Smoother:
    """Each separate curve has a penalty of its own. They come first, and then those of further smooths."""

    def __init__(self, design: Design) -> None:
        self.design, self.columns, self.roots, self.places = design, [], [], []
        size, self.groups = design.basis.size, design.observations.groups
        assert design.basis.penalty is not None
        smooths = [(group * size, design.basis.penalty) for group in range(self.groups)]
        smooths += [
            (part.columns.start, part.penalty) for part in design.parts[1:] if part.penalty is not None
        ]
        self.count = len(smooths)
        for place, (start, penalty) in enumerate(smooths):
            if (touched := np.flatnonzero(penalty.any(axis=0))).size:
                self.columns.append(start + touched)
                self.roots.append(penalty[:, touched])
                self.places.append(place)
        # The design gives a group's curve as the first group's plus a difference. Penalties act on the sums.
        self.to_curves = np.eye(design.width + 1)
        self.to_curves[size : design.basis_width, :size] = np.tile(np.eye(size), (self.groups - 1, 1))

    def _problem(self, reduced: Array) -> Roughness:
        def build() -> Roughness:
            by_curve = reduced if self.groups == 1 else reduced @ np.linalg.inv(self.to_curves)
            return Roughness(by_curve, self.columns, self.roots)

        if reduced is vars(self.design).get("reduced"):
            return self.design.observations.cached(("roughness", self.design.basis.key), build)
        return build()

    def _given(self, penalties: Array) -> Array:
        """One λ for x serves every separate curve."""
        if len(penalties) == self.count - self.groups + 1:
            return np.append(np.repeat(penalties[0], self.groups - 1), penalties)
        if len(penalties) != self.count:
            raise KnotlabError("The penalties were chosen for other groups. Choose the smoothness again.")
        return penalties

    def _chosen(self, problem: Roughness) -> Smoothness:
        obs, spec = self.design.observations, self.design.spec
        counted = not obs.family.least_squares
        criterion = Criterion(CRITERION.of(spec), obs.cases, counted)
        if spec.df is not None:
            rho = np.full(len(self.roots), problem.with_edf(problem.free + (spec.df - 2) * obs.groups))
        elif penalties := PENALTIES.of(spec):
            rho = np.log(self._given(np.atleast_1d(penalties))[self.places] / problem.unit)
        else:
            if counted and not obs.binary:  # extra variation must not be taken for wiggles
                loose = replace(criterion, known_scale=False)
                rho = problem.best(loose)
                at = problem.separate(rho, loose)
                if overdispersed(at.rss, obs.cases - problem.free - at.edfs.sum()):
                    return Smoothness(problem, loose, rho)
            rho = problem.best(criterion)
        return Smoothness(problem, criterion, rho)

    def __call__(self, reduced: Array) -> Solution:
        if not self.roots:
            return solve(reduced)
        spec, chosen = self.design.spec, self._chosen(self._problem(reduced))
        penalties, penalty = np.ones(self.count), self._penalty(chosen.problem, chosen.rho)
        penalties[self.places] = chosen.problem.unit * np.exp(chosen.rho)
        settings = {} if spec.df is not None else {"penalties": tuple(penalties.tolist())}

        def fixed(reduced: Array) -> Solution:
            others = (
                partial(self._alternatives, chosen, reduced) if settings and not PENALTIES.of(spec) else None
            )
            solution = solve(reduced, penalty)
            return replace(solution, chosen=settings, detail=chosen, fixed_solver=fixed, alternatives=others)

        if not ERRORS[spec.errors].solve_correlated:
            return fixed(reduced)
        return replace(fixed(reduced), score=chosen.problem.separate(chosen.rho, chosen.criterion).value)

    def _penalty(self, problem: Roughness, rho: Array) -> Array:
        penalty = np.zeros((len(problem.c), self.design.width))
        for j, (columns, root) in enumerate(zip(self.columns, self.roots, strict=True)):
            penalty[np.ix_(problem.smooth == j, columns)] = np.sqrt(problem.unit[j] * np.exp(rho[j])) * root
        return penalty if self.groups == 1 else penalty @ self.to_curves[:-1, :-1]

    def _alternatives(self, chosen: Smoothness, reduced: Array) -> list[tuple[float, Solution]]:
        """The fits with every penalty at the same quantile of its own posterior, for a range of quantiles."""
        from scipy.special import ndtr

        problem, criterion = chosen.problem, replace(chosen.criterion, name="reml")
        rho = [problem.quantiles(j, chosen.rho, criterion, ndtr(SCORES)) for j in range(len(chosen.rho))]
        solutions = [solve(reduced, self._penalty(problem, each)) for each in np.transpose(rho)]
        return list(zip(np.exp(-(SCORES**2) / 2), solutions, strict=True))


def _refusal(spec: Spec) -> str | None:
    count = 1 + len(spec.smooth)
    if np.size(PENALTIES.of(spec)) not in (0, count) and not spec.separate:
        return f"Give a penalty for x and each further smooth, {count} in all, or none."
    return None


SMOOTHING = Estimator(
    "Smoothing penalty",
    Smoother,
    (CRITERION, PENALTIES),
    penalised=True,
    any_errors=True,
    smooths=True,
    constrainable=True,
    offered=False,
    refusal=_refusal,
)
