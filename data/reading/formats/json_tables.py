"""JSON tables: records, one record a line, columns, or rows. Row numbers count the records."""

import json
import re
from collections.abc import Container, Iterable
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from knotlab.errors import KnotlabError

from ..base.cells import Body, Cells, Grid, Heading
from ..base.names import name_columns
from ..base.notes import Notes
from ..base.sizes import check_grid_size, check_table_size
from ..base.wording import quoted
from ..values.kinds import Kind, kinds
from .encoding import Bytes

_PREAMBLE = r"(?:\s*+(?://|```)[^\r\n]*+)*+\s*+"  # comment lines, or the opening of a code fence
_START = re.compile(_PREAMBLE + r'(?:\[\s*(?:[\[{\]]|[-\d.]+\s*,)|\{\s*["}])')
_GAP = re.compile(_PREAMBLE)


def is_json(data: Bytes) -> bool:
    return bool(_START.match(data[:4096].decode(errors="ignore")))


def read_json(text: str, name: str, notes: Notes) -> Body | Grid:
    try:
        return _table(_documents(text), name, notes)
    except json.JSONDecodeError as error:
        raise KnotlabError(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}). "
            "Correct it there; a comma after the last item is a common cause."
        ) from None
    except KnotlabError:
        raise
    except (RecursionError, ValueError):
        raise _no_table(name) from None


def _no_table(name: str) -> KnotlabError:
    return KnotlabError(f'{name} holds no table. Give a list of records, such as [{{"x": 1, "y": 2}}].')


def _documents(text: str) -> Any:
    """The standard decoder keeps long integers exact and accepts NaN."""
    decoder, documents, position = json.JSONDecoder(), [], 0
    while (gap := _GAP.match(text, position)) and gap.end() < len(text):
        document, position = decoder.raw_decode(text, gap.end())
        documents.append(document)
    return documents[0] if len(documents) == 1 else documents


def _all(items: Any, kind: type) -> bool:
    return bool(items) and all(isinstance(item, kind) for item in items)


def _table(content: Any, name: str, notes: Notes) -> Body | Grid:
    if isinstance(content, list) and _all(content, dict):
        return _body(_fields(content, "", len(content), name), name, notes)
    if isinstance(content, list) and _all(content, list):
        check_grid_size(name, len(content), max(map(len, content)))
        return Grid([Cells.from_values(column) for column in zip_longest(*content)])
    if not isinstance(content, dict):
        raise _no_table(name)
    lists = {key: value for key, value in content.items() if isinstance(value, list)}
    if "columns" in lists and _all(lists.get("data"), list):
        return _table(_split_rows(lists, notes), name, notes)
    if tables := [key for key, value in lists.items() if _all(value, dict) or _all(value, list)]:
        key = max(tables, key=lambda key: len(lists[key]))
        notes.add(f"Read the records under {quoted(key)}.")
        return _table(lists[key], name, notes)
    if len(lengths := {len(value) for value in lists.values()}) == 1 and lengths != {0}:
        return _body(lists, name, notes)
    if len(content) > 1 and _are_values(content) and _are_scalars(content.values()):  # a pandas Series
        content = {"value": content}
    if not _all(content.values(), dict):
        raise _no_table(name)
    inner = list(dict.fromkeys(chain.from_iterable(content.values())))
    if _holds_columns(content, inner):
        check_table_size(name, len(inner), len(content))
        columns = {key: [cells.get(row) for row in inner] for key, cells in content.items()}
        if index := _index_column(inner, notes):
            columns = {_index_name(columns): index, **columns}
        return _body(columns, name, notes)
    if len(content) == 1:
        return _table(next(iter(content.values())), name, notes)
    return _table([{"key": key, **record} for key, record in content.items()], name, notes)


def _split_rows(lists: dict[str, list[Any]], notes: Notes) -> list[list[Any]]:
    """The header and the rows of pandas' "split" layout."""
    names, rows, labels = lists["columns"], lists["data"], lists.get("index", [])
    if len(labels) != len(rows) or not (index := _index_column(labels, notes)):
        return [names, *rows]
    return [[_index_name(names), *names], *([label, *row] for label, row in zip(index, rows, strict=True))]


def _are_scalars(values: Iterable[Any]) -> bool:
    return not any(isinstance(value, dict | list) for value in values)


def _are_values(keys: Iterable[str]) -> bool:
    """Whether keys are numbers or dates, and so label rows."""
    return bool((kinds(Cells.from_values(list(keys))) >= Kind.NUMBER).all())


def _holds_columns(content: dict[str, dict[str, Any]], inner: list[str]) -> bool:
    """Whether an object of objects is pandas' default, with each column keyed by row, or else records."""
    if inner and all(key.isdecimal() for key in inner):
        return True
    if not inner or not all(_are_scalars(cells.values()) for cells in content.values()):
        return False
    if _are_values(inner) or _are_values(content):
        return _are_values(inner)
    # With words for both, columns are those that hold one type each, and are longer than rows.
    types = [{type(cell) is str for cell in cells.values() if cell is not None} for cells in content.values()]
    if any(len(found) > 1 for found in types):
        return False
    return len(set().union(*types)) > 1 or len(inner) > len(content)


def _index_column(labels: list[Any], notes: Notes) -> list[Any] | None:
    """The labels of a pandas index, unless they only count the rows."""
    texts = [str(label) for label in labels]
    if texts == [str(row) for row in range(len(labels))]:
        return None
    if all(re.fullmatch(r"0|-?\d{5,11}000", text) for text in texts) and max(map(len, texts)) >= 12:
        notes.add("Read the pandas index, in milliseconds since 1970, as a column of dates.", revision=True)
        return np.datetime_as_string(np.array([int(text) for text in texts], "M8[ms]")).tolist()
    notes.add("Read the pandas index as a column.", revision=True)
    return labels


def _index_name(names: Container[str]) -> str:
    return "row index" if "index" in names else "index"


def _fields(records: list[Any], prefix: str, size: int, name: str) -> dict[str, list[Any]]:
    """The records' columns. Those of a nested record are named as "size.width"."""
    keys = dict.fromkeys(chain.from_iterable(records))
    columns: dict[str, list[Any]] = {}
    check_table_size(name, size, len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        if set(map(type, values)) - {type(None)} == {dict}:
            found = _fields([value or {} for value in values], f"{prefix}{key}.", size, name)
        else:
            found = {prefix + key: values}
        for title, cells in found.items():
            while title in columns:
                title += " "  # numbered later, as any repeated name
            columns[title] = cells
        check_table_size(name, size, len(columns))
    return columns


def _body(columns: dict[str, list[Any]], name: str, notes: Notes) -> Body:
    if not columns:
        raise _no_table(name)
    size = len(next(iter(columns.values())))
    check_table_size(name, size, len(columns))
    headings = name_columns([Heading(*pair) for pair in enumerate(columns, 1)], notes)
    cells = map(Cells.from_values, columns.values())
    return Body(dict(zip(headings, cells, strict=True)), headings, np.arange(size) + 1)
