"""The segment rule: each segment holds at least so many different values of x."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..observations import Observations
from ..spec import Spec

SHARE = 0.05
FEWEST = 3


def default_min_points(observations: Observations, count: int, continuous: bool = True) -> int:
    """5% of the different x values and at least 3, or 2 replicated ones. Fewer if the knots would not fit."""
    values = len(observations.distinct)
    room = (values + count * continuous) // (count + 1)  # a value on a knot counts to both sides
    fewest = 2 if observations.n >= 2 * values else FEWEST
    return max(1, min(max(fewest, math.ceil(SHARE * values - 1e-9)), room))


@dataclass(frozen=True)
class SegmentRule:
    """A segment includes both its ends or, where the curve jumps, only its right end. Positions are t."""

    values: Array
    least: int
    continuous: bool
    held: Array  # knots that stay, whether or not they obey the rule among themselves

    @classmethod
    def of(cls, held: Design, added: int, continuous: bool | None = None) -> "SegmentRule":
        """The usual rule for `added` knots besides those of `held`, by default of the kind that those are."""
        obs = held.observations
        continuous = held.basis.continuous if continuous is None else continuous
        if held.spec.min_points is not None:
            return cls(obs.distinct, held.spec.min_points, continuous, held.knots)
        least = default_min_points(obs, len(held.knots) + added, continuous)
        rule = cls(obs.distinct, least, continuous, held.knots)
        while len(held.knots) and rule.least > 1 and rule.packed(added) is None:
            rule = replace(rule, least=rule.least * 4 // 5)
        return rule

    def loosened(self, design: Design) -> "SegmentRule":
        """The rule under strong evidence: three rows, on enough values. The user's own never loosens."""
        if design.spec.min_points is not None:
            return self
        values = math.ceil(FEWEST * len(self.values) / design.observations.n - 1e-9)
        return replace(self, least=min(self.least, max(values, 2 if design.basis.degree else 1)))

    def shortest(self, knots: Array) -> int:
        """The fewest values in any segment that one of `knots` bounds."""
        edges = np.sort(np.append(knots, self.held))
        ends = np.append(self.values.searchsorted(edges, "right"), len(self.values))
        lengths = ends - np.append(0, self.values.searchsorted(edges, "left" if self.continuous else "right"))
        own = np.flatnonzero(np.isin(edges, knots))
        return int(np.minimum(lengths[own], lengths[own + 1]).min())

    def after(self, knots: Array) -> Array:
        """The first place for the next knot."""
        index = self.values.searchsorted(knots, "left" if self.continuous else "right") + self.least - 1
        place = np.where(index < len(self.values), self.values.take(index, mode="clip"), np.inf)
        return np.maximum(place, np.nextafter(knots, np.inf))

    def before(self, knots: Array) -> Array:
        """The last place for the previous knot."""
        index = self.values.searchsorted(knots, "right") - self.least
        place = np.where(index >= 0, self.values.take(index, mode="clip"), -np.inf)
        place = place if self.continuous else np.nextafter(place, -np.inf)
        return np.minimum(place, np.nextafter(knots, -np.inf))

    @property
    def span(self) -> tuple[float, float]:
        """The first and last place for any knot."""
        values, least = self.values, self.least
        if least > len(values):
            return math.inf, -math.inf
        last = values[-least] if self.continuous and least > 1 else math.nextafter(values[-least], -math.inf)
        return max(values[least - 1], math.nextafter(values[0], math.inf)), last

    def apart(self, knots: Array, at: Array) -> Array:
        """Whether each of `at` (…, c) is far enough from all of `knots` (…, k)."""
        at = at[..., None, :]
        clear = (at >= self.after(knots)[..., None]) | (at <= self.before(knots)[..., None])
        return np.asarray(clear.all(axis=-2))

    def allows(self, at: Array) -> Array:
        """Whether a single knot may lie at each of `at`."""
        first, last = self.span
        inside = (at >= first) & (at <= last)
        return inside & self.apart(self.held, at) if len(self.held) else inside

    def accepts(self, sets: Array) -> Array:
        """Whether each row of sorted knots obeys the rule."""
        apart = sets[..., 1:] >= self.after(sets[..., :-1])
        return np.asarray(self.allows(sets).all(axis=-1) & apart.all(axis=-1))

    def spread(self, sets: Array) -> Array:
        """Rows of knots, pushed inside the span and away from each other."""
        first, last = self.span
        sets = np.sort(np.clip(sets, first, last), axis=-1)
        for j in range(1, sets.shape[-1]):
            sets[..., j] = np.clip(self.after(sets[..., j - 1]), sets[..., j], last)
        return sets

    def packed(self, count: int) -> Array | None:
        """`count` knots as far left as the rule allows, or None if they do not fit."""
        middles = (self.values[:-1] + self.values[1:]) / 2
        places = np.sort(np.append(self.values, middles)) if self.continuous else middles
        places, knots = places[self.allows(places)], []
        for _ in range(count):
            if not len(places):
                return None
            knots.append(places[0])
            places = places[places.searchsorted(self.after(places[0])) :]
        return np.array(knots)

    def room(self, knot: float) -> tuple[float, float]:
        """The first and last place for a knot that stays between the same two held knots as `knot`."""
        first, last = self.span
        left, right = self.held[self.held < knot], self.held[self.held > knot]
        return float(self.after(left).max(initial=first)), float(self.before(right).min(initial=last))


def rule_around(observations: Observations, spec: Spec, index: int) -> SegmentRule:
    """The rule for knot `index` of a fitted spec, with the others held, loosened if the knot needs it."""
    design = Design(observations, spec)
    continuous, count = not design.basis.jumps_at[index], len(design.knots)
    least = spec.min_points or default_min_points(observations, count, continuous)
    rule = SegmentRule(observations.distinct, least, continuous, np.delete(design.knots, index))
    return rule if rule.allows(design.knots[index, None])[0] else rule.loosened(design)
