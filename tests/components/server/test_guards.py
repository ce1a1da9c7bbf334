"""Privacy and limits, which the server enforces whatever the page sends."""

import errno
import os
import time
from dataclasses import replace

import pytest

from knotlab.analysis.state import Card
from knotlab.limits import LIMITS
from knotlab.models.spec import Spec
from knotlab.runtime.cache import CACHE
from knotlab.settings import SETTINGS
from knotlab.storage.links import to_token
from tests.components.client import Client, problems

TABLE = "dose,y\n" + "".join(f"{x},{x * x}\n" for x in range(1, 21))


def test_another_browser_cannot_open_or_delete_an_upload_even_with_its_key():
    mine, other = Client().upload(TABLE), Client()
    analysis = mine.lab.analysis
    mine.views()  # the table is now in the cache
    for action in ("open_upload", "predict_upload", "delete_upload"):
        assert "no longer on this server" in other.send(action, key=analysis.source.key)
    other.token = to_token(replace(analysis, source=replace(analysis.source, shared=True)), other.browser)
    views = other.views()
    assert views["scatter"]["data"] == []
    assert not any(part for drawn in views["scene"]["models"].values() for part in drawn.values())
    assert "error" in other.post("frame", {"action": "move_knot", **mine.knot(3), "value": 5}).json


def test_a_key_never_names_a_file_outside_the_store(store):
    page = Client().upload(TABLE)
    key = page.lab.analysis.source.key
    assert "no longer on this server" in page.send("open_upload", key=f"../{store.name}/{key}")


def test_an_expired_upload_says_so_and_uploading_it_again_restores_the_analysis(store):
    page = Client().upload(TABLE)
    page.do("move_knot", **page.knot(3), value=7).do("exclude", value=[2])
    before, long_ago = page.lab.analysis, time.time() - 31 * 86_400
    os.utime(next(store.glob("*.json")), (long_ago, long_ago))
    assert "Upload the file again" in problems(page.views()["data"])[0]
    after = page.upload(TABLE).lab.analysis
    assert (after.cards, after.excluded) == (before.cards, (2,))
    assert len(list(store.iterdir())) == 2


@pytest.mark.parametrize(
    ("limit", "words"), [("upload_mb", "limit is 1 MB"), ("browser_mb", "Your"), ("store_mb", "host")]
)
def test_an_upload_past_a_limit_is_refused_and_leaves_nothing(limit, words, store, monkeypatch):
    page = Client().upload(TABLE)
    monkeypatch.setattr(LIMITS, limit, 1)
    assert words in page.store(b"1,2\n" * 300_000, "big.csv")["error"]
    assert len(list(store.iterdir())) == 2


def test_a_full_disk_refuses_the_upload_cleanly(store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    page = Client()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left on device" in page.store(TABLE)["error"]
    assert list(store.iterdir()) == []


def test_a_host_can_turn_uploads_off(monkeypatch):
    monkeypatch.setattr(SETTINGS, "uploads", False)
    assert "turned uploads off" in Client().store(TABLE)["error"]


@pytest.mark.parametrize(
    ("cards", "words"),
    [
        ([Card(j, Spec()) for j in range(1, 14)], "13 models; the limit is 12"),
        ([Card(1, Spec.of(model="polynomial", degree=500))], "from 1 to 10"),
        ([Card(1, Spec("piecewise", find_knots=20))], "damaged"),
        (
            [Card(1, Spec("piecewise", knots=tuple(30 + j / 4 for j in range(200))))],
            "200 knots; the limit is 50",
        ),
    ],
)
def test_a_link_past_a_limit_is_refused(cards, words):
    page = Client()
    page.token = to_token(replace(page.lab.analysis, cards=tuple(cards)), page.browser)
    assert words in page.send()


@pytest.mark.parametrize(
    ("token", "words"), [("1.abc", "damaged"), ("x", "damaged"), ("1.é", "damaged"), ("99.abc", "newer")]
)
def test_a_bad_link_gets_a_clear_message(token, words):
    page = Client()
    page.token = token
    assert words in page.send()


def test_scripts_are_compressed_and_cached():
    http = Client().http
    scripts = [part.partition('"')[0] for part in http.get("/").text.split('<script src="')[1:]]
    assert len(scripts) > 10
    for script in scripts:
        response = http.get(script, headers={"Accept-Encoding": "gzip"})
        assert response.content_encoding == "gzip"
        assert response.cache_control.max_age > 86_400


def test_requests_finish_when_the_cache_can_keep_nothing(monkeypatch):
    monkeypatch.setattr(CACHE, "put", lambda *arguments: None)
    page = (
        Client().do("open_sample", value="king_county").do("add_model", value="gam").do("find_knots", card=3)
    )
    assert len(page.views()["comparison-panel"][0]["props"]["rows"]) == 5
    assert "drawing" in page.post("frame", {"action": "move_knot", **page.knot(3), "value": 3000}).json
