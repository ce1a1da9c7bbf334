"""Opening a table, and asking the user where a file reads in two ways."""

from typing import Any

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Source
from knotlab.analysis.tables import table_of
from knotlab.data import store
from knotlab.data.reading import AmbiguousError, ReadOptions
from knotlab.errors import KnotlabError

from .widgets import Event


class QuestionError(KnotlabError):
    """A refusal with answers to choose from: each a label and the event that it sends."""

    def __init__(self, question: str, choices: list[tuple[str, dict[str, Any]]]) -> None:
        super().__init__(question)
        self.choices = choices


def readable(lab: Lab, source: Source, retry: Event) -> Source:
    """`source`, once it is known to read. An ambiguous one asks, and each answer sends `retry` again."""
    try:
        table_of(source, lab.browser)
    except AmbiguousError as doubt:
        answers = [(r.label, vars(source.options) | {doubt.option: r.value}) for r in doubt.readings]
        raise QuestionError(
            doubt.question, [(text, retry | {"options": chosen}) for text, chosen in answers]
        ) from None
    return source


def uploaded(lab: Lab, key: str, options: ReadOptions | None) -> Source:
    upload = store.find(key, lab.browser)
    return Source("upload", key, upload.name, upload.digest, upload.shared, options or ReadOptions())
