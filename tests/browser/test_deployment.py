"""Two production servers behind nginx and HTTPS, with the project's own configuration, on loopback."""

import contextlib
import os
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect

from tests.servers import CHROMIUM, GUNICORN, ROOT, answers, free_port, serving, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="gunicorn needs Unix")
TABLE = "dose,y\n" + "".join(f"{x},{abs(x - 12) + x % 3}\n" for x in range(1, 41))


@contextlib.contextmanager
def nginx(program, folder, replicas):
    """The project's proxy, behind a second that ends HTTPS."""
    outer, port, site = free_port(), free_port(), (ROOT / "deploy/nginx.conf").read_text()
    site = site.replace("listen 8080", f"listen 127.0.0.1:{port}").replace(
        "hash $cookie_knotlab consistent;", ""
    )
    for j, replica in enumerate(replicas, 1):  # without the hash, requests take turns between the replicas
        site = site.replace(f"lab{j}:8050", f"127.0.0.1:{replica.port}")
    key = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
    subprocess.run([program("openssl"), *key.split()], cwd=folder, check=True, capture_output=True)
    site += f"""server {{
        listen 127.0.0.1:{outer} ssl; access_log off;
        ssl_certificate {folder}/certificate.pem; ssl_certificate_key {folder}/key.pem;
        location / {{
            proxy_pass http://127.0.0.1:{port};
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto $scheme;
        }}
    }}"""
    paths = "".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    user = "user root;" if os.geteuid() == 0 else ""
    (folder / "nginx.conf").write_text(
        f"{user} daemon off; pid {folder}/pid; events {{}} http {{ {paths} {site} }}"
    )
    process = subprocess.Popen([program("nginx"), "-e", folder / "nginx.log", "-c", folder / "nginx.conf"])
    try:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/stats/lab/health"))
        yield f"https://127.0.0.1:{outer}/stats/lab/"
    finally:
        process.terminate()
        process.wait()


def test_replicas_share_one_user_under_a_prefix_and_survive_a_killed_worker(visitor, program, tmp_path):
    settings = {"KNOTLAB_PREFIX": "/stats/lab/", "KNOTLAB_PASSWORD": "open sesame"}
    settings["KNOTLAB_CONTENT"] = str(content := tmp_path / "content")
    (content / "old.toml").mkdir(parents=True)
    (content / "plants.csv").write_text(TABLE + "41,30\n")
    (content / "week1.toml").write_text('title = "Week 1"\n[[step]]\ntext = "Look."\ntable = "plants.csv"')
    (tmp_path / "secret-name.csv").write_text(TABLE)
    with (
        serving(tmp_path, GUNICORN, **settings) as first,
        serving(tmp_path, GUNICORN, **settings) as second,
        nginx(program, tmp_path, [first, second]) as url,
    ):
        lab = visitor(ignore_https_errors=True)
        lab.page.goto(url.rstrip("/"))
        for password in ("wrong", "open sesame"):
            assert lab.page.request.post(url + "api/frame", data={}).status == 401
            lab.page.get_by_label("Class password").fill(password)
            with lab.page.expect_navigation():
                lab.page.keyboard.press("Enter")
        assert lab.page.url.startswith(url)
        assert [(each["secure"], each["path"]) for each in lab.page.context.cookies()] == [
            (True, "/stats/lab/")
        ] * 2
        expect(lab.open(url).choose("Learn", "Week 1").page.locator("#rows")).to_contain_text("41 rows")
        lab.upload(tmp_path / "secret-name.csv").drag(30, release=False)
        for worker in psutil.Process(first.process.pid).children():
            worker.kill()
        lab.page.mouse.move(lab.pixel(12)[0], 300, steps=10)
        lab.page.mouse.up()
        assert lab.settle().knots()[0] == pytest.approx(12, abs=0.1)
        assert lab.figure("Piecewise", "R²") > 0.98
        token = lab.page.url.partition("#")[2]
    assert first.process.returncode == second.process.returncode == 0
    logs = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert not any(secret in logs for secret in (token, "secret-name", "dose"))


def test_the_password_and_edits_work_over_plain_http_under_a_name(chromium, tmp_path):
    """There a browser sends no Sec-Fetch-Site, so the server goes by the Origin."""
    named = chromium.browser_type.launch(
        executable_path=CHROMIUM, args=["--host-resolver-rules=MAP lab.test 127.0.0.1", "--no-proxy-server"]
    )
    with (
        contextlib.closing(named),
        serving(tmp_path, KNOTLAB_PASSWORD="sesame", KNOTLAB_HOSTS="lab.test") as server,
    ):
        page = named.new_page()
        page.goto(server.url.replace("127.0.0.1", "lab.test"))
        page.get_by_label("Class password").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#rows")).to_contain_text("13 rows", timeout=30_000)


def test_the_page_recovers_by_itself_from_a_restart_and_a_dropped_connection(visitor, tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    with serving(tmp_path) as server:
        lab = visitor().open(server.url).upload(tmp_path / "table.csv")
    lab.drag(12, release=False).page.mouse.up()
    expect(lab.page.locator("#message")).to_contain_text("not answering")
    with serving(tmp_path, port=server.port):
        assert lab.settle().figure("Piecewise", "R²") > 0.98
        lab.page.route("**/_dash-update-component*", lambda route: route.abort(), times=2)
        assert lab.type("Knot 1 value", 30).figure("Piecewise", "R²") < 0.9
        assert lab.message == ""


@pytest.mark.parametrize("allowed", [False, True])
def test_a_course_page_can_embed_the_lab_only_where_the_host_allows(visitor, tmp_path, allowed):
    port = free_port()
    (tmp_path / "table.csv").write_text(TABLE)
    (tmp_path / "health").touch()
    course = [sys.executable, "-m", "http.server", str(port), "--bind", "127.0.0.1"]
    with (
        serving(tmp_path, KNOTLAB_EMBED=f"http://localhost:{port}" * allowed) as server,
        serving(tmp_path, course, port, cwd=tmp_path),
    ):
        (tmp_path / "index.html").write_text(f'<iframe src="{server.url}" width=1200 height=700></iframe>')
        lab = visitor()
        lab.page.goto(f"http://localhost:{port}/")
        frame = lab.page.frame_locator("iframe")
        if allowed:
            expect(frame.locator("#rows")).to_have_text("All 13 rows used.", timeout=30_000)
            frame.locator("#file").set_input_files(tmp_path / "table.csv")
            expect(frame.locator("#rows")).to_have_text("All 40 rows used.")
        else:
            wait_until(
                lambda: lab.page.title() == "" and any("frame-ancestors" in text for text in lab.problems)
            )
