"""The columns of a file that names and types them itself, as Parquet, Stata and SPSS files do."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.errors import KnotlabError

from ..base.cells import MAX_EXACT_INTEGER, TEXT, Body, Cells, Heading, to_mask
from ..base.names import name_columns
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.wording import cite_rows, quoted, quoted_list


def arrow_body(table: pa.Table, factors: set[str], options: ReadOptions, name: str, notes: Notes) -> Body:
    """The labels of `factors` are taken as they are. Those still held as a dictionary keep its order."""
    if not len(table):
        raise KnotlabError(f"{name} has no data rows. Check that it was saved in full.")
    headings = name_columns([Heading(*pair) for pair in enumerate(table.column_names, 1)], notes)
    types = dict(options.types)
    columns: dict[str, Cells | pa.Array] = {}
    for title, given, chunks in zip(headings, table.column_names, table.columns, strict=True):
        try:
            if given not in factors or title in types:
                columns[title] = _column(decoded(chunks), types.get(title), f"Column {quoted(title)}", notes)
            elif pa.types.is_dictionary(chunks.type):
                columns[title] = chunks.unify_dictionaries().combine_chunks()
            else:
                columns[title] = decoded(chunks).cast(TEXT)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            notes.add(f"Left out column {quoted(title)}, whose cells are not single numbers, dates or text.")
    if not columns:
        raise KnotlabError(f"{name} has no column of numbers, dates or text. Save a flat table.")
    return Body(columns, {title: headings[title] for title in columns}, np.arange(len(table)) + 1)


def decoded(chunks: pa.ChunkedArray) -> pa.Array:
    """One array of the values themselves, if a dictionary held them."""
    value_type = chunks.type.value_type if pa.types.is_dictionary(chunks.type) else chunks.type
    return chunks.cast(TEXT if value_type == pa.string() else value_type).combine_chunks()


def with_short_decimals(table: pa.Table, notes: Notes) -> pa.Table:
    """Single-precision numbers as the decimals that they print as: 0.3, and not 0.30000001192092896."""
    changed = []
    for place, column in enumerate(table.columns):
        if column.type != pa.float32():
            continue
        printed = column.cast(TEXT).cast(pa.float64())
        if pc.any(pc.greater(pc.abs(pc.subtract(printed, column.cast(pa.float64()))), 0)).as_py():
            changed.append(table.column_names[place])
        table = table.set_column(place, table.column_names[place], printed)
    if changed:
        text = f"Read the single-precision numbers of {quoted_list(changed)} as the decimals they print as."
        notes.add(text, revision=True)
    return table


def _column(array: pa.Array, requested: str | None, title: str, notes: Notes) -> Cells | pa.Array:
    """The array as a table holds it, or as cells where its values need reading."""
    kind = array.type
    if pa.types.is_floating(kind):
        array = array.cast(pa.float64())
        if len(infinite := np.flatnonzero(to_mask(pc.is_inf(array)))):
            notes.add(f"{title}: read infinity as missing in {cite_rows(infinite + 1)}.")
        array = pc.if_else(pc.is_finite(array), array, None)
    elif pa.types.is_duration(kind):
        notes.add(f"{title}: read durations as seconds.")
        array = pa.array(array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"), from_pandas=True)
    elif pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        if getattr(kind, "tz", None):
            notes.add(f"{title}: read times in UTC.")
        array = array.cast(pa.timestamp("ns" if getattr(kind, "unit", "") == "ns" else "us"))
        if requested == "number":
            raise KnotlabError(f"{title} holds dates, not numbers. Read it as dates or as text.")
    elif pa.types.is_integer(kind) and _fits_a_float(array):
        array = array.cast(pa.int64())
    elif not pa.types.is_boolean(kind):
        native = pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_time(kind)
        return Cells(Cells.from_text(array).text, np.ones(len(array), bool) if native else None)
    return array.cast(TEXT) if requested == "text" else array


def _fits_a_float(integers: pa.Array) -> bool:
    return all(abs(end or 0) <= MAX_EXACT_INTEGER for end in pc.min_max(integers).as_py().values())
