"""Numbers such as −99.99 and 9999, which many agencies and instruments write for a missing value.

A code is all nines, or is named above the table, and lies at an end of its column, apart from the rest.
The more nines it has and the more often it occurs, the less far apart it need be.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..base.cells import TEXT, Cells
from ..base.wording import cite_rows
from .column import Column

_DECLARATION = re.compile(r"(?i)missing|no[-_, ]*data|not,? available|fill[-_, ]*value")
_NUMBER = re.compile(r"(?<![\w.-])-?\d+(?:\.\d+)?(?![\w-])")
_MOST_CODES = 4  # in one column


def declared_codes(preamble: str) -> set[float]:
    """The numbers in remarks such as "-1 means no data". A positive one must also be all nines."""
    clauses = filter(_DECLARATION.search, re.split(r"[;\n]", preamble.replace("−", "-")))
    numbers = {float(number) for clause in clauses for number in _NUMBER.findall(clause)}
    return {number for number in numbers if number < 0 or _nines(number)}


def without_missing_codes(column: Column, values: pa.Array, declared: set[float]) -> pa.Array:
    def is_candidate(number: float) -> bool:
        return number in declared or _nines(number) > 0

    numbers = values.to_numpy(zero_copy_only=False)
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if not (
        is_candidate(low) or high in declared or (is_candidate(high) and not _is_approached(high, numbers))
    ):
        return values
    others = numbers[~np.isnan(numbers)]
    candidates: list[float] = []
    while len(others) and len(candidates) < _MOST_CODES:
        if not (ends := [float(end) for end in (others.min(), others.max()) if is_candidate(end)]):
            break
        candidates.append(ends[0])
        others = others[others != ends[0]]
    if not len(others) or (spread := np.ptp(others)) == 0:
        return values
    missing = np.zeros(len(numbers), bool)
    for code in candidates:
        where = np.flatnonzero(numbers == code)
        if column.requested != "number" and _is_code(code, len(where), others, code in declared):
            missing[where] = True
        elif _nines(code) > 1 and _distance(code, others) > (spread / 2 if len(where) > 1 else spread):
            column.note(
                f"kept {code:.15g} in {cite_rows(column.lines[where])}, though it may be a code for a "
                "missing value. If it is, filter it out."
            )
    if not missing.any():
        return values
    why = ": a code that lies apart from the other values. To keep it, set the column's type to number"
    column.note_missing(Cells(values.cast(TEXT)), np.flatnonzero(missing), why, revision=True)
    return pc.if_else(missing, None, values)


def _nines(number: float) -> int:
    """The count of digits in a number such as −9, −0.99 or 999.9, and 0 for any other."""
    digits = f"{abs(number):.15g}".replace(".", "").removeprefix("0")
    if set(digits) != {"9"} or -0.99 < number < 99:
        return 0
    return len(digits)


def _is_approached(largest: float, numbers: np.ndarray) -> bool:
    """Whether a sample comes so near the largest number that the whole column need not be looked at."""
    sample = numbers[:: len(numbers) // 1000 + 1]
    sample = sample[(sample < largest) & (sample >= 0)]
    return len(sample) > 0 and largest - sample.max() < np.ptp(sample) / 10


def _distance(code: float, others: np.ndarray) -> float:
    return max(others.min() - code, code - others.max())


def _is_code(code: float, count: int, others: np.ndarray, declared: bool) -> bool:
    nines, repeated = _nines(code), count > 1
    spreads = _distance(code, others) / np.ptp(others)  # how far off it lies, in ranges of the other values
    if code < 0 and others.min() >= 0:  # the only negative value
        return declared or nines > 2 or (repeated and len(others) >= 10) or (nines == 2 and spreads > 1)
    if code < 0:
        if declared:
            return nines > 1 or spreads > 1
        return (nines > 1 and spreads > 1) or (nines > 2 and repeated and spreads > 0.25)
    if code < others.max():
        return False
    second, largest = others[others < others.max()].max(), others.max()
    if declared:
        return code - largest > 2 * (largest - second)
    in_a_geometric_series = second > 0 and code / largest < (largest / second) ** 2  # as the doses 11, 33, 99
    sample = np.unique(others[:1000])
    among_prices = 2 * sum(f"{number:.15g}".endswith("9") for number in sample) > len(sample)  # 19.99, 49.99
    if in_a_geometric_series or among_prices:
        return False
    return spreads > 1 if repeated else nines > 3 and spreads > 10 and len(others) >= 5
