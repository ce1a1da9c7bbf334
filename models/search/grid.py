"""Starts for several knots: the best subsets of a grid of places, by beam search and exchanges."""

import numpy as np

from ..arrays import Array
from .scan import batches, by_set, finite, gain, inverse_roots, partialled, valleys
from .segments import SegmentRule
from .sums import RunningSums

PLACES = 110
MOST_COLUMNS = 1200
BEAM = 40
KICKS = 50


def grid_places(sums: RunningSums, rule: SegmentRule, size: int, shift: float = 0.0) -> Array:
    """About `size` allowed places, even in rank and spaced so that two can be as close as the rule allows.

    They are moved along by `shift` of their spacing.
    """
    values, closest = rule.values, max(rule.least - rule.continuous, 1)
    step = len(values) / size
    if step < 0.75 and rule.continuous:
        parts = min(round(1 / step), 4)
        places = np.interp(np.arange(len(values) * parts) / parts, np.arange(len(values)), values)
    else:
        parts = min(round(closest / step), closest)
        span, parts = (closest, parts) if parts else (int(step), 1)
        ranks = np.arange(len(values) * parts // span + 1) * span // parts + int(shift * span / parts)
        if rule.continuous:
            even = np.linspace(values[0], values[-1], size // 8)  # for wide gaps between values
            places = np.concatenate([values.take(ranks, mode="clip"), even, rule.span])
        else:
            ranks = np.append(ranks, len(values) - rule.least).clip(1, len(values) - 1)
            places = sums.middles.take(sums.middles.searchsorted(values[ranks - 1]), mode="clip")
    places = np.unique(places)
    return places[rule.allows(places)]


class Grid:
    """Sets of knots are rows of indices into `places`."""

    def __init__(self, sums: RunningSums, rule: SegmentRule, count: int, known: Array, attempt: int) -> None:
        """The places include the `known` sets' knots, and the rest differ from one `attempt` to the next."""
        self.rss, self.width, self.count = sums.rss, sums.width, count
        size = max(min(PLACES, MOST_COLUMNS // sums.width), 3 * count)
        self.places = np.union1d(grid_places(sums, rule, size, attempt * 0.618 % 1), known)
        self.known, self.random = self.places.searchsorted(known), np.random.default_rng(attempt)
        self.size = len(self.places)

        if self.size:
            columns = sums.columns(self.places[None])
            self.gram = columns.gram(columns)[0]
            self.own, self.score, self.floor = columns.own, columns.score, columns.floor
            self.clash = ~rule.apart(self.places[:, None], self.places[None])
            self.next = self.places.searchsorted(rule.after(self.places))

    def added(self, sets: Array) -> Array:
        """The error of each set with each place added."""
        errors = np.empty((len(sets), self.size))
        for batch in batches(len(sets), self.size * self.width**2 * (sets.shape[1] + 1) // 2):
            held = sets[batch]
            index = (np.arange(self.width)[:, None] * self.size + held[:, None, :]).reshape(len(held), -1)
            taken, own, score = np.array(0.0), self.own, self.score
            if held.shape[1]:
                gram = self.gram[index[:, :, None], index[:, None, :]]
                roots = inverse_roots(gram, by_set(self.floor)[0, index])
                taken, own, score = partialled(roots, by_set(score)[0, index], self.gram[index], own, score)
            error = self.rss - taken - gain(own, self.floor, score)
            errors[batch] = np.where(self.clash[held].any(axis=1), np.inf, error)
        return finite(errors)

    def _best(self, sets: Array, errors: Array, most: int, blur: int = 1) -> tuple[Array, Array]:
        """The best sets in order, keeping one of those that agree to within `blur` places."""
        order = np.argsort(errors, kind="stable")[: np.isfinite(errors).sum()]
        sets, errors = np.sort(sets[order], axis=1), errors[order]
        keys = (sets // blur) @ (1_000_003 ** np.arange(sets.shape[1]))
        kept = np.sort(np.unique(keys, return_index=True)[1])[:most]
        return sets[kept], errors[kept]

    def _grown(self, sets: Array, most: int) -> tuple[Array, Array]:
        errors = self.added(sets)
        parent, place = np.nonzero(valleys(errors))
        return self._best(np.column_stack([sets[parent], place]), errors[parent, place], most, blur=3)

    def _exchanged(self, sets: Array, sweeps: int) -> tuple[Array, Array]:
        """Move each knot in turn, from the first column on, to its best place anywhere."""
        errors = np.full(len(sets), np.inf)
        for _ in range(sweeps):
            for _ in range(self.count):
                options = self.added(sets[:, 1:])
                errors = options.min(axis=1)
                sets = np.column_stack([sets[:, 1:], options.argmin(axis=1)])
            sets, errors = self._best(sets, errors, max(len(sets) // 2, 12))
        return sets, errors

    def _kicked(self, sets: Array) -> Array:
        """Copies with two knots moved at random, half of them to as near each other as the rule allows."""
        kicked = self.random.permuted(sets[np.arange(KICKS) % min(len(sets), 5)], axis=1)
        first, second = self.random.integers(self.size, size=(2, KICKS))
        kicked[:, -2] = first
        kicked[:, -1] = np.where(
            (np.arange(KICKS) % 2 == 0) & (self.next[first] < self.size), self.next[first], second
        )
        return kicked

    def starts(self, most: int) -> Array:
        """Up to `most` different sets of knots that are not yet known, best first, as values of t."""
        if self.size < self.count:
            return np.empty((0, self.count))
        if len(self.known) and self.count > 2:
            sets = np.vstack([self._rebuilt(self.known[0]), self._kicked(self.known)])
        else:
            sets = np.arange(self.size)[:, None]
            for _ in range(1, self.count):
                sets = self._grown(sets, BEAM)[0]
        if self.count > 2 and len(sets):  # every pair has been tried
            sets, errors = self._exchanged(sets, 2)
            if len(sets):
                found, found_errors = self._exchanged(self._kicked(sets), 2)
                sets, errors = self._best(np.vstack([sets, found]), np.append(errors, found_errors), BEAM, 2)
        new = ~(sets[:, None, :] == self.known).all(axis=2).any(axis=1)
        return self.places[sets[new][:most]]

    def _rebuilt(self, knots: Array) -> Array:
        """Copies with two neighbouring knots taken out and the best pairs put in."""
        kept = np.array([np.delete(knots, [j, j + 1]) for j in range(self.count - 1)])
        firsts = np.arange(self.size)
        parents = np.column_stack([kept.repeat(self.size, axis=0), np.tile(firsts, len(kept))])
        return self._grown(parents[~self.clash[kept].any(axis=1).ravel()], BEAM)[0]
