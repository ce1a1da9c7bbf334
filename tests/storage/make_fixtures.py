"""Write the fixtures of today's format, once, when it is released: python -m tests.storage.make_fixtures

They hold the analyses that test_formats.py checks.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from knotlab.analysis.rows import Filter
from knotlab.analysis.state import Card
from knotlab.models.spec import Spec
from knotlab.settings import SETTINGS
from knotlab.storage.links import VERSION
from tests.components.visitor import Visitor

FORMATS = Path(__file__).parent.parent / "fixtures" / "formats"
BROWSER = "a-browser-that-exists-in-no-use-"


def hinge(knot, **options):
    return (Card(1, Spec(model="piecewise", knots=(knot,), knots_from="dragged", **options)),)


def write(folder):
    folder.mkdir()  # a released format's are never made again
    SETTINGS.store = folder / "store"
    visitor, links = Visitor(BROWSER), {"browser": BROWSER}
    visitor.edit()
    visitor.adopt(replace(visitor.lab.analysis, cards=hinge(89.5), excluded=(2,)))
    links["plain"] = visitor.token

    j = np.arange(30)
    table = {"day": pd.date_range("2021-01-01", periods=30), "sales": np.abs(j - 12) + j * j % 7 / 4}
    table |= {"shop": np.where(j % 2, "west", "east"), "town": np.where(j % 5, "Leeds", "York")}
    assert visitor.upload("sales.csv", pd.DataFrame(table).to_csv(index=False)) is None
    rows = {"filters": (Filter("town", ("Leeds",)),), "excluded": (7,), "holdout": 0.2}
    visitor.adopt(replace(visitor.lab.analysis, cards=hinge(18640.5, covariates=("shop",)), **rows))
    links |= {"private": visitor.token, "shared": visitor.post("share")["link"]}
    (folder / "links.json").write_text(json.dumps(links, indent=2) + "\n", encoding="utf-8")
    (folder / "analysis.knotlab").write_bytes(visitor.post("export", kind="saved"))


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else FORMATS / str(VERSION))
