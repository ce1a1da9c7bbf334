"""Choosing among the covariates. x always stays, and a factor stays or goes whole.

Each fold makes its own selection, so the held-out error is that of the method and not of its answer.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from knotlab.errors import KnotlabError

from ..arrays import Array
from ..design.folds import Folds
from ..errors import is_series
from ..estimators import with_estimator
from ..fits import BasisFit, has_basis
from ..observations import Observations, Points
from ..progress import portion
from ..rules import checked
from ..solvers.least_squares import r_factor, solve
from ..spec import Spec
from ..spec.parameters import Parameter
from .complexity import ErrorCurve, complexity_curve
from .cross_validation import fold_fit, held_out_points, observed, scored

METHODS = {
    "univariate": "Univariate ranking",
    "recursive": "Recursive elimination",
    "pcr": "Principal components",
}
METHOD = Parameter("method", "Method", "choice", choices=METHODS, default="recursive")


@dataclass(frozen=True)
class Subsets:
    """Refits of one model without some covariates, which are counted from 0."""

    fit: BasisFit

    def columns(self, covariate: int) -> slice:
        return self.fit.design.parts[1 + covariate].columns

    def coefficients(self, dropped: Iterable[int]) -> Array:
        fit, kept = self.fit, np.ones(self.fit.design.width + 1)
        for covariate in dropped:
            kept[self.columns(covariate)] = 0
        return fit.solved_by(lambda rows: fit.solver(fit.estimator.reduce(rows * kept))).coef

    def predictions(self, order: list[int], points: Points) -> Array:
        """A row for each number of covariates kept, from none to all."""
        coef = np.array([self.coefficients(order[count:]) for count in range(len(order) + 1)])
        return self.fit.response(coef @ self.fit.design.matrix(points).T + points.offset)


def univariate(subsets: Subsets) -> list[int]:
    """By the p-value of the F test of y on each covariate alone, as scikit-learn's f_regression."""
    from scipy.special import fdtrc

    fit, keys = subsets.fit, []
    reduced, total = fit.design.reduced, float(np.square(fit.design.reduced[1:, -1]).sum())
    for covariate in range(len(fit.spec.covariates)):
        alone = solve(r_factor(reduced[:, np.r_[0, subsets.columns(covariate), -1]]))
        df, df_resid = max(alone.edf - 1, 1), max(fit.n - alone.edf, 1)
        statistic = max(total - alone.rss, 0) / df / max(alone.rss / df_resid, 1e-30 * total + 1e-300)
        keys.append((fdtrc(df, df_resid, statistic), -statistic))
    return sorted(range(len(keys)), key=keys.__getitem__)


def recursive(subsets: Subsets) -> list[int]:
    """Drop the covariate whose term varies least, and refit: scikit-learn's RFE on standardised columns."""
    left, centred = list(range(len(subsets.fit.spec.covariates))), subsets.fit.design.reduced[1:]
    dropped: list[int] = []
    while left:
        coef = subsets.coefficients(dropped)
        sizes = [np.linalg.norm(centred[:, at] @ coef[at]) for at in map(subsets.columns, left)]
        dropped.append(left.pop(int(np.argmin(sizes))))
    return dropped[::-1]


RANKINGS: dict[str, Callable[[Subsets], list[int]]] = {"univariate": univariate, "recursive": recursive}


def _subsets(obs: Observations, spec: Spec) -> Subsets:
    fit = fold_fit(obs, spec)
    assert has_basis(fit)
    return Subsets(fit)


def select_features(
    observations: Observations,
    spec: Spec,
    method: str = "recursive",
    folds: int = 10,
    seed: int = 1,
    forward: bool | None = None,
) -> ErrorCurve:
    """Cross-validated error against the number of covariates, or components, kept."""
    obs, names = observations, spec.covariates
    if not names:
        raise KnotlabError("Selection chooses among the covariates, and this model has none. Add some.")
    if METHOD.checked(method) not in RANKINGS:
        spec = checked(with_estimator(spec, method).updated(standardize=spec.get("standardize")))
        return complexity_curve(obs, spec, None, folds, seed, forward)
    if spec.estimator in METHODS:  # it selects by itself
        spec = with_estimator(spec, None)
    rank, y = RANKINGS[method], observed(obs)
    split = Folds.of(obs, folds, seed, is_series(spec) if forward is None else forward)
    whole = _subsets(obs, spec)
    order = rank(whole)
    training = [
        whole.fit.observations.mean_square(errors) for errors in y - whole.predictions(order, obs.points())
    ]
    residuals = np.full((len(names) + 1, obs.n), np.nan)
    for fold, test in enumerate(split.blocks[: split.count]):
        with portion(fold, split.count):
            subsets = _subsets(obs.subset(split.training(fold)), spec)
            points = held_out_points(subsets.fit.observations, obs, test)
            residuals[:, test] = y[test] - subsets.predictions(rank(subsets), points)
    results = [scored(obs, split, each) for each in residuals]
    counts = np.arange(len(names) + 1)
    return ErrorCurve(
        "Covariates",
        counts,
        np.array(training),
        np.array([result.error for result in results]),
        np.array([result.se for result in results]),
        [replace(spec, covariates=tuple(names[j] for j in sorted(order[:count]))) for count in counts],
        order=tuple(names[j] for j in order),
    )
