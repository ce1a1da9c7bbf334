"""What a script has to do to reproduce a fit, in neither language.

A script knows the columns by generated names (x, y, z1 and so on), so no user's text enters a formula.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from knotlab.analysis.lab import Lab
from knotlab.analysis.rows import Filter
from knotlab.analysis.saving import Extract
from knotlab.lazy import cached_property
from knotlab.models.arrays import Array
from knotlab.models.axis import as_numbers, is_dated, is_quantity
from knotlab.models.basis_fit import BasisFit
from knotlab.models.estimators.bayes import PRIOR
from knotlab.models.estimators.shrinkage import Shrinkage
from knotlab.models.estimators.smoothing import Smoothness
from knotlab.models.families import success
from knotlab.models.fit import Fit
from knotlab.models.loess_fit import LoessFit
from knotlab.models.observations import EarlierY
from knotlab.models.series import gaps, lag_names
from knotlab.models.shapes import SHAPES
from knotlab.models.shapes.bspline import BSplineBasis
from knotlab.models.shapes.natural import NaturalBasis
from knotlab.models.shapes.piecewise import PiecewiseBasis
from knotlab.models.shapes.polynomial import PolynomialBasis
from knotlab.models.shapes.smooth import Smooth, SmoothBasis
from knotlab.models.shapes.smooth_bases import MOST_THIN_PLATE_KNOTS, THINNED_KNOTS, Spline
from knotlab.models.shapes.step import StepBasis
from knotlab.models.terms import Factor, Season, Term, labels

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
        weights = [c.spec.weights for c in a.visible if c.spec.weights in needed]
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
    sp: float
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
        self.fit, self.spec, self.rows = fit, fit.settled, fit.observations
        self.preparation = preparation = preparation or Preparation.of_fit(fit)
        x, y = self.rows.axis.name, self.rows.y_name
        lags = lag_names(y, max(preparation.lags, self.spec.lags))
        others = [name for name in preparation.frame if name not in (x, y, *lags)]
        self.alias = {x: "x", y: "y"} | {name: f"z{j}" for j, name in enumerate(others, 1)}
        self.alias |= {name: f"lag{j}" for j, name in enumerate(lags, 1)}
        self.basis: Any = fit.design.basis if isinstance(fit, BasisFit) else None
        self.curve = self.basis and CURVES.get(type(self.basis), "given")
        estimator = self.spec.estimator or SHAPES[self.spec.model].estimator
        self.fitter = FITTERS.get(estimator if self.basis else type(fit), "unknown")
        if self.fitter == "smoothing" and self.curve != "smooth":
            self.fitter = "unknown"

    @cached_property
    def carried(self) -> dict[str, Array]:
        """Columns that a script cannot make for itself, for the rows used."""
        rows = self.rows
        if self.fitter == "unknown":
            return {"knotlab_fitted": self.fit.rows()["fitted"].to_numpy()}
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
        extra = ["held_out"] * bool(len(self.preparation.held_out)) + list(self.carried)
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
    def success(self) -> str | None:
        return success(self.rows.frame[self.rows.y_name])

    def levels(self, factor: Factor) -> list[str] | None:
        """None for a quantity, whose levels sort alike everywhere."""
        return None if is_quantity(self.rows.frame[factor.column]) else factor.levels

    @cached_property
    def others(self) -> list[Other]:
        kinds = {Factor: "factor", Season: "season", EarlierY: "lag", Smooth: "smooth"}
        if not isinstance(self.fit, BasisFit):
            return []
        found, aliased = [], self.fit.solution.aliased
        for term, part in zip(self.rows.terms, self.fit.design.parts[1:], strict=True):
            kind = kinds.get(type(term), "number")
            alias = "group" if term is self.rows.group else "season" if kind == "season" else None
            own = [j - part.columns.start for j in aliased if part.columns.start <= j < part.columns.stop]
            found += [Other(alias or self.alias[term.column], kind, term, own)] * bool(term.names)
        return found

    @property
    def covariates(self) -> list[str]:
        return [o.alias for o in self.others if o.term in self.rows.terms[: len(self.spec.covariates)]]

    @cached_property
    def conditioning(self) -> tuple[float, float]:
        """The condition number of the reported terms, as they are and each scaled to unit length.

        A penalty on those terms rules out any other coding of them, so there it does not count.
        """
        if not isinstance(self.fit, BasisFit) or self.fitter == "smoothing":
            return 1.0, 1.0
        design, solution = self.fit.design, self.fit.solution
        if isinstance(solution.detail, Shrinkage):
            return 1.0, 1.0
        terms = np.delete(design.reduced[:, :-1] @ np.linalg.inv(design.reported), solution.aliased, axis=1)
        return np.linalg.cond(terms), np.linalg.cond(terms / np.linalg.norm(terms, axis=0))

    @cached_property
    def smooths(self) -> dict[str, Penalised]:
        """By alias, those that can bend. A penalty on the unit interval becomes one in the column's units."""
        assert isinstance(self.fit, BasisFit)
        chosen, kind = self.fit.solution.detail, self.basis.key[1]
        if not isinstance(chosen, Smoothness):
            return {}
        splines: dict[str, Spline] = {"x": self.basis.spline}
        splines |= {o.alias: o.term.spline for o in self.others if isinstance(o.term, Smooth)}
        bending, found = {alias: s for alias, s in splines.items() if s.size > 1}, {}
        for (alias, spline), penalty in zip(
            bending.items(), chosen.problem.unit * np.exp(chosen.rho), strict=True
        ):
            k, spacing = spline.size + 1, 1.002 / max(spline.size - 2, 1)
            sp = penalty / spacing**4 if kind == "ps" else penalty * spline.span**3
            thinned = THINNED_KNOTS * (kind == "tp" and spline.distinct > MOST_THIN_PLATE_KNOTS)
            found[alias] = Penalised(alias, kind, k, sp, thinned)
        return found

    @property
    def whole_gaps(self) -> bool:
        return bool((gaps(self.rows.x) % 1 == 0).all())

    @property
    def prior(self) -> float:
        return self.spec.prior or PRIOR.default

    def setting(self, name: str) -> Any:
        return SHAPES[self.spec.model].setting(self.spec, name)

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
            weights=spec.weights and "weight",
            lags=0,
            log_y=False,
        )
        return {f.name: getattr(spec, f.name) for f in fields(spec) if getattr(spec, f.name) != f.default}
