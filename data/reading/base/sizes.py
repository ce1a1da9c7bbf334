"""The limits that a table must keep."""

from knotlab.limits import LIMITS, MB

HEADER_SEARCH_ROWS = 500  # filled rows searched for the header


def check_table_size(name: str, rows: int, columns: int) -> None:
    LIMITS.check("columns", columns, f"{name} has {columns:,} columns", "Keep only the columns you need.")
    LIMITS.check("rows", rows, f"{name} has {rows:,} rows", "Take a sample of them, or split the file.")
    cells = rows * columns
    LIMITS.check("cells", cells, f"{name} has {cells:,} cells", "Keep only the rows and columns you need.")


def check_grid_size(name: str, lines: int, columns: int) -> None:
    """Refuse a grid before it is read, if its table would be too large even below a long preamble."""
    body = max(lines - HEADER_SEARCH_ROWS, 0)
    if body > LIMITS.rows or body * columns > LIMITS.cells or columns > LIMITS.columns:
        check_table_size(name, lines - 1, columns)


def check_unpacked(name: str, size: int) -> None:
    remedy = "Keep only the data you need, or save it as CSV."
    LIMITS.check("unpacked_mb", size / MB, f"{name} unpacks to {size / MB:,.0f} MB", remedy)
