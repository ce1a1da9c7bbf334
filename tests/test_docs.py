"""The manual's examples run."""

import re
import shlex
import shutil

import pytest

from knotlab.cli import main
from knotlab.settings import SETTINGS
from tests.components.client import Client, problems
from tests.servers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data/samples", tmp_path / "data/samples")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples(page, "python")), {})
    for line in "".join(examples(page, "console")).splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_example_lesson_opens(tmp_path, monkeypatch):
    (tmp_path / "example.toml").write_text(examples(ROOT / "docs/teaching.md", "toml")[0], encoding="utf-8")
    monkeypatch.setattr(SETTINGS, "content", tmp_path)
    page = Client().do("learn", value="example").do("learn", value="example", step=1)
    assert (len(page.lab.selection.used), page.lab.selected[0].spec.knots) == (12, (60,))
    assert problems(page.views()) == []
