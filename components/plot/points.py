"""The points of the main plot, and its axes. Curves are drawn on a layer above, from `scene`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Selection, axis_of
from knotlab.analysis.setup import with_family
from knotlab.errors import KnotlabError
from knotlab.lazy import cached_property
from knotlab.models.arrays import Array
from knotlab.models.diagnostics.partial import adjusted_y
from knotlab.models.fits import Fit, has_basis
from knotlab.models.fits.basis_fit import DISCOUNTED
from knotlab.models.observations.axis import as_numbers, is_quantity
from knotlab.models.observations.events import event_of
from knotlab.models.observations.terms import Factor, labels
from knotlab.models.spec import Spec

from ..blocks import figures, palette
from ..blocks.figures import Trace

MOST_POINTS = 2000  # SVG stays quick up to about here, and needs no WebGL
EXTREMES = 15
MARGIN = 0.04


def thinned(*columns: Array, most: int = MOST_POINTS) -> Array:
    """The places of the points to draw: a fixed random sample, and the extremes of each column."""
    size = len(columns[0])
    if size <= most:
        return np.arange(size)
    ends = [np.argpartition(np.nan_to_num(values), [EXTREMES, -EXTREMES]) for values in columns]
    extremes = np.concatenate([order[end] for order in ends for end in (np.s_[:EXTREMES], np.s_[-EXTREMES:])])
    sample = np.random.default_rng(0).choice(size, most, replace=False)
    wanted = np.concatenate([extremes, sample])
    return np.sort(wanted[np.sort(np.unique(wanted, return_index=True)[1])[:most]])


def unadjusted(spec: Spec) -> Spec:
    return with_family(spec.updated(covariates=(), smooth=(), season=None, lags=0, k=None), spec.family)


def held_fixed(fit: Fit) -> list[str]:
    """The terms that the main plot holds at their means."""
    return [term.label for term in fit.observations.terms if term is not fit.observations.group]


@dataclass(frozen=True)
class Cloud:
    """The rows of a selection as points, where `fit` puts them."""

    selection: Selection
    x_name: str
    y_name: str
    fit: Fit | None

    @cached_property
    def x(self) -> Array:
        column = self.selection.frame[self.x_name]
        if not is_quantity(column):
            raise KnotlabError(f"{self.x_name} holds text. Choose a numeric column for x.")
        return self.fit.observations.axis.drawn(as_numbers(column)) if self.fit else as_numbers(column)

    @cached_property
    def observed(self) -> Array:
        column = self.selection.frame[self.y_name]
        return as_numbers(column) if self.event is None else (labels(column) == self.event).to_numpy(float)

    @cached_property
    def event(self) -> str | None:
        column = self.selection.frame[self.y_name]
        if self.fit:
            return self.fit.observations.event
        return None if is_quantity(column) else event_of(column.iloc[self.selection.used])

    @property
    def partial(self) -> bool:
        fit = self.fit
        return bool(
            fit and not fit.family.has_event and (held_fixed(fit) or fit.observations.offset is not None)
        )

    def y(self, positions: Array) -> Array:
        """With other terms, a point is its partial residual: y with those terms moved to their means."""
        y, fit = self.observed[positions], self.fit
        if fit is None or not self.partial:
            return y
        return adjusted_y(fit, fit.observations.encode(self.selection.frame.iloc[positions]), y)

    def drawn(self, positions: Array) -> Array:
        return positions[thinned(self.x[positions], self.observed[positions])]

    @cached_property
    def shown(self) -> Array:
        return self.drawn(self.selection.used)

    @property
    def y_title(self) -> str:
        fit = self.fit
        if self.event is not None:
            return f"P({self.y_name} = {self.event})"
        if fit and fit.spec.exposure and not fit.spec.offset:
            return f"{self.y_name} per unit of {fit.spec.exposure}"
        if fit and fit.spec.offset and fit.family.link == "log":
            return f"{self.y_name} per exp({fit.spec.offset})"
        return f"{self.y_name}, adjusted" if self.partial else self.y_name

    @property
    def caption(self) -> str:
        parts, used = [], len(self.selection.used)
        if used > len(self.shown):
            parts.append(f"Showing a sample of {len(self.shown):,} points; the fits use all {used:,}.")
        if self.fit and (held := held_fixed(self.fit)):
            lead = "Partial residuals, with" if self.partial else "Curves have"
            parts.append(
                f"{lead} {formats.listing(held, most=5)} held at {'their means' if held[1:] else 'its mean'}."
            )
        if len(self.selection.held_out):
            parts.append("Hollow points are held out.")
        if len(self.discounted):
            parts.append("The fit gives ringed points little or no weight.")
        return " ".join(parts)

    def trace(self, positions: Array, name: str, make: Any = figures.points, **style: Any) -> Trace:
        x = figures.along(axis_of(self.selection.frame[self.x_name].iloc[:1]), self.x[positions])
        return make(x, self.y(positions), customdata=positions.tolist(), **style) | {
            "name": figures.plain(name)
        }

    @cached_property
    def discounted(self) -> Array:
        """The positions of the rows that a resistant fit nearly ignores."""
        kept = self.fit.solution.row_weights if self.fit and has_basis(self.fit) else None
        if self.fit is None or kept is None:
            return np.empty(0, int)
        return np.sort(self.selection.used[self.fit.observations.order[kept < DISCOUNTED]])

    def traces(self) -> list[Trace]:
        rows, group = self.selection, self.fit and self.fit.observations.group
        traces = [self.trace(self.shown, "Data", showlegend=False)]
        if isinstance(group, Factor):
            codes, marker = group.codes(rows.frame[group.column].iloc[self.shown]), traces[0]["marker"]
            traces = [self.trace(self.shown[codes == j], level) for j, level in enumerate(group.levels)]
            for j, trace in enumerate(traces):
                symbol = palette.SYMBOLS[j % len(palette.SYMBOLS)]
                trace["marker"] = marker | {"color": palette.group_colour(j), "symbol": symbol}
        if len(rows.held_out):
            hollow = self.trace(self.drawn(rows.held_out), "Held out", showlegend=False)
            traces.append(
                hollow | {"marker": traces[0]["marker"] | {"symbol": "circle-open", "opacity": 0.8}}
            )
        if len(self.discounted):
            rings = self.trace(self.drawn(self.discounted), "Discounted", showlegend=False)
            traces.append(rings | {"marker": {"symbol": "circle-open", "size": 14, "color": palette.POINT}})
        if len(rows.excluded):
            traces.append(
                self.trace(
                    self.drawn(rows.excluded), "Excluded", colour=palette.FADED, symbol="x", showlegend=False
                )
            )
        return traces

    def figure(self, extra: list[Trace], reach: Array | None = None, beyond: Any = ()) -> dict[str, Any]:
        """The axes span the points, the y values in `reach` and the x values in `beyond`."""
        spec, rows = self.fit.spec if self.fit else Spec(), self.selection
        everything = np.concatenate([self.shown, self.drawn(rows.held_out), self.drawn(rows.excluded)])
        axis = axis_of(rows.frame[self.x_name].iloc[:1])
        x = _range(np.append(self.x[everything], beyond), spec.log_x)
        xaxis = {
            "type": "date" if axis.dated else "log" if spec.log_x else "linear",
            "range": figures.along(axis, x),
        }
        if self.fit and (zero := self.fit.observations.axis.zero_at):
            xaxis |= zero_dose_ticks(zero, 10 ** x[1])
        y = _range(np.append(self.y(everything), [] if reach is None else reach), spec.log_y, 2 * MARGIN)
        yaxis = {"type": "log" if spec.log_y else "linear", "range": y}
        group = self.fit and self.fit.observations.group
        legend = bool(group and len(group.levels) <= len(palette.GROUPS))
        return figures.figure(
            [*self.traces(), *extra], self.x_name, self.y_title, xaxis, yaxis, showlegend=legend
        )


def zero_dose_ticks(zero_at: float, highest: float) -> dict[str, Any]:
    """Round values along log x, after a 0 where the zero dose is drawn."""
    decades = range(int(np.floor(np.log10(zero_at))), int(np.ceil(np.log10(highest))) + 1)
    ticks = [m * 10.0**d for d in decades for m in ((1, 2, 5) if len(decades) < 6 else (1,))]
    ticks = [tick for tick in ticks if 3 * zero_at < tick <= highest]
    return {"tickvals": [zero_at, *ticks], "ticktext": ["0", *map(formats.number, ticks)]}


def _range(values: Array, log: bool, margin: float = MARGIN) -> list[float]:
    values = np.log10(values[values > 0]) if log else values
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    room = margin * (high - low) or 1.0
    return [low - room, high + room]


def shown_fit(lab: Lab, spec: Spec) -> Fit:
    """The fit that the main plot draws for a spec."""
    return lab.fit(spec if lab.view.adjusted else unadjusted(spec))


def cloud_of(lab: Lab) -> Cloud:
    try:
        fit = shown_fit(lab, lab.selected[0].spec)
    except KnotlabError:
        fit = None
    return Cloud(lab.selection, lab.analysis.x, lab.analysis.y, fit)
