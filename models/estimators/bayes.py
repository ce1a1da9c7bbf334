"""Conjugate Bayesian regression with Zellner's (1986) g-prior, which depends on neither units nor basis.

The intercept and log σ have flat priors. The other coefficients are N(0, g σ² (X'X)⁻¹) for centred X, with
g = n / prior: the prior weighs as much as `prior` average rows in which no term has an effect.
"""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..solvers.least_squares import Solution, Solver, solve
from ..spec.parameters import Parameter
from .base import Estimator

PRIOR = Parameter("prior", "Prior strength, in rows", "number", 1e-30, slider=(0.001, 1000))
WEAK = 0.001  # rows, and the most that the default prior may add to the RSS, as a share of it


def _explained(reduced: Array, least: Solution) -> float:
    return max(float(np.square(reduced[1:, -1]).sum()) - least.rss, 0)


def _default_prior(design: Design) -> float:
    """A row with no effect looks like noise. Beside nearly exact data, even a thousandth is too much."""
    least = solve(design.reduced)
    noise = design.observations.cases * least.rss / (_explained(design.reduced, least) or 1)
    return max(WEAK * min(noise, 1), PRIOR.low)


def conjugate(design: Design) -> Solver:
    n, prior = design.observations.cases, PRIOR.of(design.spec) or _default_prior(design)
    lost = prior / (n + prior)

    def posterior(reduced: Array) -> Solution:
        least = solve(reduced)
        explained = _explained(reduced, least)
        coef, squares = (1 - lost) * least.coef, least.rss + lost * explained
        coef[0] += lost * reduced[0, -1] / reduced[0, 0]
        cov_factor = least.cov_factor * np.append(
            1, np.full(least.cov_factor.shape[1] - 1, math.sqrt(1 - lost))
        )
        return replace(
            least,
            coef=coef,
            cov_factor=cov_factor,
            rss=least.rss + lost**2 * explained,
            edf=1 + (1 - lost) * (least.edf - 1),
            chosen={"prior": prior},
            scale=(squares / (n - 1), n - 1),
            score=(n - 1) * math.log(max(squares, 1e-300)) - (least.edf - 1) * math.log(lost),
        )

    return posterior


BAYES = Estimator(
    "Bayesian", conjugate, (PRIOR,), penalised=True, tests=False, fits_glms=False, has_posterior=True
)
