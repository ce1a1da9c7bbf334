"""The break test and the sets' widening where rows belong to subjects, who alone are independent."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array, crossed
from ..design.jacobian import Jacobian
from ..fits import BasisFit
from ..progress import checkpoint
from ..shapes.base import Basis
from ..solvers.least_squares import orthonormal
from .bootstrap import DRAWS

MOST_SUBJECTS = 2000  # more are pooled at random, which keeps them independent


class SubjectScores:
    """Each subject's share of the evidence that a fit lacks some columns."""

    def __init__(self, fit: BasisFit) -> None:
        self.obs, self.sqrt_w, self.pearson = (
            fit.observations,
            np.sqrt(fit.working_weights)[:, None],
            fit.pearson,
        )
        assert self.obs.cluster is not None
        self.subject = self.obs.cluster % MOST_SUBJECTS
        self.count = len(np.unique(self.subject))
        jacobian = Jacobian(fit.design, fit.solution.coef, fit.spec.estimated)
        self.model = orthonormal(jacobian(self.obs.points()) * self.sqrt_w)

    def of(self, directions: Array) -> Array:
        """(subjects, directions), for weighted directions that the fit does not have."""
        return np.column_stack([np.bincount(self.subject, each * self.pearson) for each in directions.T])

    def added_by(self, basis: Basis) -> Array:
        """The orthonormal directions that this basis has and the fit does not."""
        columns = orthonormal(crossed(basis(self.obs.t), self.obs.by) * self.sqrt_w)
        vectors, sizes, _ = np.linalg.svd(
            columns - self.model @ (self.model.T @ columns), full_matrices=False
        )
        return vectors[:, sizes > 1e-6]


def subject_test(null: BasisFit, bases: Iterable[Basis]) -> tuple[float, float, int]:
    """The largest score statistic over `bases`, its p-value, and the number of subjects.

    The p-value flips the sign of each subject's scores (Kline and Santos, 2012).
    """
    scores = SubjectScores(null)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (DRAWS + 1, scores.subject.max() + 1))
    signs[0], largest = 1, np.zeros(DRAWS + 1)
    for basis in bases:
        checkpoint(0.5)
        if (directions := scores.added_by(basis)).size:
            shares = scores.of(directions)
            # Too few subjects cannot give the covariance of many directions, which then share one variance.
            shares = (
                orthonormal(shares)
                if 4 * shares.shape[1] <= scores.count
                else shares / np.linalg.norm(shares)
            )
            largest = np.maximum(largest, np.square(signs @ shares).sum(axis=1))
    return float(largest[0]), float(np.mean(largest >= largest[0] * (1 - 1e-9))), scores.count


def subject_inflation(fit: BasisFit, rivals: Iterable[Basis]) -> float:
    """The variance of what tells the fit from these rivals, by subjects over that for independent rows."""
    from scipy.special import stdtrit

    scores, obs = SubjectScores(fit), fit.observations
    curve = crossed(fit.design.basis(obs.t), obs.by) @ fit.solution.coef[: fit.design.curve_width]
    curve, ratios = curve * scores.sqrt_w[:, 0], []
    for basis in rivals:
        rival = orthonormal(np.column_stack([crossed(basis(obs.t), obs.by), obs.z]) * scores.sqrt_w)
        misfit = curve - rival @ (rival.T @ curve)
        if size := misfit @ misfit:
            ratios.append(np.square(scores.of(misfit[:, None])).sum() / size / fit.dispersion)
    df = scores.count - 1
    return float(max(ratios, default=1.0) * scores.count / df * (stdtrit(df, 0.975) / 1.96) ** 2)
