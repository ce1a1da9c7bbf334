"""An analysis with a copy of its data: behind a shared link, or in a saved file. See docs/sharing.md."""

import json
import zipfile
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from knotlab.analysis.edits import Edits
from knotlab.analysis.frames import with_plain_dtype
from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis, Progress, Source
from knotlab.data import store
from knotlab.data.reading import Origin, ReadOptions, copy_metadata, unique_names
from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.observations.axis import is_quantity
from knotlab.models.observations.terms import as_factor, has_declared_order
from knotlab.settings import SETTINGS

from .archives import scratch
from .links import VERSION, to_json

MANIFEST, TABLE = "analysis.json", "table.parquet"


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
        a, source = _renamed(without_private_work(self.lab.analysis), self.names), self.lab.analysis.source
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
        table = pa.table({new: stored_column(frame[old]) for old, new in self.names.items()})
        with parquet.ParquetWriter(file, table.schema, compression="zstd") as writer:
            writer.write_table(table)
            writer.add_key_value_metadata(metadata)


def stored_column(column: pd.Series) -> pa.Array:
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


def without_private_work(analysis: Analysis) -> Analysis:
    """Other uploads never leave, nor do the answers and the work of a lesson's other steps."""
    progress = Progress(analysis.progress.hide if analysis.view.lesson else ())
    return replace(analysis.alone, progress=progress).with_view(
        lesson=analysis.view.lesson, new_rows=None, opening=None
    )


def for_link(analysis: Analysis) -> Analysis:
    """What a link may carry: a typed row only while it is on show."""
    view = analysis.view
    on_show = view.tab == "predict" and not view.new_rows
    return without_private_work(analysis).with_view(typed=view.typed if on_show else ())


def on_upload(analysis: Analysis, upload: store.Upload) -> Analysis:
    digest = analysis.source.digest or upload.digest
    edits = Edits(in_copy=analysis.source.edits.counts)  # the copy has the edited values
    return replace(
        analysis, source=Source("upload", upload.key, upload.name, digest, upload.shared, edits=edits)
    )


def require_uploads(what: str) -> None:
    if not SETTINGS.uploads:
        raise KnotlabError(
            f"This server's host has turned uploads off, so it cannot {what}. Use another server."
        )


def store_copy(extract: Extract, shared: bool) -> Analysis:
    """The analysis of an upload, on a stored copy of `extract`."""
    lab, source = extract.lab, extract.lab.analysis.source
    upload = store.find(source.key, lab.browser, source.name)
    require_uploads("store a copy to share")
    with scratch() as folder, (folder / TABLE).open("w+b") as file:
        extract.write(file)
        size = file.tell()
        file.seek(0)
        copy = store.save(file, size, source.name, lab.browser, upload.network, shared)
    return on_upload(extract.analysis, copy)


def share_copy(extract: Extract) -> Analysis:
    """The analysis of an upload, on a copy that any browser may read."""
    lab, source = extract.lab, extract.lab.analysis.source
    upload = store.find(source.key, lab.browser, source.name)
    if extract.whole and upload.shared:
        return replace(for_link(lab.analysis), source=replace(source, shared=True))
    copy = store_copy(extract, shared=True)
    return copy if for_link(lab.analysis).view.typed else copy.with_view(typed=())


def save(extract: Extract, file: IO[bytes]) -> None:
    """Write a .knotlab file."""
    manifest = {"format": VERSION, "analysis": json.loads(to_json(extract.analysis))}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, separators=(",", ":")))
        with archive.open(zipfile.ZipInfo(TABLE), "w", force_zip64=True) as member:
            extract.write(member)
