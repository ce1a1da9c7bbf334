"""Work on a long table's columns side by side. Arrow and NumPy release the interpreter's lock."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")
_LONG = 50_000  # rows


def map_in_threads(work: Callable[[T], R], items: Iterable[T], rows: int) -> list[R]:
    if rows < _LONG:
        return list(map(work, items))
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(work, items))
