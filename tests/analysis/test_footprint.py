"""The cache is bounded in bytes only if its entries hold no more than they count for."""

import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from knotlab.runtime.cache import CACHE
from tests.components.client import Client


@pytest.mark.parametrize("rows", [300, 3000])
def test_a_fit_with_a_dragged_knot_holds_no_more_than_it_counts_for(rows):
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, rows)
    table = pd.DataFrame({"x": x, "y": np.abs(x - 6) + random.normal(size=rows)})
    page = Client().upload(table.to_csv(index=False).encode())
    page.do("move_knot", **page.knot(3), value=3).views()
    tracemalloc.start()
    try:
        page.do("move_knot", **page.knot(3), value=4).views()
        gc.collect()
        before = tracemalloc.get_traced_memory()[0]
        counted = CACHE._entries.pop(("fit", page.lab.key, page.lab.analysis.card(3).spec))[1]
        gc.collect()
        held = before - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert counted / 4 < held <= counted
