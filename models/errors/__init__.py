"""The registry of error models."""

from ..spec import Spec
from .ar1 import AR1
from .base import ErrorModel
from .sandwich import NEWEY_WEST, ROBUST


def _independent(spec: Spec, n: int, phi: float) -> str:
    return "Errors were taken to be independent."


ERRORS: dict[str, ErrorModel] = {
    "auto": ErrorModel("Automatic", _independent, textbook=True),
    "independent": ErrorModel("Independent", _independent, uneven="never", serial="never", textbook=True),
    "robust": ROBUST,
    "newey_west": NEWEY_WEST,
    "ar1": AR1,
}


def is_series(spec: Spec) -> bool:
    """Whether the model treats x as time, so that it may only be tested on later rows."""
    return bool(spec.lags or spec.season) or ERRORS[spec.errors].serial == "always"
