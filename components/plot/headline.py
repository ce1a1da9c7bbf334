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
    hidden = lab.analysis.hidden
    return {
        "equation": "The equation is hidden on this step."
        if "equation" in hidden
        else headline.equation_lines(),
        "reading": "" if "equation" in hidden else headline.reading(),
        "score": "" if "scores" in hidden else r2,
    }


def view(lab: Lab, screen: Screen) -> list[Any]:
    return [Text(id=name, live=name, text=text) for name, text in live_headline(lab).items()]


PANEL = Panel("headline", view, fallback=lambda error: [])
