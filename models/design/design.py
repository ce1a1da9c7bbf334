"""The design matrix of one model: the curve's basis, once for each group, and then the other terms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from ..arrays import Array, crossed
from ..observations import Observations, Points
from ..shapes import SHAPES
from ..shapes.base import Basis
from ..solvers.least_squares import r_factor, r_factor_of_blocks
from ..spec import Spec
from .compression import PairTree, RowTree, is_worth_a_tree
from .own_knots import SHARED, OwnKnots, group_of, owners_of

INTERCEPT = "(Intercept)"


@dataclass(frozen=True)
class Part:
    """The columns that belong to one predictor."""

    label: str
    column: str
    columns: slice
    penalty: Array | None = None  # E, for a roughness penalty |E b[columns]|²


def knot_places(observations: Observations, spec: Spec) -> Array:
    """A row on a knot counts as before it, so an intervention's knot is the last number short of its x."""
    knots = observations.axis.transform(spec.knots or ())
    if spec.intervention is None:
        return knots
    return np.where(np.equal(spec.knots or (), spec.intervention), np.nextafter(knots, -np.inf), knots)


class Design:
    def __init__(
        self, observations: Observations, spec: Spec, basis: Basis | None = None, knots: Array | None = None
    ) -> None:
        """`basis` is one that was learnt from other rows. `knots`, on the scale of t, replace the spec's."""
        self.observations, self.spec = observations, spec
        self.knots = knot_places(observations, spec) if knots is None else knots
        self.owners = owners_of(observations, spec) if spec.owners else np.full(len(self.knots), SHARED)
        shared = self.owners == SHARED
        self.basis = basis or self.basis_at(self.knots[shared])
        self.own = OwnKnots(self.basis, self.knots[~shared], self.owners[~shared]) if spec.owners else None
        self.basis_width = self.basis.size * observations.groups
        self.curve_width = self.basis_width + (self.own.size if self.own else 0)
        self.width = self.curve_width + observations.z.shape[1]
        if observations.groups > 1:
            observations.check_width(self.width)

    def basis_at(self, knots: Array) -> Basis:
        build = SHAPES[self.spec.model].basis
        assert build
        return build(self.spec, self.observations, knots)

    def moved(self, index: int, place: float, observations: Observations) -> "Design":
        """With one knot at another t, for rows that differ from its own at most in their outcome."""
        knots, row = (
            list(self.spec.knots or ()),
            min(int(observations.t.searchsorted(place)), observations.n - 1),
        )
        on_a_row = observations.t[row] == place
        knots[index] = float(observations.x[row] if on_a_row else observations.axis.inverse_transform(place))
        return Design(observations, self.spec.with_knots(knots))

    def on_curve(self, level: int) -> Array:
        """Whether each knot is on the curve of the group `level`."""
        return (self.owners == SHARED) | (self.owners == level)

    @property
    def jumps_at(self) -> Array:
        """Whether the curve may jump at each knot."""
        return np.full(len(self.knots), not self.basis.continuous) if self.own else self.basis.jumps_at

    def neighbours(self, index: int) -> tuple[Array, float, float]:
        """On the curve of knot `index`: the different values of t, and the knots to its left and right."""
        obs, owner = self.observations, self.owners[index]
        others = np.delete(self.knots, index)
        values = obs.distinct
        if owner != SHARED:
            others = others[np.delete(self.on_curve(owner), index)]
            values = np.unique(obs.t[group_of(obs.points()) == owner])
        knot = self.knots[index]
        return values, others[others < knot].max(initial=-np.inf), others[others > knot].min(initial=np.inf)

    def curve(self, points: Points) -> Array:
        """The columns of the curve in x, with the intercept."""
        columns = crossed(self.basis(points.t), points.by)
        return np.hstack([columns, self.own(points)]) if self.own else columns

    def matrix(self, points: Points) -> Array:
        curve = self.curve(points)
        return np.concatenate([curve, points.z], axis=1) if points.z.shape[1] else curve

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """The unweighted matrix of every row, a block at a time."""
        obs = self.observations
        return ((block, self.matrix(obs.points(block))) for block in obs.blocks(self.width))

    def weighted_rows(self, rows: slice = slice(None)) -> Array:
        """The weighted [X, y − offset]."""
        return self.observations.weighted_rows(self.curve(self.observations.points(rows)), rows)

    @cached_property
    def reduced(self) -> Array:
        """The R factor of the weighted [X, y − offset]."""
        if self.own or self.basis.key is None:
            return self.reduce(self.curve)
        return self.observations.cached(("reduced", self.basis.key), lambda: self.reduce(self.curve))

    def reduce(self, curve: Callable[[Points], Array]) -> Array:
        """The same with any `curve` whose columns have the basis's degree between the knots."""
        obs, degree = self.observations, self._tree_degree
        breaks = np.union1d(self.basis.breaks, self.knots) if self.own else self.basis.breaks
        if degree and is_worth_a_tree(obs.n, (degree + 1) * obs.groups + obs.z.shape[1] + 1, breaks):
            tree = obs.cached(("tree", degree), lambda: RowTree(obs, degree))
            return r_factor(tree.rows(obs, curve, breaks))
        blocks = obs.blocks(self.width)
        return r_factor_of_blocks(obs.weighted_rows(curve(obs.points(block)), block) for block in blocks)

    def reduce_pairs(self, curve: Callable[[Points], Array], gap: float) -> Array:
        """The same for each row beside the one before it in time, among those that are `gap` apart."""
        obs, degree, breaks = self.observations, self._tree_degree, self.basis.breaks
        later, order = obs.timeline.rows_by_gap[gap], obs.timeline.order
        one_curve = order is None and obs.groups == 1 and not obs.timeline.new_series.any()
        if degree and one_curve and is_worth_a_tree(len(later), 2 * (degree + obs.z.shape[1] + 2), breaks):
            tree = obs.cached(("pairs", degree, gap), lambda: PairTree(obs, degree, later))
            return r_factor(tree.rows(obs, curve, breaks))
        pair = (later, later - 1) if order is None else (order[later], order[later - 1])
        return r_factor(np.hstack([obs.weighted_rows(curve(obs.points(rows)), rows) for rows in pair]))

    @property
    def _tree_degree(self) -> int | None:
        """One tree serves every common shape."""
        return None if self.basis.degree is None else max(self.basis.degree, 3)

    @cached_property
    def parts(self) -> list[Part]:
        """The curve in x, without the intercept, and then each other term."""
        obs, start = self.observations, self.curve_width
        penalty = self.basis.penalty
        if penalty is not None:
            # A group's curve is the baseline's plus its own block.
            curves = np.eye(obs.groups)
            curves[:, 0] = 1
            penalty = np.kron(curves, penalty)[:, 1:]
        parts = [Part(obs.axis.label, obs.axis.name, slice(1, start), penalty)]
        for term, own in zip(obs.terms, obs.slices, strict=True):
            parts.append(
                Part(term.label, term.column, slice(start + own.start, start + own.stop), term.penalty)
            )
        return parts

    @cached_property
    def names(self) -> list[str]:
        obs = self.observations
        curve = self.basis.names(replace(obs.axis, treated_from=self.spec.intervention))
        names = [INTERCEPT, *curve]
        for level in obs.group.names if obs.group and obs.groups > 1 else ():
            names += [level, *(f"{name} × {level}" for name in curve)]
        if self.own:
            names += self.own.names(obs)
        return names + [name for term in obs.terms for name in term.names]

    @cached_property
    def reported(self) -> Array:
        """The upper-triangular matrix from solved coefficients to those of `names`, in the user's units."""
        obs, start = self.observations, self.curve_width
        matrix = np.eye(self.width)
        block, size = self.basis.reported(obs.axis), self.basis.size
        for first in range(0, self.basis_width, size):
            matrix[first : first + size, first : first + size] = block
        matrix[0, start:] = -obs.centre
        for term, own in zip(obs.terms, obs.slices, strict=True):
            if term.penalty is not None:  # a smooth stays centred
                matrix[0, start + own.start : start + own.stop] = 0
        return matrix

    @cached_property
    def knot_columns(self) -> Array:
        """Whether each column exists because of a knot."""
        columns = np.arange(self.width)
        in_basis = (columns < self.basis_width) & (columns % self.basis.size >= self.basis.knot_terms)
        return in_basis | ((columns >= self.basis_width) & (columns < self.curve_width))

    def unfittable(self) -> KnotlabError:
        """Why the rows do not determine the curve."""
        obs, axis, size = self.observations, self.observations.axis, self.basis.size
        remedy = "Use fewer knots or a lower degree."
        if obs.n < size:
            return KnotlabError(f"{formats.count(obs.n, 'row')} cannot carry {size} parameters. {remedy}")
        if len(obs.distinct) < size:
            return KnotlabError(
                f"{axis.name} has only {len(obs.distinct)} different values, "
                f"too few for a curve with {size} parameters. {remedy}"
            )
        if obs.group and obs.groups > 1:
            return KnotlabError(
                f"A group of {obs.group.column} has too few values of {axis.name} in some segment for "
                "a curve of its own. Move a knot, use fewer, or draw parallel curves."
            )
        if not len(self.knots):
            return KnotlabError(
                f"The values of {axis.name} are too bunched for this curve. Use a lower degree, or log x."
            )
        edges = list(pairwise([obs.x[0], *(self.spec.knots or ()), obs.x[-1]]))
        counts = np.diff([0, *obs.distinct.searchsorted(self.knots, "right"), len(obs.distinct)])
        low, high = edges[counts.argmin()]
        lack = f"Too few values of {axis.name} lie" if counts.min() else f"No value of {axis.name} lies"
        return KnotlabError(
            f"{lack} between {axis.show(low)} and {axis.show(high)} to fit that segment. "
            "Move a knot or remove one."
        )
