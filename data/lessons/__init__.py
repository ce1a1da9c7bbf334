"""Lessons: TOML files, here and in the host's content folder. docs/teaching.md gives the format."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knotlab.errors import KnotlabError

from ..content import content_files


@dataclass(frozen=True)
class Step:
    text: str
    task: str = ""
    table: str | None = None  # a sample's key or a file's name; None keeps the student's work
    setup: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]


def lesson_files() -> dict[str, Path]:
    """By key, which is the file's name without its ending. The host's come first."""
    found: dict[str, Path] = {}
    for path in [*content_files({".toml"}), *sorted(Path(__file__).parent.glob("*.toml"))]:
        found.setdefault(path.stem, path)
    return found


def lesson(key: str) -> Lesson:
    if (path := lesson_files().get(key)) is None:
        raise KnotlabError(f"This server has no lesson named {key}. Choose one under Learn.")
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        found = Lesson(str(content["title"]), tuple(Step(**step) for step in content["step"]))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise KnotlabError(f"The lesson {path.name} is not valid TOML in UTF-8: {error}.") from None
    except OSError as error:
        raise KnotlabError(
            f"The server cannot read the lesson {path.name}: {error.strerror}. Tell its host."
        ) from None
    except (KeyError, TypeError):
        raise KnotlabError(
            f"The lesson {path.name} needs a title, and [[step]] blocks that hold text and, "
            "if wanted, task, table and setup."
        ) from None
    return found
