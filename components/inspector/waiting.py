"""Sections of a tab that may be slow."""

from collections.abc import Callable
from typing import Any

from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Card
from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.runtime.jobs import Pending

from ..blocks.widgets import note, section, working


def block(lab: Lab, title: str, parts: Callable[[Lab, Card, Fit], list[Any]], live: bool = False) -> Any:
    """A section on the selected model. It waits, or says why it is empty, without holding up the others."""
    try:
        return section(title, *parts(lab, *lab.selected), live=live)
    except Pending as work:
        return section(title, working(work.done), note("Leaving this tab cancels it."))
    except KnotlabError as error:
        return section(title, note(str(error)))
