"""The estimator of penalised splines. A GLM chooses its penalties on each working model, as bam does."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Array
from ..design import Design
from ..families import overdispersed
from ..least_squares import Solution, solve
from .base import Estimator
from .roughness import Criterion, Roughness


@dataclass(frozen=True)
class Smoothness:
    """How the penalties were chosen. Smooths of a column with two values are lines, and have none."""

    problem: Roughness
    criterion: Criterion
    rho: Array


class Smoother:
    def __init__(self, design: Design) -> None:
        self.design, self.columns, self.roots, self.places = design, [], [], []
        smooths = [(part.columns, part.penalty) for part in design.parts if part.penalty is not None]
        self.count = len(smooths)
        for place, (columns, penalty) in enumerate(smooths):
            if (touched := np.flatnonzero(penalty.any(axis=0))).size:
                self.columns.append(columns.start + touched)
                self.roots.append(penalty[:, touched])
                self.places.append(place)

    def _problem(self, reduced: Array) -> Roughness:
        build = partial(Roughness, reduced, self.columns, self.roots)
        if reduced is vars(self.design).get("reduced"):
            return self.design.observations.remembered(("roughness", self.design.basis.key), build)
        return build()

    def _chosen(self, problem: Roughness) -> Smoothness:
        rows, spec = self.design.observations, self.design.spec
        counted = spec.family != "gaussian"
        criterion = Criterion(spec.criterion or "reml", rows.n, counted)
        if spec.df is not None:
            rho = np.array([problem.with_edf(problem.free + (spec.df - 2) * rows.groups)])
        elif spec.penalties:
            rho = np.log(np.array(spec.penalties)[self.places] / problem.unit)
        else:
            if counted and not rows.binary:  # extra variation must not be taken for wiggles
                loose = replace(criterion, known_scale=False)
                rho = problem.best(loose)
                at = problem.separate(rho, loose)
                if overdispersed(at.rss, rows.n - problem.free - at.edfs.sum()):
                    return Smoothness(problem, loose, rho)
            rho = problem.best(criterion)
        return Smoothness(problem, criterion, rho)

    def __call__(self, reduced: Array) -> Solution:
        if not self.roots:
            return solve(reduced)
        spec, chosen = self.design.spec, self._chosen(self._problem(reduced))
        problem, penalties = chosen.problem, np.ones(self.count)
        penalties[self.places] = weights = problem.unit * np.exp(chosen.rho)
        penalty = np.zeros((len(problem.c), self.design.width))
        for j, (columns, root) in enumerate(zip(self.columns, self.roots, strict=True)):
            penalty[np.ix_(problem.smooth == j, columns)] = np.sqrt(weights[j]) * root
        settled = {} if spec.df is not None else {"penalties": tuple(penalties.tolist())}

        def held(reduced: Array) -> Solution:
            return replace(solve(reduced, penalty), settled=settled, detail=chosen, held=held)

        if spec.errors != "ar1":
            return held(reduced)
        return replace(held(reduced), score=problem.separate(chosen.rho, chosen.criterion).value)


SMOOTHING = Estimator(
    "Smoothing penalty", Smoother, penalised=True, errors=("robust", "newey_west", "ar1"), offered=False
)
