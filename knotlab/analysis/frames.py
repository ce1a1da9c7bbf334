"""From a table in Python, of any library and any types, to columns of numbers, dates and labels."""

import datetime
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.models.observations.axis import is_quantity, zone_of
from knotlab.models.observations.terms import as_factor


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas, Polars or Arrow table, or a dict of columns, as a DataFrame whose columns' names are text."""
    try:
        if isinstance(data, pd.DataFrame):
            frame = data
        elif hasattr(data, "__arrow_c_stream__"):
            frame = _from_arrow(pa.table(data))
        else:
            frame = pd.DataFrame(dict(data))
    except (TypeError, ValueError, pa.ArrowException):
        raise KnotlabError(
            "Give the data as a DataFrame of pandas or Polars (collect a lazy one), an Arrow table, "
            "or a dict of equally long columns."
        ) from None
    if all(isinstance(name, str) for name in frame.columns):
        return frame
    return frame.set_axis([_spelled(name) for name in frame.columns], axis=1)


def _from_arrow(table: pa.Table) -> pd.DataFrame:
    """The columns keep their Arrow types until they are used, so that one of lists is no obstacle."""
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def _spelled(name: Any) -> str:
    """The levels of a MultiIndex's name are joined by spaces."""
    parts = name if isinstance(name, tuple) else (name,)
    return " ".join(text for part in parts if (text := str(part)))


def column_named(frame: pd.DataFrame, name: Any) -> str:
    """The table's spelling of `name`, which may differ in letter case alone."""
    name = _spelled(name)
    if name in frame.columns:
        if not isinstance(frame.columns.get_loc(name), int):
            raise KnotlabError(f"The table has several columns named {name}. Rename all but one.")
        return name
    names = [str(column) for column in frame.columns]
    same = [column for column in names if column.casefold() == name.strip().casefold()]
    if len(same) == 1:
        return same[0]
    if name in frame.index.names:
        raise KnotlabError(f"{name} is the table's index. Make it a column with reset_index().")
    close = get_close_matches(name, names, 1)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from {formats.listing(names, most=12)}."
    raise KnotlabError(f"The table has no column named {name}. {hint}")


def typed_column(frame: pd.DataFrame, name: Any) -> pd.Series:
    return with_plain_dtype(frame[column_named(frame, name)])


def with_plain_dtype(column: pd.Series) -> pd.Series:
    """Periods as their first day, durations as days, and objects as numbers or dates if they all are."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = _without_arrow(column)
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "m":
        return column / pd.Timedelta(days=1)
    if column.dtype != object:
        return column
    kind = pd.api.types.infer_dtype(column)
    if kind in ("floating", "integer", "mixed-integer-float", "decimal", "boolean"):
        return pd.to_numeric(column).astype(float)
    return _dates(column) if kind in ("date", "datetime") else column


def _without_arrow(column: pd.Series) -> pd.Series:
    """Only an ordered dictionary declares its levels' order. Another lists them as they happened to come."""
    values = pa.chunked_array(pa.array(column.array))
    if pa.types.is_dictionary(kind := values.type):
        plain = pa.large_string() if pa.types.is_string_view(kind.value_type) else kind.value_type
        values = values.cast(pa.dictionary(pa.int64(), plain, kind.ordered))
        values = values if kind.ordered else values.cast(plain)
    elif pa.types.is_nested(kind):
        return pd.Series(values.to_pylist(), column.index, name=column.name).astype("str")
    return values.to_pandas(date_as_object=False).set_axis(column.index).rename(column.name)


def _dates(column: pd.Series) -> pd.Series:
    """Moments with several offsets, as on both sides of a clock change, are given in UTC."""
    zones = {getattr(value, "tzinfo", None) for value in column.dropna()}
    if None in zones and len(zones) > 1:
        raise KnotlabError(f"{column.name} has times with a zone and times without. Give all or none a zone.")
    return pd.to_datetime(column, utc=len(zones) > 1)


def typed_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy as the reader would give it, with a named or dated index as a column and times in UTC."""
    index = frame.index
    named = any(name is not None for name in index.names)
    if (named or isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)) and not any(
        name in frame.columns for name in index.names
    ):
        frame = as_frame(frame.reset_index())
    columns = {}
    for name in frame:
        values = typed_column(frame, name)
        values = values.dt.tz_convert(None) if zone_of(values) else values
        columns[name] = (values if is_quantity(values) else as_factor(values)).array
    return pd.DataFrame(columns)


def positions_of(index: pd.Index, labels: Iterable[Any]) -> list[int]:
    """The rows that `frame.loc[label]` gives, for each label. So "2020-01" is a month of a dated index."""
    if index.inferred_type in ("datetime", "date"):
        index = pd.DatetimeIndex(with_plain_dtype(index.to_series()))
    found, every = np.zeros(len(index), dtype=bool), np.arange(len(index))
    for label in labels:
        try:
            key = label
            if isinstance(label, datetime.date | np.datetime64):
                key = pd.Timestamp(label)
                key = key if key.tz else key.tz_localize(getattr(index, "tz", None))
            rows = every[index.get_loc(key)]
        except (KeyError, TypeError, ValueError, pd.errors.InvalidIndexError):
            rows = every[:0]
        if not rows.size:
            raise KnotlabError(f"The table has no row {label} to exclude. Give labels from its index.")
        found[rows] = True
    return np.flatnonzero(found).tolist()
