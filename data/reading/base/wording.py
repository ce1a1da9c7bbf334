"""How notes and messages cite rows, cells and names."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from knotlab.formats import listing

_MOST_LISTED = 8  # runs of rows before "and N more"


def cite_rows(lines: ArrayLike) -> str:
    """Row numbers, as "row 4" or "rows 1–3, 7 and 12 more"."""
    lines = np.atleast_1d(lines)
    lines = lines[np.append(True, np.diff(lines) > 0)]  # they ascend, and a stacked table repeats them
    starts = np.append(0, np.flatnonzero(np.diff(lines) != 1) + 1)
    ends = np.append(starts[1:], len(lines))[:_MOST_LISTED]
    runs = [
        f"{lines[start]}" if end - start == 1 else f"{lines[start]}–{lines[end - 1]}"
        for start, end in zip(starts, ends, strict=False)
    ]
    if more := len(lines) - ends[-1]:
        runs.append(f"{more:,} more")
    return f"{'rows' if len(lines) > 1 else 'row'} {listing(runs, most=len(runs))}"


def quoted(text: object) -> str:
    line = " ".join(str(text).split())
    return f"“{line if len(line) <= 60 else line[:57] + '…'}”"


def quoted_list(texts: Iterable[object]) -> str:
    return listing(map(quoted, dict.fromkeys(texts)))
