"""Parquet, Stata and SPSS files, whose columns come with names and types."""

import contextlib
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError

from ..base.cells import MAX_EXACT_INTEGER, TEXT, Body, Cells, to_mask
from ..base.names import unique_names
from ..base.options import ReadOptions
from ..base.sizes import check_table_size, check_unpacked
from ..base.wording import cite_rows, quoted

LINES = b"knotlab.lines"  # Parquet metadata: the steps between the rows' numbers, as deflated int64


def read_parquet(path: Path, options: ReadOptions, name: str, notes: list[str]) -> Body:
    from pyarrow import parquet

    try:
        meta = parquet.read_metadata(path)
        check_table_size(name, meta.num_rows, meta.num_columns)
        check_unpacked(name, sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)))
        schema = meta.schema.to_arrow_schema()
        # Text stays packed until its size is known.
        packed = [field.name for field in schema if field.type in (pa.string(), TEXT)]
        with parquet.ParquetFile(path, read_dictionary=packed) as file:
            table = file.read()
        check_unpacked(name, sum(_size(chunk) for column in table.columns for chunk in column.chunks))
    except MemoryError:
        raise
    except (pa.ArrowException, OSError):
        raise KnotlabError(f"{name} is a damaged Parquet file. Save it again.") from None
    levels = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    body = _body(table, levels, options, name, notes)
    with contextlib.suppress(KeyError, ValueError, zlib.error):  # only a shared or saved table has them
        packed_steps = bytes.fromhex((meta.metadata or {})[LINES].decode())
        steps = np.frombuffer(zlib.decompressobj().decompress(packed_steps, 8 * len(table)), "<i8")
        body = replace(body, lines=steps.reshape(len(table)).cumsum())
    return body


def _size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type) and array.type.value_type in (pa.string(), TEXT):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return array.nbytes


def read_labelled(path: Path, program: str, options: ReadOptions, name: str, notes: list[str]) -> Body:
    """A Stata or SPSS file. A column whose every value has a label is read as its labels."""
    import pyreadstat

    read = {"Stata": pyreadstat.read_dta, "SPSS": pyreadstat.read_sav}[program]
    try:
        _, meta = read(path, metadataonly=True)
        check_table_size(name, meta.number_rows or 0, meta.number_columns or 0)
        check_unpacked(name, (meta.number_rows or 0) * sum(meta.variable_storage_width.values()))
        frame, meta = read(path)
        table = pa.Table.from_pandas(frame, preserve_index=False)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise KnotlabError(f"{name} is a damaged {program} file. Save it again.") from None
    levels = set()
    for column, labels in meta.variable_value_labels.items():
        if frame[column].dropna().isin(labels).all() and dict(options.types).get(column) != "number":
            text = pa.array(frame[column].map(labels), TEXT, from_pandas=True)
            table = table.set_column(table.column_names.index(column), column, text)
            levels.add(column)
            notes.append(f"Column {quoted(column)}: read as its labels. As numbers, it gives their codes.")
    return _body(table, levels, options, name, notes)


def _body(table: pa.Table, levels: set[str], options: ReadOptions, name: str, notes: list[str]) -> Body:
    """`levels` names the columns that the file declares to be factors."""
    if not len(table):
        raise KnotlabError(f"{name} has no data rows. Check that it was saved in full.")
    names = unique_names(dict(enumerate(table.column_names, 1)), notes)
    types = dict(options.types)
    columns: dict[str, Cells | pa.Array] = {}
    for title, given, chunks in zip(names, table.column_names, table.columns, strict=True):
        kind = chunks.type.value_type if pa.types.is_dictionary(chunks.type) else chunks.type
        try:
            array = chunks.cast(TEXT if kind == pa.string() else kind).combine_chunks()
            if given in levels and title not in types:
                columns[title] = array.cast(TEXT)
            else:
                columns[title] = _column(array, types.get(title), f"Column {quoted(title)}", notes)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            notes.append(
                f"Left out column {quoted(title)}, whose cells are not single numbers, dates or text."
            )
    if not columns:
        raise KnotlabError(f"{name} has no column of numbers, dates or text. Save a flat table.")
    return Body(columns, np.arange(len(table)) + 1)


def _column(array: pa.Array, requested: str | None, title: str, notes: list[str]) -> Cells | pa.Array:
    """The array as a table holds it, or as cells where its values need reading."""
    kind = array.type
    if pa.types.is_floating(kind):
        array = array.cast(pa.float64())
        if len(infinite := np.flatnonzero(to_mask(pc.is_inf(array)))):
            notes.append(f"{title}: read infinity as missing in {cite_rows(infinite + 1)}.")
        array = pc.if_else(pc.is_finite(array), array, None)
    elif pa.types.is_duration(kind):
        notes.append(f"{title}: read durations as seconds.")
        array = pa.array(array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"), from_pandas=True)
    elif pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        if getattr(kind, "tz", None):
            notes.append(f"{title}: read times in UTC.")
        array = array.cast(pa.timestamp("ns" if getattr(kind, "unit", "") == "ns" else "us"))
        if requested == "number":
            raise KnotlabError(f"{title} holds dates, not numbers. Read it as dates or as text.")
    elif pa.types.is_integer(kind) and all(
        abs(v or 0) <= MAX_EXACT_INTEGER for v in pc.min_max(array).as_py().values()
    ):
        array = array.cast(pa.int64())
    elif not pa.types.is_boolean(kind):
        native = pa.types.is_integer(kind) or pa.types.is_decimal(kind)
        return Cells(Cells.from_text(array).text, np.ones(len(array), bool) if native else None)
    return array.cast(TEXT) if requested == "text" else array
