import logging
import os
import shutil
from logging.handlers import BufferingHandler

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from knotlab.settings import SETTINGS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """No test touches the user's own uploads."""
    monkeypatch.setattr(SETTINGS, "store", tmp_path / "store")
    return SETTINGS.store


@pytest.fixture(scope="session")
def program():
    """The path of a program that a test needs. Without it the test skips, except in CI."""

    def find(name):
        if path := name and shutil.which(name):
            return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return find


@pytest.fixture(autouse=True)
def faults():
    """A fault that the server logs fails the test. One that causes a fault on purpose empties `buffer`."""
    logged, logger = BufferingHandler(1000), logging.getLogger("knotlab")
    logged.setLevel(logging.ERROR)
    logger.addHandler(logged)
    yield logged
    logger.removeHandler(logged)
    assert not logged.buffer, logged.buffer[0].getMessage()
