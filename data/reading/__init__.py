"""From a file as its program saved it to a typed table. See docs/importing.md."""

from .options import AmbiguousError, Reading, ReadOptions
from .table import Table, read_table

__all__ = ["AmbiguousError", "ReadOptions", "Reading", "Table", "read_table"]
