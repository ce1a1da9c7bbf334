"""How many knots the rows support."""

import math
from dataclasses import dataclass, replace

from ..knots import checked_knots
from ..observations import Observations
from ..spec import Spec

MOST = 10
SHOWN = 3  # counts up to this are always tried
PATIENCE = 2  # counts past the best BIC
LEVEL = 0.025  # for the step up from a supported count
STRICT = 0.004  # for a step up from one that is not, where missing knots may have hidden the earlier steps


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


def knot_counts(observations: Observations, spec: Spec) -> KnotCounts:
    """The largest count, up to the one with the best BIC, whose last knot passes the break test.

    The knots of `spec` are held.
    """
    from ..breaks.ladder import Ladder  # which itself searches

    ladder = Ladder.of(observations, replace(spec, knots=checked_knots(observations, spec.knots or ())))
    counts: list[KnotCount] = []
    best = 0
    for count in range(MOST + 1):
        fit = ladder.fit_or_none(count) if count else ladder.fit(0)
        if fit is None or (count and fit.df_residual < 1):
            break
        p_value = ladder.evidence(count).p_value if count else math.nan
        counts.append(KnotCount(count, fit.spec.knots or (), fit.deviance, fit.bic, p_value))
        if fit.exact or fit.bic < counts[best].bic:
            best = count
        if fit.exact or count >= max(SHOWN, best + PATIENCE):
            break
    chosen = 0
    for row in counts[1 : best + 1]:
        if row.p_value <= (LEVEL if chosen == row.count - 1 else STRICT):
            chosen = row.count
    return KnotCounts(tuple(counts), chosen)
