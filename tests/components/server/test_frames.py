import numpy as np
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


def test_no_frame_ahead_is_begun_after_the_budget(client, monkeypatch):
    monkeypatch.setattr(frames, "BUDGET", 0)
    assert moved(client, 12, ahead=[13, 14])["ahead"] == []


def test_a_class_shares_its_frames_but_nobody_gets_those_of_an_upload(client, monkeypatch):
    student, other = Client(), Client()
    drawn, private = moved(student, 71.5)["drawing"], {"action": "move_knot", **client.knot(3), "value": 12}
    assert "drawing" in client.post("frame", private).json
    monkeypatch.delattr(frames, "preview_fit")
    assert moved(other, 71.5)["drawing"] == drawn
    other.token = client.token
    assert list(other.post("frame", private).json) == ["error"]
