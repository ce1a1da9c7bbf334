"""Stata and SPSS files: numbers, with the labels, formats and missing codes that say what they mean."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knotlab.errors import KnotlabError

from ..base.cells import TEXT, Body
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.sizes import check_table_size, check_unpacked
from ..base.wording import cite_rows, quoted, quoted_list
from .arrow_columns import arrow_body, with_short_decimals

# The display formats that make a number a time, and what the number then counts. The first match holds.
_TIME_FORMATS = {
    r"%-?t[cC][Hh][HhMmSsAaPp:._]*": "milliseconds",
    r"%-?t[cC].*": "milliseconds since 1960",
    r"%-?t?d.*": "days since 1960",
    r"%-?tw.*": "weeks since 1960",
    r"%-?tm.*": "months since 1960",
    r"%-?tq.*": "quarters since 1960",
    r"%-?th.*": "half-years since 1960",
    r"[DM]?TIME[\d.]*": "seconds",
    r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*": "seconds since 1582",
}
_MONTHS_IN = {"months since 1960": 1, "quarters since 1960": 3, "half-years since 1960": 6}
_MILLISECONDS_IN = {"milliseconds": 1, "seconds": 1000, "days": 86_400_000}
_EPOCHS = {"1960": np.datetime64("1960-01-01", "ms"), "1582": np.datetime64("1582-10-14", "ms")}
_FIRST_DAY, _LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")
_DATES_IN_FORMAT_1 = re.compile(r"%t[cCd]|%d|%tdD_m_Y|%tdCCYY-NN-DD|([AEJS]?DATE|DATETIME|YMDHMS)[\d.]*")


def read_stata_or_spss(path: Path, program: str, options: ReadOptions, name: str, notes: Notes) -> Body:
    frame, meta = _load(path, program, name)
    types = dict(options.types)
    columns, factors = {}, set()
    for title, values in frame.items():
        values = _without_user_missing(values, meta.missing_ranges.get(title, []), notes)
        labels = meta.variable_value_labels.get(title)
        display = meta.original_variable_types.get(title) or ""
        requested = types.get(title)
        if requested != "number" and labels and values.dropna().isin(labels).all():
            columns[title] = _labelled(values, labels, notes)
            factors.add(title)
        elif requested != "number" and (unit := _time_unit(values, display, program, requested)):
            columns[title] = _times(values, unit, display, notes)
        elif meta.readstat_variable_types[title] == "float":
            columns[title] = pa.array(values.astype(np.float32), from_pandas=True)
        else:
            columns[title] = pa.array(values, from_pandas=True)
    return arrow_body(with_short_decimals(pa.table(columns), notes), factors, options, name, notes)


def _load(path: Path, program: str, name: str) -> tuple[pd.DataFrame, Any]:
    """The stored values and pyreadstat's metadata. Stata's own missing codes, .a to .z, are no values."""
    import pyreadstat

    read = {"Stata": pyreadstat.read_dta, "SPSS": pyreadstat.read_sav}[program]
    try:
        _, meta = read(path, metadataonly=True)
        check_table_size(name, meta.number_rows or 0, meta.number_columns or 0)
        check_unpacked(name, (meta.number_rows or 0) * sum(meta.variable_storage_width.values()))
        return read(path, disable_datetime_conversion=True, user_missing=program == "SPSS")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise KnotlabError(f"{name} is a damaged {program} file. Save it again.") from None


def _without_user_missing(values: pd.Series, ranges: list[Mapping[str, Any]], notes: Notes) -> pd.Series:
    missing = np.zeros(len(values), bool)
    for codes in ranges:
        missing |= values.between(codes["lo"], codes["hi"]).to_numpy()
    if not missing.any():
        return values
    spellings = quoted_list(str(code).removesuffix(".0") for code in values[missing].unique())
    notes.add(
        f"Column {quoted(values.name)}: read {spellings} as missing in "
        f"{cite_rows(np.flatnonzero(missing) + 1)}, as the file declares."
    )
    return values.mask(missing)


def _labelled(codes: pd.Series, labels: Mapping[Any, str], notes: Notes) -> pa.Array:
    """The labels in use, ordered by their codes."""
    levels = list(dict.fromkeys(labels[code] for code in sorted(codes.dropna().unique())))
    notes.add(
        f"Column {quoted(codes.name)}: read as its labels, in the order of their codes. "
        "As numbers, it gives the codes.",
        revision=levels != sorted(levels),
    )
    places = pd.Index(levels).get_indexer(codes.map(labels))
    return pa.DictionaryArray.from_arrays(places, pa.array(levels, TEXT), mask=places < 0, ordered=True)


def _time_unit(values: pd.Series, display: str, program: str, requested: str | None) -> str | None:
    """What the numbers count, by their format or, if the user asks for dates, by the program's custom."""
    if values.dtype.kind not in "if" and pd.api.types.infer_dtype(values) not in ("integer", "floating"):
        return None
    for regex, unit in _TIME_FORMATS.items():
        if re.fullmatch(regex, display):
            return unit
    if requested == "date" and program == "Stata" and 2500 < values.max() < 30_000:  # 1966 to 2042
        return "days since 1960"
    if requested == "date" and program == "SPSS" and 1e10 < values.max() < 2e10:  # 1899 to 2216
        return "seconds since 1582"
    return None


def _times(values: pd.Series, unit: str, display: str, notes: Notes) -> pa.Array:
    """Dates, or seconds where the numbers count from no date."""
    title, numbers = f"Column {quoted(values.name)}", values.astype(float).to_numpy()
    if unit in _MILLISECONDS_IN:
        notes.add(f"{title}: read times as seconds.", revision=True)
        return pa.array(numbers * _MILLISECONDS_IN[unit] / 1000, from_pandas=True)
    if not _DATES_IN_FORMAT_1.fullmatch(display):
        notes.add(f"{title}: read its numbers, which count {unit}, as dates.", revision=True)
    stamps = _timestamps(np.nan_to_num(numbers), unit)
    impossible = (stamps < _FIRST_DAY) | (stamps >= _LAST_DAY + 1)
    if impossible.any():
        where = cite_rows(np.flatnonzero(impossible) + 1)
        notes.add(f"{title}: read dates outside the years 1 to 9999 as missing in {where}.", revision=True)
    return pa.array(stamps, mask=impossible | np.isnan(numbers))


def _timestamps(numbers: np.ndarray, unit: str) -> np.ndarray:
    periods = np.floor(numbers.clip(-1e6, 1e6)).astype(np.int64)  # clipped beyond any calendar year
    if unit in _MONTHS_IN:
        return (np.datetime64("1960-01") + periods * _MONTHS_IN[unit]).astype("M8[ms]")
    if unit == "weeks since 1960":  # Stata's year has 52 weeks, of which the last is longer
        years, weeks = np.divmod(periods, 52)
        return ((np.datetime64("1960") + years).astype("M8[D]") + 7 * weeks).astype("M8[ms]")
    step, _, epoch = unit.partition(" since ")
    elapsed = np.round(numbers.clip(-1e15, 1e15) * _MILLISECONDS_IN[step]).clip(-1e15, 1e15)
    return _EPOCHS[epoch] + elapsed.astype("m8[ms]")
