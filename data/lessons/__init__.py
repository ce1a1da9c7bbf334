"""Lessons: TOML files, here and in the host's content folder. docs/teaching.md gives the format."""

import contextlib
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from knotlab import formats
from knotlab.errors import KnotlabError, TooSlowError

from ..content import content_files
from .keys import NUMBER, Kinds, check_keys
from .questions import Hidden, Question

LESSON_KEYS: Kinds = {"title": (str,), "step": (list,)}
STEP_KEYS: Kinds = {
    "text": (str,),
    "task": (str,),
    "table": (str,),
    "setup": (dict,),
    "question": (dict,),
    "hide": (list,),
}
SETUP_KEYS: Kinds = {
    "x": (str, int),
    "y": (str, int),
    "models": (list,),
    "selected": (int,),
    "where": (dict,),
    "holdout": NUMBER,
    "seed": (int,),
    "view": (dict,),
    "simulation": (dict,),
    "read": (dict,),
}
QUESTION_KEYS: Kinds = {
    "answer": (str, *NUMBER),
    "knot": (str, *NUMBER),
    "choices": (list,),
    "tolerance": (str, *NUMBER),
    "why": (str,),
}
HOMES = (
    dict.fromkeys(STEP_KEYS, "directly under [[step]]")
    | dict.fromkeys(SETUP_KEYS, "directly under setup")
    | dict.fromkeys(QUESTION_KEYS, "under question")
    | {"title": "to the top of the file"}
)


@dataclass(frozen=True)
class Step:
    text: str
    task: str = ""
    table: str | None = None  # a sample's key or a file's name
    setup: Mapping[str, Any] | None = None
    question: Question | None = None
    hide: tuple[Hidden, ...] = ()

    @property
    def sets_up(self) -> bool:
        """Otherwise it keeps the student's work."""
        return self.setup is not None or self.table is not None


@dataclass(frozen=True)
class Lesson:
    file: str
    title: str
    steps: tuple[Step, ...]


def lesson_files() -> dict[str, Path]:
    """By key, which is the file's name without its ending. The host's come first."""
    found: dict[str, Path] = {}
    for path in [*content_files({".toml"}), *sorted(Path(__file__).parent.glob("*.toml"))]:
        found.setdefault(path.stem, path)
    return found


@contextlib.contextmanager
def errors_located(file: str, step: int | None = None) -> Iterator[None]:
    """Names the file, and the step counted from 0, in any refusal."""
    try:
        yield
    except TooSlowError:
        raise
    except KnotlabError as error:
        raise KnotlabError(f"In {file}{'' if step is None else f', step {step + 1}'}: {error}") from None


def lesson(key: str) -> Lesson:
    if (path := lesson_files().get(key)) is None:
        raise KnotlabError(f"This server has no lesson named {key}. Choose one under Learn.")
    try:
        return _parse(path, path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise KnotlabError(f"The lesson {path.name} is not valid TOML in UTF-8: {error}.") from None
    except OSError as error:
        raise KnotlabError(
            f"The server cannot read the lesson {path.name}: {error.strerror}. Tell its host."
        ) from None


@lru_cache(maxsize=200)
def _parse(path: Path, text: str) -> Lesson:
    content = tomllib.loads(text)
    with errors_located(path.name):
        check_keys(content, LESSON_KEYS, "", HOMES)
        if "title" not in content or not content.get("step"):
            raise KnotlabError("A lesson needs a title and at least one [[step]].")
    steps = []
    for place, step in enumerate(content["step"]):
        with errors_located(path.name, place):
            steps.append(_step(step))
    return Lesson(path.name, content["title"], tuple(steps))


def _step(given: Any) -> Step:
    check_keys(given, STEP_KEYS, "step.", HOMES)
    if "text" not in given:
        raise KnotlabError("step.text is missing. Say what the step is about.")
    if unknown := [each for each in given.get("hide", ()) if each not in get_args(Hidden)]:
        raise KnotlabError(f"step.hide has {unknown[0]}. Use {formats.listing(get_args(Hidden), 'or')}.")
    question = _question(given["question"]) if "question" in given else None
    return Step(**given | {"question": question, "hide": tuple(given.get("hide", ()))})


def _question(given: dict[str, Any]) -> Question:
    check_keys(given, QUESTION_KEYS, "question.", HOMES)
    if ("answer" in given) == ("knot" in given):
        raise KnotlabError("question needs either answer or knot.")
    kind: Any = "knot" if "knot" in given else "choice" if "choices" in given else "number"
    return Question(
        kind,
        tuple(map(str, given.get("choices", ()))),
        str(given.get("answer", given.get("knot"))),
        tolerance=str(given.get("tolerance", "")),
        why=given.get("why", ""),
    )
