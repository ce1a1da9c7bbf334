"""The package installs outside the checkout and serves a working drag from there."""

import shutil
import subprocess
import sys

import pytest

from tests.servers import ROOT, serving

SOURCES = ("knotlab", "models", "data", "components", "assets", "pyproject.toml", "README.md", "LICENSE")


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_lab_serves_a_drag(route, visitor, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    source.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    if route == "wheel":  # by way of the sdist
        subprocess.run(
            [sys.executable, "-m", "build", "--no-isolation"], cwd=source, check=True, capture_output=True
        )
        target = next(source.glob("dist/*.whl"))
    else:
        for words in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "t"],
        ):
            subprocess.run(["git", *words], cwd=source, check=True, capture_output=True)
        target = f"git+{source.as_uri()}"
    install = ["install", "-q", "--no-deps", "--no-build-isolation", "--target", site, target]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    shutil.rmtree(source)
    assert not {"models", "data", "components", "assets", "tests"} & {path.name for path in site.iterdir()}

    command = [
        site / "bin/knotlab",
        shutil.copy(ROOT / "data/samples/quantity_sales.csv", tmp_path / "mine.csv"),
    ]
    with serving(tmp_path, command, cwd=tmp_path, PYTHONPATH=str(site)) as server:
        lab = visitor().open(server.url)
        assert lab.control("Table").inner_text() == "mine.csv"
        assert lab.drag(89).figure("Piecewise", "R²") == pytest.approx(0.9607, abs=2e-4)
        assert lab.choose("Learn", "6. Partial residuals, confounding and GAMs").table()["Linear 1"]
        assert lab.problems == []
