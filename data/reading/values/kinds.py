"""What a cell looks like, before its column has a type."""

from enum import IntEnum

import numpy as np
import pyarrow as pa

from ..base.cells import Cells, Grid
from ..base.vocabulary import FALSE, MISSING, TRUE
from .dates import date_format
from .numbers import ascii_digits, is_bound, number_format


class Kind(IntEnum):
    """NUMBER and those after it are values."""

    BLANK = 0
    MISSING = 1
    WORD = 2
    NUMBER = 3
    DATE = 4
    LOGICAL = 5
    FLAGGED = 6  # a number with a footnote's mark


def _kind(pattern: str) -> Kind:
    if not pattern:
        return Kind.BLANK
    if written := number_format(pattern):
        return Kind.FLAGGED if written.flag else Kind.NUMBER
    if is_bound(pattern):
        return Kind.NUMBER
    if pattern in TRUE or pattern in FALSE:
        return Kind.LOGICAL
    if MISSING.fullmatch(pattern):
        return Kind.MISSING
    return Kind.DATE if date_format(pattern) else Kind.WORD


def kinds(cells: Cells) -> np.ndarray:
    patterns = ascii_digits(cells).patterns
    return np.array([_kind(pattern) for pattern in patterns.distinct], np.int8)[patterns.index]


def row_kinds(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """The kinds of the cells in some rows, as a matrix."""
    text = pa.concat_arrays([column.text.take(rows) for column in grid.columns])
    return kinds(Cells(text)).reshape(len(grid.columns), len(rows)).T
