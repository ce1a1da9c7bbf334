"""The production server's settings. docs/teaching.md explains the variables."""

import gc
import importlib
import os
import resource

bind = f"{os.environ.get('HOST', '127.0.0.1')}:{os.environ.get('PORT', '8050')}"
workers = int(os.environ.get("WEB_CONCURRENCY", "2"))
worker_class = "gthread"
# A slow upload holds its thread, so a class needs one each. They are made as needed, and knotlab itself
# decides which of them compute.
threads = 1000
worker_connections = 4000
reuse_port = True  # the kernel then spreads connections; otherwise one worker can end up with the whole class
preload_app = True  # workers share the libraries' memory, and a replacement starts at once
keepalive = 75
graceful_timeout = 5  # within the ten seconds that container engines allow
control_socket_disable = True
accesslog = None
wsgi_app = "app:server"


def when_ready(server: object) -> None:
    for library in ("scipy.optimize", "scipy.signal", "scipy.stats", "statsmodels.genmod.families", "patsy"):
        importlib.import_module(library)  # once for all workers, and not during a student's first search
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4 * worker_connections)), hard))
    gc.freeze()  # the collector then leaves the libraries' pages alone, and they stay shared
