"""The production server's settings. docs/teaching.md explains the variables."""

import gc
import os

bind = f"{os.environ.get('HOST', '127.0.0.1')}:{os.environ.get('PORT', '8050')}"
workers = int(os.environ.get("WEB_CONCURRENCY", "2"))
worker_class = "gthread"
threads = 8
reuse_port = True  # the kernel then spreads connections; otherwise one worker can end up with the whole class
preload_app = True  # workers share the libraries' memory, and a replacement starts at once
keepalive = 75
graceful_timeout = 5  # within the ten seconds that container engines allow
control_socket_disable = True
accesslog = None
wsgi_app = "app:server"


def when_ready(server: object) -> None:
    gc.freeze()  # the collector then leaves the libraries' pages alone, and they stay shared
