"""Above the plot: the selected model's equation, and what it says."""

from typing import Any

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.export.headline import Headline

from ..blocks.panels import Panel, Screen
from ..blocks.widgets import Text
from .points import shown_fit


def live_headline(lab: Lab) -> dict[str, Any]:
    card, fit = lab.selected
    headline = Headline(shown_fit(lab, card.spec))
    r2 = f"R² = {formats.decimals(fit.summary().r2, 3)}"
    return {"equation": headline.equation_lines(), "reading": headline.reading(), "score": r2}


def view(lab: Lab, screen: Screen) -> list[Any]:
    return [Text(id=name, live=name, text=text) for name, text in live_headline(lab).items()]


PANEL = Panel("headline", view, fallback=lambda error: [])
