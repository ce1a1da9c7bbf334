"""From the JSON of an earlier format to today's. docs/sharing.md describes each format."""

from typing import Any

# What format 1 kept beside a spec's other fields, and its shapes, estimators and error models now declare
SETTINGS_1 = {
    *("degree", "orthogonal", "flat", "jump", "basis", "k", "span", "iterations", "criterion"),
    *("penalties", "alpha", "standardize", "prior", "components", "lag"),
}


def migrated(analysis: dict[str, Any], version: int) -> dict[str, Any]:
    if version == 1:
        for card in analysis.get("cards", ()):
            spec = card["spec"]
            spec["settings"] = [[name, spec.pop(name)] for name in sorted(SETTINGS_1 & set(spec))]
    return analysis
