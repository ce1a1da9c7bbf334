"""What a cell looks like, before its column has a type."""

from enum import IntEnum

import numpy as np
import pyarrow as pa

from .cells import Cells, Grid
from .dates import date_form
from .numerals import form, is_bound, narrowed
from .vocabulary import FALSE, MISSING, TRUE


class Kind(IntEnum):
    """NUMBER and those after it are values."""

    BLANK = 0
    MISSING = 1
    WORD = 2
    NUMBER = 3
    DATE = 4
    LOGICAL = 5


def _kind(shape: str) -> Kind:
    if not shape:
        return Kind.BLANK
    if form(shape) or is_bound(shape):
        return Kind.NUMBER
    if shape in TRUE or shape in FALSE:
        return Kind.LOGICAL
    if MISSING.fullmatch(shape):
        return Kind.MISSING
    return Kind.DATE if date_form(shape) else Kind.WORD


def kinds(cells: Cells) -> np.ndarray:
    shapes = narrowed(cells).shapes
    return np.array([_kind(shape) for shape in shapes.distinct], np.int8)[shapes.index]


def row_kinds(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """The kinds of the cells in some rows, as a matrix."""
    text = pa.concat_arrays([column.text.take(rows) for column in grid.columns])
    return kinds(Cells(text)).reshape(len(grid.columns), len(rows)).T
