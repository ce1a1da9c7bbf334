"""The registry of estimators."""

from ..shapes import SHAPES
from ..solvers.least_squares import solve
from ..spec import Spec
from .base import Estimator
from .bayes import BAYES
from .lasso import LASSO
from .pcr import PCR
from .quantile import QUANTILES
from .resistant import RESISTANT
from .ridge import RIDGE
from .smoothing import SMOOTHING

ESTIMATORS: dict[str, Estimator] = {
    "least_squares": Estimator(
        "Least squares", lambda design: solve, searches=True, any_errors=True, constrainable=True
    ),
    "smoothing": SMOOTHING,
    "ridge": RIDGE,
    "lasso": LASSO,
    "bayes": BAYES,
    "pcr": PCR,
    "quantile": QUANTILES,
    "resistant": RESISTANT,
}


def estimator_of(spec: Spec) -> Estimator:
    return ESTIMATORS[spec.estimator or SHAPES[spec.model].estimator]


def with_estimator(spec: Spec, name: str | None) -> Spec:
    """`spec` under another estimator, without the settings of the one that it had."""
    return spec.updated(estimator=name, **dict.fromkeys(each.name for each in estimator_of(spec).parameters))
