"""Dates as people write them. A month, a quarter or a week stands for its first day."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from knotlab.lazy import cached_property

from ..base.cells import Cells
from ..base.vocabulary import MONTHS

TIMESTAMP = pa.timestamp("us")
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4})"
_ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>Z|UTC|GMT|(?P<sign>[-+])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?)?"
)
_DAYS = (
    rf"{_YEAR}(?P<by>[-/.])(?P<month>\d\d?)(?P=by)(?P<day>\d\d?)",
    rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
    rf"(?P<first>\d\d?)(?P<by>[-/])(?P<next>\d\d?)(?P=by){_ANY_YEAR}",
    rf"(?P<first>\d\d?)\. ?(?P<next>\d\d?)\. ?{_YEAR}",
    r"(?P<first>\d\d)\.(?P<next>\d\d)\.(?P<year>\d\d)",
    rf"{_DAY}[- /]?{_NAME}[- /,]{{0,2}}{_ANY_YEAR}",
    rf"{_NAME}[- /]{_DAY}[- /,]{{1,2}}{_ANY_YEAR}",
    rf"{_YEAR}[- /]{_NAME}[- /]{_DAY}",
)
_PERIODS = (
    rf"{_YEAR}[-/](?P<month>\d\d)",
    rf"{_YEAR}[-/](?P<short_month>\d)",
    rf"{_YEAR} ?M(?P<month>\d\d?)",
    rf"(?P<month>\d\d?)/{_YEAR}",
    rf"{_NAME}[- /,]{{0,2}}{_YEAR}",
    rf"{_NAME}-(?P<year>\d\d)",
    rf"{_YEAR}[- /]{_NAME}",
    rf"{_YEAR}[- /:]?Q(?P<quarter>\d)",
    rf"Q(?P<quarter>\d)[- /]?{_YEAR}",
    rf"(?P<quarter>\d)Q[- ]?{_YEAR}",
    rf"{_YEAR}-?W(?P<week>\d\d)",
)
_GRAMMAR = (*(_WEEKDAY + day + _TIME for day in _DAYS), *_PERIODS)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?")
_NON_DIGITS = ("by", "name", "half", "zone", "sign")
CENTURY_PIVOT = 69  # as POSIX: 68 is 2068 and 69 is 1969


@dataclass(frozen=True)
class DateFormat:
    spans: dict[str, range]  # the bytes of each field of digits
    month: int | None
    half: str  # "a" or "p" on a 12-hour clock
    zone: int | None  # the sign of the offset from UTC

    @property
    def is_period(self) -> bool:
        return "day" not in self.spans and "first" not in self.spans


def date_format(pattern: str) -> DateFormat | None:
    return _date_format(pattern) if 6 <= len(pattern) <= 60 and ("9" in pattern or "0" in pattern) else None


@lru_cache(maxsize=4096)
def _date_format(pattern: str) -> DateFormat | None:
    for regex in _GRAMMAR:
        if not (match := re.fullmatch(regex, pattern, re.IGNORECASE)):
            continue
        found = {field: text for field, text in match.groupdict().items() if text}
        month = MONTHS.get(found.get("name", "").lower())
        digits = {field: text for field, text in found.items() if field not in _NON_DIGITS}
        if ("name" in found and not month) or not "".join(digits.values()).isascii():
            continue
        starts = {field: len(pattern[: match.start(field)].encode()) for field in digits}
        spans = {field: range(start, start + len(digits[field])) for field, start in starts.items()}
        zone = (-1 if found.get("sign") == "-" else 1) if "zone" in found else None
        return DateFormat(spans, month, found.get("half", "").lower(), zone)
    return None


def iso_dates(cells: Cells) -> pa.Array | None:
    """A column of nothing but ISO dates, at the speed of one cast."""
    if not all(_ISO.fullmatch(pattern) for pattern in cells.sample.patterns.distinct if pattern):
        return None
    try:
        return cells.text.cast(TIMESTAMP)
    except pa.ArrowInvalid:
        return None


class DateCells:
    """A column's cells, with the format of each pattern that is a date."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        patterns = cells.patterns.distinct
        self.formats = {
            place: found for place, pattern in enumerate(patterns) if (found := date_format(pattern))
        }

    def has(self, field: str) -> bool:
        return any(field in found.spans for found in self.formats.values())

    @cached_property
    def readings(self) -> dict[str, np.ndarray]:
        """The column read day first and month first, with NaT where a cell is no such date."""
        index, data, offsets = self.cells.patterns.index, self.cells.bytes, self.cells.offsets
        dmy = np.full(len(index), np.datetime64("NaT", "us"))
        mdy = dmy.copy()
        order = np.argsort(index.astype(np.min_scalar_type(index.max())), kind="stable")
        ends = np.append(0, np.cumsum(np.bincount(index)))
        for place, found in self.formats.items():
            rows = order[ends[place] : ends[place + 1]]
            starts = offsets[rows]
            fields = {field: _integers(data, starts, span) for field, span in found.spans.items()}
            if "first" in fields:
                dmy[rows] = _stamps(found, {**fields, "day": fields["first"], "month": fields["next"]})
                mdy[rows] = _stamps(found, {**fields, "day": fields["next"], "month": fields["first"]})
            else:
                dmy[rows] = mdy[rows] = _stamps(found, fields)
        return {"dmy": dmy, "mdy": mdy}

    @cached_property
    def valid(self) -> np.ndarray:
        return ~(np.isnat(self.readings["dmy"]) & np.isnat(self.readings["mdy"]))

    @cached_property
    def proven(self) -> set[str]:
        """The orders that some cell needs, as 25/01/2021 needs the day first."""
        others = {"dmy": "mdy", "mdy": "dmy"}
        return {order for order in others if (self.valid & np.isnat(self.readings[others[order]])).any()}

    @cached_property
    def ambiguous(self) -> np.ndarray:
        dmy, mdy = self.readings.values()
        return np.flatnonzero((dmy < mdy) | (dmy > mdy))


def _integers(data: np.ndarray, starts: np.ndarray, span: range) -> np.ndarray:
    value = np.zeros(len(starts), np.int32)
    for position in span:
        value = value * 10 + (data[position:].take(starts) - ord("0"))
    return value


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray | int) -> np.ndarray:
    """Calendar dates, with NaT for those such as 30 February."""
    months = (year - 1970) * 12 + month - 1
    earliest = months.min()
    firsts = np.arange(earliest, months.max() + 2).astype("M8[M]").astype("M8[D]").astype(np.int64)
    months -= earliest
    days = firsts.take(months) + (day - 1)
    valid = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (days < firsts[1:].take(months))
    return np.where(valid, days.view("M8[D]"), np.datetime64("NaT", "D"))


def _stamps(found: DateFormat, fields: dict[str, np.ndarray]) -> np.ndarray:
    year = fields["year"]
    if len(found.spans["year"]) == 2:
        year = year + np.where(year < CENTURY_PIVOT, 2000, 1900)
    if "week" in fields:  # ISO 8601: week 1 holds 4 January
        fourth = _days(year, np.ones_like(year), 4)
        monday = fourth - (fourth.astype(np.int64) + 3) % 7 + 7 * (fields["week"] - 1)
        return np.where((fields["week"] >= 1) & (fields["week"] <= 53), monday, np.datetime64("NaT", "D"))
    month = (
        3 * fields["quarter"] - 2 if "quarter" in fields else fields.get("month", fields.get("short_month"))
    )
    days = _days(year, np.full_like(year, found.month) if month is None else month, fields.get("day", 1))
    if "hour" not in fields:
        return days
    hour, minute, second = fields["hour"].astype(np.int64), fields["minute"], fields.get("second", 0)
    valid = (hour <= (12 if found.half else 24)) & (minute < 60) & (second <= 60)
    if found.half:
        hour = hour % 12 + 12 * (found.half == "p")
    offset = (found.zone or 0) * (60 * fields.get("zone_hour", 0) + fields.get("zone_minute", 0))
    fraction = fields.get("fraction", 0) * 10 ** (6 - len(found.spans.get("fraction", ())))
    micros = ((hour * 60 + minute - offset) * 60 + second) * 10**6 + fraction
    return np.where(valid, days + micros.view("m8[us]"), np.datetime64("NaT", "us"))


def from_numbers(values: np.ndarray) -> tuple[np.ndarray, str] | None:
    """Numbers that the user calls dates, and what their size shows them to be."""
    known = np.isfinite(values)
    if not known.any():
        return None
    low, high = values[known].min(), values[known].max()
    values = np.where(known, values, low)
    whole = (values % 1 == 0).all()
    if whole and low >= 1000 and high <= 2500:
        stamps, meaning = (values - 1970).astype(int).astype("M8[Y]"), "years"
    elif low >= 1000 and high <= 2500:
        years = (values // 1 - 1970).astype(int).astype("M8[Y]")
        seconds = ((years + 1).astype("M8[s]") - years.astype("M8[s]")).astype(float) * (values % 1)
        stamps, meaning = years.astype("M8[s]") + np.round(seconds).astype("m8[s]"), "decimal years"
    elif whole and low >= 1000_01 * 1.5 and high <= 2500_12:
        stamps, meaning = _days(*np.divmod(values.astype(int), 100), 1), "year and month"
    elif whole and low >= 1000_01_01 and high <= 2500_12_31:
        number = values.astype(int)
        stamps, meaning = _days(number // 10000, number // 100 % 100, number % 100), "year, month and day"
    elif low > 60 and 10_000 < high < 100_000:
        # Below 61, Excel counts a 29 February 1900. Numbers that end before 1927 count something else.
        elapsed = np.round(values * 86_400_000).astype("m8[ms]")
        stamps, meaning = np.datetime64("1899-12-30") + elapsed, "a spreadsheet's day numbers"
    elif low >= 1e8 and high < 1e13:
        scale, unit = (1e6, "seconds") if high < 1e10 else (1e3, "milliseconds")
        stamps, meaning = np.round(values * scale).astype("M8[us]"), f"{unit} since 1970"
    else:
        return None
    return np.where(known, stamps.astype("M8[us]"), np.datetime64("NaT", "us")), meaning
