"""Links and files of every released format still open. The fixtures are never made again."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from knotlab.data.samples import sample
from knotlab.settings import SETTINGS
from tests.components.visitor import Visitor
from tests.storage.make_fixtures import FORMATS, write

# For each format, the days of January 2021 that its analysis holds out, counted from 0, and its last term
SALES = {
    1: ((16, 18, 24, 27, 28), "shop: 2"),
    2: (np.random.default_rng(1).choice(30, 6, replace=False), "shop: west"),
}


@pytest.fixture(params=[*(path.name for path in FORMATS.glob("[0-9]")), "today"])
def stored(request, store, tmp_path, monkeypatch):
    folder, version = FORMATS / request.param, request.param
    if version == "today":
        write(folder := tmp_path / "today")
        monkeypatch.setattr(SETTINGS, "store", store)
    shutil.copytree(folder / "store", store, copy_function=shutil.copyfile)  # as if just used
    links = json.loads((folder / "links.json").read_text(encoding="utf-8"))
    return SimpleNamespace(**links, file=folder / "analysis.knotlab", version=int(links["plain"][0]))


def assert_hinge(lab, x, y, knot, *others):
    design = np.column_stack([np.ones(len(x)), x, np.maximum(x - knot, 0), *others])
    fit = lab.selected[1]
    np.testing.assert_allclose(fit.terms()["estimate"], np.linalg.lstsq(design, y)[0], rtol=1e-7)
    assert fit.edf == design.shape[1] + 1  # the knot was dragged


def assert_sales(lab, version):
    """January 2021, without York, the excluded 8th and the held-out days."""
    held_out, last_term = SALES[version]
    j = np.array([j for j in range(30) if j % 5 and j not in (7, *held_out)])
    assert_hinge(lab, 18628 + j, np.abs(j - 12) + j * j % 7 / 4, 18640.5, j % 2)
    assert lab.selected[1].terms()["term"].iloc[-1] == last_term


def test_a_plain_link_opens(stored):
    visitor = Visitor()
    assert visitor.visit(stored.plain) is None
    table = pd.read_csv(sample("quantity_sales").path).drop(2)
    assert_hinge(visitor.lab, table["Quantity"], table["Sales"], 89.5)


def test_a_private_link_opens_in_its_own_browser_alone(stored):
    owner = Visitor(stored.browser)
    assert owner.visit(stored.private) is None
    assert_sales(owner.lab, stored.version)
    assert "only in the browser" in Visitor().visit(stored.private)


def test_a_shared_link_opens(stored):
    visitor = Visitor()
    assert visitor.visit(stored.shared) is None
    assert_sales(visitor.lab, stored.version)


def test_a_saved_file_opens(stored):
    visitor = Visitor()
    assert visitor.upload("a.knotlab", stored.file.read_bytes()) is None
    assert_sales(visitor.lab, stored.version)


def test_a_link_that_cannot_open_says_why(stored):
    assert "newer" in Visitor().visit("99" + stored.plain[1:])
    assert "damaged" in Visitor().visit(stored.plain[:60])
