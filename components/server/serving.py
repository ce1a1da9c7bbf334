"""Serving the lab from one process, with a server that also runs on Windows."""

import contextlib
import logging
import sys
import threading
import webbrowser
from typing import Any

from waitress import create_server

from knotlab.analysis.setup import default_columns, on_sample
from knotlab.data.reading import Table
from knotlab.data.samples import register, samples
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.settings import SETTINGS
from knotlab.storage.links import to_token

from .app import create_app

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def offer(table: Table, name: str, first: bool = False) -> str:
    """Offer a table of this process in the picker, and give its key. The page opens on the `first`."""
    default_columns(table.frame, name)
    return register(table, name, first)


def listening(host: str, port: int) -> tuple[Any, str]:
    """A server that is ready to `run()`, and its address. Port 0 takes any free one."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    if not 0 <= port < 65536:
        raise KnotlabError(f"The port is {port}. Choose one from 0 to 65535.")
    limits = {
        "max_request_body_size": (LIMITS.upload_mb + 2) * MB,
        "connection_limit": 500,
        "recv_bytes": 1 << 18,
    }
    app = create_app().server
    if host in LOOPBACK and any(each.table for each in samples().values()):
        # Whoever reaches this server can read that table, so no site may pose as it by DNS rebinding.
        app.config["TRUSTED_HOSTS"] = ["localhost", "127.0.0.1", "[::1]"]
    try:
        server = create_server(app, host=host, port=port, threads=16, ident="knotlab", **limits)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise KnotlabError(
            f"Cannot serve on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None
    bound = server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port
    return server, f"http://{f'[{host}]' if ':' in host else host}:{bound}{SETTINGS.prefix}"


def explore_table(table: Table, port: int, browser: bool, block: bool | None) -> str:
    key = offer(table, "Your table")
    server, address = listening("127.0.0.1", port)
    address += f"#{to_token(on_sample(key, ''), '')}"
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    serving = threading.Thread(target=server.run, daemon=True)
    serving.start()
    if hasattr(shell, "kernel"):
        from IPython.display import IFrame, display

        SETTINGS.embed = (
            SETTINGS.embed or "http://localhost:* http://127.0.0.1:* vscode-webview: vscode-file:"
        )
        display(IFrame(address, "100%", 800))
    else:
        print(f"knotlab is at {address}", flush=True)
        if browser:
            webbrowser.open(address)
    waiting = not (shell or hasattr(sys, "ps1")) if block is None else block
    with contextlib.suppress(KeyboardInterrupt):
        while waiting and serving.is_alive():
            serving.join(0.5)  # Windows delivers Ctrl+C only between waits
    return address
