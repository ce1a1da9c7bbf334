"""JSON tables: records, one record a line, columns, or rows. Row numbers count the records."""

import json
import re
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from knotlab.errors import KnotlabError

from ..base.cells import Body, Cells, Grid, Heading
from ..base.names import name_columns
from ..base.notes import Notes
from ..base.sizes import check_grid_size, check_table_size
from ..base.wording import quoted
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
        return _table([lists["columns"], *lists["data"]], name, notes)
    if tables := [key for key, value in lists.items() if _all(value, dict) or _all(value, list)]:
        key = max(tables, key=lambda key: len(lists[key]))
        notes.add(f"Read the records under {quoted(key)}.")
        return _table(lists[key], name, notes)
    if len(lengths := {len(value) for value in lists.values()}) == 1 and lengths != {0}:
        return _body(lists, name, notes)
    if not _all(content.values(), dict):
        raise _no_table(name)
    inner = list(dict.fromkeys(chain.from_iterable(content.values())))
    if inner and all(key.isdecimal() for key in inner):  # pandas' default: each column keyed by row
        check_table_size(name, len(inner), len(content))
        return _body({key: [cells.get(row) for row in inner] for key, cells in content.items()}, name, notes)
    if len(content) == 1:
        return _table(next(iter(content.values())), name, notes)
    return _table([{"key": key, **record} for key, record in content.items()], name, notes)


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
