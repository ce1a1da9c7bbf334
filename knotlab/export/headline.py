"""A fit in two short lines: its equation, with a hinge for each knot, and what that says in words.

Both are read off the curve itself, so they hold for any shape and are quick enough to follow a drag.
"""

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from knotlab import formats
from knotlab.lazy import cached_property
from knotlab.models.arrays import Array
from knotlab.models.design.own_knots import owners_of
from knotlab.models.fits import BasisFit, Fit, has_basis
from knotlab.models.inference.crossings import extent, turning_points
from knotlab.models.inference.equation import Addend, other_terms, round_date
from knotlab.models.inference.slopes import slope_unit

from .answers import TIME_UNITS, per_unit
from .notation import Notation

MOST_KNOTS = 3  # that are written out
MOST_TERMS = 3
MOST_GROUPS = 3
PLACES = 401


@dataclass(frozen=True)
class Segments:
    """The linear predictor between knots, as heights + slopes × (t − starts)."""

    knots: list[float]  # in the units of x
    starts: Array
    heights: Array
    slopes: Array
    jumps: Array  # at each knot


def straight_segments(fit: BasisFit, level: int) -> Segments:
    rows = fit.observations
    own = np.flatnonzero(np.isin(owners_of(rows, fit.spec), (-1, level)))
    knots = sorted((fit.spec.knots or ())[j] for j in own)
    edges = np.array([rows.low, *rows.axis.transform(knots), rows.high])
    third = np.diff(edges) / 3
    t = np.concatenate([edges[:-1] + third, edges[1:] - third])
    near, far = np.split(fit.linear_mean(rows.along(rows.axis.inverse_transform(t), level)), 2)
    rounding = 1e-9 * np.ptp([near, far]) + 1e-13 * np.abs(near).max()
    rise = np.where(np.abs(far - near) > rounding, far - near, 0)
    jumps = (near - rise)[1:] - (far + rise)[:-1]
    return Segments(
        knots, edges[:-1], near - rise, rise / third, np.where(np.abs(jumps) > 4 * rounding, jumps, 0)
    )


class Headline(Notation):
    digits, times = 3, " "

    def __init__(self, fit: Fit) -> None:
        super().__init__(fit)
        self.rows, self.knots = fit.observations, fit.spec.knots or ()
        self.unit, self.unit_size = slope_unit(self.rows)
        self.segments: list[Segments] = []  # for each group that has its own curve, if that is straight
        if (
            has_basis(fit)
            and fit.design.basis.degree in (0, 1)
            and len(fit.design.basis.breaks) <= len(self.knots)
        ):
            self.segments = [straight_segments(fit, j) for j in range(min(self.rows.groups, MOST_GROUPS))]
        self.written_out = bool(self.segments) and all(
            len(each.knots) <= MOST_KNOTS for each in self.segments
        )

    # The equation

    @cached_property
    def _others(self) -> tuple[list[Addend], float]:
        return other_terms(self.fit, self.digits) if has_basis(self.fit) else ([], 0.0)

    @property
    def addends(self) -> list[Addend]:
        return self._others[0]

    def others(self) -> str:
        return f" + {len(self.addends)} more terms" if len(self.addends) > MOST_TERMS else super().others()

    def _from(self, x: float, shown: str) -> str:
        """The distance of x from a place."""
        name, shown = self.axis.label, f"log {shown}" if self.axis.log else shown
        return f"({name} + {shown[1:]})" if x < 0 and not self.axis.dated else f"({name} − {shown})"

    def _origin(self) -> tuple[float, str]:
        """The t at which the constant holds, and x measured from there.

        Far from zero, that is a round start.
        """
        low, span = float(self.rows.x[0]), self.axis.span
        if self.axis.dated:
            start = round_date(low, span)
            return start - self.axis.origin, self._from(start, self.moment(start))
        if self.axis.log or abs(low) < 3 * span:
            return -self.axis.origin, self.axis.label
        start = round(low, -math.floor(math.log10(span / 3)))
        return start - self.axis.origin, self._from(start, self.axis.show(start))

    def hinges(self, level: int) -> str:
        assert has_basis(self.fit)
        found, (origin, x) = self.segments[level], self._origin()
        at = self.rows.along(
            self.rows.x[:1], level
        )  # a parallel group's shift is written among the other terms
        shift = float(at.z[0] @ self.fit.solution.coef[self.fit.design.curve_width :])
        constant = found.heights[0] + found.slopes[0] * (origin - found.starts[0]) - shift + self._others[1]
        terms = [(found.slopes[0] * self.unit_size, x)]
        signs = replace(self.axis, treated_from=self.fit.spec.intervention).signs
        for knot, change, jump in zip(found.knots, np.diff(found.slopes), found.jumps, strict=True):
            terms.append((jump, f"[{self.axis.name} {signs(knot)[1]} {self.position(knot)}]"))
            terms.append((change * self.unit_size, f"{self._from(knot, self.position(knot))}₊"))
        height = np.abs(found.slopes).max() * (self.rows.high - self.rows.low) + np.abs(found.jumps).sum()
        more = int(np.clip(np.log10(abs(constant) / height + 1e-9), 0, 9)) if height else 1
        rest = self.sum([(1, "?"), *((round(b, 9) if abs(b) > 0.5 else b, name) for b, name in terms)])[1:]
        return formats.number(constant if abs(constant) > 1e-9 * height else 0, self.digits + more) + rest

    def formulas(self) -> list[tuple[str, str]]:
        """Each right-hand side, with the group for which it holds."""
        groups = self.rows.group.levels if self.rows.group and self.rows.groups > 1 else [""]
        if len(groups) <= MOST_GROUPS:
            if self.written_out:
                return [(self.hinges(j), group) for j, group in enumerate(groups)]
            if (
                has_basis(self.fit)
                and self.fit.design.basis.degree in (2, 3)
                and not len(self.fit.design.basis.breaks)
            ):
                pieces = self.equation.curves.values()
                return [(self.curve(each[0]), group) for each, group in zip(pieces, groups, strict=True)]
        return [(self.smooth(self.axis.name), "")]

    def equation_lines(self) -> list[list[str]]:
        """Each is an equation and a remark on it."""
        lines = []
        for curve, group in self.formulas():
            remarks = [f"for {group}"] if group else []
            if curve == self.smooth(self.axis.name):
                shape = (
                    f"a curve with {formats.count(len(self.knots), 'knot')}"
                    if self.knots
                    else "a smooth curve"
                )
                remarks.append(f"s is {shape}" + (" for each group" if self.rows.groups > 1 else ""))
            elif self.axis.dated and self.axis.name in curve:
                remarks.append(f"time in {self.unit if self.segments else 'day'}s")
            lines.append([f"{self.left()} = {curve}{self.others()}", ", ".join(remarks)])
        return lines

    # The reading

    @property
    def _multiplies(self) -> bool:
        return self.fit.spec.log_y or not self.fit.family.least_squares

    def _size(self, change: float) -> str:
        if not self._multiplies:
            return formats.number(abs(change), self.digits)
        if change > math.log(3):
            return f"{formats.number(math.exp(min(change, 700)), 2)}-fold"
        return f"{formats.number(abs(100 * math.expm1(change)), self.digits)}%"

    def _straight_reading(self, found: Segments, first: bool) -> str:
        """Every slope has its unit, or it would read as the whole rise. Only the `first` names x."""
        step, per, of = self.unit_size, " per unit", f" of {self.axis.name}" if first else ""
        if self.axis.log:
            step, per = math.log(2), " per doubling"
        elif (unit := per_unit(self.fit)) in TIME_UNITS or self.axis.dated:
            per, of = f" per {unit}", ""
        clauses = []
        for j, slope in enumerate(found.slopes):
            jump = found.jumps[j - 1] if j else 0
            parts = [f"{'jumps up' if jump > 0 else 'drops'} {self._size(jump)}"] if jump else []
            if slope:
                parts.append(f"{'rises' if slope > 0 else 'falls'} {self._size(slope * step)}{per}{of}")
                of = ""
            elif not jump:
                parts.append("is level")
            until = f" until {self.position(found.knots[j])}" if j < len(found.knots) else ""
            clauses.append(
                " and ".join(parts) + (f" and stays there{until}" if until and jump and not slope else until)
            )
        return ", then ".join(clauses)

    def _curved_reading(self, level: int) -> str:
        x = self.axis.inverse_transform(np.linspace(*extent(self.rows, level), PLACES))
        y = self.fit.response(self.fit.linear_mean(self.rows.along(x, level)))
        height = float(np.ptp(y))
        if not height > 1e-12 * np.abs(y).max():
            return "is level" if np.isfinite(height) else "varies"
        ends = [0, *turning_points(y), PLACES - 1]

        def value(j: int) -> str:
            return formats.number(round(float(y[j]), 2 - math.floor(math.log10(height))), 12)

        if len(ends) > 4:
            low, high = value(int(y.argmin())), value(int(y.argmax()))
            return f"turns {len(ends) - 2} times, with a low of {low} and a high of {high}"
        clauses = []
        for start, stop in pairwise(ends):
            near = f" near {self._roughly(float(x[stop]))}" if stop < PLACES - 1 else ""
            clauses.append(
                f"{'rises' if y[stop] > y[start] else 'falls'}{'' if start else f' from {value(0)}'} "
                f"to {value(stop)}{near}"
            )
        return ", then ".join(clauses)

    def _roughly(self, x: float) -> str:
        """To about the spacing of the places at which the curve was read."""
        if self.axis.dated:
            return self.axis.show(x)[: 7 if self.axis.span > 730 else None]
        return self.axis.show(
            round(x, 1 - math.floor(math.log10(x if self.axis.log else self.axis.span / 3)))
        )

    def reading(self) -> str:
        rows, straight = self.rows, self.written_out
        if rows.groups > MOST_GROUPS:
            return f"Each of the {rows.groups} groups of {self.fit.spec.group} has a curve of its own."
        subject = rows.y_name
        if self.fit.family.has_event:
            event = rows.y_name if rows.event is None else f"{rows.y_name} = {rows.event}"
            subject = f"the {'odds' if straight else 'chance'} of {event}"
        elif self.fit.spec.exposure or (self.fit.spec.offset and self._multiplies):
            subject = f"the rate of {subject}"
        sentences = []
        for level in range(rows.groups):
            if straight:
                course = self._straight_reading(self.segments[level], first=not level)
            else:
                course = self._curved_reading(level)
            if straight and self.fit.family.has_event:
                course = re.sub(r"\b(rise|fall|jump|drop|stay)s\b", r"\1", course).replace(
                    "is level", "are level"
                )
            named = rows.group and (rows.groups > 1 or not straight)
            lead = f"For {rows.group.levels[level]}" if rows.group and named else "On this curve"
            if level:  # the subject has been said
                subject = "they" if straight and self.fit.family.has_event else "it"
            sentences.append(f"{lead}, {subject} {course}")
        held = (
            ", with the other terms held fixed" if any(term is not rows.group for term in rows.terms) else ""
        )
        return ". ".join(sentences) + f"{held}."
