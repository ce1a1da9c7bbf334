"""The decimal mark and the order of dates: proven by a column, by its file or by the user, or else asked."""

from dataclasses import dataclass, field

import numpy as np

from ..base.options import AmbiguousError, Reading, ReadOptions
from ..base.wording import cite_rows, quoted
from .dates import DateCells
from .numbers import NumberCells


@dataclass
class Conventions:
    options: ReadOptions
    separator: str | None
    marks: set[str] = field(default_factory=set)  # that some column of the file proves
    orders: set[str] = field(default_factory=set)

    def decimal_mark(self, found: NumberCells, name: str, lines: np.ndarray) -> str:
        if len(found.proven) == 1:
            return min(found.proven)
        if self.options.decimal:
            return self.options.decimal
        if not (ambiguous := found.written_with(".,")):
            return max(".,", key=lambda mark: found.count(found.written_with(mark)))
        commas = any("," in found.formats[place].digits for place in ambiguous)
        if self.marks == {"."} or (self.marks == {","} and (commas or self.separator != ",")):
            return min(self.marks)
        hinted = self.separator == ";" or found.unit == "€"  # both go with decimal commas
        if not self.marks and (found.unit in ("$", "£") if commas else not hinted):
            return "."
        row = found.rows(ambiguous)[:1]
        cell, alone = found.cells[row[0]], NumberCells(found.cells.take(row))
        readings = tuple(Reading(mark, f"{cell} is {alone.values(mark)[0].as_py():.15g}") for mark in ".,")
        question = (
            f"Column {quoted(name)} has {quoted(cell)} in {cite_rows(lines[row])}, which reads in two ways. "
            "Is the decimal mark a point or a comma?"
        )
        raise AmbiguousError("decimal", question, readings)

    def date_order(self, found: DateCells, name: str, lines: np.ndarray) -> str:
        if len(found.proven) == 1:
            return min(found.proven)
        if self.options.dates:
            return self.options.dates
        if not found.proven and (len(self.orders) == 1 or not len(found.ambiguous)):
            return min(self.orders, default="dmy")
        row = found.ambiguous[0] if len(found.ambiguous) else found.valid.argmax()
        cell = found.cells[row]
        days = {order: stamps[row].item() for order, stamps in found.readings.items()}
        readings = tuple(
            Reading(order, f"{cell} is {f'{day.day} {day:%B %Y}' if day else 'not a date'}")
            for order, day in days.items()
        )
        why = "among dates written in both orders" if found.proven else "which reads in two ways"
        question = (
            f"Column {quoted(name)} has {quoted(cell)} in {cite_rows(lines[row])}, {why}. "
            "Does the day or the month come first?"
        )
        raise AmbiguousError("dates", question, readings)
