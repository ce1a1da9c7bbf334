"""Placing knots by refitting at each place, for fits whose loss running sums cannot give.

Those are quantile, resistant and constrained fits, and natural splines with their own outer knots. One knot
at a time scans its range and then closes in.
"""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..design.design import Design
from ..design.knots import placed
from ..estimators import estimator_of
from ..fits import BasisFit
from ..observations import Observations
from ..progress import checkpoint
from ..rules import is_constrained
from ..spec import Spec
from .placing import best_knots
from .segments import SegmentRule
from .working import fitted_or_none, objective, tidy, unpenalised

SCANNED = 24  # places over a knot's whole range
CLOSER, ZOOMS = 6, 7  # places in each closer look, and how many looks
MOST_SWEEPS = 4
FEW = 4  # more knots than this get one sweep from the least-squares knots


def needs_refits(spec: Spec) -> bool:
    return estimator_of(spec).reads_rows or is_constrained(spec) or spec.get("boundary") is not None


def loss_of(fit: BasisFit) -> float:
    return objective(fit) if fit.solution.loss is None else fit.solution.loss


class OneKnot:
    """The loss of `held` with one more knot."""

    def __init__(self, obs: Observations, held: Spec) -> None:
        self.obs, self.held = obs, replace(held, find_knots=None, knots_from="given", fixed=())
        self.rule = SegmentRule.of(Design(obs, unpenalised(held, held.knots or ())), 1)
        self.losses: dict[float, float] = {}

    def spec_at(self, t: float) -> Spec:
        return self.held.with_knots([*(self.held.knots or ()), *tidy(self.obs, np.array([t])).tolist()])

    def try_at(self, places: Array) -> None:
        values = self.rule.values
        if not self.rule.continuous:  # every place in a gap is the same model
            above = values.searchsorted(places, "right").clip(1, len(values) - 1)
            places = (values[above - 1] + values[above]) / 2
        if boundary := self.held.get("boundary"):
            low, high = self.obs.axis.transform(boundary)
            places = places[(low < places) & (places < high)]
        new = sorted(set(places[self.rule.allows(places)].tolist()) - set(self.losses))
        for done, t in enumerate(new):
            checkpoint(done / len(new))
            fit = fitted_or_none(self.obs, self.spec_at(t))
            self.losses[t] = loss_of(fit) if fit else math.inf

    def scan(self, count: int = SCANNED) -> None:
        values = self.rule.values
        self.try_at(np.append(np.quantile(values, np.linspace(0, 1, count)), self.rule.span))

    def best(self, start: Array) -> float | None:
        self.try_at(start)
        self.scan()
        for _ in range(ZOOMS if self.losses else 0):
            places = sorted(self.losses)
            lowest = int(np.argmin([self.losses[t] for t in places]))
            low, high = places[max(lowest - 1, 0)], places[min(lowest + 1, len(places) - 1)]
            self.try_at(np.linspace(low, high, CLOSER + 2)[1:-1])
        finite = [t for t in sorted(self.losses) if math.isfinite(self.losses[t])]
        return min(finite, key=self.losses.__getitem__, default=None)


def best_knots_by_refits(obs: Observations, spec: Spec, count: int) -> Spec:
    """`spec` with `count` more knots. It starts from the least-squares knots, and from evenly spread ones."""
    spec = replace(spec, find_knots=None, knots_from="given", fixed=())
    held = spec.knots or ()
    starts = [best_knots(obs, spec, count).knots or ()]
    if (boundary := spec.get("boundary")) and not boundary[0] < starts[0][0] <= starts[0][-1] < boundary[1]:
        starts = [(*held, *placed(obs, count, within=boundary))]
    if 1 < count <= FEW:
        starts.append((*held, *(knot for knot in placed(obs, count, within=boundary) if knot not in held)))
    swept = [_swept(obs, spec.with_knots(knots), held) for knots in starts if len(knots) == len(held) + count]
    return min(swept, key=lambda pair: pair[0])[1]


def _swept(obs: Observations, spec: Spec, held: tuple[float, ...]) -> tuple[float, Spec]:
    loss, free = math.inf, len(spec.knots or ()) - len(held)
    for _ in range(MOST_SWEEPS if 1 < free <= FEW else 1):
        before = loss
        for knot in [knot for knot in spec.knots or () if knot not in held]:
            one = OneKnot(obs, spec.with_knots(set(spec.knots or ()) - {knot}))
            if (place := one.best(obs.axis.transform([knot]))) is not None and one.losses[place] <= loss:
                loss, spec = one.losses[place], one.spec_at(place)
        if loss >= before * (1 - 1e-6):
            break
    return loss, spec
