"""A text file's bytes as UTF-8."""

import mmap
import re

import numpy as np

from knotlab.errors import KnotlabError

Bytes = bytes | mmap.mmap

# What spreadsheets save text as, commonest first: a few accents fit several of them equally well.
_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5"]
_BINARY = re.compile(rb"[\x01-\x08\x0e-\x19]|\0[^\0]\0")


def as_utf8(data: Bytes, encoding: str | None, name: str, notes: list[str]) -> Bytes:
    """Valid UTF-8 is never put to the detector, which takes a short file's symbols for another script."""
    try:
        if encoding or np.frombuffer(data, np.uint8).max(initial=0) > 127:
            data = str(data, encoding or "utf-8").removeprefix("\ufeff").encode()
    except UnicodeError:
        if encoding:
            raise KnotlabError(f"{name} is not {encoding} text. Set another encoding, or none.") from None
        data = _detected(data[:], name, notes)
    if len(_BINARY.findall(data[:4096])) > 8:
        raise _not_text(name)
    return data


def _detected(data: bytes, name: str, notes: list[str]) -> bytes:
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    if (best := matches.best()) is None:
        raise _not_text(name)
    western = [m for m in matches if "cp1252" in m.could_be_from_charset and m.chaos <= best.chaos + 0.1]
    if not best.bom and western and not best.multi_byte_usage:
        best = western[0]
    if not best.bom:
        notes.append(f"Read the text as {best.encoding}. If its letters look wrong, set the encoding.")
    return str(best).removeprefix("\ufeff").encode()


def _not_text(name: str) -> KnotlabError:
    return KnotlabError(
        f"{name} is not a table in a format or an encoding that knotlab reads. "
        "Save it as CSV (UTF-8) or xlsx, or set its encoding."
    )
