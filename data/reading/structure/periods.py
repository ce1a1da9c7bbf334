"""Yearly and quarterly rows among the months that they sum up. Statistical offices publish them together."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..base.cells import TEXT, Body, Cells
from ..base.notes import Notes
from ..base.options import ReadOptions
from ..base.vocabulary import FREQUENCY, MONTHS
from ..base.wording import cite_rows, quoted
from ..values.dates import DateCells, date_format
from ..values.kinds import Kind, kinds

Period = tuple[int, int]  # its first month, counted from January 1970, and its length in months

_NAMES = {1: "months", 3: "quarters"}
_MOST_LABELS = 20_000
# Periods whose year is in another column. M13 is the yearly average of the US Bureau of Labor Statistics.
_OF_ANY_YEAR: dict[str, Period] = {
    **{name: (number - 1, 1) for name, number in MONTHS.items()},
    **{f"m{number:02}": (number - 1, 1) for number in range(1, 13)},
    **{f"q{number}": (3 * number - 3, 3) for number in range(1, 5)},
    **dict.fromkeys(("annual", "year", "m13"), (0, 12)),
}


def skip_longer_periods(body: Body, options: ReadOptions, notes: Notes) -> Body:
    """Keep the shortest periods of a column in which longer ones cover the same time again."""
    for title, cells in body.columns.items():
        if not isinstance(cells, Cells) or dict(options.types).get(title) == "text":
            continue
        if not any(map(_may_be_period, cells.sample.patterns.distinct)):
            continue
        encoded = cells.text.fill_null("").dictionary_encode()
        if len(encoded.dictionary) > _MOST_LABELS:
            continue
        periods, index = _periods(Cells.from_text(encoded.dictionary)), encoded.indices.to_numpy()
        counts: Counter[Period] = Counter()
        for period, count in zip(periods, np.bincount(index), strict=True):
            if period:
                counts[period] += count
        shortest = min((length for _, length in counts), default=12)
        if counts.total() < 0.9 * cells.filled.sum() or not _are_covered(counts, shortest):
            continue
        if "M13" in encoded.dictionary.to_pylist() and not any(map(_holds_years, body.columns.values())):
            continue  # the subjects M01, M02 and so on
        longer = np.array([period is not None and period[1] > shortest for period in periods])[index]
        lines = body.lines[longer]
        which = (
            f"{cite_rows(lines)}, such as {quoted(cells[longer.argmax()])}, whose periods in column "
            f"{quoted(title)} span its {_NAMES[shortest]}"
        )
        if series := _series_column(body, longer, title):
            notes.add(f"Kept {which}. Filter on {quoted(series)} to fit one series.")
            continue
        remedy = "To keep them, choose their range or read that column as text."
        notes.add(f"Skipped {which}. {remedy}", revision=True)
        notes.skipped |= dict.fromkeys(lines.tolist(), f"a period that spans the table's {_NAMES[shortest]}")
        notes.revise_lines(lines)
        return body.take(np.flatnonzero(~longer))
    return body


def _holds_years(cells: Cells | pa.Array) -> bool:
    text = cells.sample.text if isinstance(cells, Cells) else cells[:200].cast(TEXT)
    return bool(pc.all(pc.match_substring_regex(text, r"^(19|20)\d\d$")).as_py())


def _may_be_period(pattern: str) -> bool:
    if not pattern.lstrip("-").strip("09.,"):  # a number, for which the grammar of dates is not compiled
        return False
    written = date_format(pattern)
    return written.is_period if written else pattern.lower() in MONTHS or pattern in ("Q9", "M09")


def _periods(labels: Cells) -> list[Period | None]:
    """Each label's period. Full dates are months if every one is the first of its month."""
    dates = DateCells(labels)
    for stamps in dates.readings.values():
        months = stamps.astype("M8[M]")
        if (months == stamps)[dates.valid].all():
            break
    else:
        return [None] * len(labels)
    periods: list[Period | None] = []
    for row, month in enumerate(months.astype(int).tolist()):
        if dates.valid[row]:
            is_quarter = "quarter" in dates.formats[labels.patterns.index[row]].spans
            periods.append((month, 3 if is_quarter else 1))
        elif re.fullmatch(r"\d{4}", labels[row]):
            periods.append((12 * (int(labels[row]) - 1970), 12))
        else:
            periods.append(_OF_ANY_YEAR.get(labels[row].lower()))
    return periods


def _are_covered(counts: Counter[Period], shortest: int) -> bool:
    """Whether, of the longer periods that overlap shorter ones, most have all their parts, equally often.

    Records that are dated to the year where the month is unknown do not.
    """
    overlapping = complete = 0
    for (start, length), count in counts.items():
        parts = [counts[month, shortest] for month in range(start, start + length, shortest)]
        if length > shortest and any(parts):
            overlapping += 1
            complete += min(parts) >= max(max(parts) - 1, count - 1, 1)
    return complete > 0 and 2 * complete >= overlapping


def _series_column(body: Body, longer: np.ndarray, period_column: str) -> str | None:
    """A column of labels by which the longer periods are another series, such as GDP beside prices."""
    for title, cells in body.columns.items():
        if title == period_column or not isinstance(cells, Cells) or (kinds(cells.sample) != Kind.WORD).any():
            continue
        theirs, others = (cells.text.filter(rows).unique() for rows in (longer, ~longer))
        repeated = 2 * len(theirs) <= longer.sum()
        apart = not pc.any(pc.is_in(theirs, others)).as_py()
        if repeated and apart and not any(FREQUENCY.search(label or "") for label in theirs.to_pylist()):
            return title
    return None
