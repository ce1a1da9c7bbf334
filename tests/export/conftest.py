import pytest

from knotlab.data import samples


@pytest.fixture(autouse=True)
def own_samples(monkeypatch):
    monkeypatch.setattr(samples, "_given", {})
