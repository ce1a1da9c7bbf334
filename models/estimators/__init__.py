"""The registry of estimators."""

from ..least_squares import solve
from ..shapes import SHAPES
from ..spec import Spec
from .base import Estimator
from .bayes import BAYES
from .lasso import LASSO
from .pcr import PCR
from .ridge import RIDGE
from .smoothing import SMOOTHING

ESTIMATORS: dict[str, Estimator] = {
    "least_squares": Estimator("Least squares", lambda design: solve, errors=("robust", "newey_west", "ar1")),
    "smoothing": SMOOTHING,
    "ridge": RIDGE,
    "lasso": LASSO,
    "bayes": BAYES,
    "pcr": PCR,
}


def estimator_of(spec: Spec) -> Estimator:
    return ESTIMATORS[spec.estimator or SHAPES[spec.model].estimator]
