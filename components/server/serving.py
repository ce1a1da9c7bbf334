"""Serving the lab from one process, with a server that also runs on Windows."""

import contextlib
import ipaddress
import logging
import os
import socket
import sys
import threading
import webbrowser
from typing import Any
from urllib.parse import urlsplit

from waitress import create_server

from knotlab.analysis.setup import default_columns, on_sample
from knotlab.data import store
from knotlab.data.reading import Table
from knotlab.data.samples import register
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.settings import SETTINGS
from knotlab.storage.links import to_token

from .app import create_app

REMOTE = (
    "If Python runs on another machine, forward the port first: ssh -L {port}:127.0.0.1:{port} THAT_MACHINE\n"
    "Where you cannot, as in a hosted notebook, download the table and run: knotlab FILE"
)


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
        "clear_untrusted_proxy_headers": False,  # visitors.py knows which to believe
    }
    sockets, app = _bound(host, port), create_app().server
    if all(ipaddress.ip_address(each.getsockname()[0]).is_loopback for each in sockets):
        # No other site may pose as this one by DNS rebinding, to read its tables or use its processor.
        app.config["TRUSTED_HOSTS"] = ["localhost", "127.0.0.1", "[::1]", host, *SETTINGS.hosts]
    store.start_sweeper()
    server = create_server(app, sockets=sockets, threads=64, ident="knotlab", **limits)
    return (
        server,
        f"http://{f'[{host}]' if ':' in host else host}:{sockets[0].getsockname()[1]}{SETTINGS.prefix}",
    )


def _bound(host: str, port: int) -> list[socket.socket]:
    """Waitress would bind with SO_REUSEADDR, which on Windows lets two servers share a port."""
    sockets: list[socket.socket] = []
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        for family, address in dict.fromkeys((each[0], each[4]) for each in found):
            port = sockets[0].getsockname()[1] if sockets else port
            sockets.append(socket.create_server((address[0], port), family=family))
    except (OSError, ValueError) as error:
        for each in sockets:
            each.close()
        number = getattr(error, "errno", None)
        cause = os.strerror(number) if number and number > 0 else getattr(error, "strerror", error)
        raise KnotlabError(
            f"Cannot serve on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None
    return sockets


def explore_table(table: Table, port: int, browser: bool, block: bool | None) -> str:
    key = offer(table, "Your table")
    server, address = listening("127.0.0.1", port)
    address += f"#{to_token(on_sample(key, ''), '')}"
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    serving = threading.Thread(target=server.run, daemon=True)
    serving.start()
    print(f"knotlab is at {address}", flush=True)
    if hasattr(shell, "kernel"):
        from IPython.display import IFrame, display

        SETTINGS.embed = (
            SETTINGS.embed or "http://localhost:* http://127.0.0.1:* vscode-webview: vscode-file:"
        )
        print(REMOTE.format(port=urlsplit(address).port), flush=True)
        display(IFrame(address, "100%", 800))
    elif "SSH_CONNECTION" in os.environ:
        print(REMOTE.format(port=urlsplit(address).port), flush=True)
    elif browser:
        webbrowser.open(address)
    waiting = not (shell or hasattr(sys, "ps1")) if block is None else block
    with contextlib.suppress(KeyboardInterrupt):
        while waiting and serving.is_alive():
            serving.join(0.5)  # Windows delivers Ctrl+C only between waits
    return address
