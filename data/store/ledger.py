"""Who has stored how much. Each process keeps its own account, and follows the others' changes."""

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from .records import KEY, Upload, load

SMALLEST = 50_000  # what an upload counts for at least, which bounds the number of files


class Ledger:
    """Hold `lock` to use it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.lock = folder, threading.Lock()
        self.by_owner: defaultdict[str, dict[str, Upload]] = defaultdict(dict)
        self.bytes: Counter[Hashable] = Counter()  # in all, by owner and by network, with those on their way
        self._names: set[str] = set()
        self._uploads: dict[str, Upload] = {}

    def refresh(self) -> None:
        """Only the directory's names are read, and the records that are new."""
        try:
            names = set(os.listdir(self.folder))
        except OSError:
            names = set()
        for name in self._names - names:
            if upload := self._uploads.pop(name, None):
                self.count(upload, -1)
                del self.by_owner[upload.owner][upload.key]
        for name in names - self._names:
            key, _, ending = name.partition(".")
            if ending == "json" and KEY.fullmatch(key) and (upload := load(self.folder / name)):
                self._uploads[name] = self.by_owner[upload.owner][key] = upload
                self.count(upload)
        self._names = names

    def count(self, upload: Upload, sign: int = 1) -> None:
        for account in ("all", ("owner", upload.owner), ("network", upload.network)):
            self.bytes[account] += sign * max(upload.size, SMALLEST)


@lru_cache(maxsize=1)
def ledger_of(folder: Path) -> Ledger:
    return Ledger(folder)
