"""What the user can settle about a file, and the question asked when the file cannot settle it."""

import codecs
import re
from dataclasses import dataclass

from knotlab.errors import KnotlabError

TYPES = ("number", "text", "date")
_RANGE = re.compile(r"\$?([A-Z]{0,3})\$?(\d{0,9}):\$?([A-Z]{0,3})\$?(\d{0,9})", re.ASCII)


@dataclass(frozen=True)
class CellRange:
    """A rectangle of cells. Rows and columns count from 1 and include both ends; None is open."""

    top: int = 1
    bottom: int | None = None
    left: int = 1
    right: int | None = None

    @classmethod
    def parse(cls, text: str) -> "CellRange":
        if match := _RANGE.fullmatch(text.replace(" ", "").upper()):
            left, top, right, bottom = match.groups()
            cell_range = cls(
                int(top or 1),
                int(bottom) if bottom else None,
                _column_number(left) or 1,
                _column_number(right) or None,
            )
            ordered = cell_range.top >= 1 and (
                cell_range.bottom is None or cell_range.bottom >= cell_range.top
            )
            if (left or top) and ordered and cell_range.left <= (cell_range.right or cell_range.left):
                return cell_range
        raise KnotlabError(f"{text!r} is not a range. Write cells as B3:F40, rows as 3:40 or columns as B:F.")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def column_letters(number: int) -> str:
    """1 is A, and 27 is AA."""
    before, last = divmod(number - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is None is worked out from the file."""

    sheet: str | None = None
    header: int | None = None  # the row of the file that holds the names, from 1; 0 for none
    range: str | None = None  # "B3:F40", "3:40" or "B:F"
    decimal: str | None = None  # "." or ","
    dates: str | None = None  # "dmy" or "mdy"
    encoding: str | None = None
    separator: str | None = None  # one character, or "tab"; a space stands for any run of blanks
    types: tuple[tuple[str, str], ...] = ()  # column name and one of TYPES
    stack: str | None = None  # "B:F": the columns to stack into `name` and `value`

    def __post_init__(self) -> None:
        for option in ("sheet", "range", "decimal", "dates", "encoding", "separator", "stack"):
            if not isinstance(value := getattr(self, option), str | None):
                raise KnotlabError(f"The option {option} is {value!r}. Give it as text.")
        if self.header is not None and (type(self.header) is not int or not 0 <= self.header < 10**9):
            raise KnotlabError(f"The header row is {self.header!r}. Give its number, or 0 for no header.")
        if self.decimal not in (None, ".", ","):
            raise KnotlabError(f'The decimal mark is {self.decimal!r}. Choose "." or ",".')
        if self.dates not in (None, "dmy", "mdy"):
            raise KnotlabError(f'The date order is {self.dates!r}. Choose "dmy" or "mdy".')
        if self.header and self.header > (self.cell_range.bottom or self.header):
            raise KnotlabError(f"The header row {self.header} is below the range {self.range}. Move either.")
        _ = self.cell_range
        self._check_stack()
        self._check_encoding()
        self._normalize_separator()
        self._normalize_types()

    @property
    def cell_range(self) -> CellRange:
        return CellRange.parse(self.range) if self.range else CellRange()

    def _check_stack(self) -> None:
        if not self.stack:
            return
        match = re.fullmatch(r"([A-Z]{1,3}):([A-Z]{0,3})", self.stack.replace(" ", "").upper())
        if not match or (match[2] and _column_number(match[2]) <= _column_number(match[1])):
            raise KnotlabError(f"Cannot stack {self.stack!r}. Give two or more columns by letter, as B:F.")

    def _check_encoding(self) -> None:
        try:
            if self.encoding is not None:
                codecs.lookup(self.encoding)
                "a".encode(self.encoding)
        except (LookupError, ValueError):
            raise KnotlabError(
                f"{self.encoding!r} is not a text encoding. Try utf-8, cp1252 or utf-16."
            ) from None

    def _normalize_separator(self) -> None:
        if self.separator is None:
            return
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.separator, self.separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise KnotlabError(f'The separator is {separator!r}. Give one character, such as ";", or "tab".')
        object.__setattr__(self, "separator", separator)

    def _normalize_types(self) -> None:
        """Take a mapping, or JSON's lists, as pairs."""
        try:
            pairs = tuple(dict(self.types).items())
        except (TypeError, ValueError):
            raise KnotlabError("Give the types as pairs of a column name and a type.") from None
        for column, kind in pairs:
            if not isinstance(column, str) or kind not in TYPES:
                raise KnotlabError(f"The type of {column!r} is {kind!r}. Choose number, text or date.")
        object.__setattr__(self, "types", pairs)


@dataclass(frozen=True)
class Reading:
    """One answer to an ambiguity: the option's value, and what a cell then means."""

    value: str
    label: str


class AmbiguousError(KnotlabError):
    """The file reads in two ways. Setting `option` to the value of one of `readings` settles it."""

    def __init__(self, option: str, question: str, readings: tuple[Reading, ...]) -> None:
        super().__init__(option, question, readings)
        self.option, self.question, self.readings = option, question, readings

    def __str__(self) -> str:
        answers = (
            f'{self.option}="{reading.value}" (--{self.option} {reading.value}) if {reading.label}'
            for reading in self.readings
        )
        return f"{self.question} Pass {', or '.join(answers)}."
