"""The Python interface. docs/api.md is its manual."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from knotlab.data.reading import ReadOptions, Table, read_table
from knotlab.models import fitting
from knotlab.models.fit import Fit as Model

from .analysis.requests import as_frame, as_tuple, requested
from .errors import KnotlabError


def read(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read a table. `.frame` holds it, and `.notes` says what was skipped or reinterpreted."""
    if not isinstance(path, str | os.PathLike):
        raise KnotlabError(f"read takes the path of a file, not a {type(path).__name__}.")
    known = [field.name for field in fields(ReadOptions)]
    if unknown := [name for name in options if name not in known]:
        close = get_close_matches(unknown[0], known, 1, 0)
        raise KnotlabError(f"read has no option {unknown[0]}. Did you mean {close[0]}?")
    options["types"] = tuple(dict(options.get("types") or {}).items())
    return read_table(Path(path).expanduser(), ReadOptions(**options))


def fit(data: Any, x: str, y: str, model: str = "linear", **options: Any) -> "Fit":
    """Fit y on x. `data` is a DataFrame, a table from `read` or the path of a file."""
    if isinstance(data, str | os.PathLike):
        data = read(data)
    request = requested(as_frame(data.frame if isinstance(data, Table) else data), x, y, model, options)
    return Fit(request.fit(), request.selection.left_out)


class Fit:
    """A fitted model."""

    def __init__(self, model: Model, left_out: Mapping[str, int]) -> None:
        self._model, self._left_out = model, left_out

    def summary(self) -> Mapping[str, Any]:
        """n, r2, aic and the other figures, each computed when first read; `None` where not defined."""
        return self._model.summary()

    def terms(self) -> pd.DataFrame:
        """The coefficients, in the units of the data."""
        return self._model.terms()

    def rows(self) -> pd.DataFrame:
        """The fitted value, residual and influence of each row used, under the table's index."""
        return self._model.rows()

    def predict(self, frame: Any, interval: str = "confidence", level: float = 0.95) -> pd.DataFrame:
        """The mean response of new rows, with its confidence interval or their prediction interval."""
        return self._model.predict(as_frame(frame), interval, level)

    def with_knots(self, knots: Iterable[Any]) -> "Fit":
        """A new fit with these knots, in a time that does not depend on the number of rows."""
        return Fit(fitting.with_knots(self._model, as_tuple(knots)), self._left_out)
