"""Opening a table, and asking the user where a file reads in two ways."""

import contextlib
from collections.abc import Callable
from typing import Any

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Source
from knotlab.analysis.tables import identity, reserve_for_reading, table_of
from knotlab.data import store
from knotlab.data.reading import AmbiguousError, RawCells, ReadOptions, read_cells
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError, LimitError
from knotlab.runtime import scheduler
from knotlab.runtime.cache import CACHE

from .events import Edit
from .widgets import Event, button, event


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
    except LimitError:
        # Nothing can be made of a file that is too large as it came, so it does not stay.
        if source.private and source.options == ReadOptions() and source.key != lab.analysis.source.key:
            with contextlib.suppress(KnotlabError):
                store.delete(source.key, lab.browser)
        raise
    return source


def uploaded(lab: Lab, key: str, options: ReadOptions | None) -> Source:
    upload = store.find(key, lab.browser)
    return Source("upload", key, upload.name, upload.digest, upload.shared, options or ReadOptions())


def cells_of(lab: Lab, source: Source) -> RawCells:
    path = (
        store.find(source.key, lab.browser, source.name).path
        if source.kind == "upload"
        else sample(source.key).path
    )
    if path is None:
        raise KnotlabError("This table was not read from a file here. Upload it to change how it is read.")

    def read() -> RawCells:
        reserve_for_reading(path, source.name)
        return read_cells(path, source.options, source.name, scheduler.charge)

    return CACHE.get(("cells", identity(source, lab.browser)), read)


def ask_for_sheet(lab: Lab, source: Source, retry: Event) -> None:
    """Ask which sheet is meant, if the file has several and none is chosen."""
    if source.options.sheet is None and len(sheets := cells_of(lab, source).sheets) > 1:
        choices = [(sheet, retry | {"options": {"sheet": sheet}}) for sheet in sheets]
        raise QuestionError(f"{source.name} has {len(sheets)} sheets. Which holds the rows?", choices)


def opened_or_shown(lab: Lab, source: Source, open_table: Callable[[], Edit]) -> Edit:
    """`open_table()` or, if the file gives nothing to fit, the analysis as it was with that file's cells on
    show.
    """
    try:
        edit = open_table()
    except QuestionError:
        raise
    except KnotlabError as refusal:
        try:
            cells_of(lab, source)
        except KnotlabError:
            raise refusal from None
        return Edit(
            lab.analysis.with_view(opening=source, tab="data"), f"{refusal} The Table tab shows its cells."
        )
    return Edit(edit.analysis.with_view(opening=None), edit.notice)


def stack_button(columns: str) -> Any:
    text = f"Columns {columns} look like one variable. Stack them"
    return button(text, event("set_reading", name="stack", value=columns), "link")
