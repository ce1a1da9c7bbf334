"""The small awkward inputs of ../shared/awkward and ../shared/reported, through the public interface."""

import pandas as pd
import pytest

import knotlab
from tests.shared import SHARED, needs_shared, shared_cases

CASES = [
    pytest.param(folder, *case.values, id=case.id)
    for folder in ("awkward", "reported")
    for case in shared_cases(f"{folder}/cases.json")
]


@needs_shared
@pytest.mark.parametrize(("folder", "case"), CASES)
def test_awkward_input_gets_its_answer(folder, case):
    path, arguments, expect = SHARED / folder / f"{case['id']}.csv", case["fit"], case["expect"]
    if "error" in expect:
        with pytest.raises(knotlab.KnotlabError) as refusal:
            knotlab.fit(knotlab.read(path).frame, **arguments)
        assert all(word in str(refusal.value) for word in expect["error"])
        return
    table = knotlab.read(path, **case.get("read", {}))
    fit = knotlab.fit(table.frame, **arguments)
    summary, x = dict(fit.summary()), table.frame[arguments["x"]]
    for name, value in expect.get("summary", {}).items():
        assert summary[name] == (None if value is None else pytest.approx(value, rel=1e-6))
    assert all(summary[name] >= value for name, value in expect.get("at_least", {}).items())
    assert all(summary[name] <= value for name, value in expect.get("at_most", {}).items())
    if points := expect.get("predict"):
        predicted = fit.predict(pd.DataFrame({arguments["x"]: points["x"]}))
        assert predicted["fit"].tolist() == pytest.approx(points["fit"], rel=1e-6)
    if "knots" in expect:
        assert summary["knots"] == pytest.approx(expect["knots"], abs=1e-6)
    if "knots_inside" in expect:
        assert pd.Series([x.min(), *summary["knots"], x.max()]).diff().min() > 0
    if "verdict" in expect:
        assert fit.break_test()["verdict"] in expect["verdict"]
    if "repeatable" in expect:
        assert knotlab.fit(table.frame[::-1], **arguments).summary()["knots"] == summary["knots"]
    if same := expect.get("same"):
        other = knotlab.fit(table.frame, **(arguments | same["as"])).summary()
        assert [other[k] for k in same["figures"]] == pytest.approx(
            [summary[k] for k in same["figures"]], rel=1e-3
        )
    for term, value in expect.get("terms", {}).items():
        assert fit.terms().set_index("term")["estimate"][term] == pytest.approx(value, rel=1e-6)
    for term, least in expect.get("se_at_least", {}).items():
        assert fit.terms().set_index("term")["se"][term] >= least
    if bounds := expect.get("knots_between"):
        assert bounds[0] <= summary["knots"][0] <= bounds[1]
    if words := expect.get("mentions"):
        assert any(word in " ".join([*fit.notes, fit.equation()]) for word in words)
    if "notes" in expect:
        assert table.notes
