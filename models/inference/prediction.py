"""Predictions for new rows, with both intervals and a note on each row."""

import numpy as np
import pandas as pd

from ..arrays import Array
from ..fits import Fit
from ..observations import Observations
from ..observations.axis import as_numbers
from ..observations.terms import Factor


def prediction_table(fit: Fit, frame: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
    """fit, se, lower and upper for the mean; prediction_lower and prediction_upper for a new row; a note."""
    table, single = fit.predict(frame, "confidence", level), fit.predict(frame, "prediction", level)
    table["prediction_lower"], table["prediction_upper"] = single["lower"].array, single["upper"].array
    table["note"] = _notes(fit.observations, frame)
    return table


def _notes(obs: Observations, frame: pd.DataFrame) -> Array:
    notes = np.full(len(frame), "", dtype=object)
    factors = {term.column: term for term in [*obs.terms, obs.group] if isinstance(term, Factor)}
    for name in dict.fromkeys([obs.axis.name, *(term.column for term in obs.terms), *factors]):
        blank = frame[name].isna().to_numpy()
        notes[blank] += f"No value for {name}. "
        if name in factors:
            notes[(factors[name].codes(frame[name]) < 0) & ~blank] += f"This {name} is not in the data. "
            continue
        values, known = as_numbers(obs.like(frame, name)), as_numbers(obs.frame[name])
        notes[np.isnan(values) & ~blank] += f"This {name} cannot be read. "
        no_log = (values <= 0) & (name == obs.axis.name and obs.axis.log)
        notes[no_log] += f"This {name} has no logarithm. "
        notes[((values < known.min()) | (values > known.max())) & ~no_log] += f"Extrapolated in {name}. "
    for column, neutral in ((obs.spec.offset, 0), (obs.spec.exposure, 1)):
        if column is not None and column in frame.columns:
            values = as_numbers(obs.like(frame, column))
            notes[np.isnan(values) | ((values <= 0) & bool(neutral))] += f"No value for {column}. "
        elif column is not None:
            notes += f"{column} is taken as {neutral}. "
    return pd.Series(notes, dtype="str").str.rstrip().to_numpy()
