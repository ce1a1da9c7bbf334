"""Serving the lab from one process, with a server that also runs on Windows."""

import logging
from typing import Any

from waitress import create_server

from knotlab.analysis.setup import default_columns
from knotlab.data.reading import Table
from knotlab.data.samples import register
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS, MB
from knotlab.settings import SETTINGS

from .page import create_app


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
    try:
        server = create_server(
            create_app().server, host=host, port=port, threads=8, ident="knotlab", **limits
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise KnotlabError(
            f"Cannot serve on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None
    bound = server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port
    return server, f"http://{f'[{host}]' if ':' in host else host}:{bound}{SETTINGS.prefix}"
