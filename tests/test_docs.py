"""The manual's examples run."""

import re
import shlex
import shutil
import subprocess
import sys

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


NEW_SHAPE = """
import numpy as np, knotlab
from knotlab.components.inspector.tabs import PAGES
from knotlab.analysis.titles import title_of
from tests.components.client import Client, problems
x = np.arange(20.0)
fit = knotlab.fit({"x": x, "y": 1 + 3 * x**0.5}, "x", "y", "root")
assert np.allclose(fit.terms()["estimate"], [1, 0, 3])
page = Client().do("add_model", value="root")
assert title_of(page.lab.analysis, page.lab.selected[0]) == "Root"
for tab in PAGES:
    assert problems(page.do("show", name="tab", value=tab).views()) == [], tab
"""


def test_a_new_shape_takes_one_file_and_one_registry_line(tmp_path):
    for folder in ("knotlab", "models", "data", "components", "assets", "tests/components"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "tests/__init__.py").touch()
    shutil.copy(ROOT / "tests/servers.py", tmp_path / "tests")
    shapes = tmp_path / "models/shapes"
    (shapes / "root.py").write_text(examples(ROOT / "docs/architecture.md", "python")[0], encoding="utf-8")
    registry = (shapes / "__init__.py").read_text().replace("from . import ", "from . import root, ")
    (shapes / "__init__.py").write_text(registry.replace("\n}", '\n    "root": root.ROOT,\n}'))
    subprocess.run([sys.executable, "-c", NEW_SHAPE], cwd=tmp_path, check=True)
