"""The registry of estimators."""

from ..least_squares import solve
from ..shapes import SHAPES
from ..spec import Spec
from .base import Estimator
from .smoothing import SMOOTHING

ESTIMATORS: dict[str, Estimator] = {
    "least_squares": Estimator("Least squares", lambda design: solve, errors=("robust", "newey_west", "ar1")),
    "smoothing": SMOOTHING,
}


def estimator_of(spec: Spec) -> Estimator:
    return ESTIMATORS[spec.estimator or SHAPES[spec.model].estimator]
