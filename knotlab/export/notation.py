"""A fit's equation in writing. A notation spells the parts, and one method puts them together."""

import math
from dataclasses import dataclass

from knotlab import formats
from knotlab.models.equation import Addend, Piece, equation
from knotlab.models.families import FAMILIES
from knotlab.models.fit import Fit
from knotlab.models.shapes.polynomial import power
from knotlab.models.terms import Factor, Season


@dataclass(frozen=True)
class Line:
    formula: str
    condition: str = ""


class Notation:
    """Plain text, for people."""

    digits = 6
    times, minus, at_most, both = " × ", "−", "≤", ", "

    def __init__(self, fit: Fit) -> None:
        self.fit, self.axis = fit, fit.observations.axis
        self.equation = equation(fit, self.digits)

    def number(self, value: float) -> str:
        return formats.number(value, self.digits)

    def column(self, name: str) -> str:
        return name

    def position(self, x: float) -> str:
        return self.axis.show(x)

    def call(self, function: str, argument: str) -> str:
        return f"{function}({argument})"

    def power(self, base: str, exponent: int) -> str:
        return power(base, exponent)

    def is_level(self, column: str, level: str) -> str:
        return f"[{self.column(column)} = {level}]"

    @property
    def turn(self) -> str:
        return "2π"

    def sum(self, terms: list[tuple[float, str]]) -> str:
        text = ""
        for coefficient, factor in terms:
            if coefficient:
                size = factor if factor and abs(coefficient) == 1 else self.number(abs(coefficient))
                sign = self.minus if coefficient < 0 else "+"
                text += f" {sign} " if text else sign.strip("+")
                text += size + (self.times + factor if factor and abs(coefficient) != 1 else "")
        return text or "0"

    def variable(self, piece: Piece) -> str:
        x = self.column(self.axis.name)
        x = self.call("log", x) if self.axis.log else x
        if self.axis.dated:
            x = f"({x} {self.minus} {self.position(piece.centre)})"
        elif piece.centre:
            x = f"({x} {self.minus if piece.centre > 0 else '+'} {abs(piece.centre):.15g})"
        return x if piece.scale == 1 else f"({x} / {piece.scale:g})"

    def addend(self, addend: Addend) -> tuple[float, str]:
        term, column = addend.term, self.column(addend.term.column)
        if addend.coefficient is None:
            return 1, self.call("s", column)
        if isinstance(term, Factor):
            column = self.is_level(term.column, term.levels[addend.index + 1])
        elif isinstance(term, Season):
            harmonic, wave = divmod(addend.index, 2)
            angle = self.times.join([self.turn, str(harmonic + 1), self.days(term.column)])
            column = self.call(("sin", "cos")[wave], f"{angle} / {term.period:.15g}")
        elif self.fit.observations.frame[term.column].dtype.kind == "M":
            column = self.days(term.column)
        elif term.names != [term.column]:
            column = self.call("log", column)
        return addend.coefficient, column

    def days(self, column: str) -> str:
        """A column as a number; a date counts the days since 1970."""
        if self.fit.observations.frame[column].dtype.kind != "M":
            return self.column(column)
        return f"({self.column(column)} {self.minus} {self.epoch})"

    epoch = "1970-01-01"

    def curve(self, piece: Piece | None) -> str:
        if piece is None:
            return self.call("s", self.column(self.axis.name))
        x = self.variable(piece)
        return self.sum([(b, self.power(x, j) if j else "") for j, b in enumerate(piece.coefficients)])

    def others(self) -> str:
        """The other terms with their leading sign, to follow the curve."""
        terms = [self.addend(addend) for addend in self.equation.addends]
        terms += [(1, self.column(offset))] if (offset := self.fit.spec.offset) else []
        return self.sum([(1, "?"), *terms])[1:]

    def condition(self, piece: Piece) -> str:
        x = self.column(self.axis.name)
        if math.isinf(piece.high):
            return "" if math.isinf(piece.low) else f"{x} > {self.position(piece.low)}"
        upper = f"{x} {self.at_most} {self.position(piece.high)}"
        return upper if math.isinf(piece.low) else f"{self.position(piece.low)} < {upper}"

    def left(self) -> str:
        spec, y = self.fit.spec, self.column(self.fit.observations.y_name)
        link = "log" if spec.log_y else FAMILIES[spec.family].link
        return self.call(link, y) if link else y

    def lines(self) -> list[Line]:
        """The right-hand side, for each segment of each group."""
        lines = []
        for level, pieces in self.equation.curves.items():
            group = [] if level is None else [self.is_level(self.fit.spec.group or "", level)]
            for piece in pieces or [None]:
                conditions = [*group, self.condition(piece) if piece else ""]
                lines.append(
                    Line(self.curve(piece) + self.others(), self.both.join(filter(None, conditions)))
                )
        return lines

    def __str__(self) -> str:
        return "\n".join(
            f"{self.left()} = {line.formula}" + (f"    where {line.condition}" if line.condition else "")
            for line in self.lines()
        )
