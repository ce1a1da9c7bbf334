"""The covariance of a fit's coefficients, under its errors and allowing for estimated knots.

An estimated knot adds the column ∂curve/∂knot to the design, as in nonlinear least squares
(Muggeo, 2003). A knot at which the curve jumps converges too fast to add any.
"""

from typing import TYPE_CHECKING

import numpy as np

from .arrays import Array
from .compression import crossed
from .least_squares import solve, triangle_of_blocks
from .observations import Points
from .series import periods

if TYPE_CHECKING:
    from .basis_fit import BasisFit

KNOT_STEP = 1e-6  # of the distance to the nearest other knot or end


def default_lag(n: int) -> int:
    """Newey and West's (1994) rule."""
    return int(4 * (n / 100) ** (2 / 9))


class Covariance:
    """`root root'` is the covariance of the coefficients, followed by the estimated knots."""

    def __init__(self, fit: "BasisFit") -> None:
        self.design, self.coef = fit.design, fit.solution.coef
        self.moved = []
        if fit.design.basis.continuous and not fit.estimator.penalised:
            rows, knots = fit.observations, fit.design.knots
            room = np.diff([rows.low, *knots, rows.high])
            for j in fit.spec.estimated:
                # Stepping back counts a row on the knot to the segment on its right.
                step = KNOT_STEP * min(room[j], room[j + 1])
                self.moved.append((fit.design.basis_at(knots - step * (np.arange(len(knots)) == j)), step))
        bread = solve(self._reduced(fit)).root if self.moved else fit.solution.root
        if not fit.estimator.intervals:
            self.root = np.full((len(bread), 1), np.nan)
        elif fit.spec.errors in ("robust", "newey_west"):
            values, vectors = np.linalg.eigh(self._meat(fit, bread))
            self.root = bread @ vectors * np.sqrt(np.maximum(values, 0))
        else:
            self.root = bread * np.sqrt(fit.dispersion)

    def _changes(self, t: Array, basis: Array) -> list[Array]:
        return [(basis - moved(t)) / step for moved, step in self.moved]

    def jacobian(self, points: Points) -> Array:
        """The design matrix at `points`, followed by a column for each estimated knot."""
        matrix = self.design.matrix(points)
        if not self.moved:
            return matrix
        curve = self.coef[: self.design.curve_width]
        changes = self._changes(points.t, matrix[:, : self.design.basis.size])
        return np.column_stack([matrix, *(crossed(change, points.by) @ curve for change in changes)])

    def _reduced(self, fit: "BasisFit") -> Array:
        """The triangle of the weighted Jacobian, with any last column."""
        design, rows = self.design, fit.observations
        if fit.gaussian and not fit.autoregression and rows.groups == 1:

            def functions(t: Array) -> Array:
                basis = design.basis(t)
                return np.column_stack(
                    [basis, *(c @ self.coef[: design.curve_width] for c in self._changes(t, basis))]
                )

            order = list(range(design.width + len(self.moved) + 1))
            knots = slice(design.curve_width, design.curve_width + len(self.moved))
            order = order[: knots.start] + order[knots.stop : -1] + order[knots] + order[-1:]
            return triangle_of_blocks([design.reduce(functions)[:, order]])
        blocks = [slice(None)] if fit.autoregression else rows.blocks(design.width)
        matrices = (np.pad(self._weighted(fit, block), [(0, 0), (0, 1)]) for block in blocks)
        return triangle_of_blocks(
            map(fit.autoregression.whiten, matrices) if fit.autoregression else matrices
        )

    def _weighted(self, fit: "BasisFit", block: slice) -> Array:
        return self.jacobian(fit.observations.points(block)) * np.sqrt(fit.working_weights[block, None])

    def _meat(self, fit: "BasisFit", bread: Array) -> Array:
        """The covariance of the summed scores, in coordinates where the information is the identity."""
        rows = fit.observations
        scores = np.vstack([self._weighted(fit, block) @ bread for block in rows.blocks(len(bread))])
        # A smooth's band also allows for its bias, which is the prior's share of the information.
        prior = np.eye(scores.shape[1]) - scores.T @ scores if fit.estimator.penalised else 0.0
        return prior * np.nan_to_num(fit.dispersion) + self._of_scores(fit, scores)

    def _of_scores(self, fit: "BasisFit", scores: Array) -> Array:
        rows, pearson = fit.observations, fit.working_residuals * np.sqrt(fit.working_weights)
        if fit.spec.errors == "robust":  # HC3. A row that fits itself gets the usual variance.
            spare = 1 - np.einsum("ij,ij->i", scores, scores)
            usual = np.nan_to_num(np.sqrt(fit.dispersion))
            scores *= np.where(spare > 1e-9, pearson / np.maximum(spare, 1e-9), usual)[:, None]
            return scores.T @ scores
        from statsmodels.stats.sandwich_covariance import S_hac_simple

        # Scores are summed within a time step, and a missing step is a zero, so a lag is a distance in time.
        lag = min(fit.lag, rows.n - 1)
        step = np.append(0, np.cumsum(np.minimum(np.diff(periods(rows.x)), lag + 1)))
        series = np.zeros((step[-1] + 1, scores.shape[1]))
        np.add.at(series, step, scores * pearson[:, None])
        return S_hac_simple(series, nlags=lag)

    def se(self, contrasts: Array) -> Array:
        spread = contrasts @ self.root[: contrasts.shape[1]]
        return np.sqrt(np.einsum("ij,ij->i", spread, spread))
