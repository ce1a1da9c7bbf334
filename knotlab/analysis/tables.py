"""The table of a source, read once in each worker."""

from collections.abc import Hashable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from knotlab.data import store
from knotlab.data.reading import Sheet, Table, detect_format, read_sheet, read_table, sheet_memory
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.runtime import scheduler
from knotlab.runtime.cache import CACHE

from . import footprint
from .edits import MOST_ROWS
from .state import Source


def identity(source: Source, browser: str) -> Hashable:
    """What the source's table is cached under. Every request passes here, so access is always checked."""
    if source.edits:
        return identity(source.unedited, browser), source.edits
    if source.kind == "upload":
        return store.find(source.key, browser, source.name).key, source.options
    path = None if source.simulation else sample(source.key).path
    return source.simulation or (source.key, path and path.stat().st_mtime, source.options)


def table_of(source: Source, browser: str) -> Table:
    key = "table", identity(source, browser)
    return CACHE.get(key, partial(_read, source, browser), lambda table: frame_bytes(table.frame))


def frame_bytes(frame: pd.DataFrame) -> int:
    return int(frame.memory_usage().sum()) + 8 * len(frame)


def _read(source: Source, browser: str) -> Table:
    if source.edits:
        table = table_of(source.unedited, browser)
        if len(table.frame) + len(source.edits.added) > MOST_ROWS:
            raise KnotlabError(f"An edited table has at most {MOST_ROWS} rows. Choose the table again.")
        return source.edits.applied(table)
    if source.kind == "upload":
        upload = store.find(source.key, browser, source.name)
        path, name = upload.path, upload.name
    elif (found := sample(source.key)).path:
        path, name = found.path, found.path.name
    elif found.table:
        return found.table
    else:
        simulation = source.simulation or found.simulation
        assert simulation
        return Table(simulation.draw(), [], (), None, np.arange(1, simulation.n + 1))
    reserve_for_reading(path, name)
    return read_table(path, source.options, name, _cached_sheet)


def reserve_for_reading(path: Path, name: str) -> None:
    """The reader's own limits bound what a file can unpack to."""
    file_format, size = detect_format(path, name), path.stat().st_size
    if file_format == "workbook":
        scheduler.reserve(sheet_memory(path, name))
    else:
        factor = footprint.TEXT_FILE if file_format == "text" else footprint.PACKED_FILE
        scheduler.reserve(min(factor * size, LIMITS.job_mb * MB))


def _cached_sheet(path: Path, sheet: str | None, name: str) -> Sheet:
    """Unpacking a workbook is most of reading it, and is the same for every header, range and type."""
    read = partial(read_sheet, path, sheet, name, scheduler.charge)
    return CACHE.get(("sheet", path, path.stat().st_mtime, sheet), read, lambda found: found.size)
