"""Imports point one way."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from tests.servers import ROOT

FOLDERS = ("knotlab", "models", "data", "components")
PAGE = ("dash", "plotly", "flask")
# From the bottom up. A module imports only from its own layer and those before it.
ORDER = """
    errors formats lazy limits settings glossary
    data.reading.base data.reading.values data.reading.formats data.reading.structure data.reading data
    models models.arrays models.progress models.spec models.solvers models.observations models.shapes
    models.design models.errors models.estimators models.rules models.fits models.search models.segmentation
    models.breaks models.fitting models.diagnostics models.inference models.validation
    runtime analysis storage export teaching
    components components.blocks components.plot components.teaching components.controls components.export
    components.inspector components.actions components.page components.server
    result api record cli __main__
"""
LAYERS = ORDER.split()


def name_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(("knotlab", *parts[parts[0] == "knotlab" :])).removesuffix(".__init__")


MODULES = {name_of(path): path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")}


def imported(path):
    """Every name that a file imports, also inside functions, with relative imports made absolute."""
    package = name_of(path.with_name("module.py")).rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def dependencies(module):
    names = (name if name in MODULES else name.rpartition(".")[0] for name in imported(MODULES[module]))
    return {name for name in names if name in MODULES and name != "knotlab"}  # which imports on demand


def layer(module):
    return max((each for each in LAYERS if f"{module}.".startswith(f"knotlab.{each}.")), key=len)


def test_a_layer_imports_only_those_below_it():
    upward = [
        (module, other)
        for module in MODULES.keys() - {"knotlab"}
        for other in dependencies(module)
        if LAYERS.index(layer(other)) > LAYERS.index(layer(module))
        or (module.startswith("knotlab.models") and other.startswith("knotlab.data"))
    ]
    assert upward == []


def test_no_files_import_each_other_in_a_circle():
    TopologicalSorter({module: dependencies(module) for module in MODULES}).prepare()


def test_only_the_page_knows_dash_and_no_folder_is_imported_by_its_bare_name():
    for module, path in MODULES.items():
        libraries = {name.partition(".")[0] for name in imported(path)}
        assert not libraries & set(FOLDERS[1:]), module
        assert module.startswith(("knotlab.components", "knotlab.result")) or not libraries & set(PAGE), (
            module
        )


def test_a_fit_from_the_command_line_loads_no_page_and_no_slow_library():
    script = "import sys; from knotlab.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    words = ["fit", "data/samples/nile.csv", "--x", "year", "--y", "volume"]
    output = subprocess.check_output([sys.executable, "-c", script, *words], cwd=ROOT, encoding="utf-8")
    assert "Terms" in output
    assert not {*PAGE, "statsmodels", "sklearn"} & set(output.splitlines()[-1].split())


def test_no_property_shares_a_lock_between_visitors():
    for path in MODULES.values():
        assert "functools.cached_property" not in imported(path), path
