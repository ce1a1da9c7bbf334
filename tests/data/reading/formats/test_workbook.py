import io
import struct
import zipfile

import pytest

from knotlab.errors import KnotlabError

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def record(kind, data=b""):
    return struct.pack("<HH", kind, len(data)) + data


def xls(rows):
    """The least BIFF8 workbook of numbers, as the one stream of a compound file."""

    def start(kind):
        return record(0x809, struct.pack("<HHHHII", 0x600, kind, 0, 0, 0, 0))

    def workbook(offset):
        return start(5) + record(0x85, struct.pack("<IHBB", offset, 0, 1, 0) + b"S") + record(0xA)

    def entry(name, kind, child, first, size):
        text = (name + "\0").encode("utf-16-le")
        links = struct.pack("<HBBIII", len(text), kind, 1, FREE, FREE, child)
        return text.ljust(64, b"\0") + links + bytes(36) + struct.pack("<IQ", first, size)

    cells = (
        record(0x203, struct.pack("<HHHd", r, c, 0, value))
        for r, row in enumerate(rows)
        for c, value in enumerate(row)
    )
    stream = (workbook(len(workbook(0))) + start(0x10) + b"".join(cells) + record(0xA)).ljust(4096, b"\0")
    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + struct.pack("<5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10I", 0, 1, 1, 0, 4096, END, 0, END, 0, 0)
    sectors = struct.pack("<10I", 0xFFFFFFFD, END, *range(3, 10), END)
    directory = entry("Root Entry", 5, 1, END, 0) + entry("Workbook", 2, FREE, 2, 4096)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + directory.ljust(512, b"\0") + stream


def zipped_theme():
    with zipfile.ZipFile(theme := io.BytesIO(), "w") as archive:
        archive.writestr("theme/theme/theme1.xml", "<theme/>")
    return theme.getvalue()


def test_an_xls_file_may_hold_a_zipped_theme(read, stored):
    rows, theme = [[1.5, 2], [2.5, 4], [3.5, 5]], zipped_theme()
    table = read(xls(rows)[: -len(theme)] + theme)
    assert zipfile.is_zipfile(stored)
    assert table.frame.to_numpy().tolist() == rows


def test_a_zip_file_that_is_no_workbook_is_refused(read):
    with pytest.raises(KnotlabError, match="an archive"):
        read(zipped_theme())
