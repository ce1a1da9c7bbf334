"""Reading ZIP archives within the limits, and the temporary folders that they are unpacked into."""

import contextlib
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from knotlab.data import store
from knotlab.data.reading import check_unpacked
from knotlab.errors import KnotlabError

from .links import damaged_error


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, in which a full disk is a refusal."""
    try:
        with tempfile.TemporaryDirectory(prefix="knotlab-") as folder:
            yield Path(folder)
    except OSError as error:
        raise KnotlabError(
            f"The server could not write the file: {error.strerror}. Try again, or ask its host to make room."
        ) from None


@contextlib.contextmanager
def archive_at(path: Path, name: str, what: str) -> Iterator[zipfile.ZipFile]:
    """A ZIP file within the limits. Whatever goes wrong in reading it means that the `what` is damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            if any(each.compress_type > zipfile.ZIP_DEFLATED for each in archive.infolist()):
                raise damaged_error(what)  # zipfile unpacks the other methods without a bound
            check_unpacked(name, sum(each.file_size for each in archive.infolist()))
            yield archive
    except KnotlabError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError):
        raise damaged_error(what) from None


def unpack_table(archive: zipfile.ZipFile, member: str, name: str, to: Path) -> None:
    store.check_size(archive.getinfo(member).file_size, f"The table in {name}")
    with archive.open(member) as packed, to.open("wb") as file:
        shutil.copyfileobj(packed, file)
