"""A worker's caches, bounded in bytes. They hold nothing that cannot be computed again."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

from knotlab.errors import KnotlabError, TooSlowError
from knotlab.limits import LIMITS, MB

from .scheduler import holding

T = TypeVar("T")
SMALLEST = 20_000  # what an entry counts for at least, with its key


class Cache:
    def __init__(self, capacity: int) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(capacity, lambda entry: entry[1])
        self._lock = threading.Lock()
        self._computing: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        # What the cache has dropped may live on in a job, and is then not made a second time.
        self._alive: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def peek(self, key: Hashable) -> Any:
        """The value, or None if it has not been computed. A refusal that was computed is raised again."""
        with self._lock:
            value = self._entries[key][0] if key in self._entries else self._alive.get(key)
        if isinstance(value, KnotlabError):
            raise type(value)(*value.args)
        return value

    def has(self, keys: Iterable[Hashable]) -> bool:
        with self._lock:
            return all(key in self._entries for key in keys)

    def put(self, key: Hashable, value: Any, size: int = 0) -> None:
        with self._lock:  # an entry too large to fit still gets half, or each request would compute it again
            self._entries[key] = (value, int(min(max(size, SMALLEST), self._entries.maxsize // 2)))
            with contextlib.suppress(TypeError):  # a number or a tuple has no weak reference
                self._alive[key] = value

    def get(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int] = lambda value: 0) -> T:
        """The value for `key`. Requests that want it at the same time share one computation."""
        if (value := self.peek(key)) is not None:
            return value
        with self._lock:
            turn = self._computing.setdefault(key, threading.RLock())
        with holding(turn):
            if (value := self.peek(key)) is None:
                try:
                    value = compute()
                except TooSlowError:
                    raise
                except KnotlabError as refusal:  # kept without its traceback, which holds the rows
                    self.put(key, type(refusal)(*refusal.args))
                    raise
                self.put(key, value, size(value))
            return value


CACHE = Cache(int(0.8 * LIMITS.cache_mb * MB))  # tables, rows and fits
RESULTS = Cache(int(0.2 * LIMITS.cache_mb * MB))  # of jobs, where a large table cannot flush them
