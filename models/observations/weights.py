"""The weight of each row, from the column that the spec names for it."""

import numpy as np
import pandas as pd

from ..arrays import Array
from ..spec import Spec
from .axis import as_numbers


def weighting(spec: Spec) -> tuple[object, ...]:
    """Specs that agree on this weigh their rows alike."""
    return spec.weights, spec.counts, spec.se, bool(spec.se and spec.log_y)


def row_weights(frame: pd.DataFrame, spec: Spec, y: str) -> Array | None:
    """Precisions up to a constant, or counts; NaN where a row's is unusable. None without a column for them.

    A standard error gives 1 / se². That of log y is se / y, by the delta method.
    """

    def positive(name: str) -> Array:
        values = as_numbers(pd.to_numeric(frame[name], errors="coerce"))
        return np.where(values > 0, values, np.nan)

    if (name := spec.weights or spec.counts) is not None and name in frame.columns:
        return positive(name)
    if spec.se is None or spec.se not in frame.columns or (spec.log_y and y not in frame.columns):
        return None
    return np.square((positive(y) if spec.log_y else 1.0) / positive(spec.se))
