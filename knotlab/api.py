"""The Python interface. docs/api.md is its manual."""

import os
from dataclasses import fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from knotlab.data.reading import ReadOptions, Table, read_table

from .analysis.formula import parsed
from .analysis.frames import as_frame, typed_frame
from .analysis.requests import requested
from .errors import KnotlabError
from .result import Fit


def read(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read a table. `.frame` holds it, and `.notes` says what was skipped or reinterpreted."""
    if not isinstance(path, str | os.PathLike):
        raise KnotlabError(f"read takes the path of a file, not a {type(path).__name__}.")
    known = [field.name for field in fields(ReadOptions)]
    if unknown := [name for name in options if name not in known]:
        close = get_close_matches(unknown[0], known, 1, 0)
        raise KnotlabError(f"read has no option {unknown[0]}. Did you mean {close[0]}?")
    given = {name: option for name, option in options.items() if option is not None}
    return read_table(Path(path).expanduser(), ReadOptions(**given))


def _table(data: Any) -> Table:
    if isinstance(data, str | os.PathLike):
        return read(data)
    if isinstance(data, Table):
        return data
    frame = as_frame(data)
    return Table(frame, [], (), None, np.arange(1, len(frame) + 1))


def fit(
    data: Any,
    x: Any = None,
    y: Any = None,
    model: str | None = None,
    formula: str | None = None,
    **options: Any,
) -> Fit:
    """Fit y on x, or a `formula`. `data` is a pandas, Polars or Arrow table, one from `read` or a path.

    The model is linear by default, and piecewise with an `intervention`.
    """
    table = _table(data)
    logged: tuple[str, ...] = ()  # columns whose logarithms the formula asks for
    given = {k: v for k, v in ({"x": x, "y": y, "model": model} | options).items() if v is not None}
    if formula is not None:
        found = parsed(formula, table.frame)
        if twice := [name for name in given if name in found.options]:
            raise KnotlabError(f"The formula already sets {twice[0]}. Leave out one of the two.")
        table, given, logged = replace(table, frame=found.frame), given | found.options, found.logged
        if given["model"] == "linear" and "intervention" in given:
            del given["model"]
    if "x" not in given or "y" not in given:
        raise KnotlabError('Give both x and y, or a formula such as "price ~ sqft + grade".')
    shape = given.pop("model", "piecewise" if "intervention" in given else "linear")
    request = replace(requested(table, given.pop("x"), given.pop("y"), shape, given), logged=logged)
    return Fit(request.fit(), request, table.notes)


def explore(data: Any, port: int = 0, browser: bool = True, block: bool | None = None) -> str:
    """Open the lab on a table, on this machine only, and return its address.

    A script waits here until Ctrl+C. A notebook or prompt goes on, and a notebook shows the lab in place.
    """
    from knotlab.components.server.serving import explore_table

    table = _table(data)
    return explore_table(replace(table, frame=typed_frame(table.frame)), port, browser, block)
