"""Reference data kept outside the project. Tests that need it skip when it is absent."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).parent.parent.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def shared_cases(path):
    """The cases of a JSON file under ../shared, as pytest parameters."""
    if not SHARED.is_dir():
        return []
    content = json.loads((SHARED / path).read_text(encoding="utf-8"))
    cases = content["cases"] if isinstance(content, dict) else content
    return [pytest.param(case, id=case["id"]) for case in cases]
