"""The password, the prefix, proxies and the content folder."""

import hmac
from types import SimpleNamespace

import pytest

from knotlab.components.server import password
from knotlab.components.server.app import create_app
from knotlab.components.server.serving import listening
from knotlab.data.lessons import lesson_files
from knotlab.data.samples import samples
from knotlab.settings import SETTINGS
from tests.components.client import Client, problems


@pytest.fixture
def locked(monkeypatch):
    monkeypatch.setattr(SETTINGS, "password", "open sesame")
    monkeypatch.setattr(SETTINGS, "prefix", "/lab/")
    return create_app().server


@pytest.fixture
def waits(monkeypatch):
    """The password's clock stands still, and its waits are listed."""
    asked = []
    monkeypatch.setattr(password, "time", SimpleNamespace(monotonic=lambda: 1000.0, sleep=asked.append))
    return asked


def sign_in(server, guess="open sesame", address="192.0.2.1", **headers):
    http = server.test_client()
    http.environ_base["REMOTE_ADDR"] = address
    return http, http.post("/lab/", data={"password": guess}, headers=headers)


def test_only_health_and_assets_need_no_password(locked):
    paths = {"health": 200, "assets/favicon.svg": 200, "healthx": 401, "health/x": 401, "_dash-layout": 401}
    assert {path: locked.test_client().get(f"/lab/{path}").status_code for path in paths} == paths


def test_the_address_without_its_slash_leads_to_the_lab_on_the_browsers_own_scheme(locked):
    assert locked.test_client().get("/lab").location == "/lab/"


@pytest.mark.parametrize(
    ("headers", "secure"),
    [
        ({}, False),
        ({"X-Forwarded-Proto": "http"}, False),
        ({"X-Forwarded-Proto": "https, http"}, True),
        ({"Forwarded": "for=192.0.2.1;proto=https"}, True),
        ({"Origin": "https://localhost"}, True),
    ],
)
def test_cookies_are_secure_behind_https(locked, headers, secure):
    http, response = sign_in(locked, **headers)
    assert response.location == "/lab/"
    assert [http.get_cookie(name, path="/lab/").secure for name in ("knotlab", "knotlab-pass")] == [
        secure
    ] * 2


def test_guessing_slows_its_network_and_locks_no_class_out(locked, waits):
    early, _ = sign_in(locked)
    for _ in range(password.BURST):
        assert "not the password" in sign_in(locked, "guess")[1].text
    assert not any(waits)
    sign_in(locked, "guess")
    assert sign_in(locked)[1].status_code == 303
    assert waits[-2:] == [0.5, 1.0]  # a right password waits too, or its speed would tell
    assert [sign_in(locked, "guess")[1].status_code for _ in range(40)][-3:] == [200, 429, 429]
    waits.clear()
    assert early.get("/lab/_dash-layout").status_code == 200
    assert sign_in(locked, address="192.0.2.2")[1].status_code == 303
    assert not any(waits)


def test_a_cookie_is_no_quicker_way_to_guess(locked, waits):
    http, secret = locked.test_client(), "s" * 32
    http.set_cookie("knotlab", secret)
    for guess in [*map(str, range(password.BURST)), "open sesame"]:
        http.set_cookie("knotlab-pass", hmac.new(guess.encode(), secret.encode(), "sha256").hexdigest())
        status = http.post("/lab/api/ping").status_code
    assert (status, waits[-1]) == (200, 0.5)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://localhost:81"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://lab.example", "X-Forwarded-Host": "lab.example"}, 200),
    ],
)
def test_only_the_labs_own_page_can_post(headers, status):
    assert Client().http.post("/api/ping", headers=headers).status_code == status


def test_a_local_server_answers_only_under_its_own_names(monkeypatch):
    monkeypatch.setattr(SETTINGS, "hosts", ("lab.example",))
    server, _ = listening("127.0.0.1", 0)
    http = server.application.test_client()
    server.close()
    hosts = {"localhost:8050": 200, "lab.example": 200, "rebound.example": 400}
    assert {host: http.get("/", headers={"Host": host}).status_code for host in hosts} == hosts


def test_stray_files_in_the_content_folder_are_passed_over(monkeypatch, tmp_path):
    before = {*samples(), *lesson_files()}
    monkeypatch.setattr(SETTINGS, "content", tmp_path)
    for name in ("old.toml", "old.csv"):
        (tmp_path / name).mkdir()
    for name in (".#week1.toml", "moved.csv"):
        (tmp_path / name).symlink_to("teacher@laptop.123")
    for name in (
        "~$marks.xlsx",
        "._marks.csv",
        "._week1.toml",
        ".~lock.marks.csv#",
        "marks.csv",
        "week1.toml",
    ):
        (tmp_path / name).write_text("title = 3\nstep = 4\n")
    assert {*samples(), *lesson_files()} - before == {"marks.csv", "week1"}
    page = Client()
    assert page.http.get("/_dash-layout").status_code == 200
    assert problems(page.views()) == []
