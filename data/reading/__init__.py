"""From a file as its program saved it to a typed table. See docs/importing.md.

`formats` turns bytes into cells, `structure` finds the table among them, and `values` types its columns.
Each imports only from those after it, and from `base`.
"""

from .base.cells import Origin
from .base.names import unique_names
from .base.options import AmbiguousError, Reading, ReadOptions
from .base.sizes import check_unpacked
from .formats.detection import detect_format
from .formats.parquet import copy_metadata
from .formats.workbook import Sheet, read_sheet, sheet_memory
from .raw_cells import RawCells, read_cells
from .table import Table, read_table

__all__ = [
    "AmbiguousError",
    "Origin",
    "RawCells",
    "ReadOptions",
    "Reading",
    "Sheet",
    "Table",
    "check_unpacked",
    "copy_metadata",
    "detect_format",
    "read_cells",
    "read_sheet",
    "read_table",
    "sheet_memory",
    "unique_names",
]
