"""Pieces joined at knots. By default they are straight: 1, x and a hinge (x − k)₊ for each knot k."""

import numpy as np

from ..arrays import Array
from ..observations import Observations
from ..observations.axis import Axis
from ..spec import Spec
from ..spec.parameters import Parameter
from .base import Basis, Shape
from .pieces import PiecesBasis, distance_label, knot_label, side_label


class PiecewiseBasis(Basis):
    """A flat first segment drops x. A flat last one stops x at the last knot, whose hinge then vanishes."""

    degree = 1

    def __init__(self, knots: Array, flat: str | None = None, jump: bool | Array = False) -> None:
        """`jump` is for every knot, or for each."""
        self.breaks, self.flat_end, self.jumps_at = knots, flat, np.full(len(knots), jump, dtype=bool)
        self.continuous = not (jump if isinstance(jump, bool) else jump.any())
        self.capped = flat == "last" and len(knots) > 0
        self.sloped = flat is None or self.capped
        self.knot_terms = 2 if flat is None else 1
        self.hinges = knots[:-1] if self.capped else knots
        self.jumps = knots[self.jumps_at]
        self.size = 1 + self.sloped + len(self.hinges) + len(self.jumps)

    def __call__(self, t: Array) -> Array:
        run = np.minimum(t, self.breaks[-1]) if self.capped else t
        first, last = 1 + self.sloped, self.size - len(self.jumps)
        columns = np.empty((self.size, len(t)))
        columns[0], columns[1:first] = 1, run
        np.maximum(run - self.hinges[:, None], 0, out=columns[first:last])
        columns[last:] = t > self.jumps[:, None]
        return columns.T

    def names(self, axis: Axis) -> list[str]:
        run = f"min({axis.label}, {knot_label(axis, self.breaks[-1])})" if self.capped else axis.label
        hinges = [f"({distance_label(run, axis, knot)})₊" for knot in self.hinges]
        jumps = [side_label(axis, knot) for knot in self.jumps]
        return [run, *hinges, *jumps] if self.sloped else [*hinges, *jumps]

    def reported(self, axis: Axis) -> Array:
        matrix = np.eye(self.size)
        matrix[0, 1 : 1 + self.sloped] = -axis.origin
        return matrix

    def ingredients(self, t: Array, axis: Axis) -> dict[str, Array]:
        columns = {}
        for knot in self.hinges:
            columns[f"{side_label(axis, knot)}?"] = (t > knot).astype(float)
            columns[distance_label(axis.label, axis, knot)] = t - knot
        return columns


FLAT_ENDS = {None: "None", "first": "First (threshold)", "last": "Last (plateau)"}
FLAT = Parameter("flat", "Flat segment", "choice", choices=FLAT_ENDS, advanced=True)
DEGREE = Parameter("degree", "Degree of the pieces", "whole", 1, 3, default=1, advanced=True)
JOINS = {0: "Meet", 1: "Have the same slope", 2: "Have the same curvature"}  # by the derivatives that agree
CONTINUITY = Parameter("continuity", "At a knot, the pieces", "whole", 0, 2, choices=JOINS, advanced=True)
JUMP = Parameter(
    "jump", "Allow a jump at each knot", "switch", default=False, advanced=True, may_be_auto=True
)


def _basis(spec: Spec, obs: Observations, knots: Array) -> Basis:
    jump, degree = JUMP.of(spec), DEGREE.of(spec)
    if degree > 1:
        continuity = degree - 1 if CONTINUITY.of(spec) is None else CONTINUITY.of(spec)
        return PiecesBasis(knots, degree, -1 if jump else continuity, FLAT.of(spec))
    if jump == "auto":
        jumps = obs.axis.transform(spec.jumps)
        jump = np.isin(knots, [*jumps, *np.nextafter(jumps, -np.inf)])  # the latter for an intervention
    return PiecewiseBasis(knots, FLAT.of(spec), jump)


def _interrupted(spec: Spec) -> Spec:
    """Other knots bend or, in a search, do as the data ask. `jump` can say otherwise."""
    if not JUMP.of(spec):
        spec = spec.updated(jump="auto" if spec.find_knots or (spec.knots or ())[1:] else True)
    if JUMP.of(spec) == "auto":
        spec = spec.updated(jumps=tuple(sorted({*spec.jumps, spec.intervention or 0.0})))
    return spec


def _refusal(spec: Spec) -> str | None:
    if JUMP.of(spec) == "auto" and spec.separate:
        return 'jump="auto" describes one curve. Draw parallel curves, or set jump to True or False.'
    degree, continuity = DEGREE.of(spec), CONTINUITY.of(spec)
    if JUMP.of(spec) == "auto" and degree > 1:
        return 'jump="auto" is for straight pieces. Use degree 1, or set jump to True or False.'
    if continuity is not None and JUMP.of(spec):
        return "Pieces that may jump have no continuity. Give only one of jump and continuity."
    if continuity is not None and continuity >= degree:
        return f"With continuity {continuity}, such pieces are one curve. Give {degree - 1} or less."
    return None


PIECEWISE = Shape(
    "Piecewise",
    "Pieces that meet at knots, straight by default.",
    _basis,
    (DEGREE, CONTINUITY, FLAT, JUMP),
    default_knots=1,
    searchable=True,
    knots_by_group=True,
    interrupted=_interrupted,
    df_without_knots=DEGREE.of,
    refusal=_refusal,
)
