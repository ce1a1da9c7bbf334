"""The files of ../shared/reported whose fault lay in reading them, through the public interface."""

import pandas as pd
import pytest

import knotlab
from tests.shared import SHARED, needs_shared, shared_cases

CASES = [case for case in shared_cases("reported/cases.json") if case.values[0]["area"] == "import"]


@needs_shared
@pytest.mark.parametrize("case", CASES)
def test_a_reported_file_gets_its_answer(case):
    expect, arguments = case["expect"], case["fit"]
    assert set(expect) <= {"summary", "at_most", "predict", "terms", "mentions", "notes", "or_error"}
    table = knotlab.read(SHARED / "reported" / f"{case['id']}.csv", **case.get("read", {}))
    fit = knotlab.fit(table.frame, **arguments)
    summary = dict(fit.summary())
    for name, value in expect.get("summary", {}).items():
        assert summary[name] == pytest.approx(value, rel=1e-6)
    assert all(summary[name] <= value for name, value in expect.get("at_most", {}).items())
    if points := expect.get("predict"):
        predicted = fit.predict(pd.DataFrame({arguments["x"]: points["x"]}))
        assert predicted["fit"].tolist() == pytest.approx(points["fit"], rel=1e-6)
    for term, value in expect.get("terms", {}).items():
        assert fit.terms().set_index("term")["estimate"][term] == pytest.approx(value, rel=1e-6)
    if words := expect.get("mentions"):
        assert any(word in " ".join([*fit.notes, fit.equation()]) for word in words)
    if "notes" in expect:
        assert table.notes
