"""A panel turns the analysis into the contents of one part of the page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from knotlab.analysis.lab import Lab
from knotlab.errors import KnotlabError

from .widgets import note


@dataclass(frozen=True)
class Screen:
    """What only the browser knows."""

    window: tuple[float, float] | None = None  # the range of x, once zoomed
    heights: tuple[float, float] | None = None  # and of y
    hand: tuple[int, int] | None = None  # the card and knot being held
    presenting: bool = False
    tool: Literal["zoom", "pan", "lasso"] | None = None  # what dragging on the plot does


SCREEN = TypeAdapter(Screen)


@dataclass(frozen=True)
class Panel:
    name: str  # the id of its element in components/page.py
    render: Callable[[Lab, Screen], Any]
    prop: str | None = "children"  # None: the view is data for the page's script to draw
    fallback: Callable[[KnotlabError], Any] = lambda error: note(str(error), "problem")
