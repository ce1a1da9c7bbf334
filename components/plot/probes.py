"""What a question puts on the plot: its probes, which assets/45-probes.js lets one drag, and its marks."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.questions import PROBES, Question, with_probes
from knotlab.errors import KnotlabError
from knotlab.export.answers import Answer, answer, height_name
from knotlab.models.arrays import Array
from knotlab.models.fits import Band, Fit
from knotlab.models.inference import differences
from knotlab.models.inference.scales import is_logarithmic
from knotlab.models.observations import Observations

from ..blocks import figures, palette
from ..blocks.hiding import RESULTS
from ..blocks.widgets import Plain
from .points import shown_fit
from .scene import MOST_BANDS, Curve, Drawing, mean_along, vertices

LABELS = {"x": "At", "reference": "Compared with", "start": "From", "end": "To", "y": "Height"}
MOST_STOPS = 150


@dataclass
class Probe(Plain):
    index: int
    name: str
    value: float
    label: str
    horizontal: bool = False  # it is a value of y
    range: tuple[float, float] | None = None
    stops: list[float] | None = None  # the only values that a drag gives it


@dataclass
class Marks(Drawing):
    probes: list[Probe] = field(default_factory=list)


def _stops(rows: Observations) -> list[float] | None:
    """The values of x, if they are a calendar's: few, whole and evenly spaced."""
    if len(rows.distinct) > MOST_STOPS:
        return None
    x = rows.cached("different x", lambda: np.unique(rows.x))
    gaps = np.diff(x)
    regular = gaps.max() < 1.2 * gaps.min() and (rows.axis.dated or (gaps == 1).all())
    return x.tolist() if regular and len(x) > 10 else None


class Asking:
    """The question of a lab, put to the curve on the plot."""

    def __init__(self, lab: Lab, question: Question) -> None:
        self.card = lab.selected[0]
        self.fit: Fit = shown_fit(lab, self.card.spec)
        self.rows, self.first = self.fit.observations, self.fit.spec.intervention
        self.question = with_probes(question, self.fit)

    @classmethod
    def on_show(cls, lab: Lab) -> "Asking | None":
        shown = lab.view.tab == "ask" and not lab.analysis.hidden.intersection(RESULTS)
        return cls(lab, lab.view.question) if shown and lab.view.question else None

    @property
    def answer(self) -> Answer:
        """The last one stays with the fit, since the marks and the sentence both need it."""
        last: dict[Question, Answer] = self.fit.remembered("last answer", dict)
        if (found := last.get(self.question)) is None:
            found = answer(self.fit, self.question, MOST_BANDS)
            last.clear()
            last[self.question] = found
        return found

    @property
    def probes(self) -> list[Probe]:
        rows, kind, found = self.rows, self.question.kind, []
        low = self.first if kind == "effect" and self.first is not None else float(rows.axis.drawn(rows.x[0]))
        for j, (name, value) in enumerate(zip(PROBES[kind], self.question.probes, strict=True)):
            if name == "y":
                limits = (0.0, 1.0) if self.fit.family.has_event else None
                found.append(Probe(j, LABELS[name], value, formats.number(value, 6), True, limits))
            else:
                ends = low, float(rows.x[-1])
                found.append(Probe(j, LABELS[name], value, rows.axis.show(value), False, ends, _stops(rows)))
        return found

    def _lines(self, group: int) -> list[tuple[str, Any, Any]]:
        """Each mark on one curve: its class in the style sheet, its x and its y."""
        kind, fit = self.question.kind, self.fit
        lines: list[tuple[str, Any, Any]] = []
        if self.answer.solutions:
            curve = self.answer.solutions[group]
            for each in curve.found:
                level = self.question.probes[0] if kind == "inverse" else each.height
                ends = np.clip([each.lower, each.upper], curve.x[0], curve.x[-1])
                lines += [("span", ends, [level] * 2), ("dot", [each.estimate] * 2, [level] * 2)]
            return lines
        x = np.array(self.question.probes)
        y = mean_along(fit, x, group)
        if kind == "effect":
            x, y = x.repeat(2), np.append(y, fit.response(differences.counterfactual(fit, x, group)))
        if kind == "contrast":
            lines += [("level", x, y[[1, 1]]), ("gap", x[[0, 0]], y)]
        else:
            lines.append(("gap", x, y))
        return lines + [("dot", x[[j, j]], y[[j, j]]) for j in (0, 1)]

    @property
    def marks(self) -> Marks:
        curves = [
            Curve(f"ask.{group}.{j}", palette.INK, f"mark {kind}", np.array(x, float), np.array(y, float))
            for group in range(len(self.answer.sentences))
            for j, (kind, x, y) in enumerate(self._lines(group))
        ]
        return Marks(curves, probes=self.probes)

    @property
    def contrast_title(self) -> str:
        name = (
            self.fit.family.ratio
            or f"{'ratio' if is_logarithmic(self.fit) else 'difference'} in {height_name(self.fit)}"
        )
        return name[0].upper() + name[1:]

    def contrast_figure(self) -> dict[str, Any]:
        """Every x against the reference, with a ratio on a log axis."""
        fit, rows, ratio = self.fit, self.rows, is_logarithmic(self.fit)
        at, reference = self.question.probes
        x = np.union1d(
            vertices(fit, beyond=False)[0], np.clip([at, reference], rows.axis.drawn(rows.x[0]), rows.x[-1])
        )
        along, traces = figures.along(rows.axis, x), []

        def shown(values: Array) -> Array:
            return np.exp(values.clip(-30, 30)) if ratio else values

        for group in range(min(rows.groups, MOST_BANDS)):
            found = differences.difference(fit, np.full(len(x), reference), x, group, 0.95)
            band = Band(shown(found.estimate), found.se, shown(found.lower), shown(found.upper))
            colour = palette.group_colour(group) if rows.groups > 1 else palette.colour(self.card.id)
            traces += figures.banded(along, band, colour)
            if (here := np.flatnonzero(x == at)).size:
                traces.append(figures.points(figures.along(rows.axis, x[here]), band.fit[here], colour))
        none = figures.line(
            figures.along(rows.axis, x[[0, -1]]), shown(np.zeros(2)), palette.FADED, "dash", 1
        )
        xaxis, yaxis = {"type": "log"} if rows.axis.log else {}, {"type": "log"} if ratio else {}
        return figures.figure([none, *traces], rows.axis.name, self.contrast_title, xaxis, yaxis)


def marks_of(lab: Lab) -> Marks:
    """Empty where no question is on show, or where it has no answer."""
    with contextlib.suppress(KnotlabError):
        if asking := Asking.on_show(lab):
            return asking.marks
    return Marks()
