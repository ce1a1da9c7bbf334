"""LOESS has no basis, so it brings its own fit."""

from typing import TYPE_CHECKING

from ..parameters import Parameter
from ..spec import Spec
from .base import Shape

if TYPE_CHECKING:
    from ..fit import Fit
    from ..observations import Observations


def _fit(observations: "Observations", spec: Spec) -> "Fit":
    from ..loess_fit import LoessFit  # which imports the registry that this shape is in

    return LoessFit(observations, spec, *(LOESS.setting(spec, p.name) for p in LOESS.parameters))


LOESS: Shape = Shape(
    "LOESS",
    "At each x, a small regression on the rows nearby.",
    None,
    (
        Parameter("span", "Span", "number", 0.005, 1, default=0.75, slider=(0.05, 1)),
        Parameter("degree", "Degree", "whole", 0, 2, default=2, advanced=True),
        Parameter("iterations", "Robustness passes", "whole", 0, 10, default=0, advanced=True),
    ),
    fitter=_fit,
)
