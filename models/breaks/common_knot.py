"""Do the groups' own knots differ? A likelihood ratio against one common place, with a simulated p-value.

χ² would hold only for strong breaks. So the ratio is simulated from the fit with the common knot.
"""

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..fits import BasisFit
from ..search.working import WorkingProblem, unpenalised
from ..shapes.pieces import TruncatedPowers
from ..solvers.least_squares import orthonormal, r_factor_of_blocks
from .binned_series import BinnedSeries
from .bootstrap import DRAWS

WIDE, NEAR = 25, 45  # places over the whole range, and round the groups' knots


class _Gains:
    """One group's fall in RSS / σ² with knot `index` at each place, in its data or in simulated data."""

    def __init__(self, fit: BasisFit, index: int, x: Array) -> None:
        obs, knots, working = fit.observations, fit.spec.knots or (), WorkingProblem.at(fit)
        held = Design(obs, unpenalised(fit.spec, knots[:index] + knots[index + 1 :]))
        added = TruncatedPowers(obs.axis.transform(x), fit.design.basis.powers, held.basis.flat_end == "last")
        blocks = [slice(None)] if working.autoregression else obs.blocks(added.size)

        def rows(block: slice) -> Array:
            columns = np.column_stack(
                [held.matrix(obs.points(block)), added(obs.t[block]), working.response[block]]
            )
            if working.autoregression:
                return working.whiten(columns)
            return columns * np.sqrt(fit.working_weights[block, None])

        whole = r_factor_of_blocks(map(rows, blocks))
        reduced, width = whole[held.width :, held.width :], len(added.powers)
        self.directions = np.zeros((len(x), width, len(reduced)))
        for place in range(len(x)):
            own = slice(place * width, (place + 1) * width)
            has_rows = np.linalg.norm(reduced[:, own], axis=0) > 1e-7 * np.linalg.norm(
                whole[:, held.width :][:, own], axis=0
            )
            if has_rows.any():
                found = orthonormal(reduced[:, own][:, has_rows]).T
                self.directions[place, : len(found)] = found
        bins, self.df = BinnedSeries(fit), max(fit.df_residual, 1)
        phi = (
            0.0
            if working.autoregression
            else bins.excess_correlation(bins.series(fit.working_residuals), fit.edf)
        )
        self.df *= (1 - phi) / (1 + phi)
        variance = max(fit.dispersion, 1e-20 * obs.tss / obs.n, 1e-300) * (1 + phi) / (1 - phi)
        self.response = reduced[:, -1:] / np.sqrt(variance)

    def of(self, responses: Array) -> Array:
        return np.square(self.directions @ responses).sum(axis=1)

    def simulated(self, place: int, random: np.random.Generator) -> Array:
        mean = self.directions[place].T @ self.directions[place] @ self.response
        return (
            self.of(mean + random.normal(size=(len(mean), DRAWS)))
            * self.df
            / random.chisquare(self.df, DRAWS)
        )


def _ratio(gains: list[Array]) -> Array:
    return sum(each.max(axis=0) for each in gains) - np.sum(gains, axis=0).max(axis=0)


def common_knot_test(fits: list[BasisFit], index: int) -> tuple[float, float]:
    """The statistic and p-value for the knot `index` of each group's fit."""
    knots = np.array([(fit.spec.knots or ())[index] for fit in fits])
    low = min(fit.observations.axis.drawn(fit.observations.x[0]) for fit in fits)
    high = max(fit.observations.x[-1] for fit in fits)
    near = np.linspace(knots.min() - np.ptp(knots), knots.max() + np.ptp(knots), NEAR)
    x = np.union1d(np.linspace(low, high, WIDE)[1:-1], near[(near > low) & (near < high)])
    groups, random = [_Gains(fit, index, x) for fit in fits], np.random.default_rng(0)
    observed = [group.of(group.response) for group in groups]
    common, statistic = int(np.sum(observed, axis=0).argmax()), float(_ratio(observed)[0])
    simulated = _ratio([group.simulated(common, random) for group in groups])
    return statistic, float((np.sum(simulated >= statistic - 1e-9) + 1) / (DRAWS + 1))
