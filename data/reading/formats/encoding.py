"""A text file's bytes as UTF-8."""

import mmap
import re

import numpy as np

from knotlab.errors import KnotlabError

from ..base.notes import Notes

Bytes = bytes | mmap.mmap

_BINARY = re.compile(rb"[\x01-\x08\x0e-\x19]|\0[^\0]\0")


def as_utf8(data: Bytes, encoding: str | None, name: str, notes: Notes) -> Bytes:
    if encoding:
        try:
            data = str(data, encoding).removeprefix("\ufeff").encode()
        except UnicodeError:
            raise KnotlabError(f"{name} is not {encoding} text. Set another encoding, or none.") from None
    elif np.frombuffer(data, np.uint8).max(initial=0) > 127:  # ASCII needs no copy
        from bs4 import UnicodeDammit

        text = UnicodeDammit(data[:], user_encodings=["utf-8", "cp1252"])
        data = (text.unicode_markup or "").encode()
        if not str(text.original_encoding).startswith("utf"):
            notes.add(
                f"Read the text as {text.original_encoding}. If its letters look wrong, set the encoding."
            )
    if len(_BINARY.findall(data[:4096])) > 8:
        raise KnotlabError(
            f"{name} is not a table in a format or an encoding that knotlab reads. "
            "Save it as CSV (UTF-8) or xlsx, or set its encoding."
        )
    return data
