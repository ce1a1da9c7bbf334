"""Which format a file has. It is known by its first bytes: names are often wrong, and uploads have none."""

import contextlib
import errno
import mmap
import re
from collections.abc import Iterator
from pathlib import Path

from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB

from ..base.cells import Body, Grid
from ..base.notes import Notes
from ..base.options import ReadOptions
from .delimited import read_delimited
from .encoding import Bytes, as_utf8
from .json_tables import is_json, read_json
from .parquet import read_parquet
from .stata_spss import read_stata_or_spss

_SIGNATURES = {
    "workbook": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "Parquet": re.compile(rb"PAR1[\x00-\x08\x0e-\x1f]"),
    "Stata": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "SPSS": re.compile(rb"\$FL[23]"),
}
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!")
_DOCUMENT = re.compile(r"(?i)\s*(<(\?xml|!doctype|html|table)\b|%PDF|\{\\rtf)")


@contextlib.contextmanager
def system_errors_explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, MemoryError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise KnotlabError(
                f"Cannot open {name}: {error.strerror}. Check the file and its name."
            ) from None
        raise KnotlabError(
            f"{name} does not fit in this machine's memory. Keep only the rows and columns you need."
        ) from None


def detect_format(path: Path, name: str) -> str:
    """A key of `_SIGNATURES`, or "text"."""
    with system_errors_explained(name):
        size, remedy = path.stat().st_size / MB, "Keep only the rows and columns you need."
        LIMITS.check("upload_mb", size, f"{name} is {size:,.1f} MB", remedy)
        if not path.is_file():
            raise KnotlabError(f"{name} is not an ordinary file. Choose the file that holds the table.")
        with path.open("rb") as file:
            start = file.read(16)
    if _COMPRESSED.match(start):
        raise KnotlabError(f"{name} is compressed. Unpack it first.")
    return next((found for found, signature in _SIGNATURES.items() if signature.match(start)), "text")


def read_single_table(
    path: Path, file_format: str, options: ReadOptions, name: str, notes: Notes
) -> Grid | Body:
    """The content of any file but a workbook."""
    if file_format == "Parquet":
        return read_parquet(path, options, name, notes)
    if file_format != "text":
        return read_stata_or_spss(path, file_format, options, name, notes)
    data = load_text(path, options.encoding, name, notes)
    if is_json(data):
        return read_json(str(data, "utf-8"), name, notes)
    return read_delimited(data, options, name, notes)


def load_text(path: Path, encoding: str | None, name: str, notes: Notes) -> Bytes:
    """A text file's content as UTF-8."""
    with path.open("rb") as file:
        large = path.stat().st_size > MB
        data: Bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    if _DOCUMENT.match(data[:100].decode(errors="ignore").lstrip("\ufeff")):
        raise KnotlabError(f"{name} is a document or a web page. Open it and save its table as CSV or xlsx.")
    data = as_utf8(data, encoding, name, notes)
    if not re.search(rb"[^\0\s]", data):
        raise KnotlabError(f"{name} is empty. Save it again.")
    return data
