"""Numbers as people write them: either decimal mark, grouped digits, units and accountants' signs."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotlab.lazy import cached_property

from ..base.cells import MAX_EXACT_INTEGER, TEXT, Cells, text_array
from ..base.vocabulary import CURRENCY, FLAG, MISSING, UNIT

_SPACE = " \xa0\u202f\u2009"
_MINUS = "-−–‐‑"
_NUMBER = re.compile(
    rf"'?(?P<before>[{_MINUS}(+]?)[{_SPACE}]*(?P<prefix>{CURRENCY}|%)?[{_SPACE}]*(?P<inner>[{_MINUS}(+]?)"
    rf"(?P<digits>[.,]?[09](?:[09.,'’{_SPACE}]*[09])?(?:\.(?![.,]))?)(?P<exponent>[eE][-+−]?[09]+)?"
    rf"(?P<after>[{_MINUS})]?)(?P<gap>[{_SPACE}]*)(?P<suffix>{UNIT})?(?P<last>[{_MINUS})]?)"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[09]*|9[09]{{0,2}}([{group}'’{_SPACE}])(?:[09]{{3}}\1)*[09]{{3}}|{lakhs})(?:[{mark}][09]*)?"
    )
    for mark, group, lakhs in ((".", ",", "99?(?:,99)+,999"), (",", ".", ""))
}
_BOUND = re.compile(r"[<>≤≥]=?\s*(.*)")
_WIDE = str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%")
_LONGEST = 400  # characters: a float written out in full


@dataclass(frozen=True)
class NumberFormat:
    """What a pattern says about its numbers."""

    marks: str  # the decimal marks under which it is a number
    marked: bool  # whether it holds a point or a comma
    negative: bool
    unit: str
    whole: bool
    padded: bool  # as 007
    plain: bool  # nothing but a sign, digits, a point and an exponent
    start: int
    digits: str
    exponent: str
    flag: str = ""  # a footnote's mark after the number, with any blank before it

    def template(self, pattern: str, mark: str) -> bytes:
        """For each byte of the pattern: 0 to drop it, 1 to keep it, or the byte to write instead."""
        mark = mark if mark in self.marks else self.marks
        actions = {"0": "\1", "9": "\1", mark: "."}
        parts = [actions.get(c) or "\0" * len(c.encode()) for c in self.digits]
        parts += ["-\0\0" if c == "−" else "\1" for c in self.exponent]
        lead = bytes(len(pattern[: self.start].encode()))
        return (lead + "".join(parts).encode()).ljust(len(pattern.encode()), b"\0")


def number_format(pattern: str) -> NumberFormat | None:
    return _number_format(pattern) if len(pattern) <= _LONGEST else None


@lru_cache(maxsize=4096)
def _number_format(pattern: str) -> NumberFormat | None:
    if written := _unflagged_format(pattern):
        return written
    if (flag := FLAG.search(pattern)) and (written := _unflagged_format(pattern[: flag.start()])):
        return replace(written, flag=flag[0], plain=False)
    return None


def _unflagged_format(pattern: str) -> NumberFormat | None:
    if not (match := _NUMBER.fullmatch(pattern)):
        return None
    digits, exponent, suffix = match["digits"], match["exponent"] or "", match["suffix"] or ""
    signs = "".join(match.group("before", "inner", "after", "last"))
    marks = "".join(mark for mark, grammar in _DIGITS.items() if grammar.fullmatch(digits))
    code = len(suffix) == 1 and suffix.isalpha() and not match["gap"] and suffix not in "gm"  # 4A, 1990s
    if not marks or code or signs not in ("", "+", "()", *_MINUS):
        return None
    marked = "." in digits or "," in digits
    if exponent and marked and len(marks) == 2:
        marks = "." if "." in digits else ","
    whole = not marked and not exponent
    return NumberFormat(
        marks=marks,
        marked=marked,
        negative=signs not in ("", "+"),
        unit=(match["prefix"] or "") + suffix,
        whole=whole,
        padded=whole and digits.startswith("09"),
        plain=pattern.lstrip("+-") == digits + exponent and not digits.strip("09."),
        start=match.start("digits"),
        digits=digits,
        exponent=exponent,
    )


def is_bound(pattern: str) -> bool:
    """Whether this is a value such as <0.5, known only to lie beyond a limit."""
    return bool((match := _BOUND.fullmatch(pattern)) and number_format(match[1]))


def ascii_digits(cells: Cells) -> Cells:
    """Full-width digits as ASCII. Unicode's own folding would also turn 10² into 102."""
    if cells.bytes.max(initial=0) < 0xEF:
        return cells
    wide = pc.match_substring_regex(cells.text, "[０-９]").fill_null(False)
    text = pa.array([cell.translate(_WIDE) for cell in cells.text.filter(wide).to_pylist()], TEXT)
    return Cells(pc.replace_with_mask(cells.text, wide, text), cells.native)


def plain_numbers(cells: Cells) -> tuple[pa.Array, str] | None:
    """A column that needs no interpretation, at the speed of one cast, and the decimal mark it proves."""
    formats = [number_format(pattern) for pattern in cells.sample.patterns.distinct if pattern]
    if not all(found and found.plain and not found.padded for found in formats):
        return None
    try:
        if any(found and found.marks == "." for found in formats):
            values = cells.text.cast(pa.float64())
            proof = "." if cells.native is None else ""
            return (values, proof) if pc.all(pc.is_finite(values), min_count=0).as_py() else None
        if cells.bytes.max(initial=0) > ord("9"):  # the cast would take hexadecimal
            return None
        values = cells.text.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    lengths = cells.lengths
    padded = ((cells.first_bytes == ord("0")) & (lengths > 1)).any()
    return None if padded or lengths.max(initial=0) > 15 else (values, "")


def _flags_make_labels(formats: list[NumberFormat | None], counts: np.ndarray) -> bool:
    """Whether what looks like flags belongs to labels, as in 720p, or in "1 a" beside "1 b"."""
    numbers = [(found, count) for found, count in zip(formats, counts, strict=True) if found and count]
    flagged = [(found, count) for found, count in numbers if found.flag]
    if 2 * sum(count for _, count in flagged) <= sum(count for _, count in numbers):
        return False
    if not all(found.whole for found, _ in flagged):
        return False
    flags = {found.flag for found, _ in flagged}
    small = all(len(found.digits) <= 2 for found, _ in flagged)
    return any(flag.isalpha() for flag in flags) or (small and len(flags) > 1)


class NumberCells:
    """A column's cells, sorted into numbers, missing values, bounds and other words."""

    def __init__(self, cells: Cells) -> None:
        self.cells = ascii_digits(cells)
        patterns, index = self.cells.patterns.distinct, self.cells.patterns.index
        formats = [number_format(pattern) for pattern in patterns]
        if cells.native is not None:
            index = index + len(patterns) * cells.native
            formats += [found and replace(found, marks=".", marked=False) for found in formats]
            patterns = patterns * 2
        self.patterns, self.index = patterns, index
        self.counts = np.bincount(index, minlength=len(patterns))
        if _flags_make_labels(formats, self.counts):
            formats = [None if found and found.flag else found for found in formats]
        self.formats = {place: found for place, found in enumerate(formats) if found and self.counts[place]}
        others = {place: pattern for place, pattern in enumerate(patterns) if pattern and not formats[place]}
        self.missing = [place for place, pattern in others.items() if MISSING.fullmatch(pattern)]
        self.bounds = [place for place, pattern in others.items() if is_bound(pattern)]
        self.words = sorted(others.keys() - {*self.missing, *self.bounds})
        self.unit, self.other_units = self._main_unit()
        for place in self.other_units:
            del self.formats[place]

    def _main_unit(self) -> tuple[str, list[int]]:
        """The commonest unit, and the patterns in another. A bare 0.3 among percentages is in another."""
        units: Counter[str] = Counter()
        for place, found in self.formats.items():
            units[found.unit] += self.counts[place]
        bare = sum(self.counts[place] for place, found in self.formats.items() if not found.unit + found.flag)
        if "%" not in units:
            del units[""]
        unit = max(units, key=units.__getitem__, default="")
        others = []
        for place, found in self.formats.items():
            if found.unit != unit and found.unit in units and self.patterns[place] != "0":
                others.append(place)
            elif found.flag and not found.unit and unit not in ("", "s") and units[unit] > bare:
                others.append(place)  # among hours, the d of "2 d" is no flag; s is both a unit and a flag
        return unit, others

    def count(self, places: list[int]) -> int:
        return int(self.counts[places].sum())

    def rows(self, places: list[int]) -> np.ndarray:
        if not self.count(places):
            return np.empty(0, int)
        chosen = np.zeros(len(self.patterns), bool)
        chosen[places] = True
        return np.flatnonzero(chosen.take(self.index))

    def written_with(self, marks: str) -> list[int]:
        """The patterns with a point or a comma that are numbers under just these decimal marks."""
        return [place for place, found in self.formats.items() if found.marked and found.marks == marks]

    @cached_property
    def proven(self) -> set[str]:
        return {mark for mark in ".," if self.written_with(mark)}

    def digits(self, mark: str) -> pa.Array:
        """Each number in the notation of C, perhaps without its sign."""
        if all(found.plain and mark == "." and mark in found.marks for found in self.formats.values()):
            numbers = np.isin(np.arange(len(self.patterns)), [*self.formats]).take(self.index)
            return text_array(self.cells.offsets, self.cells.bytes, numbers)
        templates = [
            self.formats[place].template(pattern, mark)
            if place in self.formats
            else bytes(len(pattern.encode()))
            for place, pattern in enumerate(self.patterns)
        ]
        lengths = np.array([len(template) - template.count(0) for template in templates]).take(self.index)
        actions = Cells(pa.array(templates, pa.large_binary()).take(self.index)).bytes
        data = actions + (actions == 1) * (self.cells.bytes - np.uint8(1))
        return text_array(np.append(0, np.cumsum(lengths)), data[actions > 0], lengths > 0)

    def values(self, mark: str) -> pa.Array:
        """The numbers, correctly rounded. A cell that only the other mark can read is read with that."""
        digits = self.digits(mark)
        values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
        if negative := [place for place, found in self.formats.items() if found.negative]:
            signs = np.ones(len(self.patterns))
            signs[negative] = -1
            np.copysign(values, signs.take(self.index), out=values)
        numbers = pa.array(values, mask=~np.isfinite(values))
        whole = all(
            found.whole or (mark in found.marks and mark not in found.digits and not found.exponent)
            for found in self.formats.values()
        )
        fits = whole and self.formats and not (np.abs(values[np.isfinite(values)]) > MAX_EXACT_INTEGER).any()
        return numbers.cast(pa.int64()) if fits else numbers

    def first_inexact(self) -> int | None:
        """The first row of a column of whole numbers that a float cannot hold."""
        if not all(found.whole for found in self.formats.values()):
            return None
        for row in self.rows([place for place, found in self.formats.items() if len(found.digits) > 15]):
            found = self.formats[self.index[row]]
            digits = re.sub(r"\D", "", self.cells[row][found.start :][: len(found.digits)])
            if float(digits) != int(digits):
                return int(row)
        return None
