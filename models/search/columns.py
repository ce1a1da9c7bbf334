"""The columns that knots add to a model, known only through their cross-products."""

from dataclasses import dataclass
from math import comb

import numpy as np

from ..arrays import Array

SINGULAR = 1e-12  # a column with less than this share of its squared length as its own adds nothing


@dataclass(frozen=True)
class Columns:
    """The columns of knots `at` (sets, knots), less their fit on the model. Arrays end in those two axes."""

    at: Array
    side: Array  # 1 for a column that faces right, −1 for left
    powers: tuple[int, ...]
    tails: Array  # [s, power, group, group]: Σ column × Ω |t − at|^s
    explained: Array  # [column, direction]: coordinates in the model's orthonormal directions
    signs: Array  # of each direction in a cross-product
    score: Array  # [column]: the product with the residuals
    rim: tuple[Array, Array] | None  # under AR(1): Ω × column at the row just outside it, and that row's t

    def _raw(self) -> Array:
        own = self.tails[list(self.powers)].transpose(1, 2, 0, 3, 4, 5)
        return own.reshape(len(self.score), *self.score.shape)

    @property
    def floor(self) -> Array:
        raw = np.einsum("ii...->i...", self._raw())
        return SINGULAR * (raw + np.square(self.explained[:, self.signs > 0]).sum(axis=1))

    @property
    def own(self) -> Array:
        """[column, column]: each knot's cross-products with itself."""
        signed = self.explained * self.signs[:, None, None]
        own = self._raw() + np.einsum("ip...,jp...->ij...", signed, self.explained)
        np.einsum("ii...->i...", own)[...] += self._ridge
        return own

    @property
    def _ridge(self) -> Array:
        """A group with no rows to one side of a knot gains nothing from it. That does not rule it out."""
        return np.zeros(1) if self.tails.shape[2] == 1 else 3 * self.floor + 1e-200

    def gram(self, other: "Columns") -> Array:
        """(sets, columns × knots, other's columns × other's knots)."""
        beyond = (self.at[:, :, None] - other.at[:, None, :]) * self.side[:, :, None]
        mine = self._against(other)
        theirs = (mine if other is self else other._against(self)).transpose(2, 3, 0, 1, 4, 6, 5)
        raw = np.where(beyond >= 0, mine, theirs) * (self.side[:, :, None] == other.side[:, None, :])
        left, right = (
            each.explained.transpose(2, 0, 3, 1).reshape(len(each.at), -1, len(self.signs))
            for each in (self, other)
        )
        gram = (left * self.signs) @ right.transpose(0, 2, 1)
        gram += raw.transpose(4, 0, 1, 5, 2, 3, 6).reshape(gram.shape)
        if other is self and self.tails.shape[2] > 1:
            np.einsum("bii->bi", gram)[...] += np.moveaxis(self._ridge, 1, 0).reshape(len(gram), -1)
        return gram

    def _against(self, inner: "Columns") -> Array:
        """Cross-products with columns that start further from the end, by the binomial theorem."""
        distance = np.abs(self.at[:, :, None] - inner.at[:, None, :])
        size, groups = self.tails.shape[1:3]
        products = np.empty((size, groups, len(inner.powers), groups, *distance.shape))
        for j, power in enumerate(inner.powers):
            product = shifted(self.tails[..., None], distance, power)
            if self.rim:
                beyond = (self.rim[1][:, :, None] - inner.at[:, None, :]) * self.side[:, :, None]
                covered = (beyond > 0) | ((beyond == 0) & (self.side[:, :, None] < 0))
                product = product + self.rim[0][..., None] * (covered * beyond**power)
            products[:, :, j] = product
        return products


def times(factor: int, values: Array) -> Array:
    return values if factor == 1 else factor * values


def shifted(moments: Array, distance: Array, power: int) -> Array:
    """Σ (u + distance)^power from the sums of u^0 … u^power."""
    total = moments[0]
    for r in range(1, power + 1):
        total = total * distance + times(comb(power, r), moments[r])
    return total
