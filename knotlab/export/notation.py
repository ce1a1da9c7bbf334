"""A fit's equation in writing. A notation spells the parts, and one method puts them together."""

import math
import re
import unicodedata
from dataclasses import dataclass

from knotlab import formats
from knotlab.lazy import cached_property
from knotlab.models.fits import Fit
from knotlab.models.inference.equation import FULL_PRECISION, Addend, Equation, Piece, equation
from knotlab.models.observations.families import FAMILIES
from knotlab.models.observations.terms import Factor, Season
from knotlab.models.shapes.polynomial import power


@dataclass(frozen=True)
class Line:
    formula: str
    condition: str = ""


class Notation:
    """Plain text, for people."""

    digits = 6
    times, minus, at_most, at_least, both = " × ", "−", "≤", "≥", ", "
    turn, epoch = "2π", "1970-01-01"

    def __init__(self, fit: Fit) -> None:
        self.fit, self.axis = fit, fit.observations.axis

    @cached_property
    def equation(self) -> Equation:
        return equation(self.fit, self.digits)

    @property
    def addends(self) -> list[Addend]:
        return self.equation.addends

    def number(self, value: float) -> str:
        return formats.number(value, self.digits)

    def constant(self, value: float) -> str:
        """A centre, scale or period, which is never rounded."""
        return f"{value:.15g}"

    def column(self, name: str) -> str:
        return name

    def position(self, x: float) -> str:
        return self.axis.show(x)

    def moment(self, days: float) -> str:
        """A date, with its time of day if it has one."""
        return str(self.axis.values(days)).removesuffix(" 00:00:00")

    def smooth(self, column: str) -> str:
        return self.call("s", self.column(column))

    def call(self, function: str, argument: str) -> str:
        return f"{function}({argument})"

    def power(self, base: str, exponent: int) -> str:
        return power(base, exponent)

    def is_level(self, column: str, level: str) -> str:
        return f"[{self.column(column)} = {level}]"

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
            x = f"({x} {self.minus} {self.moment(piece.centre)})"
        elif piece.centre:
            x = f"({x} {self.minus if piece.centre > 0 else '+'} {self.constant(abs(piece.centre))})"
        return x if piece.scale == 1 else f"({x} / {self.constant(piece.scale)})"

    def addend(self, addend: Addend) -> tuple[float, str]:
        term, column = addend.term, self.column(addend.term.column)
        if addend.coefficient is None:
            return 1, self.smooth(term.column)
        if isinstance(term, Factor):
            column = self.is_level(term.column, term.levels[addend.index + 1])
        elif isinstance(term, Season):
            harmonic, wave = divmod(addend.index, 2)
            angle = self.times.join([self.turn, str(harmonic + 1), self.days(term.column)])
            column = self.call(("sin", "cos")[wave], f"{angle} / {self.constant(term.period)}")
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

    def curve(self, piece: Piece | None) -> str:
        if piece is None:
            return self.smooth(self.axis.name)
        x = self.variable(piece)
        return self.sum([(b, self.power(x, j) if j else "") for j, b in enumerate(piece.coefficients)])

    def others(self) -> str:
        """The other terms with their leading sign, to follow the curve."""
        terms = [self.addend(addend) for addend in self.addends]
        terms += [(1, self.column(offset))] if (offset := self.fit.spec.offset) else []
        terms += (
            [(1, self.call("log", self.column(exposure)))] if (exposure := self.fit.spec.exposure) else []
        )
        return self.sum([(1, "?"), *terms])[1:]

    def before(self, knot: float) -> str:
        """The sign between a smaller x and a knot. A row on an intervention counts as after it."""
        return "<" if knot == self.fit.spec.intervention else self.at_most

    def condition(self, piece: Piece) -> str:
        x, treated = self.column(self.axis.name), piece.low == self.fit.spec.intervention
        if math.isinf(piece.high):
            sign = self.at_least if treated else ">"
            return "" if math.isinf(piece.low) else f"{x} {sign} {self.position(piece.low)}"
        upper = f"{x} {self.before(piece.high)} {self.position(piece.high)}"
        if math.isinf(piece.low):
            return upper
        return f"{self.position(piece.low)} {self.at_most if treated else '<'} {upper}"

    def left(self) -> str:
        spec, y = self.fit.spec, self.column(self.fit.observations.y_name)
        if (event := self.fit.observations.event) is not None:
            y = self.call("P", self.is_level(self.fit.observations.y_name, event)[1:-1])
        link = "log" if spec.log_y else FAMILIES[spec.family].link
        return self.call(link, y) if link else y

    def lines(self) -> list[Line]:
        """The right-hand side, for each segment of each group."""
        lines = []
        for level, pieces in self.equation.curves.items():
            group = [] if level is None else [self.is_level(self.fit.spec.group or "", level)]
            segments: list[Piece | None] = [*pieces] or [None]
            for piece in segments:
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


class Exact(Notation):
    """Plain text with every digit."""

    digits = FULL_PRECISION
    times, minus, at_most, at_least, turn = " * ", "-", "<=", ">=", "2 * pi"

    def number(self, value: float) -> str:
        return repr(float(value)).removesuffix(".0")

    def constant(self, value: float) -> str:
        return self.number(value)

    def position(self, x: float) -> str:
        return self.moment(x) if self.axis.dated else self.number(x)

    def power(self, base: str, exponent: int) -> str:
        return base if exponent == 1 else f"{base}^{exponent}"


_LATEX = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


_LATEX |= {
    "−": "$-$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "≈": r"$\approx$",
    "°": r"$^\circ$",
    "±": r"$\pm$",
    "×": r"$\times$",
}
_OWN_CAPITALS = ("gamma", "delta", "theta", "lambda", "xi", "pi", "sigma", "upsilon", "phi", "psi", "omega")


def _latex_sign(sign: str) -> str:
    """For pdfLaTeX, which takes accented Latin letters as they are, but not subscripts, Greek or symbols."""
    form, *codes = unicodedata.decomposition(sign).split() or [""]
    if form in ("<sub>", "<super>"):
        return rf"\text{form[1:-1]}script{{{''.join(_latex_sign(chr(int(code, 16))) for code in codes)}}}"
    if greek := re.fullmatch(
        r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(unicodedata.normalize("NFKC", sign)[0], "")
    ):
        name = greek[2].lower().replace("lamda", "lambda")
        if greek[1] == "CAPITAL":
            return (
                rf"$\{name.title()}$"
                if name in _OWN_CAPITALS
                else {"eta": "H", "rho": "P", "chi": "X"}.get(name, name[0].upper())
            )
        return "o" if name == "omicron" else rf"$\{name}$"
    return _LATEX.get(sign, sign)


class Latex(Exact):
    """For a display in LaTeX with amsmath."""

    times, at_most, both, turn, epoch = r" \cdot ", r"\le", r",\ ", r"2\pi", r"\text{1970-01-01}"
    at_least = r"\ge"

    def number(self, value: float) -> str:
        digits, _, exponent = super().number(value).partition("e")
        return rf"({digits} \times 10^{{{int(exponent)}}})" if exponent else digits

    def column(self, name: str) -> str:
        return rf"\text{{{''.join(map(_latex_sign, unicodedata.normalize('NFC', ' '.join(name.split()))))}}}"

    def moment(self, days: float) -> str:
        return self.column(super().moment(days))

    def call(self, function: str, argument: str) -> str:
        return rf"\operatorname{{{function}}}({argument})"

    def power(self, base: str, exponent: int) -> str:
        return base if exponent == 1 else f"{base}^{{{exponent}}}"

    def is_level(self, column: str, level: str) -> str:
        return super().is_level(column, self.column(level))

    def __str__(self) -> str:
        lines = self.lines()
        if len(lines) == 1:
            return f"{self.left()} = {lines[0].formula}"
        cases = " \\\\\n".join(f"  {line.formula} & {line.condition}" for line in lines)
        return f"{self.left()} = \\begin{{cases}}\n{cases}\n\\end{{cases}}"
