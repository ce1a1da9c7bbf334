"""Parquet files, with what pandas, R and knotlab itself keep in their metadata."""

import contextlib
import json
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, Limits

from ..base.cells import TEXT, Body, Origin
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.sizes import check_table_size, check_unpacked
from ..base.wording import quoted, quoted_list
from .arrow_columns import arrow_body, decoded, with_short_decimals

# The metadata keys of a table that knotlab stored. docs/sharing.md describes them.
LINES, ORIGIN = b"knotlab.lines", b"knotlab.origin"
_BAD_METADATA = (LookupError, TypeError, ValueError, OverflowError)


def read_parquet(path: Path, options: ReadOptions, name: str, notes: Notes) -> Body:
    table, schema, metadata = _load(path, name)
    is_copy = LINES in metadata
    factors = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    declared = factors if b"r" in metadata else _pandas_categoricals(metadata)
    types = dict(options.types)
    for place, field in enumerate(schema):
        column = table.column(place)
        if pa.types.is_dictionary(field.type):
            if field.name not in types and (field.type.ordered or field.name in declared):
                _note_level_order(field.name, column, notes)
            else:
                column = decoded(column)
        elif types.get(field.name) != "number" and (starts := _period_starts(field, column)) is not None:
            notes.add(f"Column {quoted(field.name)}: read each period as its first day.", revision=True)
            column = starts
        elif isinstance(field.type, pa.BaseExtensionType):
            column = pa.chunked_array([chunk.storage for chunk in column.chunks], field.type.storage_type)
        table = table.set_column(place, field.name, column)
    if is_copy:
        body = arrow_body(table, factors, options, name, notes)
        lines = _unpacked(metadata[LINES], len(body.lines))
        origin = _origin(metadata.get(ORIGIN, b""), len(body.lines))
        return replace(body, lines=body.lines if lines is None else lines, verbatim=True, origin=origin)
    table = _with_range_index(with_short_decimals(table, notes), metadata, notes)
    return arrow_body(table, factors, options, name, notes)


def _load(path: Path, name: str) -> tuple[pa.Table, pa.Schema, dict[bytes, bytes]]:
    """The table, the types that its writer gave it, and the file's metadata."""
    from pyarrow import parquet

    try:
        meta = parquet.read_metadata(path)
        check_table_size(name, meta.num_rows, meta.num_columns)
        check_unpacked(name, sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)))
        schema = meta.schema.to_arrow_schema()
        # Text is read as a dictionary, which is small, until its full size has been checked.
        packed = [field.name for field in schema if field.type in (pa.string(), TEXT)]
        with parquet.ParquetFile(path, read_dictionary=packed) as file:
            table = file.read()
        check_unpacked(name, sum(_size(chunk) for column in table.columns for chunk in column.chunks))
    except MemoryError:
        raise
    except (pa.ArrowException, OSError):
        raise KnotlabError(f"{name} is a damaged Parquet file. Save it again.") from None
    return table, schema, meta.metadata or {}


def _size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type) and array.type.value_type in (pa.string(), TEXT):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return array.nbytes


def copy_metadata(lines: np.ndarray, origin: Origin | None) -> dict[bytes, str]:
    """What knotlab writes into a table that it stores."""
    metadata = {LINES: _packed(lines)}
    if origin:
        metadata[ORIGIN] = _packed(np.append(origin.positions, origin.size))
    return metadata


def _packed(numbers: np.ndarray) -> str:
    return zlib.compress(np.diff(numbers, prepend=0).astype("<i8").tobytes()).hex()


def _unpacked(packed: bytes, count: int) -> np.ndarray | None:
    with contextlib.suppress(ValueError, zlib.error):
        steps = zlib.decompressobj().decompress(bytes.fromhex(packed.decode()), 8 * count)
        return np.frombuffer(steps, "<i8").reshape(count).cumsum()
    return None


def _origin(packed: bytes, rows: int) -> Origin | None:
    """A hold-out is drawn among all its rows, so it is no larger than a table on any ordinary server."""
    numbers = _unpacked(packed, rows + 1)
    if numbers is None or numbers[0] < 0 or (numbers[1:] <= numbers[:-1]).any():
        return None
    return Origin(int(numbers[-1]), numbers[:-1]) if numbers[-1] <= max(LIMITS.rows, Limits.rows) else None


def _pandas_categoricals(metadata: dict[bytes, bytes]) -> set[str]:
    with contextlib.suppress(*_BAD_METADATA):
        columns = json.loads(metadata[b"pandas"])["columns"]
        return {column["field_name"] for column in columns if column["pandas_type"] == "categorical"}
    return set()


def _note_level_order(title: str, column: pa.ChunkedArray, notes: Notes) -> None:
    levels = column.chunk(0).dictionary.to_pylist() if column.num_chunks else []
    if levels != sorted(levels):
        text = f"Column {quoted(title)}: kept the file's order of levels, {quoted_list(levels)}."
        notes.add(text, revision=True)


def _period_starts(field: pa.Field, column: pa.ChunkedArray) -> pa.Array | None:
    """The first days of pandas periods. Their Arrow type exists only once pandas has registered it."""
    with contextlib.suppress(*_BAD_METADATA):
        if getattr(field.type, "extension_name", None) == "pandas.period":
            frequency, ordinals = field.type.freq, column.combine_chunks().storage
        else:
            frequency, ordinals = json.loads(field.metadata[b"ARROW:extension:metadata"])["freq"], column
        periods = pd.PeriodIndex.from_ordinals(ordinals.fill_null(pd.NaT.value).to_numpy(), freq=frequency)
        return pa.array(periods.to_timestamp())
    return None


def _with_range_index(table: pa.Table, metadata: dict[bytes, bytes], notes: Notes) -> pa.Table:
    """pandas saves an evenly spaced index, such as a run of years, in the metadata alone."""
    with contextlib.suppress(*_BAD_METADATA):
        (index,) = json.loads(metadata[b"pandas"])["index_columns"]
        values = range(index["start"], index["stop"], index["step"])
        if len(values) == len(table) and (index["name"] is not None or values != range(len(table))):
            title = "index" if index["name"] is None else str(index["name"])
            if title not in table.column_names:
                table = table.add_column(
                    0, title, pa.array(np.arange(values.start, values.stop, values.step))
                )
                notes.add(f"Read the pandas index as the column {quoted(title)}.", revision=True)
    return table
