"""An analysis with a copy of its data: behind a shared link, or in a saved file. See docs/sharing.md."""

import contextlib
import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from knotlab.analysis.edits import Edits
from knotlab.analysis.frames import with_plain_dtype
from knotlab.analysis.holdout import Split
from knotlab.analysis.lab import Lab
from knotlab.analysis.setup import sample_source
from knotlab.analysis.state import Analysis, Progress, Source
from knotlab.analysis.tables import reserve_for_reading
from knotlab.data import store
from knotlab.data.lessons import lesson_files
from knotlab.data.reading import (
    Origin,
    ReadOptions,
    Table,
    check_unpacked,
    copy_metadata,
    read_table,
    unique_names,
)
from knotlab.data.samples import register
from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.observations.axis import is_quantity
from knotlab.models.observations.terms import as_factor, has_declared_order
from knotlab.settings import SETTINGS

from .links import MOST_JSON, VERSION, checked_version, damaged, from_json, to_json
from .migration import corrected

MANIFEST, TABLE = "analysis.json", "table.parquet"
WHAT = "saved analysis"


@dataclass(frozen=True)
class Extract:
    """The part of a lab's table that leaves with its analysis."""

    lab: Lab
    columns: list[str]
    rows: Array  # positions in the table

    @classmethod
    def of(cls, lab: Lab) -> "Extract":
        """The columns in use and the rows that pass the filters, unless the view asks for everything."""
        frame, a = lab.table.frame, lab.analysis
        keep = np.ones(len(frame), dtype=bool)
        if a.view.all_columns:
            return cls(lab, list(frame.columns), np.flatnonzero(keep))
        for rule in a.filters:
            keep &= rule.keeps(frame[rule.column]) if rule.column in frame else True
        columns = [name for name in frame if name in a.columns]
        if not (keep.any() and columns):
            raise KnotlabError("No row of the table is in use. Loosen the filter or choose other columns.")
        return cls(lab, columns, np.flatnonzero(keep))

    @property
    def whole(self) -> bool:
        return (len(self.rows), len(self.columns)) == self.lab.table.frame.shape

    @property
    def frame(self) -> pd.DataFrame:
        frame = self.lab.table.frame[self.columns]
        return frame if len(self.rows) == len(frame) else frame.iloc[self.rows]

    @property
    def names(self) -> dict[str, str]:
        """Each column's name as the copy is read back."""
        return dict(zip(self.columns, unique_names(self.columns), strict=True))

    @property
    def analysis(self) -> Analysis:
        """The analysis of the copy, which says nothing of what stayed behind."""
        a, source = _renamed(_leaving(self.lab.analysis), self.names), self.lab.analysis.source
        if source.kind == "upload":
            # The digest lets the original file stand in for a copy that has expired.
            same = self.whole and source.options == ReadOptions() and not source.edits
            source = Source(
                "upload",
                "",
                source.name,
                source.digest if same else "",
                edits=Edits(in_copy=source.edits.counts),
            )
        else:
            types = tuple(pair for pair in source.options.types if pair[0] in self.columns)
            source = replace(source, options=replace(source.options, types=types))
        return replace(a, source=source).moved(lambda rows: np.flatnonzero(np.isin(self.rows, rows)))

    @property
    def origin(self) -> Origin | None:
        size, earlier = len(self.lab.table.frame), self.lab.table.origin
        if earlier:
            return Origin(earlier.size, earlier.positions[self.rows])
        return None if len(self.rows) == size else Origin(size, self.rows)

    def write(self, file: IO[bytes]) -> None:
        """As Parquet. The same extract always gives the same bytes, and so is stored once."""
        from pyarrow import parquet

        frame = self.frame
        metadata = copy_metadata(self.lab.table.lines[self.rows], self.origin)
        table = pa.table({new: _stored(frame[old]) for old, new in self.names.items()})
        with parquet.ParquetWriter(file, table.schema, compression="zstd") as writer:
            writer.write_table(table)
            writer.add_key_value_metadata(metadata)


def _stored(column: pd.Series) -> pa.Array:
    """Text is declared a factor, so that labels such as 007 or NA are not read afresh."""
    if is_quantity(with_plain_dtype(column)):
        return pa.array(column, from_pandas=True)
    factor = as_factor(column).astype("category").cat.remove_unused_categories()
    return pa.array(factor.cat.as_ordered() if has_declared_order(column) else factor)


def _renamed(a: Analysis, names: dict[str, str]) -> Analysis:
    """With the columns of `names` under their new names, and the view rid of all others."""

    def new(name: str) -> str:
        return names.get(name, name)

    for card in a.cards:
        a = a.with_card(replace(card, spec=card.spec.renamed(new)))
    sort, filters = a.view.sort, tuple(replace(rule, column=new(rule.column)) for rule in a.filters)
    given = [(new(name), text) for name, text in a.view.typed if name.partition(" (lag ")[0] in names]
    return replace(a, x=new(a.x), y=new(a.y), filters=filters).with_view(
        first_row=0, sort=(new(sort[0]), sort[1]) if sort and sort[0] in names else None, typed=tuple(given)
    )


def _leaving(analysis: Analysis) -> Analysis:
    """Other uploads never leave, nor do the answers and the work of a lesson's other steps."""
    progress = Progress(analysis.progress.hide if analysis.view.lesson else ())
    return replace(analysis.alone, progress=progress).with_view(
        lesson=analysis.view.lesson, new_rows=None, opening=None
    )


def without_new_rows(analysis: Analysis) -> Analysis:
    """What a link may carry: a typed row only while it is on show."""
    view = analysis.view
    on_show = view.tab == "predict" and not view.new_rows
    return _leaving(analysis).with_view(typed=view.typed if on_show else ())


def _on_upload(analysis: Analysis, upload: store.Upload) -> Analysis:
    digest = analysis.source.digest or upload.digest
    edits = Edits(in_copy=analysis.source.edits.counts)  # the copy has the edited values
    return replace(
        analysis, source=Source("upload", upload.key, upload.name, digest, upload.shared, edits=edits)
    )


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, in which a full disk is a refusal."""
    try:
        with tempfile.TemporaryDirectory(prefix="knotlab-") as folder:
            yield Path(folder)
    except OSError as error:
        raise KnotlabError(
            f"The server could not write the file: {error.strerror}. Try again, or ask its host to make room."
        ) from None


def _require_uploads(what: str) -> None:
    if not SETTINGS.uploads:
        raise KnotlabError(
            f"This server's host has turned uploads off, so it cannot {what}. Use another server."
        )


def stored_copy(extract: Extract, shared: bool) -> Analysis:
    """The analysis of an upload, on a stored copy of `extract`."""
    lab, source = extract.lab, extract.lab.analysis.source
    upload = store.find(source.key, lab.browser, source.name)
    _require_uploads("store a copy to share")
    with scratch() as folder, (folder / TABLE).open("w+b") as file:
        extract.write(file)
        size = file.tell()
        file.seek(0)
        copy = store.save(file, size, source.name, lab.browser, upload.network, shared)
    return _on_upload(extract.analysis, copy)


def shared(extract: Extract) -> Analysis:
    """The analysis of an upload, on a copy that any browser may read."""
    lab, source = extract.lab, extract.lab.analysis.source
    upload = store.find(source.key, lab.browser, source.name)
    if extract.whole and upload.shared:
        return replace(without_new_rows(lab.analysis), source=replace(source, shared=True))
    copy = stored_copy(extract, shared=True)
    return copy if without_new_rows(lab.analysis).view.typed else copy.with_view(typed=())


def save(extract: Extract, file: IO[bytes]) -> None:
    """Write a .knotlab file."""
    manifest = {"format": VERSION, "analysis": json.loads(to_json(extract.analysis))}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, separators=(",", ":")))
        with archive.open(zipfile.ZipInfo(TABLE), "w", force_zip64=True) as member:
            extract.write(member)


@contextlib.contextmanager
def archive_at(path: Path, name: str, what: str) -> Iterator[zipfile.ZipFile]:
    """A ZIP file within the limits. Whatever goes wrong in reading it means that the `what` is damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            if any(each.compress_type > zipfile.ZIP_DEFLATED for each in archive.infolist()):
                raise damaged(what)  # zipfile unpacks the other methods without a bound
            check_unpacked(name, sum(each.file_size for each in archive.infolist()))
            yield archive
    except KnotlabError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError):
        raise damaged(what) from None


def unpack_table(archive: zipfile.ZipFile, member: str, name: str, to: Path) -> None:
    store.check_size(archive.getinfo(member).file_size, f"The table in {name}")
    with archive.open(member) as packed, to.open("wb") as file:
        shutil.copyfileobj(packed, file)


def _unpacked(path: Path, name: str, table: Path) -> Analysis:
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
    return same and all(_stored(first[name]).equals(_stored(second[name])) for name in first)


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


def _with_table(analysis: Analysis, path: Path, name: str) -> tuple[Analysis, Table, str]:
    """A saved analysis in today's format, its table, and what to say on opening it."""
    if analysis.view.lesson and analysis.view.lesson[0] not in lesson_files():
        analysis = analysis.alone
    reserve_for_reading(path, name)
    table = read_table(path, name=f"The table in {name}")
    if analysis.x not in table.frame or analysis.y not in table.frame:
        raise damaged(WHAT)
    analysis, notice = corrected(_leaving(analysis), table)
    return analysis, table, notice


def restored(analysis: Analysis, path: Path, upload: store.Upload, browser: str) -> tuple[Analysis, str]:
    """A saved analysis on the table at `path`, which came in `upload` and becomes a private upload itself."""
    analysis, table, notice = _with_table(analysis, path, upload.name)
    if analysis.source.kind == "sample" and (same := _on_sample(analysis, table, browser)):
        return same, notice
    with path.open("rb") as file:
        name = analysis.source.name[-120:] or upload.name
        stored = store.save(file, path.stat().st_size, name, browser, upload.network)
    return _on_upload(analysis, stored), notice


def opened(key: str, browser: str) -> tuple[Analysis, str]:
    """The analysis in an uploaded .knotlab file, and what to say on opening it.

    Its table becomes a private upload, in the file's place.
    """
    _require_uploads("open a saved analysis")
    upload = store.find(key, browser, "The saved analysis")
    with scratch() as folder:
        try:
            analysis = _unpacked(upload.path, upload.name, folder / TABLE)
        finally:
            if upload.name.lower().endswith(".knotlab") and upload.belongs_to(browser):
                store.delete(key, browser)
        return restored(analysis, folder / TABLE, upload, browser)


def opened_from_disk(path: Path) -> tuple[Analysis, str]:
    """The same for a file of this computer. Its table joins the samples, and nothing is stored."""
    if not path.is_file():
        raise KnotlabError(f"There is no file {path}. Check its name and folder.")
    with scratch() as folder:
        analysis = _unpacked(path, path.name, folder / TABLE)
        analysis, table, notice = _with_table(analysis, folder / TABLE, path.name)
    if analysis.source.kind == "sample" and (same := _on_sample(analysis, table, "")):
        return same, notice
    key = register(table, analysis.source.name or path.name, first=True)
    return replace(
        analysis, source=replace(sample_source(key), edits=Edits(in_copy=analysis.source.edits.counts))
    ), notice
