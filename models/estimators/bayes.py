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

PRIOR = Parameter("prior", "Prior strength, in rows", "number", 1e-9, default=0.001, slider=(0.001, 1000))


def conjugate(design: Design) -> Solver:
    n, prior = design.observations.n, PRIOR.of(design.spec)
    lost = prior / (n + prior)

    def posterior(reduced: Array) -> Solution:
        least = solve(reduced)
        explained = max(float(np.square(reduced[1:, -1]).sum()) - least.rss, 0)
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
            scale=(squares / (n - 1), n - 1),
            score=(n - 1) * math.log(max(squares, 1e-300)) - (least.edf - 1) * math.log(lost),
        )

    return posterior


BAYES = Estimator(
    "Bayesian", conjugate, (PRIOR,), penalised=True, tests=False, fits_glms=False, has_posterior=True
)
