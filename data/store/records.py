"""An upload is `<key>.data`, the bytes as they came, and `<key>.json`, the record that says whose it is.

Keys are unguessable. A record never changes, and its modification time is the last use.
"""

import contextlib
import datetime
import hashlib
import logging
import os
import re
import secrets
import threading
import time
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.settings import SETTINGS

HOUR, DAY = 3600, 86_400
KEY = re.compile(r"[0-9a-f]{32}")


class MissingUploadError(KnotlabError):
    """The same whether an upload expired, never existed or is someone else's."""


@dataclass(frozen=True)
class Upload:
    key: str
    name: str
    size: int
    digest: str
    owner: str  # a hash of the browser's secret
    shared: bool = False
    network: str = ""  # a few bits of a hash of the address that it came from

    @property
    def path(self) -> Path:
        return SETTINGS.store / f"{self.key}.data"

    @property
    def record(self) -> Path:
        return self.path.with_suffix(".json")

    @property
    def expires(self) -> datetime.date:
        return datetime.date.fromtimestamp(self.record.stat().st_mtime + LIMITS.store_days * DAY)

    def belongs_to(self, browser: str) -> bool:
        return secrets.compare_digest(self.owner, owner_of(browser))


def owner_of(browser: str) -> str:
    return hashlib.sha256(b"owner" + browser.encode()).hexdigest()


RECORD = TypeAdapter(Upload)


@lru_cache(maxsize=4096)
def _parsed(record: Path) -> Upload:
    return RECORD.validate_json(record.read_bytes())


def load(record: Path) -> Upload | None:
    """None if the upload is gone or damaged, as after a crash or a partial restore. The log names it."""
    try:
        upload = _parsed(record)
        if upload.key == record.stem and upload.path.stat().st_size == upload.size:
            return upload
    except (OSError, ValidationError):
        pass
    if os.path.exists(record):
        _report_damage(record)
    return None


@lru_cache(maxsize=4096)  # so that each is named once
def _report_damage(record: Path) -> None:
    logging.getLogger("knotlab").warning("Skipped the damaged upload %s. It can be deleted.", record)


def find(key: str, browser: str, name: str = "The uploaded table") -> Upload:
    """The upload, if `browser` may read it. That counts as a use."""
    record = SETTINGS.store / f"{key}.json"
    upload = load(record) if KEY.fullmatch(key) else None
    if upload and (upload.shared or upload.belongs_to(browser)) and not is_expired(record):
        with contextlib.suppress(OSError):  # a store that is read-only can still be read
            if _idle(record) > HOUR:
                os.utime(record)
        return upload
    raise MissingUploadError(
        f"{name} is no longer on this server: it was deleted or damaged, or went unused for "
        f"{LIMITS.store_days} days. Upload the file again to restore this analysis."
    )


def delete(key: str, browser: str) -> None:
    upload = find(key, browser)
    if not upload.belongs_to(browser):
        raise KnotlabError(f"Only the browser that uploaded {upload.name} can delete it.")
    try:
        remove(upload.record)
    except OSError as error:
        raise KnotlabError(
            f"The server could not delete {upload.name}: {error.strerror}. Tell its host."
        ) from None


def remove(path: Path) -> None:
    """The record goes first, so that nobody finds an upload without its data."""
    for ending in (".json", ".data", ".draft"):
        path.with_suffix(ending).unlink(missing_ok=True)


def _idle(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def is_expired(record: Path) -> bool:
    try:
        return _idle(record) > LIMITS.store_days * DAY
    except OSError:
        return True


def sweep(folder: Path) -> None:
    """Remove what has expired, and the remains of uploads that a crash interrupted."""
    for path in folder.glob("*"):
        with contextlib.suppress(OSError):  # another worker may be removing it
            if not KEY.fullmatch(path.stem):
                continue
            if path.suffix == ".json":
                if _idle(path) > LIMITS.store_days * DAY:
                    remove(path)
            elif not path.with_suffix(".json").exists() and _idle(path) > DAY:
                remove(path)


def start_sweeper() -> None:
    """Have this process sweep the store now and every hour. Further calls do nothing."""
    _start_sweeping(SETTINGS.store, os.getpid())


@cache
def _start_sweeping(folder: Path, process: int) -> None:
    def sweeping() -> None:
        while True:
            with contextlib.suppress(OSError):
                sweep(folder)
            time.sleep(HOUR)

    threading.Thread(target=sweeping, name="sweep", daemon=True).start()
