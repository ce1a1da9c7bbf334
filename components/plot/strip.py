"""The strip under the plot: the error for every position of a knot or smoothness, the residuals, or the
slope.
"""

import contextlib
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from knotlab import formats
from knotlab.analysis.breaks import intervals
from knotlab.analysis.lab import Lab
from knotlab.analysis.scheduling import is_dear_to_search, run_job
from knotlab.analysis.state import Card
from knotlab.errors import KnotlabError
from knotlab.export.notation import Notation
from knotlab.models.arrays import Array
from knotlab.models.diagnostics.smoothness import criterion_curve
from knotlab.models.estimators import estimator_of
from knotlab.models.fits import BasisFit, Fit, has_basis
from knotlab.models.inference.slopes import slope_unit
from knotlab.models.search.profile import Landscape, landscape
from knotlab.models.shapes import SHAPES
from knotlab.runtime.jobs import Pending

from ..blocks.panels import Panel, Screen
from ..blocks.widgets import Plain, button, event
from .anatomy import can_draw_terms, derivative_curves, term_curves
from .points import shown_fit
from .scene import Curve, colour_of, vertices

MOST_RESIDUALS = 300
NOTABLE = 25  # dispersions. The error's scale spans at least this, so that chance alone makes no deep valley.
KINDS = {"error": "Error", "residuals": "Residuals", "slope": "Slope", "curvature": "Curvature"}
GIVES_AWAY = {
    "error": ("search", "scores"),
    "slope": ("equation",),
    "curvature": ("equation",),
    "basis": ("equation",),
}


@dataclass
class Strip(Plain):
    caption: str
    x: Array | None = None
    y: Array | None = None
    scale: tuple[float, float] = (0.0, 1.0)  # the values at its bottom and top
    kind: Literal["line", "sticks", "lines"] = "line"
    sets: list[tuple[float, float]] = field(default_factory=list)  # stretches of x to shade
    index: int | None = None  # the knot that rides on the line
    option: str | None = None  # or the setting that does. Then x is that setting's, on a log scale.
    at: float | None = None
    card: int = 0
    colour: str = ""
    labels: tuple[str, ...] = ()  # of the scale
    lines: list[Curve] = field(default_factory=list)  # instead of x and y, in a taller strip


def knot_strip(lab: Lab, card: Card, fit: BasisFit, index: int) -> Strip:
    found = run_job(lab, ("landscape", index), card.spec, lambda: landscape(fit, index))
    error, label, depth = found.error, found.label, 1 + NOTABLE / max(fit.df_residual, 1)
    if label == "RSS":  # as the comparison shows it
        error, label, depth = (
            np.sqrt(np.maximum(error, 0) / found.total_weight),
            "Typical miss",
            depth**0.5,
        )
    owner = dict(card.spec.owners).get((card.spec.knots or ())[index])
    caption = f"{label}{f' in {owner}' if owner else ''} for each place of knot {index + 1}."
    sets: list[tuple[float, float]] = []
    if (card.spec.knots or ())[index] not in card.spec.given_knots and not is_dear_to_search(card.spec):
        with contextlib.suppress(Pending, KnotlabError):
            sets = [
                piece for each in intervals(lab, card, fit) if each.index == index for piece in each.pieces
            ]
    if card.spec.count_beside(card.spec.given_knots) > 1 and not _holds_the_lowest(sets, found):
        sets = []
    if sets:
        caption += " Shaded: where the data put it (95%)."
    low, high = _ends(error)
    high = max(high, low * depth)
    return Strip(caption, found.x, error, (low, high), sets=sets, index=index)


def _holds_the_lowest(sets: list[tuple[float, float]], found: Landscape) -> bool:
    """A set is for the other knots in their best places. While they are far off, it is of another curve."""
    error = np.where(found.allowed & np.isfinite(found.error), found.error, np.inf)
    lowest = found.x[error <= error.min() * (1 + 1e-9)]
    return any(((low <= lowest) & (lowest <= high)).any() for low, high in sets)


def _ends(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)


def smoothness_strip(lab: Lab, card: Card, fit: BasisFit) -> Strip | None:
    found = run_job(lab, "criterion", card.spec, lambda: [criterion_curve(fit)])[0]
    if found is None:
        return None
    order = np.argsort(found.edf)
    low, high, best = (formats.number(edf, 3) for edf in (found.edf.min(), found.edf.max(), found.best))
    caption = f"{found.label} from {low} degrees of freedom (left) to {high} (right). It is lowest at {best}."
    height = np.log1p(found.score[order])
    return Strip(
        caption, found.edf[order], height, _ends(height), option="df", at=found.current, labels=("", "")
    )


def residual_strip(fit: Fit) -> Strip:
    rows = fit.observations
    at = rows.cached(
        "strip",
        lambda: np.sort(np.random.default_rng(0).choice(rows.n, min(rows.n, MOST_RESIDUALS), replace=False)),
    )
    residuals = rows.y[at] - fit.family.mean(fit.linear_mean(rows.points(at)))
    largest = max(np.abs(_ends(residuals))) if not fit.exact else 1.0
    which = f"{len(at)} rows, chosen at random," if len(at) < rows.n else "each point"
    scale = " (log scale)" if fit.spec.log_y else ""
    return Strip(
        f"How far {which} lie{'' if len(at) < rows.n else 's'} above or below the curve{scale}.",
        rows.axis.drawn(rows.x[at]),
        residuals,
        (-largest, largest),
        "sticks",
    )


def slope_strip(fit: Fit) -> Strip:
    rows, x = fit.observations, vertices(fit, beyond=False)[0]
    t, eta = rows.axis.transform(x), fit.linear_mean(rows.along(x))
    unit, size = slope_unit(rows)
    apart = np.diff(t) > 1e-4 * (
        rows.high - rows.low
    )  # the vertices round a knot straddle its corner or jump
    slopes = np.repeat(np.diff(eta)[apart] / np.diff(t)[apart] * size, 2)
    low, high = _ends(np.append(slopes, 0))
    group = f" for {rows.group.levels[0]}" if rows.group and rows.groups > 1 else ""
    caption = f"The change in {Notation(fit).left()} per {unit}{group}."
    return Strip(caption, np.column_stack([x[:-1], x[1:]])[apart].ravel(), slopes, (low, high))


def lines_strip(lines: list[Curve], caption: str) -> Strip:
    low, high = _ends(np.concatenate([[0], *(line.y for line in lines)]))
    scale = (low, high) if high > low else (-1.0, 1.0)
    return Strip(caption, lines[0].x[:1], lines[0].y[:1], scale, "lines", lines=lines)


def derivative_strip(fit: Fit, order: int) -> Strip:
    unit = slope_unit(fit.observations)[0]
    what = f"The change in {Notation(fit).left()}" if order == 1 else "The change in the slope"
    gap = "a corner" if order == 1 else "a sudden change of bend"
    caption = f"{what} per {unit}." + (f" A gap at a knot is {gap}." if fit.spec.knots else "")
    return lines_strip(derivative_curves(fit, order), caption)


def is_offered(lab: Lab, kind: str) -> bool:
    if lab.analysis.hidden.intersection(GIVES_AWAY.get(kind, ())):
        return False
    if kind == "basis":
        return can_draw_terms(lab.selected[1])
    if kind == "curvature":
        return has_basis(lab.selected[1]) and (lab.view.pieces or lab.view.strip == kind)
    return kind != "error" or has_error_strip(*lab.selected)


def has_error_strip(card: Card, fit: Fit) -> bool:
    if card.spec.knots:
        return SHAPES[card.spec.model].searchable
    return has_basis(fit) and estimator_of(card.spec).smooths


def kind_shown(lab: Lab) -> str:
    if lab.view.basis and is_offered(lab, "basis"):
        return "basis"
    return lab.view.strip if is_offered(lab, lab.view.strip) else "residuals"


def labelled(lab: Lab, card: Card, strip: Strip) -> Strip:
    """With enough digits to tell the ends of its scale apart."""
    (low, high), largest = strip.scale, max(map(abs, strip.scale))
    digits = max(3, 2 + int(np.log10(largest / (high - low)))) if high > low else 3
    labels = strip.labels or tuple(formats.short(end, min(digits, 6)) for end in strip.scale)
    return replace(strip, card=card.id, colour=colour_of(lab, card.id), labels=labels)


def live_strip(lab: Lab) -> Strip | None:
    """The strips that change as the curve does. The error's stays, with a rider on it."""
    card = lab.selected[0]
    if (kind := kind_shown(lab)) == "error":
        return None
    fit = shown_fit(lab, card.spec)
    if kind == "basis":
        strip = lines_strip(*term_curves(fit, lab.view.weighted))
    elif kind == "residuals":
        strip = residual_strip(fit)
    elif kind == "slope" and not (lab.view.pieces and has_basis(fit)):
        strip = slope_strip(fit)
    else:
        strip = derivative_strip(fit, 1 if kind == "slope" else 2)
    return labelled(lab, card, strip)


def view(lab: Lab, screen: Screen) -> Strip | None:
    if screen.hand:
        lab = lab.of(lab.analysis.with_view(selected=screen.hand[0], knot=screen.hand[1]))
    if live := live_strip(lab):
        return live
    card, fit = lab.selected
    assert has_basis(fit)
    index = max(0, min(lab.view.knot, len(card.spec.knots or ()) - 1))
    strip = knot_strip(lab, card, fit, index) if card.spec.knots else smoothness_strip(lab, card, fit)
    return strip and labelled(lab, card, strip)


def choices(lab: Lab, screen: Screen) -> list[Any]:
    if kind_shown(lab) == "basis":
        return [
            button(
                text,
                event("show", name="weighted", value=value),
                **{"aria-pressed": str(value == lab.view.weighted).lower()},
            )
            for text, value in (("Raw", False), ("Weighted", True))
        ]
    return [
        button(
            text,
            event("show", name="strip", value=kind),
            **{"aria-pressed": str(kind == kind_shown(lab)).lower()},
        )
        for kind, text in KINDS.items()
        if is_offered(lab, kind)
    ]


PANEL = Panel("strip", view, None, lambda error: None)
CHOICES = Panel("strip-choices", choices, fallback=lambda error: [])
