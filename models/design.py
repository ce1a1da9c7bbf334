"""The design matrix of one model: the curve's basis, once for each group, and then the other terms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property

from .arrays import Array
from .compression import Tree, crossed, leaf_size
from .least_squares import triangle, triangle_of_blocks
from .observations import Observations, Points
from .shapes import SHAPES
from .shapes.base import Basis
from .spec import Spec

INTERCEPT = "(Intercept)"
FEWEST_LEAVES = 16  # below this, the real rows are as quick as stand-ins


@dataclass(frozen=True)
class Part:
    """The columns that belong to one predictor."""

    label: str
    column: str
    columns: slice
    penalty: Array | None = None  # E, for a roughness penalty |E b[columns]|²


class Design:
    def __init__(self, observations: Observations, spec: Spec, basis: Basis | None = None) -> None:
        """`basis` is one that was learnt from other rows."""
        self.observations, self.spec = observations, spec
        self.knots = observations.axis.inward(spec.knots or ())
        self.basis = basis or self.basis_at(self.knots)
        self.curve_width = self.basis.size * observations.groups
        self.width = self.curve_width + observations.z.shape[1]
        if observations.groups > 1:
            observations.check_width(self.width)

    def basis_at(self, knots: Array) -> Basis:
        build = SHAPES[self.spec.model].basis
        assert build
        return build(self.spec, self.observations, knots)

    def matrix(self, points: Points) -> Array:
        curve = crossed(self.basis(points.t), points.by)
        return np.concatenate([curve, points.z], axis=1) if points.z.shape[1] else curve

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """The unweighted matrix of every row, a block at a time."""
        rows = self.observations
        return ((block, self.matrix(rows.points(block))) for block in rows.blocks(self.width))

    @cached_property
    def reduced(self) -> Array:
        """The triangle of the weighted [X, y − offset]."""
        if self.basis.key is None:
            return self.reduce(self.basis)
        return self.observations.remembered(("reduced", self.basis.key), lambda: self.reduce(self.basis))

    def reduce(self, functions: Callable[[Array], Array]) -> Array:
        """The same for any `functions` of t that have the basis's degree between its breaks."""
        rows, degree = self.observations, self.basis.degree
        if degree is not None:
            degree = max(degree, 3)  # one tree serves every common shape
            leaf = leaf_size((degree + 1) * rows.groups + rows.z.shape[1] + 1)
            if rows.n >= leaf * max(FEWEST_LEAVES, 2 * len(self.basis.breaks)):
                tree = rows.remembered(("tree", degree), lambda: Tree(rows, degree))
                return triangle(tree.rows(rows, functions, self.basis.breaks))
        blocks = rows.blocks(self.width)
        return triangle_of_blocks(rows.weighted_rows(functions(rows.t[block]), block) for block in blocks)

    @cached_property
    def parts(self) -> list[Part]:
        """The curve in x, without the intercept, and then each other term."""
        rows, start = self.observations, self.curve_width
        penalty = self.basis.penalty
        if penalty is not None:
            # A group's curve is the baseline's plus its own block; each is equally smooth.
            curves = np.eye(rows.groups)
            curves[:, 0] = 1
            penalty = np.kron(curves, penalty)[:, 1:]
        parts = [Part(rows.axis.label, rows.axis.name, slice(1, start), penalty)]
        for term, own in zip(rows.terms, rows.slices, strict=True):
            parts.append(
                Part(term.label, term.column, slice(start + own.start, start + own.stop), term.penalty)
            )
        return parts

    @cached_property
    def names(self) -> list[str]:
        rows = self.observations
        curve = self.basis.names(rows.axis)
        names = [INTERCEPT, *curve]
        for level in rows.group.names if rows.group and rows.groups > 1 else ():
            names += [level, *(f"{name} × {level}" for name in curve)]
        return names + [name for term in rows.terms for name in term.names]

    @cached_property
    def reported(self) -> Array:
        """The upper-triangular matrix from solved coefficients to those of `names`, in the user's units."""
        rows, start = self.observations, self.curve_width
        matrix = np.eye(self.width)
        matrix[:start, :start] = np.kron(np.eye(rows.groups), self.basis.reported(rows.axis))
        matrix[0, start:] = -rows.centre
        for part in self.parts[1:]:
            if part.penalty is not None:  # a smooth stays centred
                matrix[0, part.columns] = 0
        return matrix

    def unfittable(self) -> KnotlabError:
        """Why the rows do not determine the curve."""
        rows, axis, size = self.observations, self.observations.axis, self.basis.size
        remedy = "Use fewer knots or a lower degree."
        if rows.n < size:
            return KnotlabError(f"{formats.count(rows.n, 'row')} cannot carry {size} parameters. {remedy}")
        if len(rows.distinct) < size:
            return KnotlabError(
                f"{axis.name} has only {len(rows.distinct)} different values, "
                f"too few for a curve with {size} parameters. {remedy}"
            )
        if rows.group and rows.groups > 1:
            return KnotlabError(
                f"A group of {rows.group.column} has too few values of {axis.name} in some segment for "
                "a curve of its own. Move a knot, use fewer, or draw parallel curves."
            )
        if not len(self.knots):
            return KnotlabError(
                f"The values of {axis.name} are too bunched for this curve. Use a lower degree, or log x."
            )
        edges = list(pairwise([rows.x[0], *(self.spec.knots or ()), rows.x[-1]]))
        held = np.diff([0, *rows.distinct.searchsorted(self.knots, "right"), len(rows.distinct)])
        low, high = edges[held.argmin()]
        lack = f"Too few values of {axis.name} lie" if held.min() else f"No value of {axis.name} lies"
        return KnotlabError(
            f"{lack} between {axis.show(low)} and {axis.show(high)} to fit that segment. "
            "Move a knot or remove one."
        )
