"""A file's table, with the account of how it was read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .options import ReadOptions


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    notes: list[str]
    sheets: tuple[str, ...]
    sheet: str | None
    lines: np.ndarray


def read_table(path: Path, options: ReadOptions = ReadOptions(), name: str | None = None) -> Table:  # noqa: B008
    with open(path, "rb") as file:
        separator = options.separator or ("\t" if b"\t" in file.readline() else ",")
    frame = pd.read_csv(path, sep=separator, float_precision="round_trip").reset_index(drop=True)
    return Table(frame, [], (), None, np.arange(len(frame)) + 2)
