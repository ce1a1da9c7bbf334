"""The best fit with each small number of knots, beside the one that Auto chooses."""

import math
from dataclasses import dataclass

from ..fits import fit_basis
from ..observations import Observations
from ..spec import Spec
from .count_path import KnotCountPath
from .detection import MOST_TESTED, detect

SHOWN = 3  # counts up to this are always tried


@dataclass(frozen=True)
class KnotCount:
    count: int  # of searched knots
    knots: tuple[float, ...]  # with the held ones
    error: float  # the RSS or the deviance
    bic: float  # NaN for an exact fit
    p_value: float  # of this count against one fewer; NaN where it is not tested
    chosen: bool


def knot_counts(observations: Observations, spec: Spec) -> list[KnotCount]:
    """Beside the knots of `spec`: from none to one past Auto's choice, or a few and a large choice."""
    path, counts = KnotCountPath.of(observations, spec), []
    found = detect(path)
    tried = range(1 + (max(found.count + 1, SHOWN) if found.count < MOST_TESTED else SHOWN))
    for count in sorted({*tried, found.count}):
        fit = fit_basis(observations, found.spec) if count == found.count else path.fit_or_none(count)
        if fit and (fit.df_residual >= 1 or count == found.count):
            p_value = path.evidence(count).p_value if count in tried[1:] else math.nan
            knots = fit.spec.knots or ()
            counts.append(
                KnotCount(count, knots, fit.deviance, fit.summary().bic, p_value, count == found.count)
            )
    return counts
