"""Links and files of every released format still open. The fixtures are never made again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from knotlab.data.samples import sample
from tests.components.visitor import Visitor

FORMAT_1 = Path(__file__).parent.parent / "fixtures" / "formats" / "1"
LINKS = json.loads((FORMAT_1 / "links.json").read_text(encoding="utf-8"))


def assert_hinge(lab, x, y, knot, *others):
    design = np.column_stack([np.ones(len(x)), x, np.maximum(x - knot, 0), *others])
    fit = lab.selected[1]
    np.testing.assert_allclose(fit.terms()["estimate"], np.linalg.lstsq(design, y)[0], rtol=1e-7)
    assert fit.edf == design.shape[1] + 1  # the knot was dragged


def assert_sales(lab):
    """January 2021, without York, the excluded 8th and five held-out days."""
    j = np.array([j for j in range(30) if j % 5 and j not in (7, 16, 18, 24, 27, 28)])
    assert_hinge(lab, 18628 + j, np.abs(j - 12) + j * j % 7 / 4, 18640.5, j % 2)
    assert lab.selected[1].terms()["term"].iloc[-1] == "shop: 2"


@pytest.fixture
def stored(store):
    shutil.copytree(FORMAT_1 / "store", store, copy_function=shutil.copyfile)  # as if just used


def test_a_plain_link_opens():
    visitor = Visitor()
    assert visitor.visit(LINKS["plain"]) is None
    table = pd.read_csv(sample("quantity_sales").path).drop(2)
    assert_hinge(visitor.lab, table["Quantity"], table["Sales"], 89.5)


def test_a_private_link_opens_in_its_own_browser_alone(stored):
    owner = Visitor(LINKS["browser"])
    assert owner.visit(LINKS["private"]) is None
    assert_sales(owner.lab)
    assert "only in the browser" in Visitor().visit(LINKS["private"])


def test_a_shared_link_opens(stored):
    visitor = Visitor()
    assert visitor.visit(LINKS["shared"]) is None
    assert_sales(visitor.lab)


def test_a_saved_file_opens():
    visitor = Visitor()
    assert visitor.upload("a.knotlab", (FORMAT_1 / "analysis.knotlab").read_bytes()) is None
    assert_sales(visitor.lab)


@pytest.mark.parametrize(
    ("link", "message"), [("99" + LINKS["plain"][1:], "newer"), (LINKS["plain"][:60], "damaged")]
)
def test_a_link_that_cannot_open_says_why(link, message):
    assert message in Visitor().visit(link)
