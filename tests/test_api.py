import datetime
import json
import urllib.request

import numpy as np
import pandas as pd
import pytest

import knotlab
from tests.components.walking import mixed_table
from tests.servers import DIRECT, ROOT

SALES = ROOT / "data/samples/quantity_sales.csv"
LINE = pd.DataFrame({"x": np.arange(1.0, 13), "y": np.arange(12.0) ** 2 % 7, "name": list("abcdefghijkl")})


def test_the_worked_example():
    hinge = knotlab.fit(SALES, x="Quantity", y="Sales", model="piecewise", knots=[60]).with_knots([89])
    assert hinge.summary()["r2"] == pytest.approx(0.960685, abs=5e-7)
    assert hinge.terms()["estimate"].tolist() == pytest.approx([-600.699, 60.876, -80.851], abs=5e-4)
    assert hinge.segments()["estimate"].tolist() == pytest.approx([60.876, -19.974, -80.851], abs=5e-4)
    assert hinge.slope([50, 150])["slope"].tolist() == pytest.approx([60.876, -19.974], abs=5e-4)
    curve = next(trace for trace in hinge.plot().data if trace.name == "Piecewise")
    assert max(curve.y) == pytest.approx(-600.699 + 60.8764 * 89, abs=0.01)


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (LINE[:0], {}, "0 rows can be used"),
        (LINE.assign(x=3), {}, "x is constant"),
        (LINE, {"x": "name"}, "name holds text"),
        (LINE, {"y": "name"}, "name holds text"),
        (LINE, {"y": "x"}, "both x"),
        (LINE, {"y": "why"}, "no column named why"),
        (LINE[:3], {"model": "polynomial", "degree": 5}, "3 rows cannot carry 6"),
        (LINE, {"model": "polynomial", "degree": 11}, "from 1 to 10"),
        (LINE, {"model": "spline"}, "Choose linear"),
        (LINE, {"knots": [4]}, "has no knots"),
        (LINE, {"model": "piecewise", "knot": [4]}, "Did you mean knots"),
        (LINE, {"model": "piecewise", "knots": [12]}, "on the edge of x's range, 1 to 12"),
        (LINE, {"model": "piecewise", "knots": [4, 4]}, "both at 4"),
        (LINE, {"model": "piecewise", "knots": [np.nan]}, "not a value of x"),
        (LINE, {"model": "piecewise", "knots": [[4]]}, "not a value of x"),
        (LINE, {"model": "piecewise", "knots": [4.2, 4.4, 4.6]}, "No value of x lies between 4.2 and 4.4"),
        (LINE, {"model": "piecewise", "errors": ["robust"]}, "errors is"),
        (LINE.assign(w=-1), {"weights": "w"}, "negative weight"),
        (LINE, {"weights": np.ones(12)}, "name of one column"),
        (LINE, {"log_y": True}, "zero or negative in 2 rows"),
        (LINE, {"covariates": ["y"]}, "cannot predict itself"),
        (LINE, {"where": "x > 3"}, "where takes"),
        (LINE.assign(y=LINE.y * 1e200), {}, "too large"),
        (LINE.set_axis(["x", "y", "x"], axis=1), {}, "several columns named x"),
        (5, {}, "as a DataFrame"),
    ],
)
def test_bad_input_names_its_cause(frame, options, words):
    with pytest.raises(knotlab.KnotlabError, match=words):
        knotlab.fit(frame, **{"x": "x", "y": "y", **options})


def test_missing_infinite_and_weightless_rows_are_left_out_and_counted():
    extra = pd.DataFrame({"x": [np.inf, 3, 4], "y": [1, np.nan, 99], "w": [1, 1, 0]})
    fit = knotlab.fit(pd.concat([LINE.assign(w=1), extra], ignore_index=True), "x", "y", weights="w")
    assert fit.terms()["estimate"].tolist() == pytest.approx(np.polyfit(LINE.x, LINE.y, 1)[::-1])
    assert fit.notes == [f"Left out 1 row: {why}." for why in ("infinite x", "no value for y", "w is zero")]


def test_changing_the_frame_afterwards_does_not_change_the_fit():
    frame = LINE.copy()
    fit = knotlab.fit(frame, "x", "y", "piecewise", knots=[5])
    frame.loc[:, "y"] = 0.0
    assert (
        fit.with_knots([6]).summary()["rss"]
        == knotlab.fit(LINE, "x", "y", "piecewise", knots=[6]).summary()["rss"]
    )


@pytest.mark.parametrize("spell", [str, pd.Timestamp, datetime.date.fromisoformat, np.datetime64])
def test_a_date_is_a_knot_however_it_is_written(spell):
    days = pd.date_range("2021-01-01", periods=60)
    frame = pd.DataFrame({"day": days, "y": np.abs(np.arange(60) - 31)})
    fit = knotlab.fit(frame, "day", "y", "piecewise", knots=[spell("2021-02-01")])
    assert fit.summary()["knots"] == [days[31]]
    assert fit.segments()["estimate"].tolist() == pytest.approx([-1, 1, 2])
    assert fit.predict({"day": [spell("2021-02-11")]})["fit"][0] == pytest.approx(10)


def test_explore_serves_the_frame_to_this_machine_only(monkeypatch):
    monkeypatch.setattr("knotlab.data.samples._given", {})
    address = knotlab.explore(mixed_table(), browser=False, block=False)
    url, _, token = address.partition("#")
    event = {"action": "add_knot", "card": 3, "value": 6}
    body = json.dumps({"token": token, "event": event}).encode()
    headers = {"Content-Type": "application/json"}
    assert b'"label":"6"' in DIRECT.open(urllib.request.Request(url + "api/frame", body, headers)).read()
    with pytest.raises(urllib.error.HTTPError, match="400"):
        DIRECT.open(urllib.request.Request(url + "api/frame", body, headers | {"Host": "rebound.example"}))


@pytest.mark.parametrize("x", [pd.period_range("2020-01-01", periods=9), pd.to_timedelta(range(9), "D")])
def test_periods_and_durations_count_in_days(x):
    frame = pd.DataFrame({"x": x, "y": 3.0 * np.arange(9)})
    fit = knotlab.fit(frame, "x", "y")
    assert fit.terms()["estimate"][1] == pytest.approx(3)
    assert fit.predict(frame)["fit"].tolist() == pytest.approx(frame["y"].tolist(), abs=1e-9)


def test_types_that_are_no_mapping_are_refused():
    with pytest.raises(knotlab.KnotlabError, match="pairs"):
        knotlab.read("absent.csv", types="text")
