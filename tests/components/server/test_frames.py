import numpy as np
import pandas as pd
import pytest

from knotlab.components.server import frames
from tests.components.client import Client

X = np.arange(1.0, 41)
Y = np.abs(X - 17) + np.sin(X)
TABLE = ("x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))).encode()


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setattr(frames, "BUDGET", 60)
    return Client().upload(TABLE)


def moved(client, value, **body):
    return client.post("frame", {"action": "move_knot", **client.knot(3), "value": value}, **body).json


def test_each_frame_ahead_is_the_exact_fit_at_its_own_value_or_its_refusal(client):
    reply = moved(client, 12, ahead=[14.5, 99, 30])
    first, outside, second = reply["ahead"]
    assert "outside" in outside["error"]
    for knot, frame in ((12, reply), (14.5, first), (30, second)):
        curve = frame["drawing"]["curves"][0]
        columns = [np.column_stack([x**0, x, np.maximum(x - knot, 0)]) for x in (X, np.array(curve["x"]))]
        assert curve["y"] == pytest.approx(columns[1] @ np.linalg.lstsq(columns[0], Y)[0], abs=1e-4)


def test_after_the_budget_only_frames_that_are_at_hand_are_sent(client, monkeypatch):
    drawn = moved(client, 14)["drawing"]
    monkeypatch.setattr(frames, "BUDGET", 0)
    unfitted, kept = moved(client, 12, ahead=[13, 14])["ahead"]
    assert (unfitted, kept["drawing"]) == (None, drawn)


@pytest.mark.parametrize(("estimator", "fits"), [(None, 1), ("ridge", 2)])
def test_drags_from_different_places_share_only_frames_that_would_be_the_same(monkeypatch, estimator, fits):
    random = np.random.default_rng(1)
    x = random.uniform(0, 10, 200)
    y = np.abs(x - 5) + random.normal(size=200) * x / 10
    page = Client().upload(pd.DataFrame({"x": x, "y": y}).to_csv(index=False).encode())
    page.do("set_option", card=3, name="estimator", value=estimator)
    page.do("move_knot", **page.knot(3), value=5.1).views()  # the break is tested
    fitted, preview_fit, replies = [], frames.preview_fit, []
    monkeypatch.setattr(frames, "preview_fit", lambda *given: fitted.append(1) or preview_fit(*given))
    for start in (3, 7):
        page.do("move_knot", **page.knot(3), value=start).views()
        replies.append(moved(page, 5, details=True))
    assert len(fitted) == fits
    frames._shared.clear()
    afresh = moved(page, 5, details=True)
    assert replies[1]["live"] == afresh["live"] and replies[1]["drawing"] == afresh["drawing"]


def test_a_class_shares_its_frames_but_nobody_gets_those_of_an_upload(client, monkeypatch):
    student, other = Client(), Client()
    drawn, private = moved(student, 71.5)["drawing"], {"action": "move_knot", **client.knot(3), "value": 12}
    assert "drawing" in client.post("frame", private).json
    monkeypatch.delattr(frames, "preview_fit")
    assert moved(other, 71.5)["drawing"] == drawn
    other.token = client.token
    assert list(other.post("frame", private).json) == ["error"]
