"""The challenge: place the knots by hand, then see how close that came to the optimum."""

from typing import Any

from dash import html

from knotlab import formats
from knotlab.analysis.breaks import optimum
from knotlab.analysis.lab import Lab
from knotlab.analysis.state import Analysis
from knotlab.errors import KnotlabError

from ..blocks.widgets import button, event, row


def start_challenge(lab: Lab) -> Analysis:
    cards = [card for card, _ in lab.fits if card.spec.knots]
    if not cards:
        raise KnotlabError("The challenge needs a model with knots. Add a piecewise or spline model.")
    card = lab.analysis.selected if lab.analysis.selected in cards else cards[0]
    assert card
    return lab.analysis.alone.with_view(selected=card.id, challenge="playing", tab="data")


def outcome(lab: Lab) -> str:
    mine, best = lab.selected[1], optimum(lab)
    places = formats.listing(map(best.observations.axis.show, best.spec.knots or ()))
    excess = 0.0 if mine.exact else mine.deviance / max(best.deviance, 1e-300) - 1
    if excess < 0.001:
        return f"You matched the search, whose best knots are at {places}."
    gap = (
        "is not zero, as the optimum's is"
        if best.exact
        else f"is {formats.number(100 * excess, 2)}% above the optimum"
    )
    r2 = f"R² is {mine.summary().r2:.4f} against {best.summary().r2:.4f}"
    return f"Your error {gap}. {r2}, which has its knots at {places}."


def challenge_view(lab: Lab) -> list[Any]:
    close = button("Close", event("show", name="challenge", value="off"))
    if lab.view.challenge == "playing":
        text, step = "Drag the knots to where you think the fit is best.", ("Reveal the optimum", "revealed")
    else:
        text, step = outcome(lab), ("Try again", "playing")
    move_on = button(step[0], event("show", name="challenge", value=step[1]), "primary")
    return [row(html.H2("Challenge"), row(move_on, close), kind="spread"), html.P(text, className="task")]
