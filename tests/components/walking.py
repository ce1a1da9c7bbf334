"""What a random walk needs: an awkward table, and the Python API's answer for what the page shows."""

import numpy as np
import pandas as pd
import pytest

import knotlab
from knotlab.analysis.titles import title_of

TYPED = ["", "0", "1", "2", "3", "5", "7.5", "12", "-1", "1e9", "abc", "2020-06-01", "0.3", "1,5", "nan"]


def mixed_table(rows=90):
    random = np.random.default_rng(5)
    x = random.uniform(0.5, 12, rows).round(1)
    frame = pd.DataFrame(
        {
            "x": x,
            "y <b>": (5 + np.abs(x - 6) + random.normal(0, 0.5, rows)).round(3),
            "day": pd.date_range("2020-01-06", periods=rows, freq="W"),
            "count": random.poisson(1 + x / 3),
            "yes": np.where(random.uniform(size=rows) < x / 14, "yes", "no"),
            "site": random.choice(["a", "b", "c"], rows),
            "z": random.normal(size=rows).round(2),
            "w": random.integers(1, 5, rows),
            "same": 1,
        }
    )
    frame.loc[[3, 40], "z"] = np.nan
    return frame


def assert_table_matches_the_api(lab, shown):
    """`shown` holds the comparison's cells as the page wrote them, by title and heading."""
    a, rows = lab.analysis, lab.selection
    assert list(shown) == [title_of(a, card) for card, _ in lab.fits]
    if any(card.spec.lags for card, _ in lab.fits):  # the lags would differ once the first rows are cut off
        return
    frame = lab.table.frame.iloc[rows.used]
    summaries = [knotlab.fit(frame, a.x, a.y, **card.spec.options).summary() for card, _ in lab.fits]
    for summary, cells in zip(summaries, shown.values(), strict=True):
        assert_shows(cells["R²"], summary["r2"], 4)
    ranked = [
        (s["aicc"], cells["ΔAICc"])
        for s, cells in zip(summaries, shown.values(), strict=True)
        if cells.get("ΔAICc", "–") != "–"
    ]
    for aicc, text in ranked:
        assert_shows(text, aicc - min(ranked)[0], 1)


def assert_shows(text, value, places):
    if value is None:
        assert text == "–"
    else:
        rounding = {"abs": 0.51 * 10**-places, "rel": 1e-3 if "e" in text else 0}
        assert float(text.replace(",", "").replace("−", "-")) == pytest.approx(value, **rounding)
