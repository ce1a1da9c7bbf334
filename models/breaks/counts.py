"""How many knots the rows support."""

import math
from dataclasses import dataclass, replace

from ..design.knots import checked_knots
from ..observations import Observations
from ..spec import Spec
from .count_path import KnotCountPath

MOST = 10
SHOWN = 3  # counts up to this are always tried
PATIENCE = 2  # counts past the best BIC
LEVEL = 0.02  # for the step up from a supported count
STRICT = 0.001  # for a step up from one that is not, where missing knots may have hidden the earlier steps


@dataclass(frozen=True)
class KnotCount:
    count: int  # of searched knots
    knots: tuple[float, ...]  # with the held ones
    error: float  # the RSS or the deviance
    bic: float  # NaN for an exact fit
    p_value: float  # of this count against one fewer; NaN for none


@dataclass(frozen=True)
class KnotCounts:
    counts: tuple[KnotCount, ...]
    chosen: int


class Counting:
    """The largest count, up to the one with the best BIC, whose last knot passes the break test.

    The knots of `spec` are held.
    """

    def __init__(self, observations: Observations, spec: Spec) -> None:

        held = checked_knots(observations, spec.knots or ())
        self.path = path = KnotCountPath.of(observations, replace(spec, knots=held))
        self.tried: list[KnotCount] = []
        best = 0
        for count in range(MOST + 1):
            fit = path.fit_or_none(count) if count else path.fit(0)
            if fit is None or (count and fit.df_residual < 1):
                break
            self.tried.append(
                KnotCount(count, fit.spec.knots or (), fit.deviance, fit.summary().bic, math.nan)
            )
            if fit.exact or self.tried[count].bic < self.tried[best].bic:
                best = count
            if fit.exact or count >= max(SHOWN, best + PATIENCE):
                break
        self.chosen = 0
        for count in range(1, best + 1):
            if path.evidence(count).p_value <= (LEVEL if self.chosen == count - 1 else STRICT):
                self.chosen = count


def knot_counts(observations: Observations, spec: Spec) -> KnotCounts:
    """What `find_knots="auto"` weighs, with the test of every count that it tried."""
    counting = Counting(observations, spec)
    tested = [replace(row, p_value=counting.path.evidence(row.count).p_value) for row in counting.tried[1:]]
    return KnotCounts((counting.tried[0], *tested), counting.chosen)
