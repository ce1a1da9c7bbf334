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
from knotlab.models.observations.axis import Axis, as_numbers, is_quantity
from knotlab.models.observations.events import event_of
from knotlab.models.observations.terms import labels
from knotlab.models.spec import Spec

from ..blocks import figures, palette
from ..blocks.density import Density, Scale, padded_range
from ..blocks.figures import Trace

MOST_POINTS = 2000  # SVG stays quick up to about here, and needs no WebGL
MARGIN = 0.04
CELLS = (130, 80)  # across and up, which makes a cell about the size of a point
Range = tuple[float, float] | None


def sampled(positions: Array, most: int = MOST_POINTS) -> Array:
    """For rows that are marked over the others: all of them, or a fixed random `most`."""
    return (
        positions
        if len(positions) <= most
        else np.sort(np.random.default_rng(0).choice(positions, most, replace=False))
    )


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
    def axis(self) -> Axis:
        return axis_of(self.selection.frame[self.x_name].iloc[:1])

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

    @cached_property
    def used(self) -> tuple[Array, Array, Array]:
        """The position, x and y of every row that is fitted. The fit has them encoded already."""
        fit, used = self.fit, self.selection.used
        if fit is None or not self.partial:
            return used, self.x[used], self.observed[used]
        used = used[fit.observations.order]
        return used, self.x[used], adjusted_y(fit, fit.observations.points(), self.observed[used])

    @cached_property
    def levels(self) -> Array:
        """Each used row's group."""
        group = self.fit and self.fit.observations.group
        return (
            group.codes(self.selection.frame[group.column])[self.used[0]]
            if group
            else np.zeros(len(self.used[0]), int)
        )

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
        parts = []
        if (used := len(self.selection.used)) > MOST_POINTS:
            parts.append(f"All {used:,} rows are drawn: shaded where they crowd, darker for more.")
        if self.fit and (held := held_fixed(self.fit)):
            lead = "Partial residuals, with" if self.partial else "Curves have"
            parts.append(
                f"{lead} {formats.listing(held, most=5)} held at {'their means' if held[1:] else 'its mean'}."
            )
        if len(self.selection.held_out):
            some = f", {MOST_POINTS:,} of them drawn" if len(self.selection.held_out) > MOST_POINTS else ""
            parts.append(f"Hollow points are held out{some}.")
        if len(self.discounted):
            parts.append("The fit gives ringed points little or no weight.")
        return " ".join(parts)

    def trace(self, positions: Array, name: str, make: Any = figures.points, **style: Any) -> Trace:
        x = figures.along(self.axis, self.x[positions])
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

    def row_traces(self, across: Scale, up: Scale) -> list[Trace]:
        """A trace of points for each group, and then any shading."""
        (positions, x, y), group = self.used, self.fit and self.fit.observations.group
        density = Density(x, y, across, up, MOST_POINTS) if len(x) > MOST_POINTS else None
        shown = density.sparse if density else np.arange(len(x))
        size = figures.marker_for(len(x))

        def points(at: Array, name: str, **marker: Any) -> Trace:
            trace = figures.points(figures.along(self.axis, x[at]), y[at], customdata=positions[at].tolist())
            return trace | {"name": figures.plain(name), "marker": trace["marker"] | size | marker}

        if not group:
            shading = density.shading(palette.POINT, self.axis) if density else []
            return [points(shown, "Data") | {"showlegend": False}, *shading]
        traces = [
            points(
                shown[self.levels[shown] == j],
                level,
                color=palette.group_colour(j),
                symbol=palette.group_symbol(j),
            )
            for j, level in enumerate(group.levels)
        ]
        if density and len(group.levels) > len(palette.GROUPS):
            return traces + density.shading(palette.FADED, self.axis)
        if density:
            for j in range(len(group.levels)):
                traces += density.shading(palette.group_colour(j), self.axis, self.levels == j)
        return traces

    def traces(self, across: Scale, up: Scale) -> list[Trace]:
        rows, traces = self.selection, self.row_traces(across, up)
        if len(rows.held_out):
            hollow = self.trace(sampled(rows.held_out), "Held out", showlegend=False)
            traces.append(
                hollow
                | {
                    "marker": traces[0]["marker"]
                    | {"symbol": "circle-open", "opacity": 0.8, "color": palette.POINT}
                }
            )
        if len(self.discounted):
            rings = self.trace(sampled(self.discounted), "Discounted", showlegend=False)
            traces.append(rings | {"marker": {"symbol": "circle-open", "size": 14, "color": palette.POINT}})
        if len(rows.excluded):
            traces.append(
                self.trace(
                    sampled(rows.excluded), "Excluded", colour=palette.FADED, symbol="x", showlegend=False
                )
            )
        return traces

    def figure(
        self,
        extra: list[Trace],
        reach: Any = (),
        beyond: Any = (),
        window: Range = None,
        heights: Range = None,
    ) -> dict[str, Any]:
        """The axes span the points, the y values in `reach` and the x values in `beyond`.

        The shading has its cells within `window` and `heights`, where the plot is zoomed to those.
        """
        spec, rows, axis = self.fit.spec if self.fit else Spec(), self.selection, self.axis
        others = np.concatenate([sampled(rows.held_out), sampled(rows.excluded)])
        x = padded_range(np.concatenate([self.used[1], self.x[others], beyond]), spec.log_x, MARGIN)
        xaxis = {
            "type": "date" if axis.dated else "log" if spec.log_x else "linear",
            "range": figures.along(axis, x),
        }
        if self.fit and (zero := self.fit.observations.axis.zero_at):
            xaxis |= zero_dose_ticks(zero, 10 ** x[1])
        y = padded_range(
            np.concatenate([self.used[2], self.y(others) if len(others) else [], reach]),
            spec.log_y,
            2 * MARGIN,
        )
        across = (
            Scale.over(np.array(window), CELLS[0], spec.log_x)
            if window
            else Scale(x[0], x[1], CELLS[0], spec.log_x)
        )
        up = (
            Scale.over(np.array(heights), CELLS[1], spec.log_y)
            if heights
            else Scale(y[0], y[1], CELLS[1], spec.log_y)
        )
        yaxis = {"type": "log" if spec.log_y else "linear", "range": y}
        group = self.fit and self.fit.observations.group
        legend = bool(group and len(group.levels) <= len(palette.GROUPS))
        return figures.figure(
            [*self.traces(across, up), *extra], self.x_name, self.y_title, xaxis, yaxis, showlegend=legend
        )


def zero_dose_ticks(zero_at: float, highest: float) -> dict[str, Any]:
    """Round values along log x, after a 0 where the zero dose is drawn."""
    decades = range(int(np.floor(np.log10(zero_at))), int(np.ceil(np.log10(highest))) + 1)
    ticks = [m * 10.0**d for d in decades for m in ((1, 2, 5) if len(decades) < 6 else (1,))]
    ticks = [tick for tick in ticks if 3 * zero_at < tick <= highest]
    return {"tickvals": [zero_at, *ticks], "ticktext": ["0", *map(formats.number, ticks)]}


def shown_fit(lab: Lab, spec: Spec) -> Fit:
    """The fit that the main plot draws for a spec."""
    return lab.fit(spec if lab.view.adjusted else unadjusted(spec))


def cloud_of(lab: Lab) -> Cloud:
    try:
        fit = shown_fit(lab, lab.selected[0].spec)
    except KnotlabError:
        fit = None
    return Cloud(lab.selection, lab.analysis.x, lab.analysis.y, fit)
