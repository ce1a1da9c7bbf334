"""A curve that never falls or never rises, or that passes through a given point."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError

from ..arrays import Array
from ..solvers.constrained import with_equalities, with_inequalities
from ..solvers.least_squares import Solution, Solver
from .design import Design

CHECKED = 300  # even places, besides the knots, between which a monotone curve may not turn back


def _rises(design: Design) -> Array:
    """The change of each curve from one place to the next, over the range of the rows."""
    obs = design.observations
    knots = design.knots[:, None] + np.array([0, 1e-6]) * (obs.high - obs.low)
    x = obs.axis.inverse_transform(np.union1d(np.linspace(obs.low, obs.high, CHECKED), knots))
    return np.vstack([np.diff(design.matrix(obs.along(x, level)), axis=0) for level in range(obs.groups)])


def _point(design: Design, x: float, y: float) -> tuple[Array, Array]:
    """Each curve's columns at x, and the linear predictor that y stands for."""
    obs = design.observations
    with np.errstate(divide="ignore", invalid="ignore"):
        eta = np.log(y) if design.spec.log_y else y if obs.family.least_squares else obs.family.glm.link(y)
        back = float(np.exp(eta) if design.spec.log_y else obs.family.mean(np.array([eta]))[0])
    if not (np.isfinite(obs.axis.transform(x)) and np.isfinite(eta) and abs(back - y) <= 1e-9 * abs(y)):
        point = f"({obs.axis.show(x)}, {formats.number(y)})"
        raise KnotlabError(f"No curve on this model's scales passes through {point}. Give another point.")
    columns = np.vstack([design.matrix(obs.along(np.array([x]), level)) for level in range(obs.groups)])
    return columns, np.full(obs.groups, eta)


def constrained(design: Design, solver: Solver) -> Solver:
    """`solver` under the spec's constraints."""
    spec = design.spec
    if spec.monotone is None and spec.through is None:
        return solver
    point = spec.through and _point(design, *spec.through)
    rises = None if spec.monotone is None else _rises(design) * (1 if spec.monotone == "increasing" else -1)

    def obeying(solution: Solution, reduced: Array) -> Solution:
        if point:
            solution = with_equalities(solution, reduced, *point)
        return solution if rises is None else with_inequalities(solution, reduced, rises)

    def wrapped(free: Solver) -> Solver:
        def solve(reduced: Array) -> Solution:
            found = free(reduced)
            others: Callable[[], list[tuple[float, Solution]]] | None = found.alternatives
            return replace(
                obeying(found, reduced),
                fixed_solver=found.fixed_solver and wrapped(found.fixed_solver),
                alternatives=others
                and (lambda: [(weight, obeying(each, reduced)) for weight, each in others()]),
            )

        return solve

    return wrapped(solver)
