"""The upload store, when uploads break off, records are damaged and disks fill or freeze."""

import errno
import io
import json
import os
import time
from pathlib import Path

import pytest

from knotlab import KnotlabError
from knotlab.data import store as uploads
from knotlab.data.store import records
from knotlab.limits import LIMITS
from knotlab.settings import SETTINGS
from tests.components.client import Client
from tests.servers import wait_until

TABLE = "dose,y\n" + "".join(f"{x},{x * x}\n" for x in range(1, 21))


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


def saved(content=b"1,2\n", name="t.csv", browser="a"):
    return uploads.save(io.BytesIO(content), len(content), name, browser)


def test_a_file_that_is_too_large_to_read_is_not_kept(store, monkeypatch):
    page = Client()
    monkeypatch.setattr(LIMITS, "rows", 15)
    assert "the limit is 15" in page.send("open_upload", key=page.store(TABLE)["key"])
    assert list(store.iterdir()) == []


@pytest.mark.parametrize(
    "damage", ["empty record", "other fields", "wrong types", "folder", "short data", "no data"]
)
def test_a_damaged_upload_is_skipped_and_named_once(damage, store, caplog):
    store.mkdir()
    record, data = (store / f"{'a' * 32}.{ending}" for ending in ("json", "data"))
    fields = {"key": "a" * 32, "name": "t", "size": 4, "digest": "", "owner": "", "shared": True}
    texts = {"empty record": "", "other fields": "{}", "wrong types": json.dumps(fields | {"size": [4]})}
    record.mkdir() if damage == "folder" else record.write_text(texts.get(damage, json.dumps(fields)))
    if damage != "no data":
        data.write_text("1" if damage == "short data" else "1,2\n")
    page = Client().upload(TABLE)
    assert "link" in page.post("share").json
    assert "Upload the file again" in page.send("open_upload", key="a" * 32)
    assert caplog.text.count(str(record)) == 1


def test_data_and_record_reach_the_disk_before_the_upload_exists(store, monkeypatch):
    flushed = []
    monkeypatch.setattr(
        os, "fsync", lambda file: flushed.append(sorted(path.suffix for path in store.iterdir()))
    )
    saved()
    assert flushed == [[".data"], [".data", ".draft"], [".data", ".json"]]


def test_a_read_only_store_serves_what_it_has(store, monkeypatch):
    def frozen(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    page = Client().upload(TABLE)
    age(next(store.glob("*.json")), 2)
    for owner, name in ((os, "utime"), (Path, "unlink"), (Path, "mkdir")):
        monkeypatch.setattr(owner, name, frozen)
    assert page.do("exclude", value=[2]).do("show", name="tab", value="data").views()["scene"]
    assert "Read-only" in page.store("x,y\n1,2\n")["error"]
    assert "Read-only" in page.send("delete_upload", key=page.lab.analysis.source.key)


def test_expired_data_go_though_nobody_uploads(store):
    expired, kept, interrupted = saved(name="old"), saved(name="new"), saved(name="cut")
    age(expired.record, 31)
    age(kept.path, 31)
    interrupted.record.unlink()
    age(interrupted.path, 2)
    (notes := store / "notes.json").touch()
    age(notes, 99)
    Client().http.get("/health")
    wait_until(lambda: set(store.iterdir()) == {kept.path, kept.record, notes})


def test_an_upload_looks_at_no_record_that_was_seen_before(monkeypatch):
    for number in range(30):
        saved(browser=str(number))
    looked, parsed = [], records._parsed
    monkeypatch.setattr(records, "_parsed", lambda record: looked.append(record) or parsed(record))
    saved()
    assert len(looked) == 1  # the thirtieth


def test_room_that_another_worker_made_is_seen(monkeypatch):
    monkeypatch.setattr(LIMITS, "store_mb", 1)
    first = saved(b"1" * 900_000)
    assert saved(b"1" * 900_000) == first  # the same file needs no more room
    with pytest.raises(KnotlabError, match="server's uploads"):
        saved(b"2" * 900_000)
    first.record.unlink()
    assert saved(b"2" * 900_000).record.exists()


def test_new_cookies_bring_no_new_share_of_the_store(monkeypatch):
    def sent(megabytes, address):
        headers = {"X-Forwarded-For": f"{os.urandom(4).hex()}, {address}"}  # a visitor wrote the first
        return Client().http.post("/api/upload", data=b"1" * int(megabytes * 1e6), headers=headers).json

    monkeypatch.setattr(LIMITS, "network_mb", 4)
    monkeypatch.setattr(SETTINGS, "proxies", 1)
    assert "key" in sent(2, "2001:db8::1") and "key" in sent(2, "2001:db8::2")
    assert "from your network" in sent(2, "2001:db8::3")["error"]
    assert "key" in sent(0.5, "2001:db8::4")  # a classmate's ordinary table
    assert "key" in sent(2, "192.0.2.1")
