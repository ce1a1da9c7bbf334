"""The server of one process, as on Windows and in a notebook."""

import mimetypes
import socket
import sys
from types import SimpleNamespace

import pytest
from waitress import wasyncore

import knotlab
from knotlab.components.server.app import create_app
from knotlab.components.server.serving import listening


def test_scripts_are_scripts_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    http = create_app().server.test_client()
    scripts = [part.partition('"')[0] for part in http.get("/").text.split('<script src="')[1:]]
    assert len(scripts) > 5
    assert {http.get(script).mimetype for script in scripts} == {"text/javascript"}


def test_a_busy_port_is_refused_where_reusing_an_address_would_share_it(monkeypatch):
    def as_on_windows(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)

    monkeypatch.setattr(wasyncore.dispatcher, "set_reuse_addr", as_on_windows)
    first, _ = listening("127.0.0.1", 0)
    with pytest.raises(knotlab.KnotlabError, match="Address already in use"):
        listening("127.0.0.1", int(first.effective_port))
    first.close()


def test_a_notebook_gets_the_address_the_frame_and_the_way_from_afar(monkeypatch, capsys):
    shown = []
    display = SimpleNamespace(IFrame=lambda address, *size: address, display=shown.append)
    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    )
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    monkeypatch.setattr("knotlab.data.samples._given", {})
    monkeypatch.setattr("knotlab.settings.SETTINGS.embed", "")
    address = knotlab.explore({"x": range(9), "y": [3, 1, 4, 1, 5, 9, 2, 6, 5]})
    port, said = address.split(":")[2].partition("/")[0], capsys.readouterr().out
    assert shown == [address] and address in said and f"ssh -L {port}:127.0.0.1:{port}" in said
