"""The cases of ../shared/questions and ../shared/reported about fits, through the public interface."""

import numpy as np
import pandas as pd
import pytest

import knotlab
from tests.shared import SHARED, needs_shared, shared_cases

AREAS = ("answers", "changes", "intervals", "groups")


def cases(path):
    return [case for case in shared_cases(path) if case.values[0]["area"] in AREAS]


@needs_shared
@pytest.mark.parametrize("case", cases("questions/cases.json"))
def test_a_question_gets_rs_answer(case):
    fit = knotlab.fit(knotlab.read(SHARED / "questions" / case["data"]).frame, **case["fit"])
    found = getattr(fit, case["call"])(**case["args"])
    for name, expected in case["expect"].items():
        values = np.atleast_1d(found[name])[: len(expected) if case["call"] == "segments" else None]
        assert values.tolist() == pytest.approx(expected, abs=case["tolerance"] * np.abs(expected).max()), (
            name
        )


@needs_shared
@pytest.mark.parametrize("case", cases("reported/cases.json"))
def test_a_reported_fit_gets_its_answer(case):
    expect = case["expect"]
    assert set(expect) <= {
        "summary",
        "knots",
        "knots_between",
        "at_least",
        "at_most",
        "se_at_least",
        "or_error",
    }
    fit = knotlab.fit(pd.read_csv(SHARED / "reported" / f"{case['id']}.csv"), **case["fit"])
    summary, errors = fit.summary(), fit.terms().set_index("term")["se"]
    for name, value in expect.get("summary", {}).items():
        assert summary[name] == pytest.approx(value, rel=1e-6)
    if "knots" in expect:
        assert summary["knots"] == pytest.approx(expect["knots"], rel=1e-6)
    if ends := expect.get("knots_between"):
        assert ends[0] <= summary["knots"][0] <= ends[1]
    assert all(summary[name] >= value for name, value in expect.get("at_least", {}).items())
    assert all(summary[name] <= value for name, value in expect.get("at_most", {}).items())
    assert all(errors[term] >= value for term, value in expect.get("se_at_least", {}).items())
