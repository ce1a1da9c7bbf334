"""Finding knots. docs/breaks.md describes the method."""

from dataclasses import replace

from ..knots import checked_knots
from ..observations import Observations
from ..spec import Spec
from .counts import Counting, KnotCount, KnotCounts, knot_counts
from .optimum import best_knots
from .profile import Landscape, landscape, nearest_optimum, on_limit
from .segments import default_min_points

__all__ = [
    "KnotCount",
    "KnotCounts",
    "Landscape",
    "default_min_points",
    "knot_counts",
    "landscape",
    "nearest_optimum",
    "on_limit",
    "with_found_knots",
]


def with_found_knots(observations: Observations, spec: Spec) -> Spec:
    """`spec` with `find_knots` more knots than it holds."""
    held = checked_knots(observations, spec.knots or ())
    if spec.find_knots == "auto":
        counting = Counting(observations, spec)
        knots = counting.tried[counting.chosen].knots
    else:
        knots = best_knots(observations, replace(spec, knots=held), int(spec.find_knots or 0)).knots or ()
    fixed = held if spec.knots_from == "given" else spec.fixed
    return replace(spec, knots=knots, find_knots=None, knots_from="searched", fixed=fixed)
