"""Tables as CSV and Excel, written a block at a time. Text stays text: no cell or name becomes a formula."""

import codecs
import math
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.fits import Fit
from knotlab.models.observations.axis import as_numbers, is_dated, is_quantity
from knotlab.models.observations.terms import labels
from knotlab.models.progress import checkpoint

from .spreadsheet import SERIAL_1970

BLOCK_CELLS = 50_000
SHEET_ROWS = 1_048_575  # below the names
FIRST_SERIAL = 61  # 1900-03-01, before which spreadsheets disagree about dates
# Text that a spreadsheet could take for a formula, and text that would make the guard ambiguous.
RISKY = r"\s*[=+\-@＝＋－＠]|['\t\r\n]"


def fitted_table(fit: Fit, lines: Array | None = None) -> pd.DataFrame:
    """The rows used, with the model's own columns and its fitted values. `lines` numbers them."""
    rows = fit.observations
    names = [rows.axis.name, rows.y_name, *fit.spec.columns, *(term.column for term in rows.terms)]
    number = pd.Series(rows.frame.index if lines is None else lines, name="row")
    parts = [number, rows.frame[list(dict.fromkeys(names))], fit.rows()]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def guarded(text: pd.Series) -> pd.Series:
    """With an apostrophe before risky text. Removing one leading apostrophe undoes it."""
    return text.mask(text.str.match(RISKY), "'" + text)


def _blocks(frame: pd.DataFrame) -> Iterator[tuple[int, pd.DataFrame]]:
    step = max(BLOCK_CELLS // frame.shape[1], 1)
    for start in range(0, len(frame), step):
        checkpoint(start / len(frame))
        yield start, frame.iloc[start : start + step]


def _date_unit(column: pd.Series) -> str:
    """The coarsest unit that loses nothing."""
    known = column.dropna()
    known = known.dt.tz_convert(None) if known.dt.tz else known
    return next(unit for unit in ("D", "s", "ms", "us", "ns") if (known.dt.floor(unit) == known).all())


def _written(column: pd.Series, unit: Any) -> Any:
    if not is_dated(column):
        return column if is_quantity(column) else guarded(labels(column))
    moments = (column.dt.tz_convert(None) if column.dt.tz else column).to_numpy()
    return np.where(column.isna(), "", np.char.replace(np.datetime_as_string(moments, unit), "T", " "))


def write_csv(frame: pd.DataFrame, file: IO[bytes]) -> None:
    """UTF-8 with the mark by which Excel knows it; numbers in full; dates in ISO form, in UTC."""
    style = csv.WriteOptions(include_header=False)

    def write(columns: list[Any]) -> None:
        csv.write_csv(
            pa.table({str(j): pa.array(each, from_pandas=True) for j, each in enumerate(columns)}),
            file,
            style,
        )

    file.write(codecs.BOM_UTF8)
    write([[name] for name in guarded(pd.Series(frame.columns, dtype="str"))])
    units = [_date_unit(column) if is_dated(column) else None for _, column in frame.items()]
    for _, block in _blocks(frame):
        write([_written(block.iloc[:, j], unit) for j, unit in enumerate(units)])


def check_sheet(rows: int) -> None:
    if rows > SHEET_ROWS:
        raise KnotlabError(
            f"An Excel sheet holds {SHEET_ROWS:,} rows, and this has {rows:,}. Download the CSV."
        )


def _cells(column: pd.Series) -> list[Any]:
    if not is_quantity(column):
        return labels(column).tolist()
    if not is_dated(column):
        return as_numbers(column).tolist()
    serial = as_numbers(column) + SERIAL_1970
    return np.where(serial < FIRST_SERIAL, labels(column).to_numpy(object), serial).tolist()


def _write_cell(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    if not isinstance(value, str):
        if math.isfinite(value):
            sheet.write_number(row, column, value, style)
    elif value.startswith("<r>"):  # XlsxWriter would take this for its own markup
        sheet.write_rich_string(row, column, value[0], value[1], value[2:])
    else:
        sheet.write_string(row, column, value, style)


def write_workbook(sheets: Mapping[str, pd.DataFrame], file: IO[bytes], folder: str | None = None) -> None:
    """Rows pass through temporary files in `folder`."""
    from xlsxwriter import Workbook

    check_sheet(max(map(len, sheets.values())))
    book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
    bold = book.add_format({"bold": True})
    day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{time}"}) for time in ("", " hh:mm:ss"))
    for title, frame in sheets.items():
        sheet = book.add_worksheet(title)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, frame.shape[1] - 1, 19)
        styles = [
            (day if _date_unit(c) == "D" else moment) if is_dated(c) else None for _, c in frame.items()
        ]
        for j, name in enumerate(frame.columns):
            _write_cell(sheet, 0, j, str(name), bold)
        for start, block in _blocks(frame):
            for i, values in enumerate(zip(*(_cells(c) for _, c in block.items()), strict=True), start + 1):
                for j, value in enumerate(values):
                    _write_cell(sheet, i, j, value, styles[j])
    book.close()
