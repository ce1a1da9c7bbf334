from knotlab.analysis import setup
from knotlab.cli import main
from knotlab.components.server import serving
from knotlab.data import samples
from tests.components.client import Client


def saved_from_the_export_tab():
    page = Client().upload(b"a,b\n1,2\n2,5\n3,4\n4,9\n5,8\n6,9\n7,8\n8,7\n").do("exclude", value=[2])
    page.do("type_value", name="a", value="4.5").do("show", name="tab", value="export")
    return page, page.post("export", {"kind": "saved"}).data


def test_a_saved_file_keeps_the_row_typed_for_prediction():
    other = Client()
    other.do("open_saved", key=other.store(saved_from_the_export_tab()[1], "a.knotlab")["key"])
    assert other.lab.view.typed == (("a", "4.5"),)


def test_the_command_line_opens_a_saved_file(tmp_path, monkeypatch, capsys):
    page, content = saved_from_the_export_tab()
    (path := tmp_path / "a.knotlab").write_bytes(content)
    for module, name, value in ((setup, "_opening", []), (samples, "_given", {}), (samples, "_first", [""])):
        monkeypatch.setattr(module, name, value)
    server = type("Server", (), {"run": lambda self: None})()
    monkeypatch.setattr(serving, "listening", lambda host, port: (server, ""))
    assert main([str(path)]) == 0
    shown = Client().lab
    assert (shown.analysis.cards, shown.analysis.excluded) == (page.lab.analysis.cards, (2,))
    assert shown.selected[1].rss == page.lab.selected[1].rss
    path.write_bytes(content[:90])
    assert main([str(path)]) == 2
    assert "damaged" in capsys.readouterr().err
