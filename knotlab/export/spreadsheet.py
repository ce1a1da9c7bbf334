"""A fit as one spreadsheet formula, which gives the prediction on the scale of y."""

import pandas as pd

from knotlab.errors import KnotlabError
from knotlab.models.fits import Fit
from knotlab.models.inference.equation import Piece
from knotlab.models.observations.axis import as_numbers, is_dated, is_quantity
from knotlab.models.observations.families import FAMILIES

from .notation import Exact

SERIAL_1970 = 25569  # a spreadsheet's number for 1970-01-01
LONGEST = 8192  # characters in an Excel formula
MOST_GROUPS = 50  # each is a level of nesting, of which Excel allows 64
INVERSE_LINKS = {"": "{}", "log": "EXP({})", "logit": "1/(1+EXP(-({})))"}


class Spreadsheet(Exact):
    """`cells` says where each column is read: x in A2, and the others to its right."""

    times, turn, epoch = "*", "2*PI()", str(SERIAL_1970)

    def __init__(self, fit: Fit) -> None:
        from xlsxwriter.utility import xl_rowcol_to_cell

        super().__init__(fit)
        names = [self.axis.name, *(term.column for term in fit.observations.terms)]
        names += filter(None, [fit.spec.group, fit.spec.offset, fit.spec.exposure])
        self.cells = {name: xl_rowcol_to_cell(1, j) for j, name in enumerate(dict.fromkeys(names))}

    def column(self, name: str) -> str:
        return self.cells[name]

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def moment(self, days: float) -> str:
        return self.number(days + SERIAL_1970)

    def call(self, function: str, argument: str) -> str:
        return f"{'LN' if function == 'log' else function.upper()}({argument})"

    def power(self, base: str, exponent: int) -> str:
        return base if exponent == 1 else f"POWER({base},{exponent})"  # a spreadsheet's -A2^2 is positive

    def smooth(self, column: str) -> str:
        raise KnotlabError(
            f"The smooth of {column} has no short formula. Use a script, or a spline with knots."
        )

    def is_level(self, column: str, level: str) -> str:
        values, cell = self.fit.observations.frame[column], self.column(column)
        if is_dated(values):
            return f"({cell}={self.moment(as_numbers(pd.Series([pd.Timestamp(level)]))[0])})"
        if is_quantity(values):
            return f"({cell}={level.upper()})"
        text = level.replace('"', '""')
        return f'EXACT({cell},"{text}")'

    def _segments(self, pieces: list[Piece]) -> str:
        """Halved at each IF, so that many pieces nest only a little."""
        if len(pieces) < 2:
            return self.curve(pieces[0] if pieces else None)
        half = len(pieces) // 2
        test = (
            f"{self.column(self.axis.name)}{self.before(pieces[half].low)}{self.position(pieces[half].low)}"
        )
        return f"IF({test},{self._segments(pieces[:half])},{self._segments(pieces[half:])})"

    def __str__(self) -> str:
        spec, curve = self.fit.spec, "NA()"
        for level, pieces in reversed(self.equation.curves.items()):
            own = self._segments(pieces)
            curve = own if level is None else f"IF({self.is_level(spec.group or '', level)},{own},{curve})"
        link = "log" if spec.log_y else FAMILIES[spec.family].link
        formula = "=" + INVERSE_LINKS[link].format(curve + self.others())
        if len(formula) > LONGEST or len(self.equation.curves) > MOST_GROUPS:
            raise KnotlabError(
                "This model is too long for one spreadsheet cell. Use a script, or fewer terms."
            )
        return formula
