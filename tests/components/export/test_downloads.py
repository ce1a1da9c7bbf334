import errno
import io
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from knotlab.components.export import downloads
from knotlab.data import samples
from knotlab.data.samples import sample
from tests.components.visitor import Visitor

SALES = pd.read_csv(sample("quantity_sales").path)


@pytest.fixture
def visitor():
    visitor = Visitor()
    visitor.edit()
    return visitor


def table(visitor, kind):
    return pd.read_csv(io.BytesIO(visitor.post("export", kind=kind)))


@pytest.mark.parametrize("in_memory", [10**6, 10])
def test_the_tables_hold_the_least_squares_fit(visitor, monkeypatch, in_memory):
    monkeypatch.setattr(downloads, "IN_MEMORY", in_memory)
    visitor.adopt(replace(visitor.lab.analysis, excluded=(0,), seed=in_memory))
    x, y = SALES["Quantity"][1:], SALES["Sales"][1:]
    design = np.column_stack([x**0, x, np.maximum(x - 65, 0)])
    coef, rss = np.linalg.lstsq(design, y)[:2]
    book = pd.read_excel(io.BytesIO(visitor.post("export", kind="workbook")), None, engine="openpyxl")
    for comparison, coefficients, fitted in (
        (book[name] for name in ("Comparison", "Coefficients", "Fitted values")),
        (table(visitor, kind) for kind in ("comparison", "coefficients", "fitted")),
    ):
        assert comparison.set_index("Model")["RMSE"]["Piecewise"] == pytest.approx(
            np.sqrt(rss[0] / 12), 1e-12
        )
        assert np.isfinite(comparison["CV error"][0])
        np.testing.assert_allclose(coefficients["estimate"], coef, rtol=1e-11)
        np.testing.assert_allclose(fitted["fitted"], design @ coef, rtol=1e-11)
        assert fitted["row"].tolist() == list(range(3, 15))


def test_predictions_and_forecasts_continue_the_line(visitor):
    visitor.adopt(visitor.lab.analysis.with_view(selected=1, typed=(("Quantity", "100"),), forecast=3))
    line = np.poly1d(np.polyfit(SALES["Quantity"], SALES["Sales"], 1))
    for kind, rows in (("predictions", 1), ("forecast", 3)):
        found = table(visitor, kind)
        assert len(found) == rows
        np.testing.assert_allclose(found["fit"], line(found["Quantity"]))


def test_the_figure_has_each_model(visitor):
    names = {trace.get("name") for trace in json.loads(visitor.post("export", kind="figure"))["data"]}
    assert names >= {"Data", "Linear", "Quadratic", "Piecewise", "Natural spline"}


def test_a_found_breakpoint_leaves_with_its_interval_method_and_verdict(visitor):
    assert visitor.edit(action="find_knots", card=3, value=1) is None
    report = visitor.post("export", kind="report").decode()
    for words in (
        "95% confidence set",
        "Conditional likelihood",
        "Verdict:",
        "found by a search",
        "public tutorial",
    ):
        assert words in report
    assert not re.search(r"\b(src|href)=", re.sub(r"(?s)(<script[^>]*>).*?</script>", r"\1", report))
    row = pd.read_excel(
        io.BytesIO(visitor.post("export", kind="workbook")), "Breakpoints", engine="openpyxl"
    ).iloc[0]
    assert (
        row["lower"] < row["estimate"] < row["upper"]
        and row["method"]
        and f"Verdict: {row['verdict']}" in report
    )
    assert b"holds the knots fixed" in visitor.post("export", kind="r")


def test_no_download_holds_unused_columns_or_runs_a_name_as_markup(visitor):
    name = "</script><b>y"
    visitor.upload("<i>.csv", SALES.rename(columns={"Sales": name}).assign(who="Zebedee").to_csv(index=False))
    for kind in downloads.DOWNLOADS.keys() - {"forecast", "workbook"}:
        assert b"Zebedee" not in visitor.post("export", kind=kind)
    report = visitor.post("export", kind="report").decode()
    assert "&lt;/script&gt;&lt;b&gt;y against Quantity" in report and name not in report


@pytest.mark.parametrize("key", samples.samples())
def test_every_sample_gives_its_scripts_and_data(key):
    (visitor := Visitor()).edit(action="open_sample", value=key)
    assert len(table(visitor, "data")) == len(visitor.lab.table.frame)
    compile(visitor.post("export", kind="python"), key, "exec")


def test_a_full_disk_is_a_refusal_that_is_not_remembered(visitor, monkeypatch):
    def full(frame, file):
        raise OSError(errno.ENOSPC, "No space left on device")

    visitor.adopt(replace(visitor.lab.analysis, seed=99))
    with monkeypatch.context() as patch:
        patch.setattr(downloads, "write_csv", full)
        assert "No space left" in visitor.post("export", kind="fitted")["error"]
    assert len(table(visitor, "fitted")) == 13
