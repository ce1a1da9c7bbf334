"""Imports point one way."""

import ast
import subprocess
import sys

import pytest

from tests.servers import ROOT

BASE = ("knotlab.errors", "knotlab.limits", "knotlab.formats", "knotlab.settings", "knotlab.lazy")
PAGE = ("dash", "plotly", "flask")
ALLOWED = {
    "models": BASE,
    "data": BASE,
    "knotlab/analysis": (*BASE, "knotlab.models", "knotlab.data"),
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_layer_imports_only_those_below_it(folder):
    allowed = (*ALLOWED[folder], f"knotlab.{folder}.")
    for path in (ROOT / folder).rglob("*.py"):
        for name in imported(path):
            assert name.partition(".")[0] not in (*PAGE, "models", "data", "components"), (path, name)
            assert not name.startswith("knotlab") or name.startswith(allowed), (path, name)


def test_a_fit_from_the_command_line_loads_no_page_and_no_slow_library():
    script = "import sys; from knotlab.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    words = ["fit", "data/samples/nile.csv", "--x", "year", "--y", "volume"]
    output = subprocess.check_output([sys.executable, "-c", script, *words], cwd=ROOT, encoding="utf-8")
    assert "Terms" in output
    assert not {*PAGE, "statsmodels", "sklearn"} & set(output.splitlines()[-1].split())


def test_no_property_shares_a_lock_between_visitors():
    for folder in ("knotlab", "models", "data", "components"):
        for path in (ROOT / folder).rglob("*.py"):
            assert "functools.cached_property" not in imported(path), path
