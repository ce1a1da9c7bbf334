"""Real server processes on loopback, for the browser tests and the benchmarks."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
GUNICORN = [sys.executable, "-m", "gunicorn", "-c", str(ROOT / "deploy/gunicorn.conf.py")]
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def answers(url):
    try:
        return DIRECT.open(url, timeout=5).status == 200
    except OSError:
        return False


@dataclass
class Server:
    url: str
    port: int
    process: subprocess.Popen
    log: Path


@contextlib.contextmanager
def serving(folder, command=(sys.executable, "app.py"), port=None, cwd=ROOT, **settings):
    """`settings` are environment variables. Uploads and the log go in `folder`."""
    port = port or free_port()
    log = Path(folder) / f"server-{port}.log"
    environment = os.environ | {"PORT": str(port), "KNOTLAB_STORE": str(Path(folder) / "store")} | settings
    environment["OPENBLAS_NUM_THREADS"] = "1"
    with log.open("a") as output:
        process = subprocess.Popen(command, cwd=cwd, env=environment, stdout=output, stderr=output)
    url = f"http://127.0.0.1:{port}{settings.get('KNOTLAB_PREFIX', '/')}"
    try:
        wait_until(lambda: process.poll() is not None or answers(url + "health"))
        assert process.poll() is None, log.read_text()
        yield Server(url, port, process, log)
    finally:
        process.terminate()
        process.wait(20)
    assert "Fault: " not in log.read_text(), log.read_text()


def dash_update(all_panels, **request):
    """What Dash posts to `_dash-update-component` for a request of the page's script."""
    outputs = [("reply", "data"), *((panel.name, panel.prop) for panel in all_panels if panel.prop)]
    return {
        "output": f"..{'...'.join(map('.'.join, outputs))}..",
        "outputs": [{"id": name, "property": prop} for name, prop in outputs],
        "inputs": [{"id": "request", "property": "data", "value": request}],
    }
