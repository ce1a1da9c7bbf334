"""The strip under the plot: the error for every position of the knot in hand, or for every smoothness."""

import contextlib
from typing import Any

import numpy as np

from knotlab import formats
from knotlab.analysis.breaks import intervals
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import run_job
from knotlab.analysis.state import Card
from knotlab.errors import KnotlabError
from knotlab.models.arrays import Array
from knotlab.models.diagnostics.smoothness import criterion_curve
from knotlab.models.fits import BasisFit, has_basis
from knotlab.models.search.profile import landscape
from knotlab.models.shapes import SHAPES
from knotlab.runtime.jobs import Pending

from ..blocks import palette
from ..blocks.panels import Panel, Screen


def heights(error: Array) -> Array:
    """From 0 at the lowest to 1 at the highest."""
    finite = error[np.isfinite(error)]
    return (error - finite.min()) / (np.ptp(finite) or 1) if len(finite) else error


def knot_strip(lab: Lab, card: Card, fit: BasisFit, index: int) -> dict[str, Any]:
    found = run_job(lab, ("landscape", index), card.spec, lambda: landscape(fit, index))
    caption = (
        f"{found.label[:1].upper()}{found.label[1:]} for every position of knot {index + 1}. Lower is better."
    )
    sets: list[tuple[float, float]] = []
    if (card.spec.knots or ())[index] not in card.spec.given_knots:
        with contextlib.suppress(Pending, KnotlabError):
            sets = [
                piece for each in intervals(lab, card, fit) if each.index == index for piece in each.pieces
            ]
    caption += " Shaded: where the data put this knot (95%)." if sets else ""
    return {"x": found.x, "height": heights(found.error), "sets": sets, "caption": caption, "shared": True}


def smoothness_strip(lab: Lab, card: Card, fit: BasisFit) -> dict[str, Any] | None:
    found = run_job(lab, "criterion", card.spec, lambda: [criterion_curve(fit)])[0]
    if found is None:
        return None
    order = np.argsort(found.edf)
    low, high, best = (formats.number(edf, 3) for edf in (found.edf.min(), found.edf.max(), found.best))
    caption = f"{found.label} from {low} degrees of freedom (left) to {high} (right). It is lowest at {best}."
    height = heights(np.log1p(found.score[order]))
    return {
        "x": found.edf[order],
        "height": height,
        "sets": [],
        "caption": caption,
        "at": found.current,
        "option": "df",
    }


def view(lab: Lab, screen: Screen) -> dict[str, Any] | None:
    card, index = lab.selected[0], lab.view.knot
    if screen.hand:
        card, index = lab.analysis.card(screen.hand[0]), screen.hand[1]
    fit, knots = lab.fit(card.spec), card.spec.knots
    if lab.view.challenge == "playing":
        return {"caption": "The error landscape is hidden during the challenge."}
    if not has_basis(fit) or (knots and not SHAPES[card.spec.model].searchable):
        return None
    index = max(0, min(index, len(knots or ()) - 1))
    strip = knot_strip(lab, card, fit, index) if knots else smoothness_strip(lab, card, fit)
    return strip and strip | {"card": card.id, "index": index, "colour": palette.colour(card.id)}


PANEL = Panel("strip", view, None, lambda error: None)
