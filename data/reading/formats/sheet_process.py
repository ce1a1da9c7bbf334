"""Reads one sheet of a workbook, as a program of its own: a request in JSON comes in, a pickle goes out.

The workbook library allocates the whole rectangle between a sheet's first and last cells, and aborts the
process if it cannot. Here it does so under a memory cap, away from the server. Nothing slow is imported.
"""

import contextlib
import datetime
import gc
import json
import pickle
import posixpath
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any
from xml.etree import ElementTree

import python_calamine as calamine

_FORMULA = re.compile(
    rb"<(?:\w+:)?c ([^<>]*)>\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<>]*>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
# The cells that are sent as their text. A date takes longer to pickle than to write.
_AS_TEXT: dict[type, Callable[[Any], str]] = {
    calamine.CellError: lambda cell: cell.value,
    datetime.date: datetime.date.isoformat,
    datetime.datetime: str,
}


def _holds_table(sheet: calamine.CalamineSheet) -> bool:
    """Whether three of the first rows have a digit and a second cell, unlike a cover or a page of notes."""
    if not sheet.height:
        return False
    rows = ([str(cell) for cell in row if cell != ""] for row in islice(sheet.iter_rows(), 500))
    return sum(len(row) > 1 and any(re.match(r"\W*\d", cell) for cell in row) for row in rows) >= 3


def _load(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _choose(book: calamine.CalamineWorkbook, names: list[str]) -> calamine.CalamineSheet:
    """The first visible sheet with a table, or else the largest."""
    hidden = {s.name for s in book.sheets_metadata if s.visible != calamine.SheetVisibleEnum.Visible}
    sizes = {}
    for name in [name for name in names if name not in hidden] or names:
        sheet = _load(book, name)
        if len(names) == 1 or _holds_table(sheet):
            return sheet
        sizes[name] = sheet.height * sheet.width
    return _load(book, max(sizes, key=sizes.__getitem__))


def _formulas(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[bytes, bytes]]:
    """The attributes and the saved value of each formula cell in an xlsx sheet."""
    entries = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(entry for entry in entries if entry.get("name") == sheet)
    key = next(value for attribute, value in entry.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    with archive.open(posixpath.normpath(posixpath.join("/xl", target))[1:]) as member:
        rest = b""
        while block := member.read(1 << 22):
            rows, _, rest = (rest + block).rpartition(b"row>")
            if b"f" in rows and (b"<f" in rows or b":f" in rows):  # one letter is far quicker to find
                yield from _FORMULA.findall(rows)


def _unsaved(path: str, sheet: str) -> list[str]:
    """Formulas never calculated. Some writers save each as 0 and ask for a calculation on opening."""
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return []
        formulas = list(_formulas(archive, sheet))
        stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    zeros = stale and all(value in (b"", b"0") for _, value in formulas)
    cells = (cell for cell, value in formulas if zeros or not (value or b't="str"' in cell))
    return [match[1].decode() for cell in cells if (match := re.search(rb'\br="([A-Z]+\d+)"', cell))]


def _read(request: dict[str, Any]) -> Iterator[object]:
    """The sheets' names; the chosen sheet's name and corners; its columns; its unsaved formulas."""
    with open(request["path"], "rb") as file:
        zipped = file.read(2) == b"PK"
        file.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(file)
    names = [s.name for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    yield names
    sheet = _load(book, request["sheet"]) if request["sheet"] in names else _choose(book, names)
    height = min(sheet.height, request["rows"] or sheet.height)
    yield sheet.name, sheet.start or (0, 0), height, sheet.width
    for column in zip(*sheet.to_python(nrows=height, preserve_errors=True, empty_as_none=True), strict=True):
        yield [_AS_TEXT[type(cell)](cell) if type(cell) in _AS_TEXT else cell for cell in column]
    yield _unsaved(request["path"], sheet.name) if zipped and not request["rows"] else []


def main() -> None:
    gc.disable()  # it would walk the rows again and again, and they hold no cycle
    request = json.loads(sys.argv[1])
    with contextlib.suppress(ImportError, ValueError, OSError):  # no such cap here, or a lower one already
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if not 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < request["memory"]:
            resource.setrlimit(resource.RLIMIT_AS, (request["memory"], request["memory"]))
    for message in _read(request):
        pickle.dump(message, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
