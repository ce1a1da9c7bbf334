"""The tables that the lab offers: its own, and those in the host's content folder."""

import hashlib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knotlab.errors import KnotlabError

from ..content import content_files
from ..reading import Table
from ..simulation import Simulation

HERE = Path(__file__).parent
BLANK = "blank"  # the key of the empty table, which the picker does not list
TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".json", ".dta", ".sav"}


@dataclass(frozen=True)
class Sample:
    title: str
    about: str = ""
    credit: str = ""
    path: Path | None = None
    simulation: Simulation | None = None
    table: Table | None = None
    setup: Mapping[str, Any] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """Of a host's table, which may change under its name."""
        return _digest(self.path, self.path.stat().st_mtime) if self.path and self.path.parent != HERE else ""


@lru_cache(maxsize=256)
def _digest(path: Path, modified: float) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:24]
    except OSError as error:
        raise KnotlabError(f"The server cannot read {path.name}: {error.strerror}. Tell its host.") from None


_given: dict[str, Sample] = {}  # by the command line or by `explore`
_first = ["quantity_sales"]


def register(table: Table, name: str, first: bool) -> str:
    """The key names the contents, so that a link's exclusions never fall on another table."""
    contents = int(pd.util.hash_pandas_object(table.frame).sum())
    key = f"{name}-{contents % 16**8:08x}"
    _given[key] = Sample(name, table=table)
    if first:
        _first[0] = key
    return key


def first_sample() -> str:
    return _first[0]


@cache
def _shipped() -> dict[str, Sample]:
    found = {}
    for key, entry in tomllib.loads((HERE / "catalogue.toml").read_text(encoding="utf-8")).items():
        if "file" in entry:
            entry["path"] = HERE / entry.pop("file")
        else:
            entry["simulation"] = Simulation(**entry["simulation"])
        found[key] = Sample(**entry)
    return found


def samples() -> dict[str, Sample]:
    """By key. The key of a host's table is its file name."""
    return _given | _shipped() | {path.name: Sample(path.stem, path=path) for path in content_files(TABLES)}


@cache
def _blank() -> Sample:
    frame = pd.DataFrame({"x": [], "y": []}, dtype=float)
    return Sample("Your own points", table=Table(frame, [], (), None, np.empty(0, np.int64)))


def sample(key: str) -> Sample:
    if key == BLANK:
        return _blank()
    if found := _shipped().get(key) or _given.get(key) or samples().get(key):
        return found
    raise KnotlabError(f"This server has no table named {key}. Choose a sample, or upload the file.")
