"""Checking the keys of a table in a TOML file."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from knotlab import formats
from knotlab.errors import KnotlabError

Kinds = Mapping[str, tuple[type, ...]]
NUMBER = (int, float)
WORDS: dict[type, str] = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list in [ ]",
    dict: "a table in { }",
}


def check_keys(table: Any, kinds: Kinds, path: str, homes: Mapping[str, str] | None = None) -> None:
    """Refuse an unknown key or a value of the wrong type. `homes` says where misplaced keys belong."""
    if not isinstance(table, dict):
        raise KnotlabError(f"{path.rstrip('.')} must be {WORDS[dict]}.")
    for key, value in table.items():
        if key not in kinds:
            if homes and key in homes:
                raise KnotlabError(f"{path}{key} is misplaced. Move it {homes[key]}.")
            close = get_close_matches(key, kinds, 1)
            hint = f"Did you mean {close[0]}?" if close else f"Use {formats.listing(kinds, 'or', 20)}."
            raise KnotlabError(f"There is no key {path}{key}. {hint}")
        if kinds[key] and type(value) not in kinds[key]:
            wanted = [WORDS[kind] for kind in kinds[key] if kind is not int or float not in kinds[key]]
            raise KnotlabError(f"{path}{key} must be {formats.listing(wanted, 'or')}.")
