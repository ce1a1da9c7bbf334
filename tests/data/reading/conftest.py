import pytest

from knotlab.data.reading import ReadOptions, read_table


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """Where a test's file goes: like an upload, under a name that says nothing."""
    return tmp_path_factory.mktemp("store") / "f3a9c1"


@pytest.fixture(scope="session")
def read(stored):
    """Read text or bytes, or else whatever the test has written to `stored`."""

    def read(content=None, **options):
        if content is not None:
            stored.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(stored, ReadOptions(**options), "mine.dat")

    return read


@pytest.fixture(scope="session")
def column(read):
    """Read cells as the column v, beside a counter."""

    def column(cells, **options):
        table = read("i\tv\n" + "".join(f"{i}\t{cell}\n" for i, cell in enumerate(cells)), **options)
        return table.frame["v"], " ".join(table.notes)

    return column
