"""Slow and broken uploads, on the production server with no proxy in front."""

import socket
import sys

import pytest

from tests.servers import GUNICORN, answers, serving, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="gunicorn needs Unix")


def test_stalled_uploads_hold_up_nobody_and_cancelled_ones_leave_nothing(tmp_path):
    def stored(ending):
        return list((tmp_path / "store").glob(ending))

    with serving(tmp_path, GUNICORN, WEB_CONCURRENCY="1") as server:
        uploads = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(100)]
        for upload in uploads:
            upload.sendall(
                b"POST /api/upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2000000\r\n\r\nx,y\n1,2"
            )
        wait_until(lambda: len(stored("*.data")) == 100)
        assert answers(server.url + "health")
        for upload in uploads:
            upload.close()
        wait_until(lambda: not stored("*"))
