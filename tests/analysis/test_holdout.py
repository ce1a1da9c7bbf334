"""A row is a test row or not, whatever happens to the others."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import knotlab
from knotlab.analysis.rows import Filter
from knotlab.analysis.state import Card
from knotlab.models.spec import Spec
from tests.components.visitor import Visitor

J = np.arange(100)
FRAME = pd.DataFrame(
    {"x": J, "y": J * J % 17 + J / 4, "g": [*"abcd"] * 25, "z": np.where(J % 9, J % 5, np.nan)}
)


def trained(**options):
    return set(knotlab.fit(FRAME, "x", "y", holdout=0.3, **options).rows().index)


@pytest.mark.parametrize(
    ("options", "gone"),
    [
        ({"exclude": [3, 50, 99]}, J[[3, 50, 99]]),
        ({"where": {"g": ["a", "c"]}}, J[1::2]),
        ({"covariates": ["z"]}, J[::9]),
    ],
)
def test_leaving_rows_out_moves_no_other(options, gone):
    assert len(trained()) == 70
    assert trained(**options) == trained() - set(gone)


def test_a_series_is_tested_on_its_end_whatever_is_excluded():
    assert trained(errors="ar1", exclude=[3, 4, 5, 6, 98, 99]) == set(range(70)) - {3, 4, 5, 6}
    assert trained(errors="ar1", where={"x": (0, 49)}) == set(range(35))


def test_a_split_that_leaves_nothing_to_fit_says_so():
    with pytest.raises(knotlab.KnotlabError, match="Holding out 90% leaves 1 row"):
        knotlab.fit(FRAME[:10], "x", "y", holdout=0.9)


def test_the_page_its_shared_link_its_saved_file_and_python_agree():
    def used(visitor):
        return set(visitor.lab.selection.training["x"])

    owner, guest, reader = Visitor(), Visitor(), Visitor()
    owner.upload("t.csv", FRAME.to_csv(index=False))
    filters = (Filter("g", ("a", "c")),)
    owner.adopt(
        replace(owner.lab.analysis, x="x", y="y", cards=(Card(1, Spec()),), filters=filters, holdout=0.3)
    )
    guest.visit(owner.post("share")["link"])
    guest.adopt(replace(guest.lab.analysis, filters=(*filters, Filter("x", low=20))))
    assert reader.upload("a.knotlab", guest.post("export", kind="saved")) is None  # an extract of an extract
    assert len(reader.lab.table.frame) == 40
    assert used(owner) == trained(where={"g": ["a", "c"]})
    assert used(guest) == used(reader) == {x for x in used(owner) if x >= 20}
