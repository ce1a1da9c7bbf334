import json

import pytest

from knotlab.cli import main
from tests.components.walking import mixed_table
from tests.servers import ROOT

SALES = ["fit", str(ROOT / "data/samples/quantity_sales.csv"), "--x", "Quantity", "--y", "Sales"]


def printed(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("knots", [["60", "89"], ["60,89"], ["89, 60"]])
def test_knots_are_given_apart_or_with_commas(capsys, knots):
    assert printed(capsys, *SALES, "--model", "piecewise", "--knots", *knots)["summary"]["knots"] == [60, 89]


def test_a_found_knot_leaves_with_its_interval_method_and_verdict(capsys):
    found = printed(capsys, *SALES, "--model", "piecewise", "--find-knots", "1")
    (knot,) = found["breakpoints"]
    assert knot["lower"] < knot["estimate"] == 89 < knot["upper"]
    assert knot["method"]
    assert found["break_test"]["verdict"] == "break"
    assert found["summary"]["rss"] == pytest.approx(713119.957, abs=1e-3)


def test_text_output_holds_the_equation(capsys):
    assert main([*SALES, "--model", "piecewise", "--knots", "89"]) == 0
    assert "Sales = −600.699 + 60.8764 × Quantity" in capsys.readouterr().out


def test_rows_are_filtered_excluded_validated_and_predicted(capsys, tmp_path):
    frame, path = mixed_table(), str(tmp_path / "table.csv")
    frame.to_csv(path, index=False)
    base = ["fit", path, "--x", "x", "--y", "count"]
    kept = (frame["site"] != "c") & (frame["x"] >= 2) & (frame.index != 0)
    assert (
        printed(capsys, *base, "--where", "site=a|b", "--where", "x=2..", "--exclude", "2")["summary"]["n"]
        == kept.sum()
    )
    more = [
        "--covariates",
        "w,site",
        "--holdout",
        "0.2",
        "--cv",
        "--select",
        "recursive",
        "--diagnose",
        "--predict",
        path,
    ]
    result = printed(capsys, *base, *more)
    assert (result["summary"]["n"], result["test"]["n"], len(result["predictions"])) == (72, 18, 90)
    assert (len(result["cross_validation"]["folds"]), len(result["selection"])) == (10, 3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            [*SALES, "--model", "piecewise", "--knots", "210"],
            "Knot 210 is outside Quantity's range, 25 to 177",
        ),
        ([*SALES, "--degree", "two", "--model", "polynomial"], "degree is 'two'"),
        ([*SALES, "--colour"], "--colour"),
        ([*SALES, "--exclude", "1"], "Row 1 of the file is not a row of data. Those run from 2 to 14."),
        ([*SALES, "--where", "Quantity=50..", "--where", "Quantity=..150"], "--where names Quantity twice"),
        (["fit", "absent.csv", "--x", "a", "--y", "b"], "absent.csv"),
        (["absent.csv"], "absent.csv"),
    ],
)
def test_a_refusal_is_one_line_on_standard_error_and_status_2(capsys, words, message):
    assert main(words) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert message in output.err


def test_a_formula_is_fitted_and_questions_are_answered(capsys):
    """The peak and its Fieller interval are R's, from lm(y ~ x + I(x^2))."""
    words = ["--formula", "Sales ~ poly(Quantity, 2)", "--errors", "independent", "--peak", "--shape-tests"]
    found = printed(capsys, *SALES[:2], *words, "--contrast", "60", "120", "--reference", "60", "--vcov")
    (peak,) = found["peak"]
    assert [peak["estimate"], peak["lower"], peak["upper"]] == pytest.approx(
        [114.08318, 105.82320, 126.79417]
    )
    assert found["contrast"][0]["estimate"] == 0 and len(found["vcov"]) == 3
    assert "peak at Quantity = 114 (95% CI 106 to 127)" in found["answers"][-1]
    assert found["formulas"]["R"] == "Sales ~ poly(Quantity, 2)"
