"""Noise of uneven size: Glejser's (1969) check for it, and a model of its logarithm."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knotlab.lazy import cached_property

from ..arrays import Array
from ..observations import Points
from ..observations.terms import Factor
from .linearisation import Linearisation

MOST_CASES = 10_000  # spread evenly over x; the ends of x and small groups are added to them
RARE = 200  # rows taken from each end of x, and at least from each group
REFITTED_CELLS = 30_000  # in a larger design, a residual is as good as its row's error
PRIOR_PRECISION = 0.1  # of each effect on log variance; it keeps a level with a row or two finite
KEPT = 0.05  # the p-value, over the number of other terms, at which one of those enters the model


def natural_spline(u: Array, knots: Array) -> Array:
    """A natural cubic spline without its constant (Hastie, Tibshirani and Friedman, 2009, equation 5.4)."""
    cubes = np.maximum(u[:, None] - knots, 0) ** 3
    cubes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([u, cubes[:, :-1] - cubes[:, -1:]])


class Curve:
    """Smooth functions of a variable, held level beyond its range. A skewed one is taken in normal scores."""

    def __init__(self, values: Array, knots: int, raw: bool = False) -> None:
        from scipy.special import ndtri

        self.values, counts = np.unique(values, return_counts=True)
        self.scores = u = (self.values - values.mean()) / (values.std() or 1)
        if not raw and (abs(counts @ u**3) > 0.5 * len(values) or counts @ u**4 > 4 * len(values)):
            self.scores = u = ndtri((counts.cumsum() - counts / 2) / len(values))
        self.knots = np.unique(np.quantile(u, np.linspace(0.05, 0.95, min(knots, len(u)))))

    def __call__(self, values: Array) -> Array:
        u = np.interp(values, self.values, self.scores)
        return natural_spline(u, self.knots) if len(self.knots) > 2 else u[:, None]


@dataclass(frozen=True)
class Source:
    """Something that the spread may depend on. Its columns are a function of points and their weights."""

    name: str
    columns: Callable[[Points, Array], Array]
    main: bool = True  # x, the group and the weights; the others are modelled only where they show


class Sample:
    """The cases on which the spread is judged: all of them, in a small table."""

    def __init__(self, fit: Linearisation) -> None:
        obs, self.fit = fit.observations, fit
        rows = obs.case_rows(MOST_CASES)
        if obs.cases > MOST_CASES and obs.counts is None:
            rare = [np.arange(RARE), obs.n - 1 - np.arange(RARE)]
            if (groups := obs.group_codes) is not None:
                small = np.flatnonzero(np.bincount(groups) * MOST_CASES < RARE * obs.n)
                members = np.flatnonzero(np.isin(groups, small))
                rare.append(members[:: 1 + len(members) // (RARE * len(small) or 1)])
            rows = np.unique(np.concatenate([rows, *rare]))
        self.rows, self.points, self.complete = rows, obs.points(rows), len(rows) == obs.cases
        self._share = np.ones(len(rows)) if obs.counts is None else obs.counts[rows] ** -0.5
        self.weights = np.ones(len(rows)) if obs.w is None or obs.counts is not None else obs.w[rows]
        self.residuals = fit.pearson[rows] * self._share

    @cached_property
    def q(self) -> Array:
        return self.fit.q(self.rows) * self._share[:, None]

    @cached_property
    def unexplained(self) -> Array:
        """1 − leverage."""
        return np.maximum(1 - np.einsum("ij,ij->i", self.q, self.q), 1e-9)

    @property
    def refitted(self) -> bool:
        return self.complete and len(self.rows) * self.fit.width <= REFITTED_CELLS

    def sources(self, knots: int) -> list[Source]:
        """With so many knots in the spline of x."""
        obs, points, mean = self.fit.observations, self.points, self.fit.mean

        def smooth(name: str, read: Callable[[Points], Array], knots: int, main: bool) -> Source:
            curve = Curve(read(points), knots)
            return Source(name, lambda points, _: curve(read(points)), main)

        def columns(at: slice | int) -> Callable[..., Array]:
            return lambda points, _=None: points.z[:, at]

        found = [smooth(obs.axis.name, lambda points: points.t, knots, True)]
        if obs.group and obs.by is not None:
            found.append(Source(obs.group.column, lambda points, _: np.asarray(points.by)[:, 1:]))
        if np.ptp(self.weights):
            line = Curve(np.log(self.weights), 2, raw=True)
            found.append(Source("the weights", lambda _, weights: line(np.log(weights))))
        for term, at in zip(obs.terms, obs.slices, strict=True):
            if isinstance(term, Factor) or (len(term.names) > 1 and term.penalty is None):
                found += [Source(term.label, columns(at), term is obs.group)] * bool(term.names)
            else:
                found.append(smooth(term.label, columns(at.start), 3, False))
        if any(not source.main for source in found) or obs.offset is not None:
            found.append(smooth("the fitted value", mean, 3, False))
        return found


def orthonormal(columns: Array) -> Array:
    vectors, values, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, values > 1e-7 * values.max(initial=0)]


def glejser(sample: Sample, residuals: Array) -> dict[str, tuple[float, bool]]:
    """For each source: the p-value of the F test of the residuals' size on it, and whether it is a main one.

    A count's residuals are squared, since only that has the same mean for small counts as for large.
    """
    from scipy.special import fdtrc

    informative = sample.unexplained > 1e-6
    r = (residuals / np.sqrt(sample.unexplained))[informative]
    size = np.abs(r - np.median(r)) if sample.fit.observations.family.least_squares else r**2
    size, found = size - size.mean(), {}
    for source in sample.sources(3):
        columns = source.columns(sample.points, sample.weights)[informative]
        basis = orthonormal(columns - columns.mean(axis=0))
        gain, df = float(np.square(size @ basis).sum()), basis.shape[1]
        df_resid, rest = len(r) - df - 1, float(size @ size) - gain
        if df and df_resid > 2 and gain > 1e-18 * (r @ r):
            statistic = gain / df / max(rest / df_resid, 1e-30 * gain)
            found[source.name] = float(fdtrc(df, df_resid, statistic)), source.main
    return found


def causes(tests: dict[str, tuple[float, bool]], level: float) -> list[str]:
    """The sources that fail a check of this overall level, the clearest first.

    By Bonferroni: each main source has one share of the level, and the others have one between them.
    """
    others = sum(not main for _, main in tests.values())
    shares = len(tests) - others + bool(others)
    failing = [name for name, (p, main) in tests.items() if p * shares * (1 if main else others) < level]
    return sorted(failing, key=lambda name: tests[name][0])


class Spread:
    """log variance = Z γ, by restricted maximum likelihood (Smyth, 2002). Z has the sources' columns.

    `whiten` takes any correlation out of the sample's rows, and `span` is what the fit took out of them.
    """

    def __init__(
        self,
        sample: Sample,
        tests: dict[str, tuple[float, bool]],
        span: Array,
        residuals: Array,
        whiten: Callable[[Array], Array],
    ) -> None:
        size, others = len(sample.rows), sum(not main for _, main in tests.values())
        self.sources = [
            source
            for source in sample.sources(3 if size < 150 else 4 if size < 400 else 5)
            if source.name in tests and (source.main or tests[source.name][0] * others < KEPT)
        ]
        self.z = z = self.columns(sample.points, sample.weights)
        prior = 2 * PRIOR_PRECISION * np.diag(np.arange(z.shape[1]) > 0)
        self.gamma = np.zeros(z.shape[1])
        self.gamma[0] = np.log(residuals @ residuals / max(size - span.shape[1], 1))
        for _ in range(25):  # Fisher scoring
            white = whiten(np.column_stack([span, residuals]) / np.exp(z @ self.gamma / 2)[:, None])
            basis = np.linalg.qr(white[:, :-1])[0]
            squares = np.square(white[:, -1] - basis @ (white[:, -1] @ basis))
            left = np.maximum(1 - np.einsum("ij,ij->i", basis, basis), 1e-9)
            step = np.linalg.solve((z.T * left) @ z + prior, z.T @ (squares - left) - prior @ self.gamma)
            change = np.abs(z @ step).max()
            self.gamma += step / max(1, change / 2)
            if change < 0.01:
                break
        squares /= left
        self.limits = np.quantile(z @ self.gamma, [0, 1])
        kurtosis = max(2, squares.var() / (squares.mean() or 1) ** 2)
        self.covariance = kurtosis * np.linalg.inv((z.T * left**1.5) @ z + prior)  # of γ

    def columns(self, points: Points, weights: Array) -> Array:
        return np.column_stack([np.ones(len(points.t)), *(s.columns(points, weights) for s in self.sources)])

    def sd(self, points: Points, weights: Array) -> Array:
        """Of the weighted errors. It stays within e times what the sample has."""
        return np.exp((self.columns(points, weights) @ self.gamma).clip(*self.limits + np.array([-2, 2])) / 2)
