"""Adding an upload, whole and durably or not at all, within the limits on the store."""

import contextlib
import hashlib
import os
import secrets
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.settings import SETTINGS

from .ledger import ledger_of
from .records import RECORD, Upload, find, is_expired, load, owner_of, remove

CHUNK = 1 << 17
# A class may share one address with someone who has used up its share, so small files have a larger one.
SMALL_FILE, SMALL_FILES_SHARE = 1 * MB, 1.5


def uploads_of(browser: str) -> list[Upload]:
    """Those that `browser` owns. Any that has expired is removed on the way."""
    ledger = ledger_of(SETTINGS.store)
    with ledger.lock:
        ledger.refresh()
        own = list(ledger.by_owner.get(owner_of(browser), {}).values())
    for upload in own:
        with contextlib.suppress(OSError):
            if is_expired(upload.record):
                remove(upload.record)
    return [upload for upload in own if not is_expired(upload.record) and load(upload.record)]


def check_size(size: int, name: str) -> None:
    LIMITS.check("upload_mb", size / MB, f"{name} has {size / MB:,.1f} MB", "Save fewer rows or columns.")


def save(
    stream: IO[bytes], size: int, name: str, browser: str, network: str = "", shared: bool = False
) -> Upload:
    """Store the `size` bytes of a file for `browser`. The same bytes under the same name are stored once."""
    check_size(size, name)
    upload = Upload(secrets.token_hex(16), name, size, "", owner_of(browser), shared, network)
    alike = [
        other
        for other in uploads_of(browser)
        if (other.name, other.size, other.shared) == (name, size, shared)
    ]
    try:
        with _reserving_room(upload, checked=not alike):
            SETTINGS.store.mkdir(mode=0o700, parents=True, exist_ok=True)
            upload = replace(upload, digest=_write_data(stream, upload))
            if same := next((other for other in alike if other.digest == upload.digest), None):
                return find(same.key, browser)
            if alike:
                _check_room(upload)
            _write_record(upload)
        return upload
    except OSError as error:
        raise KnotlabError(
            f"The server could not store {name}: {error.strerror or 'the upload broke off'}. "
            "Try again, or ask its host to make room."
        ) from None
    finally:
        with contextlib.suppress(OSError):
            if not upload.record.exists():
                remove(upload.record)


@contextlib.contextmanager
def _reserving_room(upload: Upload, checked: bool) -> Iterator[None]:
    """An upload counts from its first byte. One that may be stored already needs no room until it differs."""
    ledger = ledger_of(SETTINGS.store)
    with ledger.lock:
        ledger.count(upload)
    try:
        if checked:
            _check_room(upload)
        yield
    finally:
        with ledger.lock:
            ledger.count(upload, -1)


def _check_room(upload: Upload) -> None:
    ledger = ledger_of(SETTINGS.store)
    with ledger.lock:
        ledger.refresh()
        own, network, total = (
            ledger.bytes[account] / MB
            for account in (("owner", upload.owner), ("network", upload.network), "all")
        )
    LIMITS.check(
        "browser_mb", own, f"Your uploads would come to {own:,.1f} MB", "Delete one on the Table tab."
    )
    LIMITS.check(
        "network_mb",
        network / (SMALL_FILES_SHARE if upload.size <= SMALL_FILE else 1),
        f"The uploads from your network would come to {network:,.1f} MB",
        "Delete one, or ask the server's host to make room.",
    )
    LIMITS.check(
        "store_mb", total, f"The server's uploads would come to {total:,.1f} MB", "Ask its host to make room."
    )


def _write_data(stream: IO[bytes], upload: Upload) -> str:
    """Its digest. A server may end the stream of a cancelled upload as if it were whole."""
    digest, left = hashlib.sha256(), upload.size
    with upload.path.open("wb") as file:
        while left:
            if not (chunk := stream.read(min(CHUNK, left))):
                raise OSError
            left -= len(chunk)
            digest.update(chunk)
            file.write(chunk)
        _flush(file)
    return digest.hexdigest()[:24]


def _write_record(upload: Upload) -> None:
    """Last, and in one step, so that even after a power cut it is there only if the data are."""
    draft = upload.path.with_suffix(".draft")
    with draft.open("wb") as file:
        file.write(RECORD.dump_json(upload))
        _flush(file)
    draft.replace(upload.record)
    with contextlib.suppress(OSError):  # Windows cannot open a directory
        folder = os.open(SETTINGS.store, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _flush(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())
