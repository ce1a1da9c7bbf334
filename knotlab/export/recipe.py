"""What a script has to do to reproduce a fit, in neither language.

A script knows the columns by generated names (x, y, z1 and so on), so no user's text enters a formula.
"""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Filter
from knotlab.lazy import cached_property
from knotlab.models.arrays import Array
from knotlab.models.errors import ERRORS
from knotlab.models.errors.linearisation import Meat
from knotlab.models.errors.sandwich import newey_west_lag
from knotlab.models.estimators.bayes import PRIOR
from knotlab.models.fits import Fit, has_basis
from knotlab.models.fits.loess_fit import LoessFit
from knotlab.models.observations.axis import as_numbers, is_dated, is_quantity
from knotlab.models.observations.observations import Lagged
from knotlab.models.observations.series import lag_names
from knotlab.models.observations.smooths import Smooth
from knotlab.models.observations.spline_bases import MOST_THIN_PLATE_KNOTS, THINNED_KNOTS, Spline
from knotlab.models.observations.terms import Factor, Season, Term, labels
from knotlab.models.rules import all_parameters, own_parameters
from knotlab.models.shapes import SHAPES
from knotlab.models.shapes.bspline import BSplineBasis
from knotlab.models.shapes.natural import NaturalBasis
from knotlab.models.shapes.piecewise import PiecewiseBasis
from knotlab.models.shapes.polynomial import PolynomialBasis
from knotlab.models.shapes.smooth import SmoothBasis
from knotlab.models.shapes.step import StepBasis
from knotlab.models.spec.roles import ROLES
from knotlab.storage.saving import Extract

from .tables import RISKY

# The snippet of python.toml and r.toml that builds each basis. Any other basis travels in the data file.
CURVES: dict[type, str] = {
    PolynomialBasis: "polynomial",
    StepBasis: "step",
    PiecewiseBasis: "piecewise",
    BSplineBasis: "bspline",
    NaturalBasis: "natural",
    SmoothBasis: "smooth",
}
# The snippet that fits each estimator, and each fit that has no basis. Any other is "unknown".
FITTERS: dict[object, str] = {
    **dict.fromkeys(["ridge", "lasso", "pcr", "bayes"], "shrinkage"),
    "least_squares": "least_squares",
    "smoothing": "smoothing",
    LoessFit: "loess",
}


SCRIPTED_ERRORS = {"auto", "independent", "robust", "newey_west", "ar1"}
UNRELATED = 10_000  # steps, over which no correlation lasts


@dataclass(frozen=True)
class Preparation:
    """A table, and the way from it to the rows of a fit."""

    frame: pd.DataFrame
    lines: Array  # the number by which each row is known
    used: Array  # positions in `frame`, as are the next two
    held_out: Array = field(default_factory=lambda: np.empty(0, int))
    excluded: Array = field(default_factory=lambda: np.empty(0, int))
    filters: tuple[tuple[Filter, Array], ...] = ()  # each with the rows that pass it
    needed: tuple[str, ...] = ()  # columns in which every model of the comparison needs a value
    weights: tuple[str, ...] = ()
    lags: int = 0  # to be made; none if the frame has them
    edits: str = ""  # the sentence on points that were moved or added by hand

    @classmethod
    def of_fit(cls, fit: Fit) -> "Preparation":
        """The rows used, already prepared."""
        return cls(fit.observations.frame, np.arange(1, fit.n + 1), np.arange(fit.n))

    @classmethod
    def of_lab(cls, lab: Lab) -> "Preparation":
        a, rows, table, selection = lab.analysis, Extract.of(lab).rows, lab.table, lab.selection
        lags = max(c.spec.lags for c in a.visible if set(lag_names(a.y, c.spec.lags)) <= set(selection.frame))
        needed = tuple(name for name in selection.frame if name not in lag_names(a.y, lags))
        columns = {rule.column: table.frame[rule.column] for rule in a.filters}
        frame = pd.DataFrame(columns | {name: selection.frame[name] for name in needed}, copy=False)
        weights = [c.spec.get(role.name) for c in a.visible for role in ROLES.values() if role.positive]
        weights = [name for name in weights if name in needed]
        used, held_out, excluded = (
            np.flatnonzero(np.isin(rows, at)) for at in (selection.used, selection.held_out, a.excluded)
        )
        return cls(
            frame.iloc[rows],
            table.lines[rows],
            used,
            held_out,
            excluded,
            filters=tuple((rule, rule.keeps(table.frame[rule.column])[rows]) for rule in a.filters),
            needed=needed,
            weights=tuple(dict.fromkeys(name for name in weights if name and is_quantity(frame[name]))),
            lags=lags,
            edits=a.source.edits.sentence,
        )


@dataclass(frozen=True)
class Column:
    """Of the data file."""

    alias: str
    name: str
    kind: str  # "number", "date" or "text"
    guarded: bool = False  # whether any of its labels is written after an apostrophe


@dataclass(frozen=True)
class Penalised:
    """A smooth in mgcv's terms, with its penalty unscaled."""

    alias: str
    basis: str
    k: int
    sp: list[float]  # one for each separate curve
    thinned: int  # the number of thin-plate knots, where not every value is one


@dataclass(frozen=True)
class Other:
    """A term beside the curve."""

    alias: str
    kind: str  # "number", "factor", "season", "lag" or "smooth"
    term: Term
    aliased: list[int]  # its columns that other terms already span


class Recipe:
    def __init__(self, fit: Fit, preparation: Preparation | None = None) -> None:
        self.fit, self.spec, self.rows = fit, fit.resolved_spec, fit.observations
        self.preparation = preparation = preparation or Preparation.of_fit(fit)
        x, y = self.rows.axis.name, self.rows.y_name
        lags = lag_names(y, max(preparation.lags, self.spec.lags))
        others = [name for name in preparation.frame if name not in (x, y, *lags)]
        self.alias = {x: "x", y: "y"} | {name: f"z{j}" for j, name in enumerate(others, 1)}
        self.alias |= {name: f"lag{j}" for j, name in enumerate(lags, 1)}
        self.basis: Any = fit.design.basis if has_basis(fit) else None
        self.curve = self.basis and CURVES.get(type(self.basis), "given")
        unusual = self.spec.owners or self.spec.monotone or self.spec.through
        estimator = self.spec.estimator or SHAPES[self.spec.model].estimator
        self.fitter = FITTERS.get(estimator if self.basis else type(fit), "unknown")
        if (
            unusual
            or (self.fitter == "smoothing" and self.curve != "smooth")
            or self.spec.errors not in SCRIPTED_ERRORS
        ):
            self.fitter = "unknown"

    @cached_property
    def carried(self) -> dict[str, Array]:
        """Columns that a script cannot make for itself, for the rows used."""
        if self.fitter == "unknown":
            return {"knotlab_fitted": self.fit.rows()["fitted"].to_numpy()}
        return self.given_basis | {
            name: self.rows.in_frame_order(values) for name, values in self._noise.items()
        }

    @property
    def _noise(self) -> dict[str, Array]:
        """Each row's standard deviation under a model of the noise, and its step in any series."""
        if not (has_basis(self.fit) and self.meat and self.meat.method in ("uneven", "correlated")):
            return {}
        noise = self.fit.uncertainty.noise
        if not (self.meat.process and (units := noise.units)):
            return {"noise_sd": noise.row_sd}
        steps = np.append(0, np.minimum(units.gaps, UNRELATED).cumsum())
        sd = noise.unit_sd * np.sqrt(self.meat.process.scale)
        return {"noise_sd": sd[units.index], "noise_step": steps[units.index]}

    @cached_property
    def given_basis(self) -> dict[str, Array]:
        rows = self.rows
        if self.curve != "given":
            return {}
        columns = np.linalg.solve(self.basis.reported(rows.axis).T, self.basis(rows.t).T)[1:]
        return {f"basis{j}": rows.in_frame_order(column) for j, column in enumerate(columns, 1)}

    @cached_property
    def columns(self) -> list[Column]:
        frame, found = self.preparation.frame, [Column("row", "row", "number")]
        for name in filter(frame.__contains__, self.alias):
            kind = "date" if is_dated(frame[name]) else "number" if is_quantity(frame[name]) else "text"
            risky = kind == "text" and labels(frame[name].drop_duplicates()).str.match(RISKY).any()
            found.append(Column(self.alias[name], name, kind, bool(risky)))
        extra = (["held_out"] if len(self.preparation.held_out) else []) + list(self.carried)
        return found + [Column(name, name, "number") for name in extra]

    def data(self) -> pd.DataFrame:
        """The table that the scripts read."""
        prepared, parts = self.preparation, []
        for name in filter(prepared.frame.__contains__, self.alias):
            column = prepared.frame[name].reset_index(drop=True)
            if column.dtype.kind in "bf":
                column = column.astype(float).replace([np.inf, -np.inf], np.nan)
            parts.append(column)
        if len(prepared.held_out):
            parts.append(pd.Series(np.isin(parts[0].index, prepared.held_out).astype(int), name="held_out"))
        parts += [pd.Series(values, prepared.used, name=name) for name, values in self.carried.items()]
        return pd.concat([pd.Series(prepared.lines, name="row"), *parts], axis=1)

    @property
    def filters(self) -> list[Filter]:
        """On the script's columns. Values of a quantity are given as the numbers that pass."""
        found = []
        for rule, passes in self.preparation.filters:
            column, values = self.preparation.frame[rule.column], rule.values
            if values and is_quantity(column):
                values = tuple(np.unique(as_numbers(column)[passes]).tolist())
            if values or rule.low is not None or rule.high is not None:
                found.append(replace(rule, column=self.alias[rule.column], values=values))
        return found

    @property
    def excluded(self) -> list[int]:
        return self.preparation.lines[self.preparation.excluded].tolist()

    @property
    def event(self) -> str | float | None:
        event = self.rows.event
        return float(event) if event and self.rows.frame[self.rows.y_name].dtype.kind in "fiu" else event

    def levels(self, factor: Factor) -> list[Any] | None:
        """In the model's order, and in the type that the script reads the column as."""
        column = self.rows.frame[factor.column]
        if not is_quantity(column):
            return factor.levels
        firsts = np.unique(factor.codes(column), return_index=True)[1]
        return as_numbers(column)[firsts].tolist() if factor.column in dict(self.spec.baseline) else None

    @property
    def meat(self) -> Meat | None:
        """None where the standard errors are the textbook's."""
        return self.fit.covariance.meat if has_basis(self.fit) else None

    @property
    def timed(self) -> bool:
        """Whether the script needs the gaps between the rows' times."""
        return ERRORS[self.spec.errors].serial == "always"

    @property
    def series(self) -> str | None:
        """The column that tells one series from another, where there are several."""
        column = self.spec.cluster or self.spec.group
        return self.alias[column] if column and self.rows.timeline.new_series.any() else None

    @property
    def textbook(self) -> bool:
        return ERRORS[self.spec.errors].textbook

    @property
    def lag(self) -> int:
        return min(newey_west_lag(self.spec, self.fit.n), self.fit.n - 1)

    @cached_property
    def others(self) -> list[Other]:
        kinds = {Factor: "factor", Season: "season", Lagged: "lag", Smooth: "smooth"}
        if not has_basis(self.fit):
            return []
        found, aliased = [], self.fit.solution.aliased
        for term, part in zip(self.rows.terms, self.fit.design.parts[1:], strict=True):
            kind = kinds.get(type(term), "number")
            alias = "group" if term is self.rows.group else "season" if kind == "season" else None
            own = [j - part.columns.start for j in aliased if part.columns.start <= j < part.columns.stop]
            if term.names:
                found += [Other(alias or self.alias[term.column], kind, term, own)]
        return found

    @property
    def covariates(self) -> list[str]:
        return [o.alias for o in self.others if o.term in self.rows.terms[: len(self.spec.covariates)]]

    @cached_property
    def conditioning(self) -> tuple[float, float]:
        """The condition number of the reported terms, as they are and each scaled to unit length.

        A penalty on those terms rules out any other coding of them, so there it does not count.
        """
        if not has_basis(self.fit) or self.fitter == "smoothing":
            return 1.0, 1.0
        design, solution = self.fit.design, self.fit.solution
        if self.fit.estimator.has_path:
            return 1.0, 1.0
        terms = np.delete(design.reduced[:, :-1] @ np.linalg.inv(design.reported), solution.aliased, axis=1)
        return np.linalg.cond(terms), np.linalg.cond(terms / np.linalg.norm(terms, axis=0))

    @cached_property
    def smooths(self) -> dict[str, Penalised]:
        """By alias, those that can bend. A penalty on the unit interval becomes one in the column's units."""
        assert has_basis(self.fit)
        chosen, kind = self.fit.solution.detail, self.basis.key[1]
        if chosen is None:
            return {}
        splines: dict[str, Spline] = {"x": self.basis.spline}
        splines |= {o.alias: o.term.spline for o in self.others if isinstance(o.term, Smooth)}
        bending, found = {alias: s for alias, s in splines.items() if s.size > 1}, {}
        penalties = iter(chosen.problem.unit * np.exp(chosen.rho))
        for alias, spline in bending.items():
            k, spacing = spline.size + 1, 1.002 / max(spline.size - 2, 1)
            factor = 1 / spacing**4 if kind == "ps" else spline.span**3
            sp = [factor * each for each in islice(penalties, self.rows.groups if alias == "x" else 1)]
            thinned = THINNED_KNOTS * (kind == "tp" and spline.distinct > MOST_THIN_PLATE_KNOTS)
            found[alias] = Penalised(alias, kind, k, sp, thinned)
        return found

    @property
    def jump_indices(self) -> list[int]:
        return np.flatnonzero(self.basis.jumps_at).tolist()

    @property
    def whole_gaps(self) -> bool:
        gaps = self.rows.timeline.gaps
        return bool((gaps == gaps.round()).all())

    @property
    def prior(self) -> float:
        return PRIOR.of(self.spec)

    def setting(self, name: str) -> Any:
        own = {each.name: each for each in own_parameters(self.spec)}
        return (all_parameters() | own)[name].of(self.spec)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `knotlab.fit` for the prepared rows, in which logs and lags are already made."""
        spec, alias = self.fit.spec, self.alias
        lags = [alias[name] for name in lag_names(self.rows.y_name, spec.lags)]
        spec = replace(
            spec,
            covariates=(*(alias[name] for name in spec.covariates), *lags),
            smooth=tuple(alias[name] for name in spec.smooth),
            group=spec.group and "group",
            offset=spec.offset and alias[spec.offset],
            exposure=spec.exposure and alias[spec.exposure],
            cluster=spec.cluster and alias[spec.cluster],
            time=spec.time and alias[spec.time],
            weights=None if self.rows.w is self.rows.counts else "weight",
            counts=None,
            se=None,
            event=None,
            baseline=(),
            lags=0,
            log_y=False,
        )
        if spec.exposure and self.spec.log_y:
            spec = replace(spec, exposure=None, offset="known")
        return spec.options
