"""The question that comes before any p-value, where a column seems to name repeated subjects."""

from typing import Any

from dash import html

from knotlab.analysis.lab import Lab
from knotlab.models.diagnostics.subjects import id_columns, likely_subjects
from knotlab.runtime.cache import CACHE

from ..blocks.widgets import button, event, row, section


def subject_question(lab: Lab) -> list[Any]:
    """Empty where there is nothing to ask, or the user has answered."""
    ids = CACHE.get(("ids", lab.key), lambda: id_columns(lab.table.frame, lab.selection.used, lab.analysis.x))
    name = likely_subjects(lab.selected[1], ids)
    if name is None or name == lab.view.not_subjects:
        return []
    text = (
        f"Rows with the same {name} lie on the same side of the curve. If they all measure "
        "one subject, they count for less than separate rows. The tests wait for your answer."
    )
    answers = row(
        button(f"Yes, of each {name}", event("set_for_all", name="cluster", value=name)),
        button("No", event("show", name="not_subjects", value=name)),
        kind="wrap",
    )
    return [section("Are these repeated measurements?", html.P(text), answers)]
