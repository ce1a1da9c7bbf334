"""Excel and OpenDocument workbooks, as a grid."""

import json
import pickle
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB

from ..base.cells import Cells, Grid
from ..base.notes import Notes
from ..base.options import CellRange
from ..base.sizes import check_grid_size, check_unpacked
from ..base.wording import cite_rows, quoted, quoted_list

# The reading process gets memory in proportion to the unpacked file, within what a job may have.
_BASE_MEMORY = 500 * MB
_MEMORY_PER_BYTE = 40
_PARTS = ("xl/workbook.xml", "xl/workbook.bin", "content.xml")
_POLL = 0.05  # seconds


@dataclass(frozen=True)
class Sheet:
    grid: Grid
    sheets: tuple[str, ...]  # the names of them all
    name: str
    notes: Notes

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(cells.text.nbytes + len(cells.text) for cells in self.grid.columns)


def sheet_memory(path: Path, name: str) -> int:
    """The most that the reading process may take, in bytes."""
    most = LIMITS.job_mb * MB
    return min(min(_BASE_MEMORY, most // 4) + _MEMORY_PER_BYTE * _unpacked_size(path, name), most)


def read_sheet(
    path: Path,
    sheet: str | None,
    name: str,
    on_wait: Callable[[float], None] = lambda seconds: None,
    first_rows: int | None = None,
) -> Sheet:
    """`on_wait` is called with the seconds of each wait for the reading process, and may raise to stop it.

    With `first_rows`, only so many are read, and an unknown `sheet` gives way to the default one.
    """
    request = {"path": str(path), "sheet": sheet, "rows": first_rows, "memory": sheet_memory(path, name)}
    command = [sys.executable, "-P", str(Path(__file__).with_name("sheet_process.py")), json.dumps(request)]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors) as process,
        futures.ThreadPoolExecutor(1) as pipe,
    ):

        def receive() -> Any:
            assert process.stdout
            message = pipe.submit(pickle.load, process.stdout)
            while not futures.wait([message], _POLL).done:
                on_wait(_POLL)
            on_wait(0)
            return message.result()

        try:
            return _receive(receive, None if first_rows else sheet, name)
        except (EOFError, pickle.UnpicklingError):
            process.wait()
            errors.seek(0)
            raise _failure(errors.read(), name) from None
        finally:
            process.kill()


def _unpacked_size(path: Path, name: str) -> int:
    with path.open("rb") as file:
        if file.read(2) != b"PK":  # an xls file is not zipped, though a theme inside it may be
            return path.stat().st_size
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        raise _failure(b"", name) from None
    if not any(member.filename in _PARTS for member in members):
        raise KnotlabError(
            f"{name} is an archive, not a workbook. Unpack it, or save the table as CSV or xlsx."
        )
    check_unpacked(name, size := sum(member.file_size for member in members))
    return size


def _receive(receive: Callable[[], Any], requested: str | None, name: str) -> Sheet:
    sheets, notes = tuple(receive()), Notes()
    if requested is not None and sheets and requested not in sheets:
        raise KnotlabError(f"{name} has no sheet {quoted(requested)}. Choose from {quoted_list(sheets)}.")
    sheet, (above, before), height, width = receive()
    check_grid_size(name, height, width)
    if requested is None and len(sheets) > 1:
        others = quoted_list(other for other in sheets if other != sheet)
        notes.add(f"Read the sheet {quoted(sheet)}. The workbook also has {others}.")
    columns = [Cells.from_values(receive()) for _ in range(width)]
    if unsaved := [CellRange.parse(f"{cell}:{cell}") for cell in receive()]:
        lines, places = np.array([[cell.top, cell.left] for cell in unsaved]).T
        columns = [
            cells.blank_out(np.isin(np.arange(height) + above + 1, lines[places == place]))
            for place, cells in enumerate(columns, before + 1)
        ]
        notes.add(
            f"Formulas in {cite_rows(np.unique(lines))} have no saved value and are missing. "
            "Open the workbook in a spreadsheet and save it to calculate them."
        )
    return Sheet(Grid(columns, above + 1, before + 1), sheets, sheet, notes)


def _failure(report: bytes, name: str) -> KnotlabError:
    if b"PasswordError" in report:
        return KnotlabError(f"{name} is protected by a password. Save a copy without one.")
    if re.search(rb"(?i)memory|limit exceeded|capacity overflow", report):
        return KnotlabError(
            f"{name} takes too much memory to unpack. Delete any stray cells far from the table, "
            "or save the sheet as CSV."
        )
    return KnotlabError(
        f"{name} does not open as a workbook: it is damaged, has a password, or spans too many cells. "
        "Save the table again as xlsx or CSV."
    )
