"""Opening a saved file, and bringing any stored analysis up to date with its table."""

import contextlib
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from knotlab.analysis.edits import Edits
from knotlab.analysis.holdout import Split
from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import carried_over, sample_source
from knotlab.analysis.state import Analysis
from knotlab.analysis.tables import reserve_for_reading, table_of
from knotlab.data import store
from knotlab.data.lessons import lesson_files
from knotlab.data.reading import Table, read_table
from knotlab.data.samples import register, sample
from knotlab.errors import KnotlabError

from .archives import archive_at, scratch, unpack_table
from .links import MOST_JSON, checked_version, damaged_error, from_json
from .migration import migrate_with_table, without_false_dates
from .saving import MANIFEST, TABLE, Extract, on_upload, require_uploads, stored_column, without_private_work

WHAT = "saved analysis"


def bring_up_to_date(analysis: Analysis, browser: str) -> tuple[Analysis, str]:
    """The analysis in today's format, on a host's table as it is today, and what to say about that.

    Where the table is missing it stays as it is: the panels say why, and another table can still be chosen.
    """
    source, notices = analysis.source, []
    with contextlib.suppress(KnotlabError):
        if source.kind == "sample" and source.digest not in ("", digest := sample(source.key).digest):
            analysis = carried_over(analysis, browser, replace(source, digest=digest))
            notices.append(
                f"{source.name} has changed on the server, so no row is excluded by hand any more."
            )
        if analysis.unmigrated:
            undated, retyped = without_false_dates(analysis, partial(table_of, browser=browser))
            analysis, corrections = migrate_with_table(undated, table_of(undated.source, browser))
            notices += [corrections, *retyped]
    return analysis, " ".join(notices).strip()


def _unpack(path: Path, name: str, table: Path) -> Analysis:
    """The analysis in a saved file. Its data are written to `table`."""
    with archive_at(path, name, WHAT) as archive:
        with archive.open(MANIFEST) as member:
            manifest = json.loads(member.read(MOST_JSON))
        version = checked_version(manifest["format"], WHAT)
        analysis = from_json(json.dumps(manifest["analysis"]).encode(), version, WHAT)
        unpack_table(archive, TABLE, name, table)
    return analysis


def _same_values(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """A copy keeps only the levels that occur in it."""
    same = list(first) == list(second) and len(first) == len(second)
    return same and all(stored_column(first[name]).equals(stored_column(second[name])) for name in first)


def _same_test_rows(analysis: Analysis, extract: Extract, table: Table) -> bool:
    """Rows that the filters remove may have been added to the sample, and would change the draw."""
    if not analysis.holdout or analysis.listed_split:
        return True
    size = len(table.frame)
    ours, theirs = (
        Split(analysis.holdout, analysis.seed, origin) for origin in (extract.origin, table.origin)
    )
    return np.array_equal(ours.test_rows(size), theirs.test_rows(size))


def _on_sample(analysis: Analysis, table: Table, browser: str) -> Analysis | None:
    """The analysis on this server's own sample, if that holds exactly the saved data."""
    with contextlib.suppress(KnotlabError):
        extract = Extract.of(Lab(analysis, browser))
        if _same_values(extract.frame, table.frame) and _same_test_rows(analysis, extract, table):
            return analysis.moved(lambda rows: extract.rows[rows[rows < len(table.frame)]])
    return None


def _read_and_migrate(analysis: Analysis, path: Path, name: str) -> tuple[Analysis, Table, str]:
    """A saved analysis in today's format, its table, and what to say on opening it."""
    if analysis.view.lesson and analysis.view.lesson[0] not in lesson_files():
        analysis = analysis.alone
    reserve_for_reading(path, name)
    table = read_table(path, name=f"The table in {name}")
    if analysis.x not in table.frame or analysis.y not in table.frame:
        raise damaged_error(WHAT)
    analysis, notice = migrate_with_table(without_private_work(analysis), table)
    return analysis, table, notice


def restore(analysis: Analysis, path: Path, upload: store.Upload, browser: str) -> tuple[Analysis, str]:
    """A saved analysis on the table at `path`, which came in `upload` and becomes a private upload itself."""
    analysis, table, notice = _read_and_migrate(analysis, path, upload.name)
    if analysis.source.kind == "sample" and (same := _on_sample(analysis, table, browser)):
        return same, notice
    with path.open("rb") as file:
        name = analysis.source.name[-120:] or upload.name
        stored = store.save(file, path.stat().st_size, name, browser, upload.network)
    return on_upload(analysis, stored), notice


def open_upload(key: str, browser: str) -> tuple[Analysis, str]:
    """The analysis in an uploaded .knotlab file, and what to say on opening it.

    Its table becomes a private upload, in the file's place.
    """
    require_uploads("open a saved analysis")
    upload = store.find(key, browser, "The saved analysis")
    with scratch() as folder:
        try:
            analysis = _unpack(upload.path, upload.name, folder / TABLE)
        finally:
            if upload.name.lower().endswith(".knotlab") and upload.belongs_to(browser):
                store.delete(key, browser)
        return restore(analysis, folder / TABLE, upload, browser)


def open_from_disk(path: Path) -> tuple[Analysis, str]:
    """The same for a file of this computer. Its table joins the samples, and nothing is stored."""
    if not path.is_file():
        raise KnotlabError(f"There is no file {path}. Check its name and folder.")
    with scratch() as folder:
        analysis = _unpack(path, path.name, folder / TABLE)
        analysis, table, notice = _read_and_migrate(analysis, folder / TABLE, path.name)
    if analysis.source.kind == "sample" and (same := _on_sample(analysis, table, "")):
        return same, notice
    key = register(table, analysis.source.name or path.name, first=True)
    return replace(
        analysis, source=replace(sample_source(key), edits=Edits(in_copy=analysis.source.edits.counts))
    ), notice
