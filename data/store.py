"""Uploads, as files in one directory that every worker and replica shares.

An upload is `<key>.data`, the bytes as they came, and `<key>.json`, which says whose it is. Keys are
unguessable. The record is written last and atomically, and its modification time is the last use.
"""

import contextlib
import datetime
import hashlib
import json
import os
import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.settings import SETTINGS

DAY = 86_400
CHUNK = 1 << 20
SMALLEST = 50_000  # what an upload counts for at least, which bounds the number of files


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
        return secrets.compare_digest(self.owner, _owner(browser))


def _owner(browser: str) -> str:
    return hashlib.sha256(b"owner" + browser.encode()).hexdigest()


def _expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > LIMITS.store_days * DAY


@lru_cache(maxsize=4096)  # a record never changes
def _load(record: Path) -> Upload:
    return Upload(**json.loads(record.read_bytes()))


def uploads() -> Iterator[Upload]:
    """Every live upload. Expired ones, and the remains of interrupted ones, are removed on the way."""
    for path in SETTINGS.store.glob("*.data"):
        record = path.with_suffix(".json")
        with contextlib.suppress(FileNotFoundError):  # another worker may be removing it
            if not record.exists():
                if time.time() - path.stat().st_mtime > DAY:
                    path.unlink()
            elif _expired(record):
                record.unlink()
                path.unlink()
            else:
                yield _load(record)


def check_size(size: int, name: str) -> None:
    LIMITS.check(
        "upload_mb", size / MB, f"{name} has {size / MB:,.1f} MB or more", "Save fewer rows or columns."
    )


def save(stream: IO[bytes], name: str, browser: str, shared: bool = False) -> Upload:
    """Store a file for `browser`. The same bytes under the same name are stored once."""
    key, digest, size = secrets.token_hex(16), hashlib.sha256(), 0
    path = SETTINGS.store / f"{key}.data"
    try:
        SETTINGS.store.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("wb") as file:
            while chunk := stream.read(CHUNK):
                check_size(size := size + len(chunk), name)
                digest.update(chunk)
                file.write(chunk)
        upload = Upload(key, name, size, digest.hexdigest()[:24], _owner(browser), shared)
        others = list(uploads())
        mine = [other for other in others if other.owner == upload.owner]
        for other in mine:
            if (other.digest, other.name, other.shared) == (upload.digest, name, shared):
                return find(other.key, browser)
        _check_room("browser_mb", [*mine, upload], "Your uploads", "Delete one on the Table tab.")
        _check_room("store_mb", [*others, upload], "The server's uploads", "Ask its host to make room.")
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(upload)), encoding="utf-8")
        draft.replace(upload.record)
        return upload
    except OSError as error:
        raise KnotlabError(
            f"The server could not store {name}: {error.strerror or 'the upload broke off'}. "
            "Try again, or ask its host to make room."
        ) from None
    finally:
        with contextlib.suppress(OSError):
            if not path.with_suffix(".json").exists():
                path.unlink()
                path.with_suffix(".draft").unlink()


def _check_room(limit: str, held: list[Upload], whose: str, remedy: str) -> None:
    total = sum(max(upload.size, SMALLEST) for upload in held) / MB
    LIMITS.check(limit, total, f"{whose} would come to {total:,.1f} MB", remedy)


def find(key: str, browser: str, name: str = "The uploaded table") -> Upload:
    """The upload, if `browser` may read it. That counts as a use."""
    if re.fullmatch(r"[0-9a-f]{32}", key):
        record = SETTINGS.store / f"{key}.json"
        with contextlib.suppress(FileNotFoundError):
            idle, upload = time.time() - record.stat().st_mtime, _load(record)
            if (upload.shared or upload.belongs_to(browser)) and idle <= LIMITS.store_days * DAY:
                if idle > 3600:
                    os.utime(record)
                return upload
    raise MissingUploadError(
        f"{name} is no longer on this server: it was deleted, or went unused for {LIMITS.store_days} days. "
        "Upload the file again to restore this analysis."
    )


def delete(key: str, browser: str) -> None:
    upload = find(key, browser)
    if not upload.belongs_to(browser):
        raise KnotlabError(f"Only the browser that uploaded {upload.name} can delete it.")
    upload.record.unlink(missing_ok=True)
    upload.path.unlink(missing_ok=True)
