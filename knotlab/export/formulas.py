"""A fit as the formula that one would type in patsy and in R. Each spans the same columns as the model."""

import contextlib
import json
import keyword
import re
from collections.abc import Callable
from typing import Any

from knotlab.models.fits import BasisFit, Fit, has_basis
from knotlab.models.observations.axis import is_dated, is_quantity
from knotlab.models.observations.smooths import BASIS, Smooth
from knotlab.models.observations.terms import Factor, Lagged, Season, Term
from knotlab.models.shapes.bspline import BSplineBasis
from knotlab.models.shapes.natural import NaturalBasis
from knotlab.models.shapes.pieces import PiecesBasis
from knotlab.models.shapes.piecewise import PiecewiseBasis
from knotlab.models.shapes.polynomial import PolynomialBasis
from knotlab.models.shapes.smooth import SmoothBasis
from knotlab.models.shapes.step import StepBasis

R_WORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE", "NULL"}
R_WORDS |= {"Inf", "NaN", "NA"}


def _number(value: float) -> str:
    return f"{value:.12g}"


class Patsy:
    """R's formulas differ only where `R` says."""

    label, prefix, raised, larger, smaller, vector = "patsy", "np.", "**", "np.maximum", "np.minimum", "[{}]"

    def __init__(self, fit: Fit) -> None:
        self.fit, self.obs, self.spec = fit, fit.observations, fit.spec
        self.x = self.value(self.obs.axis.name)
        self.t = self.logged(self.x, self.spec.log_x)

    def name(self, column: str) -> str:
        plain = column.isascii() and column.isidentifier() and not keyword.iskeyword(column)
        return column if plain else f"Q({column!r})"

    def text(self, label: str) -> str:
        return repr(label)

    def days(self, name: str) -> str:
        return f"I(({name}.values - np.datetime64('1970-01-01')) / np.timedelta64(1, 'D'))"

    def value(self, column: str) -> str:
        """A column as numbers. Dates count days since 1970."""
        return self.days(self.name(column)) if is_dated(self.obs.frame[column]) else self.name(column)

    def logged(self, text: str, log: bool = True) -> str:
        return f"{self.prefix}log({text})" if log else text

    def places(self, x: Any) -> str:
        return self.logged(self.vector.format(", ".join(map(_number, x))), self.spec.log_x)

    def factor(self, term: Factor) -> str:
        name, column = self.name(term.column), self.obs.frame[term.column]
        if term.column in dict(self.spec.baseline):
            return f"C({name}, Treatment({self.level(term, 0)}))"
        return f"C({name})" if is_quantity(column) else name

    def level(self, term: Factor, index: int) -> str:
        level = term.levels[index]
        return level if self.obs.frame[term.column].dtype.kind in "fiub" else self.text(level)

    def polynomial(self, basis: PolynomialBasis) -> list[str]:
        return self.powers(basis.degree)

    def truncated(self, knot: float, power: int, face_left: bool) -> str:
        if not power:
            return f"I({self.x} {'>=' if knot == self.spec.intervention else '>'} {_number(knot)})"
        distance = f"{self.t} - {self.logged(_number(knot), self.spec.log_x)}".replace("- -", "+ ")
        hinge = f"{self.smaller if face_left else self.larger}({distance}, 0)"
        return hinge if power == 1 else f"I({hinge}{self.raised}{power})"

    def at_knots(self, owner: str | None) -> list[str]:
        """The terms of the shared knots, or of one group's own."""
        assert has_basis(self.fit)
        design, owners = self.fit.design, dict(self.spec.owners)
        return [
            self.truncated(knot, power, design.basis.flat_end == "last")
            for knot, jumps in zip(self.spec.knots or (), design.jumps_at, strict=True)
            for power in sorted(design.basis.powers)
            if owners.get(knot) == owner and (power or jumps)
        ]

    def pieces(self, basis: Any) -> list[str]:
        return ([] if basis.flat_end or not basis.degree else self.powers(basis.degree)) + self.at_knots(None)

    def powers(self, degree: int) -> list[str]:
        return [self.t, *(f"I({self.t}{self.raised}{j})" for j in range(2, degree + 1))]

    def knots(self) -> str:
        return f", knots={self.places(self.spec.knots)}" if self.spec.knots else ""

    def bspline(self, basis: BSplineBasis) -> list[str]:
        return [f"bs({self.t}{self.knots() or f', df={basis.degree}'}, degree={basis.degree})"]

    def natural(self, basis: NaturalBasis) -> list[str]:
        if not self.spec.knots:
            return [self.t]
        ends = zip(("lower", "upper"), self.spec.get("boundary") or (), strict=False)
        bounds = "".join(f", {end}_bound={self.logged(_number(x), self.spec.log_x)}" for end, x in ends)
        return [f"cr({self.t}{self.knots()}{bounds}, constraints='center')"]

    def smooth(self, text: str, kind: str, size: int, by: str = "") -> str:
        raise NoFormula

    def term(self, term: Term) -> list[str]:
        value = self.value(term.column)
        if isinstance(term, Factor):
            return [self.factor(term)]
        if isinstance(term, Season):
            return [
                f"{self.prefix}{wave}({2 * j} * {self.prefix}pi * {value} / {_number(term.period)})"
                for j in range(1, term.harmonics + 1)
                for wave in ("sin", "cos")
            ]
        if isinstance(term, Smooth):
            return [self.smooth(value, BASIS.of(self.spec), term.spline.size + 1)]
        return [self.logged(value, isinstance(term, Lagged) and term.log)]

    def offsets(self) -> list[str]:
        return []  # statsmodels takes them as arguments

    def local(self) -> list[str]:
        raise NoFormula

    def left(self) -> str:
        y, event = self.name(self.obs.y_name), self.obs.event
        if event is None:
            return self.logged(y, self.spec.log_y)
        return f"I(1 * ({y} == {self.level(Factor(self.obs.frame[self.obs.y_name], event), 0)}))"

    def curve(self, fit: BasisFit) -> list[str]:
        basis: Any = fit.design.basis
        group = self.obs.group if self.obs.groups > 1 else None
        if isinstance(basis, SmoothBasis):
            by = f", by=factor({self.name(group.column)})" if group else ""
            return [self.smooth(self.t, basis.kind, basis.size, by)] + ([self.factor(group)] if group else [])
        if type(basis) not in CURVES:
            raise NoFormula
        terms = CURVES[type(basis)](self, basis)
        if group is None:
            return terms
        own = (
            [
                f"I({term} * ({self.name(group.column)} == {self.level(group, j)}))"
                for j, level in enumerate(group.levels)
                for term in self.at_knots(level)
            ]
            if self.spec.owners
            else []
        )
        crossed = f"({' + '.join(terms)})" if terms[1:] else "".join(terms)
        return [" * ".join(filter(None, [crossed, self.factor(group)])), *own]

    def __str__(self) -> str:
        terms = self.curve(self.fit) if has_basis(self.fit) else self.local()
        terms += [text for term in self.obs.terms for text in self.term(term)]
        return f"{self.left()} ~ {' + '.join(terms + self.offsets()) or 1}"


class R(Patsy):
    label, prefix, raised, larger, smaller, vector = "R", "", "^", "pmax", "pmin", "c({})"

    def name(self, column: str) -> str:
        if re.fullmatch(r"[A-Za-z][\w.]*", column, re.ASCII) and column not in R_WORDS:
            return column
        return "`" + re.sub(r"[`\\]", r"\\\g<0>", column).replace("\n", r"\n") + "`"

    def text(self, label: str) -> str:
        return json.dumps(label, ensure_ascii=False)

    def days(self, name: str) -> str:
        return f'I(as.numeric(as.POSIXct({name}, tz="UTC")) / 86400)'

    def level(self, term: Factor, index: int) -> str:
        level = super().level(term, index)
        return level.upper() if level in ("True", "False") else level

    def factor(self, term: Factor) -> str:
        name = self.name(term.column)
        if term.column in dict(self.spec.baseline):
            return f"relevel(factor({name}), as.character({self.level(term, 0)}))"
        return f"factor({name})" if is_quantity(self.obs.frame[term.column]) else name

    def polynomial(self, basis: PolynomialBasis) -> list[str]:
        raw = "" if basis.orthogonal else ", raw=TRUE"
        return [f"poly({self.t}, {basis.degree}{raw})" if basis.degree > 1 else self.t]

    def natural(self, basis: NaturalBasis) -> list[str]:
        boundary = self.spec.get("boundary")
        return [
            f"ns({self.t}{self.knots()}{f', Boundary.knots={self.places(boundary)}' if boundary else ''})"
        ]

    def smooth(self, text: str, kind: str, size: int, by: str = "") -> str:
        return f's({text}{by}, k={size}, bs="{kind}")'

    def offsets(self) -> list[str]:
        columns = ((self.spec.offset, False), (self.spec.exposure, True))
        return [f"offset({self.logged(self.name(name), log)})" for name, log in columns if name]

    def local(self) -> list[str]:
        return [self.t]


class NoFormula(Exception):
    """The language cannot write this model."""


CURVES: dict[type, Callable[[Patsy, Any], list[str]]] = {
    PolynomialBasis: lambda writer, basis: writer.polynomial(basis),
    BSplineBasis: lambda writer, basis: writer.bspline(basis),
    NaturalBasis: lambda writer, basis: writer.natural(basis),
    **dict.fromkeys([PiecewiseBasis, PiecesBasis, StepBasis], lambda writer, basis: writer.pieces(basis)),
}


def formulas(fit: Fit) -> dict[str, str]:
    """By language. patsy has none for a smoother, and neither has one for a shape that it does not know."""
    found = {}
    for language in (Patsy, R):
        with contextlib.suppress(NoFormula):
            found[language.label] = str(language(fit))
    return found
