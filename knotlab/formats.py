"""How numbers are written for people."""

import math
import re
from collections.abc import Iterable

MISSING = "–"


def number(value: float | None, digits: int = 4, zeros: bool = False) -> str:
    """To `digits` significant digits, with trailing `zeros` if asked. Whole digits stay, up to 1e10."""
    if value is None or math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    size = math.floor(math.log10(abs(value))) if value else 0
    if -5 < size < max(10, digits):
        text = f"{value:{',' if size > 3 else ''}.{max(digits - 1 - size, 0)}f}"
        text = text.rstrip("0").rstrip(".") if "." in text and not zeros else text
    else:
        text = f"{value:.{digits}g}"
    return "0" if text == "-0" else text.replace("-", "−")


def short(value: float, digits: int = 2) -> str:
    """For the end of a scale: rounded to `digits`, with k, M, G or T for thousands and beyond."""
    value = float(f"{value:.{digits}g}")
    power = int(math.log10(abs(value))) // 3 if 1e4 <= abs(value) < 1e15 else 0
    return number(value / 1000**power, digits) + " kMGT"[power].strip()


def decimals(value: float | None, places: int) -> str:
    """`value` with a fixed number of decimals, for a column that must not jitter during a drag."""
    if value is None or not abs(value) < 1e10:
        return number(value)
    return f"{value:,.{places}f}".replace("-", "−")


def p_value(value: float | None) -> str:
    return "< 0.0001" if value is not None and value < 1e-4 else number(value, 2, zeros=True)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(items: Iterable[object], last: str = "and", most: int = 8) -> str:
    """ "a, b and c", cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def typed_number(text: str) -> float:
    """Read back what `number` writes. A comma that does not group thousands is a decimal comma."""
    text = text.strip().replace("−", "-")
    grouped = re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text)
    return float(text.replace(",", "" if grouped else "."))
