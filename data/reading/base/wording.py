"""How notes and messages cite rows, cells and names."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

_MOST_LISTED = 8  # runs of rows, or names, before "and N more"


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
    return f"{'rows' if len(lines) > 1 else 'row'} {_joined(runs, len(lines) - ends[-1])}"


def quoted(text: object) -> str:
    line = " ".join(str(text).split())
    return f"“{line if len(line) <= 60 else line[:57] + '…'}”"


def quoted_list(texts: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(texts))
    return _joined([quoted(text) for text in distinct[:_MOST_LISTED]], max(len(distinct) - _MOST_LISTED, 0))


def _joined(items: list[str], more: int) -> str:
    *first, last = [*items, f"{more:,} more"] if more else items
    return f"{', '.join(first)} and {last}" if first else last
