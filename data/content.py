"""The host's folder of lessons and tables."""

import os
from collections.abc import Container
from pathlib import Path

from knotlab.settings import SETTINGS

HIDDEN = (".", "~")  # how editors' lock files and macOS's ._ companions begin


def content_files(endings: Container[str]) -> list[Path]:
    """Its files with one of these endings, in any case. A folder or a broken link is no file."""
    try:
        paths = sorted(SETTINGS.content.iterdir()) if SETTINGS.content else []
    except OSError:
        return []
    named = (path for path in paths if path.suffix.lower() in endings and not path.name.startswith(HIDDEN))
    return [path for path in named if os.path.isfile(path)]
